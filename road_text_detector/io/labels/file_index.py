"""Lookup of the image or video that a label file refers to."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from ...errors import InputError
from ..images.files import DECODABLE_SUFFIXES

_IMAGE_DIRECTORY_NAMES = {"images", "JPEGImages"}
# Label Studio prefixes the names of uploaded and exported files, and may percent-encode them.
_LABEL_STUDIO_PREFIX = re.compile(r"[0-9a-f]{8}(-|__)")


def normalize_name(name: str) -> str:
    """Remove the differences in letter case and Unicode form that file systems introduce."""
    return unicodedata.normalize("NFC", name).casefold()


def _sanitize_name(name: str) -> str:
    """Reduce `name` to the characters that Label Studio keeps in the name of an uploaded file."""
    return re.sub(r"[^\w.-]", "", normalize_name(name).replace(" ", "_"))


class FileIndex:
    """Files by stem. Among files with equal stems, the most similar path is selected."""

    def __init__(self, paths: Iterable[Path], kind: str = "image") -> None:
        self._kind = kind
        self._paths_by_stem: dict[str, list[Path]] = defaultdict(list)
        self._paths_by_sanitized_stem: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._paths_by_stem[normalize_name(path.stem)].append(path)
            self._paths_by_sanitized_stem[_sanitize_name(path.stem)].append(path)

    def has_stem(self, stem: str) -> bool:
        return bool(self._get_candidates(stem))

    def find_by_stem(self, stem: str, label_path: Path, suffix: str = "") -> Path:
        """Return the file named `stem` that is nearest to `label_path`. `suffix` breaks ties."""
        candidates = self._get_candidates(stem)
        return self._select_nearest(candidates, label_path.parent, stem + suffix, label_path)

    def find_by_name(self, name: str, label_path: Path, subset: str = "") -> Path:
        """Return the file for a POSIX or Windows path `name`, whose directories may be outdated."""
        declared = PureWindowsPath(name.strip())
        candidates = [
            path
            for path in self._get_candidates(declared.stem)
            if path.suffix.lower() == declared.suffix.lower()
        ]
        directory = label_path.parent.joinpath(subset, *declared.parts[bool(declared.anchor) : -1])
        return self._select_nearest(candidates, directory, declared.name, label_path)

    def find_for_sidecar(self, label_path: Path, declared_name: str) -> Path:
        """Prefer the label file's own stem: renaming both files outdates `declared_name`."""
        declared = PureWindowsPath(declared_name.strip())
        if self.has_stem(label_path.stem) or not declared.name:
            return self.find_by_stem(label_path.stem, label_path, declared.suffix)
        return self.find_by_name(declared_name, label_path)

    def _get_candidates(self, stem: str) -> list[Path]:
        """Return the files named `stem`, or else those that Label Studio would rename to it."""
        paths = self._paths_by_stem.get(stem := normalize_name(stem), [])
        while not paths and (prefix := _LABEL_STUDIO_PREFIX.match(stem)):
            stem = normalize_name(unquote(stem[prefix.end() :]))
            paths = self._paths_by_stem.get(stem) or self._paths_by_sanitized_stem.get(stem, [])
        return paths

    def _select_nearest(
        self, candidates: list[Path], directory: Path, name: str, label_path: Path
    ) -> Path:
        def compute_similarity(path: Path) -> tuple[int, ...]:
            return (
                len(set(path.parent.parts) & set(directory.parts)),
                path.parent == directory,
                normalize_name(path.name) == normalize_name(name),
                not _IMAGE_DIRECTORY_NAMES.isdisjoint(path.parts),
                path.suffix.lower() in DECODABLE_SUFFIXES,
            )

        ranked = sorted(candidates, key=compute_similarity, reverse=True)
        if not ranked:
            raise InputError(f"{label_path}: there is no {self._kind} {name}")
        if len(ranked) > 1 and compute_similarity(ranked[0]) == compute_similarity(ranked[1]):
            raise InputError(f"{label_path}: {name} matches both {ranked[0]} and {ranked[1]}")
        return ranked[0]
