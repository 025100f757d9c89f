"""Each shipped model's recipe, at a tiny size. The recogniser's has its own file."""

from dataclasses import replace

import numpy as np
import pytest

from road_text_detector import Config, Detector
from road_text_detector.nn.model import get_shipped_model_path, load_model
from road_text_detector.signs.category.classifier import CategoryClassifier
from road_text_detector.training.cache import TrainingCache
from road_text_detector.training.detector import hsw, road
from tools.build_models import RECIPES, build_model


def list_layer_sizes(model):
    return {name: network.sizes.tolist() for name, network in model.networks.items()}


def test_every_shipped_model_has_a_recipe():
    assert {path.stem for path in get_shipped_model_path("road").parent.glob("*.npz")} == {*RECIPES}


def test_interrupted_road_recipe_resumes_from_its_cache(make_inputs, monkeypatch):
    recipe = replace(RECIPES["road"], train_splits={"motorway-es": (1, 2)})
    inputs = make_inputs(recipe.train_splits, 2)
    schedules = {name: x._replace(epoch_count=6) for name, x in road.SCHEDULES.items()}
    monkeypatch.setattr(road, "SCHEDULES", schedules)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(road, "fit_strip_network", None)
        recipe.build_model(inputs)
    monkeypatch.setattr(road.RoadSampler, "sample_regions", None)  # only earlier stages call it
    model = build_model(recipe, inputs, "abc1234")
    assert list_layer_sizes(model) == list_layer_sizes(load_model("", "road"))
    assert model.provenance["commit"] == "abc1234"
    assert model.provenance["recipe"]["train_splits"] == {"motorway-es": (1, 2)}


@pytest.mark.parametrize(
    ("preset", "split"), [("hsw", "motorway-es"), ("characterness", "icdar2003")]
)
def test_recipe_of_an_svm_preset_gives_a_detector(make_inputs, monkeypatch, preset, split):
    monkeypatch.setattr(hsw, "BIN_COUNTS", (10,))
    monkeypatch.setattr(hsw, "PENALTIES", (1.0,))
    recipe = replace(RECIPES[preset], train_splits={split: (0, 0)})
    model = recipe.build_model(make_inputs(recipe.train_splits, 5))
    assert model.networks.keys() == load_model("", preset).networks.keys()
    assert Detector(Config.preset(preset), model).detect(np.zeros((64, 64), np.uint8)) == []


def test_category_recipe_is_seeded_and_samples_every_class(make_inputs, tmp_path):
    splits = {"streets-de": 1, "speed-signs": 1}
    recipe = replace(
        RECIPES["category"], train_splits=splits, copy_count=1, scene_count=25, step_count=4
    )
    first = recipe.build_model(inputs := make_inputs(splits, 3))
    labels = inputs.cache.load_arrays("samples", None)[2]
    assert set(labels[:, 0]) >= {0, 1, 2} and len(set(labels[:, 1])) > 6
    inputs.cache, inputs.job_count = TrainingCache(tmp_path / "second"), 2
    assert recipe.build_model(inputs).to_bytes() == first.to_bytes()
    assert list_layer_sizes(first) == list_layer_sizes(load_model("", "category"))
    CategoryClassifier(first)


def test_arrow_recipe_has_the_shipped_layers(make_inputs):
    recipe = replace(RECIPES["arrows"], train_splits=("motorway-es",), rendered_count=100)
    model = recipe.build_model(make_inputs(recipe.train_splits, 2))
    assert list_layer_sizes(model) == list_layer_sizes(load_model("", "arrows"))
