import pytest

from road_text_detector import InputError
from road_text_detector.ros.launch_arguments import (
    ARGUMENTS,
    get_parameter_file,
    list_node_namespaces,
    make_playback_command,
    parse_flag,
    parse_settings,
)

DEFAULTS = {name: default for name, (default, _) in ARGUMENTS.items()}


def test_settings_are_typed_and_arguments_of_an_including_file_are_ignored():
    inherited = {"lidar.enabled": "true", "planner.threshold": "2", "robot": "car"}
    settings = parse_settings(DEFAULTS | inherited | {"preset": "hsw", "roi.bottom": "1"})
    assert repr(settings) == "{'preset': 'hsw', 'roi.bottom': 1.0}"


@pytest.mark.parametrize("name", ["msr.delta", "MSER.delta", "mser.detla", "mesr.delta"])
def test_misspelt_setting_is_rejected(name):
    with pytest.raises(InputError, match="did you mean mser.delta"):
        parse_settings(DEFAULTS | {name: "2"})


def test_flags_accept_boolean_spellings_only():
    flags = [parse_flag({"rviz": text}, "rviz") for text in ("True", "1", "yes", "0", "false", "")]
    assert flags == [True] * 3 + [False] * 3
    with pytest.raises(InputError, match="rviz: expected true or false"):
        parse_flag({"rviz": "ture"}, "rviz")


def test_camera_namespaces_are_below_the_namespace_argument():
    arguments = DEFAULTS | {"camera_topics": "front=/cam0,rear=/cam1"}
    assert list_node_namespaces(arguments) == ["front", "rear"]
    assert list_node_namespaces(arguments | {"namespace": "/car"}) == ["/car/front", "/car/rear"]
    assert list_node_namespaces(DEFAULTS | {"namespace": "car"}) == ["car"]


def test_playback_publishes_the_clock_only_for_simulated_time(tmp_path):
    arguments = DEFAULTS | {"bag": str(tmp_path)}
    command = make_playback_command(arguments)
    assert command[:4] == ["ros2", "bag", "play", str(tmp_path)]
    assert make_playback_command(arguments | {"use_sim_time": "true"}) == [*command, "--clock"]


def test_missing_paths_are_rejected(tmp_path):
    with pytest.raises(InputError, match="bag: .*missing does not exist"):
        make_playback_command(DEFAULTS | {"bag": str(tmp_path / "missing")})
    with pytest.raises(InputError, match="params_file: missing.yaml does not exist"):
        get_parameter_file(DEFAULTS | {"params_file": "missing.yaml"}, tmp_path)
