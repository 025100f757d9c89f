"""Pages in headless Chromium."""

import os
import shutil
import subprocess

from support.requirements import require_dependency

_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync dump-dom"
)


def dump_dom(page_path, profile_directory):
    """Load the page, and return its HTML after its scripts have run."""
    require_dependency(
        browser := shutil.which("chromium") or shutil.which("google-chrome"), "Chromium"
    )
    flags = [*_FLAGS.split(), f"user-data-dir={profile_directory}"] + ["no-sandbox"] * (
        os.geteuid() == 0
    )
    command = [browser, *(f"--{flag}" for flag in flags), page_path.as_uri()]
    return subprocess.run(command, capture_output=True, timeout=120).stdout.decode()
