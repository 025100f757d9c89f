"""Reuse of the checkout's compiled kernels by an installed copy, which saves a compilation."""

import os
import shutil
from pathlib import Path

from numba.core.caching import _CacheLocator

from support.requirements import ROOT


def share_kernel_cache(installed_package):
    """numba names a cache directory after the source directory's path, and validates its files."""
    home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    cache = Path(os.environ.get("NUMBA_CACHE_DIR") or home, "road_text_detector").expanduser()
    package = ROOT / "road_text_detector"
    for path in package.rglob("__init__.py"):
        copy = installed_package / path.relative_to(package)
        source, target = (_CacheLocator.get_suitable_cache_subpath(str(p)) for p in (path, copy))
        for directory in cache.glob(f"*/{source}"):
            shutil.copytree(directory, directory.with_name(target), dirs_exist_ok=True)
