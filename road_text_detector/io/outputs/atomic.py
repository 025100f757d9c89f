"""Output files that are written atomically, by one process at a time."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...errors import InputError
from .locked_directory import LockedDirectory, remove_stale_directories

_STAGING_SUFFIX = ".road-text.partial"
_LOCK_SUFFIX = ".road-text.lock"
_LOCK_ATTEMPTS = 3
_LOCK_RETRY_SECONDS = 0.05


def is_special_file(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which is written directly and never locked."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, which replaces `path` if the block succeeds.

    Raises InputError if another process is writing `path`.
    """
    if is_special_file(path):
        yield path
        return
    target = path.resolve()
    with _lock_directory(target.with_name(f".{target.name}{_STAGING_SUFFIX}"), path) as staging:
        temporary_path = staging / target.name
        yield temporary_path
        if temporary_path.is_dir() and target.is_dir():
            target.rename(staging / f"{target.name}.old")
        temporary_path.replace(target)


def write_atomically(path: Path, data: bytes) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


@contextmanager
def lock_outputs(paths: Iterable[Path]) -> Iterator[None]:
    """Reserve output files and directories, and remove what killed runs left next to them.

    Raises InputError if another process has reserved one of `paths`.
    """
    with ExitStack() as stack:
        targets = {path.resolve(): path for path in paths if not is_special_file(path)}
        for target, path in targets.items():
            is_parent_read_only = target.is_dir() and not os.access(target.parent, os.W_OK)
            directory = target if is_parent_read_only else target.parent
            stack.enter_context(_lock_directory(directory / f".{target.name}{_LOCK_SUFFIX}", path))
            for suffix in (_STAGING_SUFFIX, _LOCK_SUFFIX):
                remove_stale_directories(target.parent, f".*{suffix}")
                remove_stale_directories(target, f".*{suffix}")
        yield


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise InputError if an output is an input or another output, under any name or link."""
    descriptions = {_get_file_identity(path): f"the input {path}" for path in inputs}
    for path in outputs:
        identity = _get_file_identity(path)
        if identity in descriptions:
            raise InputError(f"{path}: writing it would overwrite {descriptions[identity]}")
        descriptions[identity] = "another output"


def _get_file_identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _lock_directory(directory: Path, output: Path) -> LockedDirectory:
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        # A process that looks for stale directories holds each lock for an instant.
        for _ in range(_LOCK_ATTEMPTS):
            with suppress(BlockingIOError):
                return LockedDirectory(directory)
            time.sleep(_LOCK_RETRY_SECONDS)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None
    raise InputError(f"{output}: another run is writing this output")
