"""The recogniser's recipe at a tiny size. It needs the `train` extra."""

import math
from dataclasses import replace
from random import Random

import numba
import numpy as np
import pytest
import torch
from support.requirements import get_shared_path, get_test_font

from road_text_detector import InputError
from road_text_detector.nn.model import load_model
from road_text_detector.recognition.alphabet import CLASS_INDICES, UNREADABLE
from road_text_detector.recognition.language_model import (
    BOUNDARY,
    CHARACTER_PROPERTIES,
    TOKEN_BITS,
    LanguageModel,
    compute_token_cost,
)
from road_text_detector.recognition.network import RecogniserNetwork
from road_text_detector.synthetic.lines.texts import TextGenerator
from road_text_detector.training.recogniser import word_lists
from road_text_detector.training.recogniser.fitting import Schedule, train_recogniser
from road_text_detector.training.recogniser.module import RecogniserModule
from road_text_detector.training.recogniser.ngrams import count_language_model
from road_text_detector.training.recogniser.samples import SampleGenerator, SampleSources
from tools.recipes import recogniser_sources
from tools.recipes.recogniser import RecogniserRecipe
from tools.recipes.recogniser_sources import cut_real_samples

torch.set_num_threads(1)  # spinning threads are very slow on a machine that is busy
SCHEDULE = Schedule(
    8,
    shard_size=60,
    steps_per_shard=4,
    batch_columns=800,
    buffered_shard_count=16,
    learning_rate=0.02,
)


@pytest.fixture(scope="module")
def sources():
    lines, textures = cut_real_samples(get_shared_path("data"), ["streets-de"])
    places, words = word_lists.load_place_names(), word_lists.load_frequent_words()
    return SampleSources(places, words, {get_test_font(): 1}, lines, textures)


def test_shard_depends_only_on_its_seed_and_has_every_script(sources):
    first, second = (SampleGenerator(sources).generate_shard(7, 600) for _ in range(2))
    assert all(np.array_equal(first[width].images, second[width].images) for width in first)
    labels = np.concatenate([group.labels for group in first.values()])
    assert len(labels) == 600 and (labels[:, 0] == 0).any()
    assert {CLASS_INDICES[c] for c in f"gдα5{UNREADABLE}"} <= set(labels.ravel().tolist())


def test_recipe_learns_and_the_kernels_equal_pytorch(
    sources, make_inputs, tmp_path, caplog, monkeypatch
):
    inputs = make_inputs(["streets-de"], 20)
    checkpoint_path = inputs.cache.directory / "checkpoint.pt"
    monkeypatch.setattr(recogniser_sources, "_FONT_WEIGHTS", {get_test_font().name: 1})
    monkeypatch.setattr(word_lists, "load_place_names", lambda: sources.places)
    monkeypatch.setattr(word_lists, "load_frequent_words", lambda: sources.words)
    with caplog.at_level("INFO", "road_text_detector"):
        model = RecogniserRecipe(("streets-de",), SCHEDULE, 2000).build_model(inputs)
    losses = [record.args[2] for record in caplog.records if record.msg.startswith("shard")]
    assert len(losses) == 8 and losses[-1] < losses[0] / 2
    (tmp_path / "model.npz").write_bytes(model.to_bytes())
    network = RecogniserNetwork(load_model(tmp_path / "model.npz", "recogniser"))

    module = train_recogniser(SampleGenerator(sources), SCHEDULE, checkpoint_path)  # it resumes
    for width in (4, 12, 92):
        image = np.random.default_rng(width).integers(0, 256, (32, width), np.uint8)
        expected = module(torch.from_numpy(image)[None])[0].detach().numpy()
        assert np.abs(network.compute_logits(image) - expected).max() < 0.01 * expected.std()
    with pytest.raises(InputError, match="another schedule"):
        train_recogniser(SampleGenerator(sources), replace(SCHEDULE, seed=1), checkpoint_path)


def test_imported_module_equals_the_kernels():
    model, module = load_model("", "recogniser"), RecogniserModule()
    module.import_networks(model.networks)
    image = np.random.default_rng(0).integers(0, 256, (32, 60), np.uint8)
    expected = RecogniserNetwork(model).compute_logits(image)
    assert module(torch.from_numpy(image)[None])[0].detach().numpy() == pytest.approx(
        expected, abs=0.02
    )


def test_ngram_probabilities_sum_to_one(sources):
    generator, random = TextGenerator(sources.places, sources.words), Random(0)
    texts = [generator.generate_text(random) for _ in range(5000)]
    table = LanguageModel.from_tables(count_language_model(texts, 3)).table
    compute_cost = numba.njit(
        lambda table, context, token: compute_token_cost(table, context, token)
    )
    for prefix in ("", "ex", "stra", "qqzx"):
        context = BOUNDARY
        for character in prefix:
            context = context << TOKEN_BITS | int(CHARACTER_PROPERTIES[ord(character), 0])
        costs = [compute_cost(table, context, token) for token in range(1, 1 << TOKEN_BITS)]
        assert sum(math.exp(-cost) for cost in costs) == pytest.approx(1, abs=0.1)
