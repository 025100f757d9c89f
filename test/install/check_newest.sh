#!/usr/bin/env bash
# `pip install` of a git URL on Python 3.15, with the latest release of each library.
. "$(dirname "$0")/common.sh"

git -C "$package" init --quiet
git -C "$package" add --all
git -C "$package" -c user.name=test -c user.email=test@localhost commit --quiet --message test

if python3.15 -c '' 2>/dev/null; then python3.15 -m venv python; else install_python 3.15 python; fi
python/bin/python -m pip install "git+file://$package" pytest
# This check compiles every kernel anyway, so CI runs test_bounds.py's cases here.
export NUMBA_BOUNDSCHECK=1
compare_detections python/bin/road-text
python/bin/python "$package/test/support/fuzz.py" 0 2000
run_tests python/bin/python test_doctests.py recognition/test_recogniser.py
