#!/usr/bin/env bash
# On a sourced ROS 2: install this package's dependencies, build it and road_text_msgs, and compile
# its kernels.
set -euo pipefail
package=$(realpath "$(dirname "$0")/..")
venv=$package/.venv-ros # setup.py refers to this path
messages=$package/road_text_msgs

print_usage() {
  cat <<USAGE
Usage: $0 [--read] [--skip-rosdep] [-- COLCON_BUILD_ARGUMENT...]
Run it in the root of the colcon workspace, with ROS 2 sourced.
  --read         add PP-OCR, which reads other scripts than the built-in recogniser
  --skip-rosdep  do not install system packages
USAGE
}

exit_with_error() {
  echo "$1" >&2
  exit 1
}

# Usage: get_install_base COLCON_BUILD_ARGUMENT...
get_install_base() {
  local base=install
  while (($#)); do
    case $1 in
      --install-base) base=$2 ;;
      --install-base=*) base=${1#*=} ;;
    esac
    shift
  done
  echo "$base"
}

# Usage: compile_kernels INSTALL_BASE
# numba caches by the source's path, so this must import the installed package and not the checkout.
compile_kernels() (
  set +u
  cd / && . "$1/setup.bash" &&
    "$venv/bin/python" -c 'import road_text_detector; road_text_detector.Pipeline()'
)

use_ppocr=false use_rosdep=true
while (($#)); do
  case $1 in
    --read) use_ppocr=true ;;
    --skip-rosdep) use_rosdep=false ;;
    -h | --help) print_usage && exit ;;
    --) shift && break ;;
    *) print_usage >&2 && exit 2 ;;
  esac
  shift
done

[ -n "${ROS_DISTRO:-}" ] ||
  exit_with_error "ROS_DISTRO is not set: source /opt/ros/DISTRIBUTION/setup.bash first."
# The second test admits a package directory that is a symbolic link.
[[ $package/ == "$(pwd -P)"/* || $0 == src/* || $0 == ./src/* ]] ||
  exit_with_error "Run this in the root of the colcon workspace that contains $package."
command -v colcon >/dev/null || exit_with_error "colcon is not on PATH: install ros-dev-tools."

if $use_rosdep; then
  command -v rosdep >/dev/null || exit_with_error "rosdep is not on PATH: install ros-dev-tools."
  # The ros:* Docker images have no package lists, and rosdep does not download them.
  if command -v apt-get >/dev/null; then
    sudo=()
    if ((EUID != 0)); then sudo=(sudo); fi
    # One unreachable repository fails the update, even if the others have every package.
    "${sudo[@]}" apt-get update || echo "apt-get update failed; continuing with rosdep." >&2
  fi
  # The skipped keys are absent or too old on some distributions, so pip installs them below.
  rosdep install -y --from-paths "$package" "$messages" --ignore-src \
    --skip-keys "python3-numba python3-rosbags-pip"
fi

"$package/scripts/create_ros_venv.sh" "$venv"
"$venv/bin/python" -m pip install --no-warn-conflicts --only-deps "$package"
if $use_ppocr; then "$package/scripts/install_ppocr.sh" "$venv/bin/python"; fi
# colcon does not search inside a package. With the link, a later plain `colcon build` finds both.
if [[ -d src && ! -e src/road_text_msgs ]]; then ln -sfr "$messages" src/road_text_msgs; fi
# PATH makes CMake generate the messages with ROS's interpreter, and not with pyenv's or conda's.
PATH=$venv/bin:$PATH VIRTUAL_ENV=$venv python -m colcon build --base-paths . "$messages" \
  --packages-up-to road_text_detector road_text_msgs "$@"

install_base=$(realpath "$(get_install_base "$@")")
compile_kernels "$install_base" ||
  echo "The kernels were not compiled, so the node will compile them at its first start." >&2
echo "Installed. In each new shell, run: . $install_base/setup.bash"
