"""Tuning of glibc's `malloc` for messages of several megabytes."""

from __future__ import annotations

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_MMAP_THRESHOLD_BYTES, _TRIM_THRESHOLD_BYTES = 32 << 20, 256 << 20


def retain_freed_buffers() -> None:
    """Keep freed frames in the heap. Otherwise each page of the next frame causes a page fault."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, _MMAP_THRESHOLD_BYTES)
        set_option(_M_TRIM_THRESHOLD, _TRIM_THRESHOLD_BYTES)
