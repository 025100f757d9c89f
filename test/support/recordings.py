"""Write short bags and videos with rosbags, the mcap library and OpenCV."""

import json
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from road_text_detector.synthetic.drive import Drive

START_NS, STEP_NS = 1_700_000_000 * 10**9, 10**8
LOG_DELAY_NS = 7_000_000
TOPIC = "/cam/compressed"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
_DEFINITIONS = {
    COMPRESSED_VIDEO: ["builtin_interfaces/Time timestamp", "string frame_id", "uint8[] data",
                       "string format"],
    FFMPEG_PACKET: ["std_msgs/Header header", "int32 width", "int32 height", "string encoding",
                    "uint64 pts", "uint8 flags", "bool is_bigendian", "uint8[] data"],
}  # fmt: skip
_NO_SUMMARY = {
    "index_types": "NONE",
    **dict.fromkeys(
        ["repeat_channels", "repeat_schemas", "use_statistics", "use_summary_offsets"], False
    ),
}
MCAP_LAYOUTS = {
    "indexed": {},
    "zstd": {"compression": "ZSTD"},
    "lz4": {"compression": "LZ4"},
    "no-message-index": {"index_types": "CHUNK", "compression": "ZSTD"},
    "no-chunk-index": {"index_types": "MESSAGE"},
    "no-statistics": {"use_statistics": False},
    "no-schemas-in-summary": {"repeat_schemas": False},
    "no-summary": _NO_SUMMARY,
    "message-index-only": _NO_SUMMARY | {"index_types": "MESSAGE"},
    "unchunked": {"use_chunking": False},
    "unchunked-no-summary": _NO_SUMMARY | {"use_chunking": False},
    "empty-profile": {"profile": ""},
    "ros1-profile": {"profile": "ros1", "serialization": "ros1"},
    "empty-profile-ros1-messages": {"profile": "", "serialization": "ros1"},
}


@cache
def encode_frame(index):
    return cv2.imencode(".jpg", Drive(640, 360).render_frame(index)[0])[1].ravel()


def render_frame(index):
    return encode_frame(20 + index % 16)


@cache
def _load_typestore(is_ros1):
    typestore = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    for name, fields in _DEFINITIONS.items():
        typestore.register(get_types_from_msg("\n".join(fields), name))
    return typestore


def _serialize_message(is_ros1, message_type, image_format, index, data):
    typestore, data = _load_typestore(is_ros1), np.frombuffer(data, np.uint8)
    types = typestore.types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(START_NS + index * STEP_NS, 10**9))
    header = types["std_msgs/msg/Header"](*[0] * is_ros1, stamp, "camera")
    fields = {
        COMPRESSED_IMAGE: (header, image_format, data),
        COMPRESSED_VIDEO: (stamp, "camera", data, image_format),
        FFMPEG_PACKET: (header, 0, 0, image_format, index, 0, False, data),
    }
    serialize = typestore.serialize_ros1 if is_ros1 else typestore.serialize_cdr
    return bytes(serialize(types[message_type](*fields[message_type]), message_type))


def compute_log_time_ns(index):
    return START_NS + index * STEP_NS + LOG_DELAY_NS


def write_bag(
    path,
    frames,
    storage="mcap",
    compression=None,
    topics=(TOPIC,),
    get_frame_data=render_frame,
    message_type=COMPRESSED_IMAGE,
    image_format="jpeg",
    get_log_time_ns=compute_log_time_ns,
):
    """Write the encoded data `get_frame_data(index)` for each index in `frames`, and return `path`.

    `storage` is "ros1", "sqlite3" or "mcap" for rosbags' writers, or a key of `MCAP_LAYOUTS` for a
    single file from the mcap library.
    """
    options = MCAP_LAYOUTS.get(storage, {})
    is_ros1 = "ros1" in (storage, options.get("serialization"))
    messages = (
        (
            get_log_time_ns(index),
            _serialize_message(is_ros1, message_type, image_format, index, get_frame_data(index)),
        )
        for index in frames
    )
    typestore = _load_typestore(is_ros1)
    if storage in MCAP_LAYOUTS:
        definition, _ = typestore.generate_msgdef(message_type, ros_version=2 - is_ros1)
        _write_mcap(path, topics, message_type, definition, messages, **options)
        return path
    if is_ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 1 << 14
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = [writer.add_connection(t, message_type, typestore=typestore) for t in topics]
        for log_time_ns, data in messages:
            for connection in connections:
                writer.write(connection, log_time_ns, data)
    return path


def _write_mcap(
    path,
    topics,
    message_type,
    definition,
    messages,
    profile="ros2",
    serialization="cdr",
    compression="NONE",
    index_types="ALL",
    **options,
):
    from mcap.writer import CompressionType, IndexType, Writer

    is_ros1 = serialization == "ros1"
    with path.open("wb") as file:
        writer = Writer(
            file, 1 << 14, CompressionType[compression], IndexType[index_types], **options
        )
        writer.start(profile)
        schema_id = writer.register_schema(
            message_type.replace("/msg/", "/") if is_ros1 else message_type,
            "ros1msg" if is_ros1 else "ros2msg",
            definition.encode(),
        )
        channel_ids = [writer.register_channel(t, serialization, schema_id) for t in topics]
        for log_time_ns, data in messages:
            for channel_id in channel_ids:
                writer.add_message(channel_id, log_time_ns, data, log_time_ns)
        writer.finish()


def get_storage_path(bag_path):
    """Return the data file of a bag that `write_bag` wrote."""
    if bag_path.is_file():
        return bag_path
    return next(path for path in bag_path.iterdir() if path.name != "metadata.yaml")


def write_video(path, frame_count):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 360))
    for index in range(frame_count):
        writer.write(cv2.imdecode(np.asarray(render_frame(index)), cv2.IMREAD_COLOR))
    writer.release()
    return path


def read_rows(path):
    return [json.loads(row) for row in path.read_text().splitlines()]
