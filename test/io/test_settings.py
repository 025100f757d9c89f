import pytest

from road_text_detector import InputError
from road_text_detector.io.settings import read_settings


@pytest.mark.parametrize(
    "content",
    [
        "mser:\n  delta: 3\n",
        "\ufeffmser.delta: '3'\r\n\r\n",
        "MSER:\n  Delta: 3.0\ngrouping:\n",
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    mser:\n      delta: 3\n",
        "car:\n  road_text_detector:\n    ros__parameters: {mser.delta: 3}\n",
        "road_text_detector:\n  ros__parameters: {mser.delta: 3}\n"
        "/**:\n  ros__parameters: {mser.delta: 2}\ncamera:\n  ros__parameters: {fps: 30}\n",
    ],
)
def test_equivalent_files_give_the_same_values(tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content.encode())
    assert read_settings(tmp_path / "a.yaml") == {"mser.delta": 3}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nmser:\n  detla: 3\n", ":3: mser.detla: .*did you mean mser.delta"),
        ("mser.delta: 3\nmser: {delta: 4}", ":2: mser.delta: set twice"),
        ("mser.delta: [3]", ":1: mser.delta: expected"),
        ("mser: &a {delta: *a}", ":1: mser.delta: expected"),
        ("verifier.threshold: 0,5", ":1: verifier.threshold: expected a number"),
        ("mser:\n\tdelta: 3", ":2: invalid YAML"),
        ("/**:\n  ros_parameters:\n    mser.delta: 3", "ros__parameters"),
        ("/**:\n  ros__parameters: {}\n  mser.delta: 3", ":3: mser.delta is outside"),
        ("road_text:\n  ros__parameters: {}", "got road_text"),
        ("mser.delta=3", "key: value"),
        ("[" * 100_000, "not a YAML"),
        ("#" * (2 << 20), "limit of 1 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_error_names_the_line_and_the_cause(tmp_path, content, message):
    (tmp_path / "a.yaml").write_text(content)
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        read_settings(tmp_path / "a.yaml")
