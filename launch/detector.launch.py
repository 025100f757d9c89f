"""Start the detector and, optionally, bag playback and rviz2."""

import os
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessIO
from launch.events.process import ProcessIO
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from road_text_detector.ros.cameras import CAMERA_OPTION
from road_text_detector.ros.dds import get_profile_variables
from road_text_detector.ros.launch_arguments import (
    ARGUMENTS,
    SUBSCRIBED_MESSAGE,
    get_parameter_file,
    list_node_namespaces,
    make_playback_command,
    parse_flag,
    parse_settings,
)

PACKAGE = "road_text_detector"


def create_playback_handler(detector: Node, command: list[str]) -> RegisterEventHandler:
    """Run `command` once the node has subscribed. It may compile kernels before that."""
    environment = get_profile_variables(os.environ)
    pending_actions = [ExecuteProcess(cmd=command, additional_env=environment, output="screen")]

    def on_output(event: ProcessIO) -> ExecuteProcess | None:
        is_subscribed = SUBSCRIBED_MESSAGE.encode() in event.text
        return pending_actions.pop() if pending_actions and is_subscribed else None

    return RegisterEventHandler(
        OnProcessIO(target_action=detector, on_stdout=on_output, on_stderr=on_output)
    )


def create_actions(context: LaunchContext) -> list[Action]:
    arguments = context.launch_configurations
    config_directory = Path(get_package_share_directory(PACKAGE), "config")
    clock_parameters = {"use_sim_time": parse_flag(arguments, "use_sim_time")}
    # With a type, launch_ros does not parse a string value, such as a path, as YAML.
    settings = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in parse_settings(arguments).items()
    }
    namespaces, camera_topics = list_node_namespaces(arguments), arguments["camera_topics"]
    detector = Node(
        package=PACKAGE,
        executable="detector_node",
        # With a name, launch_ros would key the settings by it, and they would match no camera.
        name=None if camera_topics else PACKAGE,
        namespace=arguments["namespace"],
        arguments=[CAMERA_OPTION, camera_topics] if camera_topics else [],
        parameters=[
            get_parameter_file(arguments, config_directory / "detector.yaml"),
            settings | clock_parameters,
        ],
        remappings=[("image", arguments["image_topic"])],
        output="screen",
        on_exit=Shutdown(),
    )
    actions = []
    # rviz2 starts first: if it is not installed, launch aborts and would leave the node running.
    if parse_flag(arguments, "rviz"):
        viewer = Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespaces[0],
            arguments=["-d", str(config_directory / "detector.rviz")],
            parameters=[clock_parameters],
            remappings=[
                (f"/{PACKAGE}/{name}", f"{PACKAGE}/{name}") for name in ("overlay", "markers")
            ],
            additional_env=get_profile_variables(os.environ),
        )
        actions.append(viewer)
    if arguments["bag"]:
        actions.append(create_playback_handler(detector, make_playback_command(arguments)))
    return [*actions, detector]


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=create_actions)])
