"""The built-in recogniser."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from support.reading import read_line, read_rendered_text, render_line
from support.streams import BLACK, WHITE, paste_panel, render_panel, render_road, run_stream

from road_text_detector import Config, InputError, Pipeline
from road_text_detector.texts import NUMBER, normalize_text


@pytest.mark.parametrize(
    "text",
    [
        *("Málaga 5", "Łódź", "Sea World", "Berlin", "Straße", "Hà Nội 25", "Hải Phòng"),
        *("ПОДОЛЬСК", "МОСКВА", "Щёлково", "Θεσσαλονίκη", "ΑΘΗΝΑ"),
        *("2¾", "1½ MILES", "13'-6\"", "7,5 t", "A-5", "1500 m"),
    ],
)
def test_text_is_read(text):
    assert read_rendered_text(text) == text


@pytest.mark.parametrize("text", ["Málaga 5", "Nordhafen", "60"])
def test_upside_down_text_is_read(text):
    assert read_rendered_text(text, flip_axes=(0, 1)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [("27 ↗", "27"), ("150 m ↑", "150 m"), ("↑500 m↑", "500 m"), ("← Lugo", "Lugo")],
)
def test_arrows_are_ignored(text, expected):
    assert normalize_text(read_rendered_text(text)) == normalize_text(expected)


@pytest.mark.parametrize("text", ["שדה תעופה", "თბილისი", "مطار", "A1 תל אביב"])
def test_other_script_gives_no_text(text):
    assert read_rendered_text(text) is None


@pytest.mark.parametrize("text", ["50", "30", "120", "Nordhafen", "EXIT 24"])
def test_mirrored_text_is_never_another_text(text):
    assert read_rendered_text(text, flip_axes=(1,)) in (None, text)


@pytest.mark.parametrize("text", ["20", "50", "60", "120"])
@pytest.mark.parametrize("scale", [0.25, 0.6])
def test_mirrored_limit_in_a_stream_is_never_another_number(text, scale):
    panel = np.pad(render_panel([text], WHITE, BLACK), ((60,), (30,), (0,)), "edge")
    cv2.circle(panel, np.array(panel.shape[1::-1]) // 2, 100, (30, 30, 200), 26)
    frames = [
        paste_panel(render_road(), panel, (300 + 3 * i, 130), scale)[:, ::-1] for i in range(8)
    ]
    results, _ = run_stream(frames)
    assert results[-1].lines and {
        n for r in results for x in r.lines for n in NUMBER.findall(x.text or "")
    } <= {text}


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_no_text(seed):
    image, line = render_line("Nordhafen")
    noise = np.random.default_rng(seed).normal(128, 5 * (seed + 1), image.shape)
    assert read_line(noise.clip(0, 255).astype(np.uint8), line) is None


@pytest.mark.parametrize("text", ["1200", "Nordhafen"])
def test_line_at_the_frame_border_gives_no_text(text):
    image = paste_panel(render_road(), render_panel([text]), (26, 130), 0.6)
    assert [line.text for line in Pipeline().process_image(image).lines] == [None]


def test_lexicon_setting_corrects_the_pipelines_text(tmp_path):
    (tmp_path / "words.txt").write_text("Córdoba\nKlmble\n")
    image = paste_panel(render_road(), render_panel(["Kimble 30"]), (320, 130), 0.6)
    config = Config().updated({"reading.lexicon": str(tmp_path / "words.txt")})
    assert Pipeline(config).process_image(image).signs[0].text == "Klmble 30"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, False),
        ({"reading.script": "cyrillic"}, False),
        ({"reading.script": "thai"}, True),
        ({"reading.weights": "models"}, True),
        ({"reading.recogniser": "PPOCR"}, True),
    ],
)
def test_ppocr_is_selected_only_on_demand(settings, expected):
    assert Config().updated(settings).reading.uses_ppocr == expected


def test_built_in_recogniser_refuses_a_script_that_it_lacks():
    with pytest.raises(InputError, match="builtin cannot use korean"):
        Config().updated({"reading.recogniser": "builtin", "reading.script": "korean"})


def test_default_reading_needs_no_extra(sign_file):
    script = (
        "import sys; sys.modules.update(rapidocr=None, onnxruntime=None, torch=None, bidi=None)\n"
        "from road_text_detector.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "detect", sign_file]
    assert '"text": "Madrid"' in subprocess.check_output(command, text=True)
