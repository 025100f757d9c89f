"""One copy of each model file for all pipelines of a process.

It is off by default, because a caller such as training may modify the model that it has loaded.
"""

from __future__ import annotations

import threading
from collections.abc import Hashable
from functools import wraps
from pathlib import Path
from typing import Any, cast

from .jit import Function

_is_enabled = threading.Event()


def enable_model_sharing() -> None:
    """From now on, loaded models are shared, and nothing in this process may modify one."""
    _is_enabled.set()


def share_by_path(load_file: Function) -> Function:
    """Decorate `load_file(path, ...)`. A shared result is reused until its file changes."""
    entries: dict[Hashable, tuple[Hashable, Any]] = {}

    @wraps(load_file)
    def load_shared(path: Path, *arguments: Hashable) -> Any:
        if not _is_enabled.is_set():
            return load_file(path, *arguments)
        try:
            status = path.stat()
        except OSError:
            return load_file(path, *arguments)  # it reports the error
        key, version = (path, arguments), (status.st_ino, status.st_ctime_ns, status.st_size)
        if key not in entries or entries[key][0] != version:
            entries[key] = version, load_file(path, *arguments)
        return entries[key][1]

    return cast(Function, load_shared)
