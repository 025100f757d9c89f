"""Finds the images, image sequences, videos and bags under the input paths, in result order."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

import yaml

from ..errors import InputError
from ..io.images.files import IMAGE_SUFFIXES, get_natural_sort_key
from ..io.video.suffixes import VIDEO_SUFFIXES

SourceKind = Literal["image", "sequence", "video", "bag"]

_BAG_FILE_NAME = re.compile(
    r"(?P<prefix>.*?)(_(?P<number>\d+))?\.(?P<storage>mcap|db3|bag)(\.zstd|\.active)?",
    re.IGNORECASE,
)
_MAX_PART_NUMBER = 100_000
"""A larger number at the end of a bag's file name is a date or a time."""


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    kind: SourceKind
    files: tuple[Path, ...]
    """`path` itself, or the files of a bag's or a sequence's directory."""
    missing_files: tuple[str, ...] = ()
    """The names of a split bag's missing parts."""

    def get_frame_path(self, file_index: int) -> Path:
        """Return the path by which results and errors refer to a frame."""
        return self.files[file_index] if self.kind == "sequence" else self.path


def find_sources(path: Path, excluded_paths: Collection[Path] = ()) -> list[Source]:
    """Return the sources at or under `path`, except those under the resolved `excluded_paths`."""
    try:
        if path.is_dir():
            if sources := list(_walk_directory(path, excluded_paths)):
                return sources
            raise InputError(f"{path}: no images, videos or bags in this directory")
        path.stat()
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return [_classify_file(path) or Source(path, "image", (path,))]


def group_sequences(sources: Sequence[Source]) -> list[Source]:
    """Replace the images of each directory whose names contain a digit by one sequence."""
    grouped_sources: dict[Source | Path, list[Path]] = defaultdict(list)
    for source in sources:
        is_numbered = source.kind == "image" and re.search(r"\d", source.path.stem)
        grouped_sources[source.path.parent if is_numbered else source].append(source.path)
    return [
        key
        if isinstance(key, Source)
        else Source(key, "sequence", tuple(sorted(files, key=get_natural_sort_key)))
        for key, files in grouped_sources.items()
    ]


def _classify_file(path: Path) -> Source | None:
    if _BAG_FILE_NAME.fullmatch(path.name):
        return Source(path, "bag", (path,))
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return Source(path, "video", (path,))
    return Source(path, "image", (path,)) if path.suffix.lower() in IMAGE_SUFFIXES else None


def _walk_directory(directory: Path, excluded_paths: Collection[Path]) -> Iterator[Source]:
    entries = sorted(
        (entry for entry in directory.iterdir() if not entry.name.startswith(".")),
        key=get_natural_sort_key,
    )
    if bag := _find_split_bag(directory, entries):
        yield bag
        bag_files = {*bag.files, *(Path(f"{file}.zstd") for file in bag.files)}
        entries = [entry for entry in entries if entry not in bag_files]
    for entry in entries:
        if excluded_paths and entry.resolve() in excluded_paths:
            continue
        if not entry.is_dir():
            if source := _classify_file(entry):
                yield source
        elif not (entry.is_symlink() and directory.resolve().is_relative_to(entry.resolve())):
            yield from _walk_directory(entry, excluded_paths)


def _find_split_bag(directory: Path, entries: list[Path]) -> Source | None:
    """A ROS 2 bag has a metadata.yaml or, if that was never written, files NAME_0, NAME_1, ..."""
    matches = {
        entry: match
        for entry in entries
        if (match := _BAG_FILE_NAME.fullmatch(entry.name))
        and match["storage"].lower() != "bag"
        and entry.is_file()
    }
    prefixes = {match["prefix"] for match in matches.values()}
    is_numbered = len(prefixes) == 1 and all(match["number"] for match in matches.values())
    metadata_path = directory / "metadata.yaml"
    listed_names = _read_listed_names(metadata_path)
    if not (is_numbered or listed_names or (matches and metadata_path.exists())):
        return None
    # A recorder that is killed while compressing leaves a file next to its incomplete .zstd.
    files = tuple(
        file for file in matches if file.suffix != ".zstd" or file.with_suffix("") not in matches
    )
    present_names = {file.name.removesuffix(".zstd") for file in files}
    missing_names = [
        name for name in listed_names if name.removesuffix(".zstd") not in present_names
    ]
    if is_numbered and not listed_names:
        missing_names = _find_numbering_gaps(directory, list(matches.values()))
    return Source(directory, "bag", files, tuple(missing_names))


def _read_listed_names(metadata_path: Path) -> list[str]:
    try:
        information = yaml.safe_load(metadata_path.read_bytes())["rosbag2_bagfile_information"]
        return [Path(name).name for name in information["relative_file_paths"]]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return []  # the storage files are self-describing


def _find_numbering_gaps(directory: Path, matches: list[re.Match[str]]) -> list[str]:
    """Name each run of missing part numbers. A missing last part cannot be detected."""
    numbers = sorted({int(match["number"]) for match in matches})
    if numbers[-1] > _MAX_PART_NUMBER:
        return []
    prefix, storage = matches[0]["prefix"], matches[0]["storage"]
    # The recorder names the parts after the directory and counts from 0. A user may count from 1.
    if prefix == directory.resolve().name:
        numbers.insert(0, -1)
    return [
        " to ".join(f"{prefix}_{number}.{storage}" for number in sorted({before + 1, after - 1}))
        for before, after in pairwise(numbers)
        if after - before > 1
    ]
