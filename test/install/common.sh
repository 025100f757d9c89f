# Sourced by each check_*.sh. It changes to a temporary directory that holds a copy of the checkout
# in src/road_text_detector, so that nothing imports the checkout by accident.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
workspace=$(mktemp -d)
trap 'rm -rf "$workspace"' EXIT
cd "$workspace"
unset PYTHONPATH PYTHONDONTWRITEBYTECODE
# PIP_COMPILE=0 is pip's --no-compile.
export PIP_COMPILE=0 PIP_QUIET=1 PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1
export NUMBA_CACHE_DIR=$workspace/numba_cache

package=$workspace/src/road_text_detector
mkdir -p "$package"
tar -C "$root" -c --exclude='./.*' --exclude=__pycache__ --exclude='*.egg-info' \
  --exclude=./{build,demo,install,log} . | tar -C "$package" -x --no-same-owner

# Usage: install_python VERSION DIRECTORY
install_python() {
  micromamba create --quiet --yes --no-pyc --prefix "$workspace/$2" --channel conda-forge \
    "python=$1" pip
}

# Usage: run_tests PYTHON PATH_IN_TEST_DIRECTORY...
# The package is imported from its installed location, because pytest.ini leaves the copy off the path.
run_tests() {
  local python=$1 && shift
  ln -s "$root/../shared" src/shared
  printf '[pytest]\npythonpath = %s\n' "$package/test" >pytest.ini
  "$python" -m pytest -q -c pytest.ini "${@/#/$package/test/}"
}

# Usage: compare_detections ROAD_TEXT_EXECUTABLE
# Run the demo, which uses most dependencies and the package data, then compare the detections with
# the checkout's: on real frames if ../shared has them, otherwise on the demo's bag.
compare_detections() {
  local frames=$root/../shared/data/motorway-es/val
  "$1" demo
  if [ ! -d "$frames" ] && [ -z "${CI:-}" ]; then frames=demo/drive; fi
  "$1" detect "$frames" -o actual.jsonl
  local checkout=(env -u NUMBA_BOUNDSCHECK -u NUMBA_CACHE_DIR -u LD_LIBRARY_PATH
    "PYTHONPATH=$root/test")
  "${checkout[@]}" "$root/.venv/bin/road-text" detect "$frames" -o expected.jsonl
  "${checkout[@]}" "$root/.venv/bin/python" "$root/test/install/compare_results.py" \
    expected.jsonl actual.jsonl
}
