"""Working directories that a process owns through `flock`.

The kernel releases the lock when the process dies, so an unlocked directory is stale.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
import uuid
import weakref
from contextlib import suppress
from pathlib import Path

_TEMPORARY_PREFIX = "road-text-"
_TEMPORARY_PATTERN = _TEMPORARY_PREFIX + "[0-9a-f]" * 32


class LockedDirectory:
    """Creates and locks `path`. `cleanup`, a `with` block or garbage collection removes it.

    A stale directory is emptied. Raises BlockingIOError if the directory has a live owner.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        descriptor = None
        while descriptor is None:
            path.mkdir(0o700, exist_ok=True)
            descriptor = _lock_directory(path)
        self.cleanup = weakref.finalize(self, _remove_and_unlock, path.absolute(), descriptor)
        for entry in path.iterdir():
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *exception: object) -> None:
        self.cleanup()


def create_temporary_directory() -> LockedDirectory:
    """Create a directory that a later process removes if this one is killed."""
    remove_stale_temporary_directories()
    while True:
        path = Path(tempfile.gettempdir(), _TEMPORARY_PREFIX + uuid.uuid4().hex)
        with suppress(BlockingIOError):  # another process locked it first, to remove it
            return LockedDirectory(path)


def remove_stale_temporary_directories() -> None:
    remove_stale_directories(Path(tempfile.gettempdir()), _TEMPORARY_PATTERN)


def remove_stale_directories(parent: Path, pattern: str) -> None:
    """Remove each `LockedDirectory` in `parent` that matches `pattern` and has no live owner."""
    for path in parent.glob(pattern):
        with suppress(OSError):  # in use, or another user's
            if (descriptor := _lock_directory(path)) is not None:
                _remove_and_unlock(path, descriptor)


def _lock_directory(path: Path) -> int | None:
    """Return the descriptor that holds the lock, or None if `path` was removed concurrently."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return os.dup(descriptor)
        return None
    finally:
        os.close(descriptor)


def _remove_and_unlock(path: Path, descriptor: int) -> None:
    shutil.rmtree(path, ignore_errors=True)
    os.close(descriptor)
