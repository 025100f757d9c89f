"""Trains each preset on five rendered frames, with few augmented copies to limit the CPU time."""

import math
import os
import re
import signal
from unittest import mock

import cv2
import numpy as np
import pytest
from support.requirements import get_test_font
from support.scenes import paint_mask, render_sign, render_text_mask

from road_text_detector import Config, Detector, InputError, Pipeline
from road_text_detector.cli.main import main
from road_text_detector.config import PRESETS
from road_text_detector.evaluation.evaluate import evaluate_detector
from road_text_detector.io.labels import read_labelled_directory
from road_text_detector.nn.model import get_shipped_model_path, load_model
from road_text_detector.synthetic.drive import Drive
from road_text_detector.training import retrain, sign_models
from road_text_detector.training.detector import hsw
from road_text_detector.training.detector.strip_network import NETWORK_NAMES
from road_text_detector.training.detector.trainers import TRAINERS
from road_text_detector.training.fitting import shift_bias
from road_text_detector.training.optimisation import Optimisation
from road_text_detector.training.recogniser import fine_tuning

UNLABELLED_POSITIONS = ((20, 20), (20, 70), (620, 20), (620, 70))


def write_dataset(directory, unlabelled_text=""):
    """Write five frames of a gantry above a band of clutter, with ICDAR label files."""
    drive, random = Drive(800, 450), np.random.default_rng(0)
    for number, frame_index in enumerate((24, 26, 28, 30, 29)):
        image, lines = drive.render_frame(frame_index)
        clutter = cv2.resize(random.integers(0, 256, (12, 160, 1), np.uint8), (800, 55))
        image[245:300] = clutter[..., None]
        if unlabelled_text:
            for left, top in UNLABELLED_POSITIONS:
                paint_mask(image, render_text_mask(unlabelled_text, 22), left, top, (20,) * 3)
        cv2.imwrite(str(directory / f"{number}.jpg"), image[:300])
        rows = [",".join([*map(str, line.polygon.round().ravel()), line.text]) for line in lines]
        (directory / f"gt_{number}.txt").write_text("\n".join(rows))
    return directory


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("dataset"))


@pytest.fixture
def run_training(monkeypatch, capsys):
    """Run `road-text train` in this process, and return its exit status and captured output."""

    def run(*arguments, copy_count, trains_signs=False):
        if not trains_signs:
            monkeypatch.setattr(sign_models, "MIN_LINE_COUNT", math.inf)
        monkeypatch.setattr(retrain, "_MAX_COPIES_PER_FRAME", copy_count)
        monkeypatch.setattr(hsw, "BIN_COUNTS", (10, 20))
        handler = signal.getsignal(signal.SIGTERM)
        with mock.patch.dict(os.environ):
            status = main(["train", *map(str, arguments)])
        signal.signal(signal.SIGTERM, handler)
        return status, capsys.readouterr()

    return run


def evaluate_on_validation(directory, preset, model_path):
    _, validation = retrain.split_validation(read_labelled_directory(directory))
    config = Config.preset(preset).updated({"model.path": str(model_path)})
    return evaluate_detector(validation, Detector(config)).f_score


def list_changed_networks(model):
    shipped = load_model("", model.preset).networks
    return {
        name
        for name, network in model.networks.items()
        if "." not in name and not np.array_equal(network.parameters, shipped[name].parameters)
    }


def test_every_preset_has_a_trainer():
    assert set(TRAINERS) == set(PRESETS)


def compute_unlabelled_text_score(directory, model_path):
    """Return the mean score of the four unlabelled words in the validation frame."""
    config = Config().updated({"model.path": str(model_path), "verifier.threshold": 0})
    lines = Detector(config).detect(cv2.imread(str(directory / "4.jpg")))
    return np.mean(
        [
            max(
                (x.score for x in lines if math.dist(x.centre, (left + 45, top + 11)) < 25),
                default=0,
            )
            for left, top in UNLABELLED_POSITIONS
        ]
    )


def test_fine_tuning_lowers_scores_of_unlabelled_text(tmp_path, run_training):
    path = write_dataset(tmp_path, unlabelled_text="XVXVX") / "model.npz"
    status, output = run_training(tmp_path, "-o", path, copy_count=12)
    assert status == 0, output.err
    score_before, score_after = (compute_unlabelled_text_score(tmp_path, p) for p in ("", path))
    assert score_after < score_before - 0.1
    expected_f = [evaluate_on_validation(tmp_path, "road", p) for p in ("", path)]
    *reported_f, other_before, other_after = map(float, re.findall(r"F=(\S+)", output.out))
    assert reported_f == pytest.approx(expected_f, abs=0.006)
    (change,) = map(float, re.findall(r"by (\S+) elsewhere", output.out))
    assert change == pytest.approx(other_after - other_before, abs=0.011)
    assert other_before > 0.5 and change >= -retrain.MAX_REFERENCE_LOSS
    changed = list_changed_networks(load_model(path, "road"))
    assert changed == {"character", "window", "line", *NETWORK_NAMES}


def test_model_is_independent_of_job_count(dataset, tmp_path, run_training):
    paths = {job_count: tmp_path / f"{job_count}.npz" for job_count in (1, 2)}
    for job_count, path in paths.items():
        run_training(dataset, "-o", path, "--seed", 3, "--jobs", job_count, copy_count=1)
    assert paths[1].read_bytes() == paths[2].read_bytes()
    assert load_model(paths[1], "road").provenance["seed"] == 3


@pytest.mark.parametrize(
    ("preset", "copy_count", "min_f"),
    [("road", 2, 0.5), ("hsw", 0, 0.2), ("characterness", 3, 0.2)],
)
def test_training_from_scratch(dataset, tmp_path, run_training, preset, copy_count, min_f):
    path, fonts = tmp_path / "model.npz", [get_test_font()] * TRAINERS[preset].can_fine_tune
    options = ["--preset", preset, "--scratch", *(f"--font={font}" for font in fonts)]
    status, output = run_training(dataset, "-o", path, *options, copy_count=copy_count)
    assert status == 0, output.err
    model = load_model(path, preset)
    assert list_changed_networks(model) == set(model.networks)
    assert evaluate_on_validation(dataset, preset, path) > min_f
    assert model.provenance["frames"] == 4 and model.provenance["started_from"] is None
    assert model.provenance["fonts"] == [font.name for font in fonts]


def test_initial_model_is_kept_if_training_lowers_f(dataset, tmp_path, run_training, monkeypatch):
    def train_rejecting_model(*_):
        model = load_model("", "road")
        model.networks["line"] = shift_bias(model.networks["line"], -1000)
        return model

    monkeypatch.setitem(TRAINERS, "road", TRAINERS["road"]._replace(train=train_rejecting_model))
    status, _ = run_training(dataset, "-o", tmp_path / "model.npz", copy_count=0)
    assert status == 0
    assert not list_changed_networks(load_model(tmp_path / "model.npz", "road"))


def test_failed_run_preserves_existing_model(dataset, tmp_path, run_training):
    path, contents = tmp_path / "model.npz", get_shipped_model_path("road").read_bytes()
    path.write_bytes(contents)
    status, output = run_training(dataset, "-o", path, "--font", dataset / "0.jpg", copy_count=1)
    assert status == 2 and "cannot read the font" in output.err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [contents]


def test_too_few_frames_are_rejected(dataset):
    with pytest.raises(InputError, match="too few frames with text among these 4"):
        retrain.split_validation(read_labelled_directory(dataset)[:4])


def test_texts_and_categories_fine_tune_the_recogniser_and_the_category_model(
    tmp_path, run_training, monkeypatch
):
    """The labels spell Exit as Gate, and call the green panels advertisements."""
    monkeypatch.setitem(
        TRAINERS, "road", TRAINERS["road"]._replace(train=lambda run: run.initial_model)
    )
    monkeypatch.setattr(fine_tuning, "_OPTIMISATION", Optimisation(1e-3, 0))
    monkeypatch.setattr(fine_tuning, "_BATCH_COLUMNS", 1000)
    rows = ["image,x1,y1,x2,y2,x3,y3,x4,y4,category,text"]
    for number in range(10):
        texts = [f"Exit {number}8{row}" for row in range(3)]
        image, boxes = render_sign(
            texts, 24, background=(70, 115, 15) if number % 2 else (160, 70, 20)
        )
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
        labels = [
            (",".join(map(str, box.ravel())), text.replace("Exit", "Gate"))
            for box, text in zip(boxes, texts, strict=True)
        ]
        (tmp_path / f"gt_{number}.txt").write_text("\n".join(map(",".join, labels)))
        rows += [
            f"{number},{box},{'other' if number % 2 else 'sign'},{text}" for box, text in labels
        ]
    (tmp_path / "lines.csv").write_text("\n".join(rows))
    path = tmp_path / "model.npz"
    status, output = run_training(tmp_path, "-o", path, copy_count=0, trains_signs=True)
    assert status == 0, output.err
    config = Config().updated({"signs.include_other": True})
    before, after = (
        Pipeline(config.updated({"model.path": model_path})).process_image(image).lines[0]
        for model_path in ("", str(path))
    )
    assert [(x.text, x.category) for x in (before, after)] == [
        ("Exit 980", "sign"),
        ("Gate 980", "other"),
    ]
