"""The system package step of scripts/install.sh, with stubs that install nothing."""

import os
import shutil
import subprocess

import pytest
from support.requirements import ROOT

ROSDEP_STATUS = 42  # ends the script before it creates a venv


@pytest.mark.parametrize(
    ("apt_status", "expected_commands"),
    [
        (0, ["apt-get update", "rosdep install"]),
        (100, ["apt-get update", "rosdep install"]),
        (None, ["rosdep install"]),  # a system without apt
    ],
)
def test_package_lists_are_updated_before_rosdep(tmp_path, apt_status, expected_commands):
    for program in ("bash", "dirname", "realpath"):
        (tmp_path / program).symlink_to(shutil.which(program))
    stubs = {"sudo": '"$@"', "colcon": "", "rosdep": f'echo "rosdep $1"; exit {ROSDEP_STATUS}'}
    if apt_status is not None:
        stubs["apt-get"] = f'echo "apt-get $1"; exit {apt_status}'
    for name, body in stubs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = os.environ | {"PATH": str(tmp_path), "ROS_DISTRO": "humble"}
    result = subprocess.run(
        [ROOT / "scripts/install.sh"], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout.splitlines()) == (ROSDEP_STATUS, expected_commands)
    assert ("apt-get update failed" in result.stderr) == bool(apt_status)
