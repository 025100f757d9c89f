#!/usr/bin/env bash
# Usage: install_ppocr.sh PYTHON
# Install the `read` extra of setup.py where a pip constraint fixes NumPy's version.
set -euo pipefail
python=$1

# onnxruntime 1.13 and later declare NumPy 1.21.6, but also run on Humble's 1.21.5. There pip selects
# 1.12, which cannot load the model and has the same dependencies, so the second command replaces it.
"$python" -m pip install --no-warn-conflicts 'rapidocr>=3.10' 'python-bidi>=0.6' onnxruntime
"$python" -m pip install --no-deps 'onnxruntime>=1.23.2'
