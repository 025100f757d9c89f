#!/usr/bin/env bash
# `pip install .` on Python 3.10, with the minimum versions in setup.py, most of which are Humble's.
. "$(dirname "$0")/common.sh"

install_python 3.10 python
# Humble's exact NumPy, constrained as in scripts/create_ros_venv.sh. 1.21.6 resolves differently.
echo numpy==1.21.5 >constraints.txt
export PIP_CONSTRAINT=$workspace/constraints.txt
python/bin/python -m pip install "$package" pytest mcap psutil rosbags-image \
  {anyascii==0.3,av==17.0,jinja2==3.0,opencv-python-headless==4.5.4}'.*' \
  {pillow==10.1,pyproj==3.3,scikit-learn==1.1,scipy==1.8,tqdm==4.60}'.*'
compare_detections python/bin/road-text

"$package/scripts/install_ppocr.sh" python/bin/python
python/bin/road-text detect demo/picture.jpg --set reading.recogniser=ppocr -o ppocr.jsonl
grep --quiet '"text": *"[^"]' ppocr.jsonl || { echo "PP-OCR read no text." >&2 && exit 1; }

# test_bags.py is slow, and test_bag_reader.py uses the same libraries.
export PYTEST_ADDOPTS="-k 'not test_bags.py'"
run_tests python/bin/python test_doctests.py io location tracking
