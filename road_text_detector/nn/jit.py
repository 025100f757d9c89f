"""The numba decorators for hot loops, their disk cache, and a pool of reusable buffers."""

from __future__ import annotations

import hashlib
import logging
import math
import os
import re
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts that fix a value's machine type inside a kernel. Typed as Any for the type checker.
bool_: Any = np.bool_
float32: Any = np.float32
float64: Any = np.float64
int32: Any = np.int32
int64: Any = np.int64
uint8: Any = np.uint8
uint16: Any = np.uint16
uint32: Any = np.uint32
uint64: Any = np.uint64

# Sums may be reordered, which lets LLVM vectorise them. Infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {
    "no_cfunc_wrapper": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": _FAST_MATH,
    "_nrt": True,  # otherwise inherited from the first caller
}
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_NO_REFCOUNT_OPTIONS: dict[str, Any] = _HELPER_OPTIONS | {"_nrt": False}


_NUMBA_CONFIG: Any = numba.config
_PACKAGE_DIRECTORY = Path(__file__).parents[1]


@cache
def _get_cache_directory(subpackage: str) -> str:
    """Return the cache directory of `subpackage`'s kernels, outside the possibly read-only install.

    Its name is a hash of the compile options and of every file whose helpers they can call: numba
    checks only a kernel's own file, and would reuse machine code whose helper has changed.
    """
    directories = {_PACKAGE_DIRECTORY / name for name in ("nn", "detection", subpackage)}
    paths = sorted(path for directory in directories for path in directory.rglob("*.py"))
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for source in map(Path.read_bytes, paths):
        if re.search(b"@(kernel|helper|compile_without_refcounts|inlined)|intrinsic", source):
            digest.update(source)
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = _NUMBA_CONFIG.CACHE_DIR or user_cache
    return os.path.join(root, "road_text_detector", digest.hexdigest()[:12])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code on disk."""
    subpackage = function.__module__.removeprefix("road_text_detector.").partition(".")[0]
    previous_directory = _NUMBA_CONFIG.CACHE_DIR
    _NUMBA_CONFIG.CACHE_DIR = _get_cache_directory(subpackage)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable cache directory
        _CompilationLogger.advice = "Set NUMBA_CACHE_DIR to a writable directory to cache it."
        return cast(Function, numba.njit(**_OPTIONS)(function))
    finally:
        _NUMBA_CONFIG.CACHE_DIR = previous_directory


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of its callers."""
    return cast(Function, numba.njit(**_HELPER_OPTIONS)(function))


def compile_without_refcounts(function: Function) -> Function:
    """Compile a helper without reference counting, whose atomic operations slow down inner loops.

    It may index and slice its arguments. It must not allocate, reshape, ravel or return an array.
    """
    return cast(Function, numba.njit(**_NO_REFCOUNT_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper that is inlined into each caller, so that constant arguments propagate."""
    return cast(Function, numba.njit(inline="always", **_HELPER_OPTIONS)(function))


class _CompilationLogger(event.Listener):
    has_logged = False
    advice = "The result is cached for later starts."

    def on_start(self, _: event.Event) -> None:
        if not self.has_logged:
            _CompilationLogger.has_logged = True
            logging.getLogger("road_text_detector").warning(
                "Compiling the detector for this machine takes up to a minute. %s", self.advice
            )

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def log_compilation() -> Iterator[None]:
    """Log one line, once in each process, if a kernel called in this block is not cached."""
    with event.install_listener("numba:compile", _CompilationLogger()):
        yield


class BufferPool(threading.local):
    """Named thread-local buffers. Reusing them avoids page faults on every frame."""

    def __init__(self) -> None:
        self._buffers: dict[Hashable, np.ndarray] = {}

    def get_array(self, name: Hashable, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        """Return an uninitialised array, valid until this thread next requests `name`."""
        size = math.prod(shape)
        buffer = self._buffers.get(name)
        if buffer is None or buffer.size < size:
            buffer = self._buffers[name] = np.empty(size, dtype)
        return np.ndarray(shape, buffer.dtype, buffer)
