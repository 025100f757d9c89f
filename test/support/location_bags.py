"""Bags with camera info and poses: of a rendered `Route`, and edited copies of a real one."""

from typing import Any, NamedTuple

import cv2
from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from road_text_detector.io.bags.writer import get_message_types, get_message_typestore, make_header
from road_text_detector.io.messages import sensors as sensor_messages

IMAGE_TOPIC, INFO_TOPIC, GPS_TOPIC = "/camera/image/compressed", "/camera/camera_info", "/gps/fix"
IMAGE_FRAME = "front_optical"
"""It differs from `CameraModel`'s default, which would hide a lost frame name."""
KITTI_POINT, KITTI_DEGREES = (6.26, 3.44, 2.97), (49.0000309, 8.4000855)
"""The reference sign of `posed/kitti-0001`, by lidar."""
TYPES = get_message_types()


class Entry(NamedTuple):
    topic: str
    log_time_ns: int
    message: Any


def encode_route_frames(renderer):
    return [cv2.imencode(".jpg", renderer.render_frame(i))[1] for i in renderer.route.frame_indices]


def list_route_entries(route, sensors, jpegs):
    """Each message is logged at its stamp. `/tf_static` comes first."""
    entries = []
    for stamp_ns, method, arguments in sensors.list_samples(route):
        stamp = make_header(stamp_ns, "").stamp
        if method == "add_fix":
            message = sensor_messages.make_fix_message(TYPES, stamp, "base_link", *arguments[1:])
            entries.append(Entry(GPS_TOPIC, stamp_ns, message))
        else:
            parent, child, tf_stamp_ns, *pose = arguments
            child = IMAGE_FRAME if child == route.camera.frame_id else child
            message = sensor_messages.make_tf_message(TYPES, stamp, parent, child, *pose)
            topic = "/tf_static" if tf_stamp_ns is None else "/tf"
            entries.append(Entry(topic, tf_stamp_ns or sensors.start_ns, message))
    for stamp_ns, jpeg in zip(sensors.make_stamps(route.frame_indices), jpegs, strict=True):
        header = make_header(stamp_ns, IMAGE_FRAME)
        info = sensor_messages.make_camera_info(TYPES, header.stamp, route.camera)
        info.header = make_header(stamp_ns, IMAGE_FRAME)
        image_type = TYPES["sensor_msgs/msg/CompressedImage"]
        image = image_type(header=header, format="jpeg", data=jpeg.ravel())
        entries += [Entry(INFO_TOPIC, stamp_ns, info), Entry(IMAGE_TOPIC, stamp_ns, image)]
    return sorted(entries, key=lambda entry: entry.log_time_ns)


def convert_to_odometry(entry, topic="/odom"):
    """The `/tf` message of `entry` as `nav_msgs/Odometry`."""
    (item,) = entry.message.transforms
    message = TYPES["nav_msgs/msg/Odometry"](header=item.header, child_frame_id=item.child_frame_id)
    message.pose.pose.position = TYPES["geometry_msgs/msg/Point"](
        **{axis: getattr(item.transform.translation, axis) for axis in "xyz"}
    )
    message.pose.pose.orientation = item.transform.rotation
    return Entry(topic, entry.log_time_ns, message)


def read_entries(path):
    with AnyReader([path]) as reader:
        return [
            Entry(connection.topic, log_time_ns, reader.deserialize(data, connection.msgtype))
            for connection, log_time_ns, data in reader.messages()
        ]


def write_entries(path, entries, storage="mcap"):
    """Write `entries` in their order. A message may be `bytes`, but not a topic's first one."""
    typestore, connections = get_message_typestore(), {}
    plugin = rosbag2.StoragePlugin[storage.upper()]
    with rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer:
        for topic, log_time_ns, data in entries:
            if topic not in connections:
                type_name = data.__msgtype__
                connections[topic] = writer.add_connection(topic, type_name, typestore=typestore)
            if not isinstance(data, bytes):
                data = typestore.serialize_cdr(data, data.__msgtype__)
            writer.write(connections[topic], log_time_ns, data)
    return path
