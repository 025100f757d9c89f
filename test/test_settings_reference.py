"""The settings page and the parameter file say what `Config` does. `make docs` rewrites them."""

from support.requirements import ROOT

from road_text_detector import Config
from road_text_detector.io.settings import read_settings
from tools.settings_reference import format_parameter_file, format_settings_page

TEXT = (ROOT / "config/detector.yaml").read_text("utf-8")


def test_the_parameter_file_holds_every_default(tmp_path):
    (tmp_path / "all.yaml").write_text(TEXT.replace("    # ", "    "))
    assert read_settings(tmp_path / "all.yaml") == Config().values()
    assert format_parameter_file() == TEXT


def test_changing_only_its_preset_gives_that_preset(tmp_path):
    (tmp_path / "hsw.yaml").write_text(TEXT.replace('"road"', "hsw"))
    assert Config().updated(read_settings(tmp_path / "hsw.yaml")) == Config.preset("hsw")


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == format_settings_page()
