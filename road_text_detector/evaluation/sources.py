"""Assignment of result records to labelled files."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from ..errors import InputError
from ..io.labels.file_index import normalize_name


class SourceIndex:
    """Matches a record's `source` by file stem, so results from another machine can be scored."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths_by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._paths_by_stem[normalize_name(path.stem)].append(path)

    def find_path(self, source: str) -> Path | None:
        """Return the labelled file for `source`. Among equal stems, the longest match wins."""
        source_path = PureWindowsPath(source)
        candidates = self._paths_by_stem.get(normalize_name(source_path.stem), [])
        if len(candidates) < 2:
            return next(iter(candidates), None)
        lengths = [
            len(os.path.commonprefix([path.absolute().parts[::-1], source_path.parts[::-1]]))
            for path in candidates
        ]
        if lengths.count(max(lengths)) > 1:
            raise InputError(f"the source {source} matches more than one labelled file")
        return candidates[lengths.index(max(lengths))]
