#!/usr/bin/env bash
# Usage: create_venv.sh DIRECTORY
# Create a venv on the newest Python from 3.10 to the version in .python-version, which is the
# newest that onnxruntime and rclpy have builds for. $PYTHON selects one interpreter instead.
# An existing venv is kept.
set -euo pipefail
venv=$1
max_version=$(<"$(dirname "$0")/../.python-version")
requirement="Python 3.10 to $max_version with its venv module"

# Print the absolute path of interpreter $1, or fail if it does not meet the requirement.
resolve_python() {
  "$1" -c "
import ensurepip, sys
if not (3, 10) <= sys.version_info[:2] <= (${max_version/./,}):
    sys.exit(1)
print(sys.executable)" 2>/dev/null
}

if [ -e "$venv/bin/python" ]; then
  resolve_python "$venv/bin/python" >/dev/null && exit
  echo "$venv must use $requirement: delete that directory and try again." >&2
  exit 1
fi

candidates=()
for ((minor = ${max_version#3.}; minor >= 10; minor--)); do candidates+=("python3.$minor"); done
candidates+=(python3)
if [ -n "${PYTHON:-}" ]; then candidates=("$PYTHON"); fi

for candidate in "${candidates[@]}"; do
  # pyenv's shims fail inside the checkout if the version in .python-version is not installed.
  if python=$(resolve_python "$candidate" || (cd / && resolve_python "$candidate")); then
    exec "$python" -m venv "$venv"
  fi
done
echo "$requirement is required: install it, or set PYTHON to its path." >&2
exit 1
