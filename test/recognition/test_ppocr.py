import hashlib
import http.server
import shutil
import sys
import threading
import time
from functools import partial

import pytest
from support.reading import read_rendered_text
from support.requirements import require_module
from support.streams import render_approach, render_panel

from road_text_detector import Config, InputError, Pipeline
from road_text_detector.config import Reading
from road_text_detector.recognition import ppocr_files
from road_text_detector.recognition.ppocr import (
    PpocrRecogniser,
    convert_to_logical_order,
    fold_character,
)

require_module("rapidocr")
PPOCR = Reading(recogniser="ppocr")
MODEL_PATH, _ = ppocr_files.find_model_files(PPOCR)


@pytest.mark.parametrize("text", ["Málaga 5", "Łódź", "60", "Sea World"])
@pytest.mark.parametrize("flip_axes", [(), (0, 1)])
def test_text_is_read_either_way_up(text, flip_axes):
    assert read_rendered_text(text, PPOCR, flip_axes) == text


@pytest.mark.parametrize("text", ["ПОДОЛЬСК", "Щёлково", "ЖУКОВСКИЙ", "שדה תעופה", "ᲗᲑᲘᲚᲘᲡᲘ"])
def test_script_that_the_recogniser_lacks_gives_no_text(text):
    assert read_rendered_text(text, PPOCR) is None


def test_background_reading_gives_the_same_record():
    pipeline, events = Pipeline(Config(reading=PPOCR), background_reading=True), []
    for frame in render_approach(render_panel(["Lindau"])):
        events += pipeline.process_frame(frame).events
        time.sleep(0.02)
    events += pipeline.end_stream()
    # An update reports a change of the kind, whose frame depends on the thread's timing.
    assert [event.kind for event in events if event.kind != "updated"] == ["confirmed", "ended"]
    assert {event.sign.text for event in events} == {"Lindau"}


@pytest.mark.parametrize("number", ["120", "12.5", "١٢٫٥", "١٬٢٠٠"])
def test_right_to_left_text_is_reordered_and_its_number_is_not(number):
    assert convert_to_logical_order(f"{number} " + "مخرج"[::-1]) == f"مخرج {number}"


def test_only_variants_of_one_character_are_folded():
    assert "".join(map(fold_character, "Ａ５น้ำ¾")) == "A5น้ำ¾"


def test_weights_from_a_directory(tmp_path):
    settings = Reading(weights=str(tmp_path))
    with pytest.raises(InputError, match="holds 0 .onnx"):
        PpocrRecogniser(settings)
    (tmp_path / "custom.onnx").write_text("not a model")
    with pytest.raises(InputError, match="reading.weights: cannot use"):
        PpocrRecogniser(settings)
    shutil.copy(MODEL_PATH, tmp_path / "custom.onnx")
    assert read_rendered_text("Lugo", settings) == "Lugo"


def test_model_without_a_character_list_takes_the_file_beside_it(tmp_path):
    import onnxruntime

    metadata = onnxruntime.InferenceSession(MODEL_PATH).get_modelmeta().custom_metadata_map
    (tmp_path / "rec.onnx").write_bytes(MODEL_PATH.read_bytes().replace(b"character", b"unrelated"))
    settings = Reading(weights=str(tmp_path))
    with pytest.raises(InputError, match=r"put the matching \*dict\*.txt beside it"):
        PpocrRecogniser(settings)
    (tmp_path / "dict.txt").write_text(metadata["character"], "utf-8-sig", newline="\r\n")
    assert read_rendered_text("Lugo", settings) == "Lugo"


@pytest.mark.parametrize("script", Reading.__dataclass_fields__["script"].metadata["allowed"][1:])
def test_rapidocr_lists_a_model_for_each_script(script):
    url, digest = ppocr_files.get_model_source(script)
    assert url.endswith("_PP-OCRv5_rec_mobile.onnx") and len(digest) == 64


def test_script_model_is_downloaded_once_and_a_failure_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=MODEL_PATH.parent)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{MODEL_PATH.name}"
    digests = {"korean": hashlib.sha256(MODEL_PATH.read_bytes()).hexdigest(), "thai": "0" * 64}
    monkeypatch.setattr(ppocr_files, "get_model_source", lambda script: (url, digests[script]))
    try:
        PpocrRecogniser(Reading(script="korean"))
        with pytest.raises(InputError, match="unexpected checksum"):
            PpocrRecogniser(Reading(script="thai"))
    finally:
        server.shutdown()
        server.server_close()
    assert read_rendered_text("Lugo", Reading(script="korean")) == "Lugo"
    with pytest.raises(InputError, match="cannot download .* no connection.* reading.weights"):
        PpocrRecogniser(Reading(script="thai"))
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 1


@pytest.mark.parametrize("module", ["rapidocr", "onnxruntime"])
def test_missing_extra_names_the_install_command(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install "\.\[read\]"'):
        PpocrRecogniser(Reading())


def test_broken_installation_shows_its_own_error(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('libfoo.so.1 is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    with pytest.raises(InputError, match="fails to import: libfoo.so.1 is missing"):
        PpocrRecogniser(Reading())
