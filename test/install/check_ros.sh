#!/usr/bin/env bash
# The README's ROS installation, on the library versions of Ubuntu 24.04 (Jazzy and Kilted).
# system/ stands for /usr and ros/ for /opt/ros/jazzy. rosdep needs Ubuntu, so it does not run.
. "$(dirname "$0")/common.sh"

install_python 3.12 system
system_python=$workspace/system/bin/python3
"$system_python" -m pip install pip==24.0 setuptools==68.1.2 coverage==7.4.4 jinja2==3.1.2 \
  numpy==1.26.4 opencv-python-headless==4.6.0.66 pillow==10.2.0 pytest==7.4.4 pytest-cov==4.1.0 \
  pyyaml==6.0.1 scikit-learn==1.4.1.post1 scipy==1.11.4 tqdm==4.66.2
rm -r system/lib/python3.12/site-packages/opencv_python_headless-*.dist-info # apt installs none

"$system_python" -m venv --system-site-packages --without-pip ros
"$root/test/support/ros/install.sh" ros jazzy tf2_msgs vision_msgs
touch {system,ros}/COLCON_IGNORE

# The equivalent of /opt/ros/jazzy/setup.bash. The wheels compute LD_LIBRARY_PATH at start-up.
LD_LIBRARY_PATH=$(ros/bin/python -c 'import os; print(os.environ["LD_LIBRARY_PATH"])')
export LD_LIBRARY_PATH ROS_DISTRO=jazzy AMENT_PREFIX_PATH=$workspace/ros
export PYTHONPATH=$workspace/ros/lib/python3.12/site-packages
export PATH=$workspace/system/bin:$PATH:$workspace/ros/bin ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST

src/road_text_detector/scripts/install.sh --read --skip-rosdep
touch installed

"$package/.venv-ros/bin/python" - "$workspace/system" <<'PYTHON'
import sys

import cv2, numpy, PIL, scipy, sklearn

for module in (cv2, numpy, PIL, scipy, sklearn):
    assert module.__file__.startswith(sys.argv[1]), f"{module.__file__} shadows the system's"
PYTHON

# A rebuild with the system's colcon must leave the executables on the venv's interpreter.
"$system_python" -m colcon build
"$system_python" -m colcon list --names-only | grep -qx road_text_msgs
set +u && . install/setup.bash && set -u

executables=install/road_text_detector/lib/road_text_detector
compare_detections "$executables/road-text"
${ISOLATE:-} "$system_python" "$root/test/install/verify_ros_workspace.py" install/road_text_detector

# install.sh has compiled every kernel that the demo and the node use, and the rebuild kept them.
late_kernels=$(find "$NUMBA_CACHE_DIR" -name '*.nbc' -newer installed)
[ -z "$late_kernels" ] || { echo "Compiled after install.sh: $late_kernels" >&2 && exit 1; }
