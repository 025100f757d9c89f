import io
import json
from itertools import pairwise

import numpy as np
import pytest

from road_text_detector import Config, Detector, InputError
from road_text_detector.nn import model
from road_text_detector.nn.model import Model, get_shipped_model_path, load_model


def test_recogniser_and_the_other_shipped_models_are_each_under_3_mb():
    sizes = {x.stem: x.stat().st_size for x in get_shipped_model_path("road").parent.iterdir()}
    assert sizes.pop("recogniser") < 3_000_000 and sum(sizes.values()) < 3_000_000


RELEASED_NETWORK_SIZES = {
    "road": {
        "window": [512, 192, 64, 16],
        "glance": [16, 16, 1],
        "strokes": [48, 1],
        "character": [304, 64, 16, 1],
        "link": [32, 48, 16, 1],
        "group": [24, 32, 16, 1],
        "line": [128, 48, 16, 1],
    },
    "hsw": {"character-runs-width": [102, 1], "line-runs-width": [102, 1]},
    "characterness": {
        "entropy": [1, 1],
        "hog": [72, 1],
        "phog": [168, 1],
        "cues": [10, 1],
        "agreement": [24, 1],
        "line": [24, 1],
    },
}


@pytest.mark.parametrize("preset", RELEASED_NETWORK_SIZES)
def test_model_with_layout_of_version_0_1_loads(tmp_path, preset):
    """Write the header and arrays as `road-text train` 0.1 did, without using Model.to_bytes."""
    sizes = RELEASED_NETWORK_SIZES[preset]
    header = {"format": 1, "features": 1, "preset": preset, "networks": sizes, "provenance": {}}
    random = np.random.default_rng(0)
    arrays = {
        name: random.normal(0, 0.01, sum((a + 1) * b for a, b in pairwise(layers))).astype("f4")
        for name, layers in sizes.items()
    }
    path = tmp_path / "model.npz"
    np.savez_compressed(path, header=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)
    detector = Detector(Config.preset(preset).updated({"model.path": str(path)}))
    assert detector.detect(np.zeros((64, 64), np.uint8)) == []
    networks = load_model(path, preset).networks
    assert all((networks[name].parameters == arrays[name]).all() for name in arrays)


def test_format_1_stores_weights_before_biases(tmp_path):
    header = b'{"format":1,"features":1,"preset":"hsw","networks":{"n":[2,1]},"provenance":{}}'
    np.savez(tmp_path / "m.npz", header=np.frombuffer(header, "u1"), n=np.float32([2, 3, 4]))
    assert (
        load_model(tmp_path / "m.npz", "hsw").get_network("n").compute_logits(np.array([[1, 10]]))
        == 36
    )


def make_oversized_model():
    file = io.BytesIO()
    np.savez_compressed(file, header=np.zeros(model.MAX_BYTES + 1, np.uint8))
    return file.getvalue()


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda contents: b"", "damaged"),
        (lambda contents: contents[: len(contents) // 2], "damaged"),
        (lambda contents: contents[:5000] + bytes(100) + contents[5100:], "damaged"),
        (lambda contents: get_shipped_model_path("hsw").read_bytes(), "for the preset hsw"),
        (lambda contents: Model("road").to_bytes(), "other feature settings"),
        (lambda contents: make_oversized_model(), "limit"),
    ],
)
def test_invalid_model_error_names_file_and_cause(tmp_path, corrupt, cause):
    (tmp_path / "bad.npz").write_bytes(corrupt(get_shipped_model_path("road").read_bytes()))
    with pytest.raises(InputError, match=f"bad.npz: .*{cause}"):
        Detector(Config().updated({"model.path": str(tmp_path / "bad.npz")}))


@pytest.mark.parametrize(
    ("name", "cause"), [("FORMAT_VERSION", "newer"), ("FEATURE_VERSION", "feature settings")]
)
def test_model_from_later_release_is_rejected(tmp_path, monkeypatch, name, cause):
    current = load_model("", "road")
    with monkeypatch.context() as patch:
        patch.setattr(model, name, 2)
        (tmp_path / "later.npz").write_bytes(current.to_bytes())
    with pytest.raises(InputError, match=f"later.npz: .*{cause}"):
        load_model(tmp_path / "later.npz", "road")
