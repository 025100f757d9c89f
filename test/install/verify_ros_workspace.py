"""Usage: verify_ros_workspace.py INSTALL_PREFIX

Do what `ros2 launch` does, on the system's interpreter as it does: import the package modules that
the launch files import, then start the executables. Fail unless the node publishes recognised text,
and a sign in the workspace's road_text_msgs.
"""

import ast
import importlib
import subprocess
import sys
import time
from pathlib import Path

import rclpy
import road_text_msgs.msg
from vision_msgs.msg import Detection2DArray

PACKAGE = "road_text_detector"
TIMEOUT_SECONDS = 180


def import_launch_dependencies(prefix):
    for launch_file in (prefix / "share" / PACKAGE / "launch").iterdir():
        for node in ast.walk(ast.parse(launch_file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGE):
                importlib.import_module(node.module)


def receive_text(processes):
    """Return the first recognised text that the detector publishes, and the first sign's kind."""
    texts, kinds = [], []

    def collect_texts(message):
        for detection in message.detections:
            texts.extend(result.hypothesis.class_id for result in detection.results[1:])

    def collect_kinds(message):
        kinds.extend(sign.kind for sign in message.signs if sign.kind)

    rclpy.init()
    node = rclpy.create_node("install_check")
    node.create_subscription(Detection2DArray, f"{PACKAGE}/detections", collect_texts, 10)
    node.create_subscription(
        road_text_msgs.msg.SignArray, f"{PACKAGE}/road_signs", collect_kinds, 10
    )
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (texts and kinds):
        assert time.monotonic() < deadline, f"no text or no sign within {TIMEOUT_SECONDS} s"
        for process in processes:
            assert process.poll() is None, f"{process.args[0]} exited with {process.returncode}"
        rclpy.spin_once(node, timeout_sec=0.1)
    rclpy.shutdown()
    return texts[0], kinds[0]


def main():
    prefix = Path(sys.argv[1])
    assert Path(road_text_msgs.__file__).is_relative_to(prefix.resolve().parent)
    import_launch_dependencies(prefix)
    executables = prefix / "lib" / PACKAGE
    commands = [
        [executables / "detector_node", "--ros-args", "-p", "reading.recogniser:=ppocr"],
        [executables / "demo_camera"],
    ]
    processes = [subprocess.Popen(command) for command in commands]
    try:
        print(f"The installed node published the text and the kind {receive_text(processes)!r}.")
    finally:
        for process in processes:
            process.terminate()
            process.wait()


if __name__ == "__main__":
    main()
