"""Write config/detector.yaml and the table in docs/settings.md from `Config`: `make docs`."""

from __future__ import annotations

import json
import textwrap
from pathlib import Path

from road_text_detector.config import PRESET, PRESETS, SETTINGS, Setting

ROOT = Path(__file__).resolve().parents[1]
_TABLE_HEADER = "| Setting | Default | Values | Description |\n|---|---|---|---|\n"
_FILE_HEADER = """\
# Every setting at its default, for `--params-file`, `params_file:=` and `road-text --config`.
# A setting whose default depends on the preset is commented out, so that the preset sets it.
/**:
  ros__parameters:
"""


def _format_entry(setting: Setting) -> str:
    depends_on_preset = any(setting.name in values for values in PRESETS.values())
    comment = textwrap.indent(textwrap.fill(setting.description, 92), "## ")
    row = f"{'# ' * depends_on_preset}{setting.name}: {json.dumps(setting.default)}"
    return textwrap.indent(f"{comment}\n{row}\n", " " * 4)


def format_parameter_file() -> str:
    return _FILE_HEADER + "\n".join(map(_format_entry, [PRESET, *SETTINGS.values()]))


def _format_row(setting: Setting) -> str:
    overrides = [f"{p} {v[setting.name]:g}" for p, v in PRESETS.items() if setting.name in v]
    default = json.dumps(setting.default) + (f" ({', '.join(overrides)})" if overrides else "")
    return f"| `{setting.name}` | {default} | {setting.expected} | {setting.description} |\n"


def format_settings_page() -> str:
    """The current prose of the page, followed by a new table."""
    prose = (ROOT / "docs/settings.md").read_text("utf-8").split(_TABLE_HEADER)[0]
    return prose + _TABLE_HEADER + "".join(map(_format_row, [PRESET, *SETTINGS.values()]))


if __name__ == "__main__":
    (ROOT / "config/detector.yaml").write_text(format_parameter_file(), "utf-8")
    (ROOT / "docs/settings.md").write_text(format_settings_page(), "utf-8")
