"""Progress bars on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def show_progress(
    items: Iterable[Any] | None, description: str, unit: str, total: int | None = None
) -> tqdm:
    """Wrap `items` in a progress bar; with None, the caller calls its `update`.

    If standard error is not a terminal, output starts after 2 s and repeats at most every 10 s.
    """
    min_interval, delay = (0.1, 0) if sys.stderr.isatty() else (10, 2)
    return tqdm(items, description, total, unit=unit, mininterval=min_interval, delay=delay)
