"""Interpreter selection in scripts/create_venv.sh."""

import os
import shutil
import subprocess
import sys

import pytest
from support.requirements import ROOT


@pytest.fixture
def bin_directory(tmp_path):
    """The script's whole PATH: a shell, but no Python."""
    directory = tmp_path / "bin"
    directory.mkdir()
    for program in ("bash", "dirname"):
        (directory / program).symlink_to(shutil.which(program))
    return directory


def run_script(bin_directory, max_version):
    checkout = bin_directory.parent / "checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    (checkout / ".python-version").write_text(f"{max_version}\n")
    environment = os.environ | {"PATH": str(bin_directory), "PYTHON": ""}
    command = [checkout / "scripts/create_venv.sh", bin_directory.parent / "venv"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_missing_python_is_reported_in_one_line(bin_directory):
    result = run_script(bin_directory, "3.14")
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert "Python 3.10 to 3.14" in result.stderr


def test_python_newer_than_max_version_is_rejected(bin_directory, tmp_path):
    (bin_directory / "python3").symlink_to(sys.executable)
    result = run_script(bin_directory, f"3.{sys.version_info.minor - 1}")
    assert "is required" in result.stderr
    assert not (tmp_path / "venv").exists()


@pytest.mark.parametrize(("version_offset", "expected_status"), [(0, 0), (-1, 1)])
def test_existing_venv_is_validated_and_kept(
    bin_directory, tmp_path, version_offset, expected_status
):
    python = tmp_path / "venv/bin/python"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    result = run_script(bin_directory, f"3.{sys.version_info.minor + version_offset}")
    assert result.returncode == expected_status
    assert ("delete that directory" in result.stderr) == bool(expected_status)
    assert python.exists()
