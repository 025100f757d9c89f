import shutil
import threading

import pytest

from road_text_detector import InputError
from road_text_detector.nn import sharing
from road_text_detector.nn.model import get_shipped_model_path, load_model


def test_model_is_shared_once_enabled_and_until_its_file_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "_is_enabled", threading.Event())
    path = shutil.copy(get_shipped_model_path("hsw"), tmp_path / "model.npz")
    assert load_model(path, "hsw") is not load_model(path, "hsw")
    sharing.enable_model_sharing()
    assert load_model(path, "hsw") is load_model(path, "hsw")
    shutil.copy(get_shipped_model_path("characterness"), path)
    with pytest.raises(InputError, match="for the preset characterness"):
        load_model(path, "hsw")
    path.unlink()
    with pytest.raises(InputError, match="cannot read the model"):
        load_model(path, "hsw")
