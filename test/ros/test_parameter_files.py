from pathlib import Path

import pytest
import yaml

from road_text_detector.ros.parameter_files import add_namespaced_parameter_files

BLOCK = {"ros__parameters": {"roi": {"top": 0.25}, "model.path": "1.0"}}
FLAT_BLOCK = {"ros__parameters": {"roi.top": 0.25, "model.path": "1.0"}}


@pytest.mark.parametrize(
    ("content", "remappings", "is_copied"),
    [
        ({"detector": BLOCK}, ["__ns:=/left"], True),
        ({"/detector": BLOCK}, ["detector:__ns:=/car/left"], True),
        ({"front": BLOCK}, ["__ns:=/left", "__node:=front"], True),
        ({"detector": BLOCK}, ["__ns:=/left", "__node:=front"], False),
        ({"detector": BLOCK}, ["__ns:=/"], False),
        ({"/right/detector": BLOCK}, ["__ns:=/left"], False),
        ({"detector": BLOCK, "/left": {"detector": BLOCK}}, ["__ns:=/left"], False),
        (["not a mapping"], ["__ns:=/left"], False),
    ],
)
def test_block_keyed_by_node_name_is_copied_as_a_wildcard(tmp_path, content, remappings, is_copied):
    path = tmp_path / "parameters.yaml"
    path.write_text(yaml.safe_dump(content))
    arguments = ["node", "--ros-args", "--params-file", str(path)]
    arguments += [part for rule in remappings for part in ("-r", rule)]
    result = add_namespaced_parameter_files(arguments, "detector", tmp_path)
    if is_copied:
        assert result.pop(4) == "--params-file"
        assert yaml.safe_load(Path(result.pop(4)).read_text()) == {"/**": FLAT_BLOCK}
    assert result == arguments


def test_missing_file_is_left_for_ros_to_report(tmp_path):
    arguments = ["node", "--ros-args", "-r", "__ns:=/left", "--params-file", "missing.yaml"]
    assert add_namespaced_parameter_files(arguments, "detector", tmp_path) == arguments
