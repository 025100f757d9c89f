import yaml
from support.requirements import ROOT


def test_rviz_config_has_tools_and_a_window_state():
    config = yaml.safe_load((ROOT / "config/detector.rviz").read_text())
    manager, geometry = config["Visualization Manager"], config["Window Geometry"]
    assert manager["Tools"][0]["Class"] == "rviz_default_plugins/MoveCamera"
    assert geometry["Hide Left Dock"] is False and geometry["Hide Right Dock"] is False
    image_displays = [item for item in manager["Displays"] if item["Class"].endswith("/Image")]
    for dock in [*config["Panels"], *image_displays]:
        assert dock["Name"].encode("utf-16-be") in bytes.fromhex(geometry["QMainWindow State"])


def test_rviz_config_shows_the_markers():
    manager = yaml.safe_load((ROOT / "config/detector.rviz").read_text())["Visualization Manager"]
    (display,) = (item for item in manager["Displays"] if item["Class"].endswith("/MarkerArray"))
    assert display["Enabled"] and display["Topic"]["Value"] == "/road_text_detector/markers"
    assert display["Topic"]["Durability Policy"] == "Transient Local"
