"""Start the detector on a rendered drive. Accepts the arguments of detector.launch.py."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, SetRemap

from road_text_detector.ros.cameras import CAMERA_OPTION


def generate_launch_description() -> LaunchDescription:
    # `--show-args` cannot resolve ThisLaunchFileDir, and would list no arguments.
    detector = PythonLaunchDescriptionSource(str(Path(__file__).with_name("detector.launch.py")))
    camera = Node(
        package="road_text_detector",
        executable="demo_camera",
        namespace=LaunchConfiguration("namespace"),
        arguments=[[f"{CAMERA_OPTION}=", LaunchConfiguration("camera_topics")]],
        remappings=[("image", LaunchConfiguration("image_topic"))],
        output="screen",
    )
    remappings = [SetRemap(f"/{name}", f"demo_camera/{name}") for name in ("tf", "tf_static")]
    # The group's scope excludes the nodes of an including launch file from the TF remappings.
    group = GroupAction([*remappings, IncludeLaunchDescription(detector), camera])
    return LaunchDescription([group])
