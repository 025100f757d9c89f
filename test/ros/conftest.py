import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from support.kernel_cache import share_kernel_cache
from support.requirements import ROOT

from road_text_detector import Config, Pipeline
from road_text_detector.observer import FrameObserver

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"


@pytest.fixture(scope="session")
def harness_class():
    """Initialise rclpy, and compile the kernels so that no node process has to."""
    import rclpy
    from support.ros_nodes import NodeHarness

    FrameObserver(Config())
    Pipeline()
    rclpy.init()
    yield NodeHarness
    rclpy.shutdown()


@pytest.fixture
def harness(harness_class):
    """A harness whose node the test starts."""
    with closing(harness_class()) as instance:
        yield instance


@pytest.fixture(scope="session")
def session_node(harness_class):
    with closing(harness_class()) as instance:
        yield instance.start_node()


@pytest.fixture
def node(session_node):
    """A harness with a running node at default settings. Tests share the process."""
    yield session_node
    session_node.reset_state()


@pytest.fixture(scope="session")
def build_workspace(tmp_path_factory):
    """Build a copy of the package with colcon, once for each set of options.

    The function returns a command prefix that sources the workspace. Its last item is the path.
    """
    workspaces = {}

    def build_once(*options):
        if options not in workspaces:
            workspace = workspaces[options] = tmp_path_factory.mktemp("workspace")
            ignored = shutil.ignore_patterns(
                ".*", "__pycache__", "*.egg-info", "build", "install", "log", "demo"
            )
            shutil.copytree(ROOT, workspace / "src/road_text_detector", ignore=ignored)
            command = [sys.executable, "-m", "colcon", "build", *options]
            subprocess.run(command, cwd=workspace, check=True, stdout=subprocess.DEVNULL)
            for package in (workspace / "install").glob("*/lib/*/*-packages/road_text_detector"):
                share_kernel_cache(package)
        script = 'cd "$0" && . install/local_setup.bash && exec "$@"'
        return ["bash", "-c", script, workspaces[options]]

    return build_once
