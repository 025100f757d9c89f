import hashlib
import http.server
import shutil
import sys
import threading
from functools import partial

import cv2
import numpy as np
import pytest
from support.requirements import require_module
from support.streams import BLACK, READING, WHITE, paste_panel, render_panel, render_road

from road_text_detector import InputError, Pipeline, TextLine
from road_text_detector.config import Reading
from road_text_detector.recognition import model_files
from road_text_detector.recognition.cleanup import list_interpretations
from road_text_detector.recognition.crops import extract_crop
from road_text_detector.recognition.line_reader import LineReader
from road_text_detector.recognition.recogniser import (
    Recogniser,
    convert_to_logical_order,
)
from road_text_detector.recognition.voting import TextVote

require_module("rapidocr")
MODEL_PATH, _ = model_files.find_model_files(Reading())


def read_rendered_text(text, settings=None, scale=0.5, is_upside_down=False):
    panel = render_panel([text], WHITE, BLACK)
    image = cv2.resize(panel, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    image = np.ascontiguousarray(image[::-1, ::-1]) if is_upside_down else image
    left, top, width, height = cv2.boundingRect((image[..., 0] < 128).astype(np.uint8))
    box = np.float32([(0, 0), (width, 0), (width, height), (0, height)]) + (left, top)
    vote, reader = TextVote(), LineReader(Recogniser(settings or Reading()))
    vote.add_reading(reader.read_crop(extract_crop(image, TextLine(box, 1))))
    return vote.result.text


@pytest.mark.parametrize("text", ["Málaga 5", "Łódź", "60"])
@pytest.mark.parametrize("is_upside_down", [False, True])
def test_text_is_read_either_way_up(text, is_upside_down):
    assert read_rendered_text(text, is_upside_down=is_upside_down) == text


@pytest.mark.parametrize("text", ["ПОДОЛЬСК", "Щёлково", "ЖУКОВСКИЙ", "שדה תעופה", "ᲗᲑᲘᲚᲘᲡᲘ"])
def test_script_that_the_recogniser_lacks_gives_no_text(text):
    assert read_rendered_text(text) is None


def test_number_at_the_frame_border_gives_no_text():
    image = paste_panel(render_road(), render_panel(["1200"]), (26, 130), 0.6)
    assert [line.text for line in Pipeline(READING).process_image(image).lines] == [None]


def test_lexicon_setting_corrects_the_pipelines_text(tmp_path):
    (tmp_path / "words.txt").write_text("Valencia\n")
    image = paste_panel(render_road(), render_panel(["Valencla 30"]), (320, 130), 0.6)
    config = READING.updated({"reading.lexicon": str(tmp_path / "words.txt")})
    assert Pipeline(config).process_image(image).signs[0].text == "Valencia 30"


@pytest.mark.parametrize(
    ("text", "is_in_ring", "expected"),
    [
        ("STOP]", False, ["STOP"]),
        ("(50)", False, ["50"]),
        ("(A Madalena)", False, ["(A Madalena)"]),
        ("↑ Lugo)", False, ["Lugo"]),
        ("↑500 m↑", False, ["500 m"]),
        ("1500 m", False, ["1500 m"]),
        ("1500ml", False, ["1500m", "500m"]),
        ("100 m1", False, ["100 m"]),
        ("TO", False, ["TO"]),
        ("TO", True, ["70"]),
        ("STOP", True, ["STOP"]),
    ],
)
def test_marks_of_borders_and_arrows_are_removed(text, is_in_ring, expected):
    assert list_interpretations(text, is_in_ring) == expected


def test_right_to_left_text_is_reordered():
    assert convert_to_logical_order("120 " + "مخرج"[::-1]) == "مخرج 120"


def test_weights_from_a_directory(tmp_path):
    settings = Reading(weights=str(tmp_path))
    with pytest.raises(InputError, match="holds 0 .onnx"):
        Recogniser(settings)
    (tmp_path / "custom.onnx").write_text("not a model")
    with pytest.raises(InputError, match="reading.weights: cannot use"):
        Recogniser(settings)
    shutil.copy(MODEL_PATH, tmp_path / "custom.onnx")
    assert read_rendered_text("Lugo", settings) == "Lugo"


def test_model_without_a_character_list_takes_the_file_beside_it(tmp_path):
    import onnxruntime

    metadata = onnxruntime.InferenceSession(MODEL_PATH).get_modelmeta().custom_metadata_map
    (tmp_path / "rec.onnx").write_bytes(MODEL_PATH.read_bytes().replace(b"character", b"unrelated"))
    settings = Reading(weights=str(tmp_path))
    with pytest.raises(InputError, match=r"put the matching \*dict\*.txt beside it"):
        Recogniser(settings)
    (tmp_path / "dict.txt").write_text(metadata["character"], "utf-8-sig", newline="\r\n")
    assert read_rendered_text("Lugo", settings) == "Lugo"


@pytest.mark.parametrize("script", Reading.__dataclass_fields__["script"].metadata["allowed"][1:])
def test_rapidocr_lists_a_model_for_each_script(script):
    url, digest = model_files.get_model_source(script)
    assert url.endswith("_PP-OCRv5_rec_mobile.onnx") and len(digest) == 64


def test_script_model_is_downloaded_once_and_a_failure_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=MODEL_PATH.parent)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{MODEL_PATH.name}"
    digests = {"korean": hashlib.sha256(MODEL_PATH.read_bytes()).hexdigest(), "thai": "0" * 64}
    monkeypatch.setattr(model_files, "get_model_source", lambda script: (url, digests[script]))
    try:
        Recogniser(Reading(script="korean"))
        with pytest.raises(InputError, match="unexpected checksum"):
            Recogniser(Reading(script="thai"))
    finally:
        server.shutdown()
        server.server_close()
    assert read_rendered_text("Lugo", Reading(script="korean")) == "Lugo"
    with pytest.raises(InputError, match="cannot download .* no connection.* reading.weights"):
        Recogniser(Reading(script="thai"))
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 1


@pytest.mark.parametrize("module", ["rapidocr", "onnxruntime"])
def test_missing_extra_names_the_install_command(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install "\.\[read\]"'):
        Recogniser(Reading())


def test_broken_installation_shows_its_own_error(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('libfoo.so.1 is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    with pytest.raises(InputError, match="fails to import: libfoo.so.1 is missing"):
        Recogniser(Reading())
