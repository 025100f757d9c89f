#!/usr/bin/env bash
# Usage: create_ros_venv.sh DIRECTORY
# Create a venv on the sourced ROS's interpreter, with access to the system's packages. pip in that
# venv never replaces the system's NumPy or OpenCV, against which ROS's extensions are compiled.
set -euo pipefail
venv=$1

# The second attempt avoids a pyenv or conda interpreter that precedes ROS's on PATH.
probe='import rclpy, sys; print(sys.executable)'
if ! python=$(python3 -c "$probe" 2>/dev/null || /usr/bin/python3 -c "$probe" 2>/dev/null); then
  echo "python3 cannot import rclpy: source /opt/ros/DISTRIBUTION/setup.bash first." >&2
  exit 1
fi
if ! "$python" -c 'import cv2, ensurepip, numpy' 2>/dev/null; then
  echo "$python lacks a system package: install python3-venv, python3-numpy and python3-opencv." >&2
  exit 1
fi

"$python" -m venv --system-site-packages "$venv"
"$venv/bin/python" - <<'PYTHON'
import sys
import sysconfig
from pathlib import Path

import cv2
import numpy

constraints = Path(sys.prefix, "constraints.txt")
constraints.write_text(f"numpy=={numpy.__version__}\n")
Path(sys.prefix, "pip.conf").write_text(f"[install]\nconstraint = {constraints.as_uri()}\n")

# apt's OpenCV has no package metadata. Without this record, pip would install a second OpenCV.
site_packages = Path(sysconfig.get_path("purelib"))
if not any(site_packages.glob("opencv_python_headless-*.dist-info")):
    version = cv2.__version__.split("-")[0]
    dist_info = site_packages / f"opencv_python_headless-{version}.dist-info"
    dist_info.mkdir()
    (dist_info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: opencv-python-headless\nVersion: {version}\n"
    )
PYTHON
# `--only-deps` needs pip 26.2. numba imports coverage if it is installed, and fails on Ubuntu's.
"$venv/bin/python" -m pip install --quiet --no-warn-conflicts 'pip>=26.2' 'coverage>=7.6.1'
