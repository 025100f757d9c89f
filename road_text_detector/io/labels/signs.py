"""Directories of images and videos with sign labels."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..images.files import IMAGE_SUFFIXES, find_files, get_natural_sort_key
from ..video.suffixes import VIDEO_SUFFIXES
from .clips import ClipSignLabel, is_clip_file, read_clip
from .file_index import FileIndex
from .sign_tables import (
    LineLabel,
    PanelLabel,
    SpeedLimitLabel,
    SpeedSignLabel,
    read_lines,
    read_panels,
    read_speed_limits,
    read_speed_signs,
)
from .table import has_column


@dataclass
class SignLabels:
    """Each kind of sign label, by image or video path. A kind without a label file is empty."""

    clips: dict[Path, list[ClipSignLabel]] = field(default_factory=dict)
    panels: dict[Path, list[PanelLabel]] = field(default_factory=dict)
    speed_limits: dict[Path, list[SpeedLimitLabel]] = field(default_factory=dict)
    lines: dict[Path, list[LineLabel]] = field(default_factory=dict)
    speed_signs: dict[Path, list[SpeedSignLabel]] = field(default_factory=dict)

    @property
    def has_signs(self) -> bool:
        """Whether any label describes a whole sign."""
        has_kinds = any(line.kind for lines in self.lines.values() for line in lines)
        return bool(self.clips or self.panels or self.speed_limits or self.speed_signs or has_kinds)

    @property
    def paths(self) -> list[Path]:
        """The images and videos that have labels of any kind, in natural order."""
        paths = {*self.clips, *self.panels, *self.speed_limits, *self.lines, *self.speed_signs}
        return sorted(paths, key=get_natural_sort_key)


def find_sign_labels(directory: Path) -> SignLabels:
    """Read the sign labels under `directory`. If there are none, `paths` of the result is empty."""
    labels = SignLabels()
    images = FileIndex(find_files(directory, IMAGE_SUFFIXES))
    videos = FileIndex(find_files(directory, VIDEO_SUFFIXES), "video")
    for path in find_files(directory, {".csv", ".json"}):
        name = path.name.casefold()
        if name == "lines.csv":
            labels.lines |= read_lines(path, images)
        elif name == "panels.csv":
            labels.panels |= read_panels(path, images)
        elif name == "speed_limits.csv":
            labels.speed_limits |= read_speed_limits(path, images)
        elif name == "signs.csv" and has_column(path, "left"):  # a catalogue may have this name
            labels.speed_signs |= read_speed_signs(path, images)
        elif name.endswith(".json") and videos.has_stem(path.stem) and is_clip_file(path):
            labels.clips[videos.find_by_stem(path.stem, path)] = read_clip(path)
    return labels
