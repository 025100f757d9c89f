"""The messages in one bag file of any storage format. It needs no metadata.yaml."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ...errors import InputError
from ..outputs.locked_directory import create_temporary_directory
from ..sensors.topics import TF_TYPE
from .mcap import McapStorage
from .records import decompress_bytes, decompress_file
from .ros1 import Ros1Storage
from .sqlite import SqliteStorage
from .storage import BagStorage, Channel, DamagedRecordError

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STORAGE_TYPES: dict[bytes, Callable[[Path], BagStorage]] = {
    b"\x89MCA": McapStorage,
    b"SQLi": SqliteStorage,
    b"#ROS": Ros1Storage,
}
# rosbags lacks these two, and a sqlite3 bag from Humble stores no definitions.
_VIDEO_DEFINITIONS = {
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    ),
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
        "uint8 flags\nbool is_bigendian\nuint8[] data"
    ),
}
_OLD_TF_TYPE = "tf/msg/tfMessage"
"""ROS 1's first TF library has the same fields under this name."""
_CAMERA_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage", *_VIDEO_DEFINITIONS)


class BagMessage(NamedTuple):
    """A deserialized message, or None and the reason in `error`."""

    message: Any
    log_time_ns: int
    error: str = ""


class BagFile:
    """Messages are in recording order, which a jump in the log time does not affect."""

    def __init__(self, path: Path, other_types: Collection[str] = ()) -> None:
        """Camera topics can be read, and those whose message type is among `other_types`."""
        with ExitStack() as stack:
            storage_path = path
            if _read_magic(path) == _ZSTD_MAGIC:
                directory = create_temporary_directory()
                stack.callback(directory.cleanup)
                decompress_file(path, storage_path := directory.path / "bag")
            if (storage_type := _STORAGE_TYPES.get(_read_magic(storage_path))) is None:
                raise InputError(f"{path}: not an MCAP, SQLite or ROS 1 bag")
            self._storage = storage_type(storage_path)
            stack.callback(self._storage.close)
            index = self._storage.build_index()
            self._resources = stack.pop_all()
        self.errors = index.errors
        if index.entries.keys() - index.channels.keys():
            self.errors.append("damaged: some messages belong to no defined topic")
        self._channels: dict[int, Channel] = {}
        self.topic_types: dict[str, str] = {}
        """Of every topic that has a message."""
        tables = defaultdict(list)
        for channel_id, channel in index.channels.items():
            message_type = re.sub(r"(/|::)(msg(/|::))?", "/msg/", str(channel.message_type))
            message_type = TF_TYPE if message_type == _OLD_TF_TYPE else message_type
            if not index.entries.get(channel_id):
                continue
            self.topic_types[channel.topic] = message_type
            if message_type in _CAMERA_TYPES or message_type in other_types:
                self._channels[channel_id] = channel._replace(message_type=message_type)
                rows = np.frombuffer(index.entries[channel_id], np.uint64).reshape(-1, 3)
                tables[channel.topic].append(np.insert(rows, 3, channel_id, axis=1))
        self._tables = {topic: _merge_tables(rows) for topic, rows in tables.items()}
        self.message_counts = {topic: len(table) for topic, table in self._tables.items()}

    def get_table(self, topic: str) -> np.ndarray:
        """One uint64 row for each message: block, offset, log time and channel id."""
        return self._tables.get(topic, np.empty((0, 4), np.uint64))

    def get_log_times_ns(self, topic: str) -> np.ndarray:
        return self._tables[topic][:, 2].astype(np.int64)

    def read_messages(
        self, topic: str, start: int = 0, stop: int | None = None
    ) -> Iterator[BagMessage]:
        """Yield the messages of `topic` with indices in [start, stop); none if it is absent."""
        return (self.read_row(row.tolist()) for row in self.get_table(topic)[start:stop])

    def read_row(self, row: Sequence[int]) -> BagMessage:
        """Read the message of one row of `get_table`."""
        block, offset, log_time_ns, channel_id = row
        try:
            data = self._storage.read_message(block, offset)
            return BagMessage(_deserialize_message(self._channels[channel_id], data), log_time_ns)
        except DamagedRecordError as error:
            return BagMessage(None, log_time_ns, ": ".join(["damaged message", *error.args]))
        except InputError as error:
            return BagMessage(None, log_time_ns, str(error))

    def close(self) -> None:
        self._resources.close()


def _merge_tables(tables: list[np.ndarray]) -> np.ndarray:
    """The distinct rows by address. A table that is in order is neither copied nor sorted."""
    table = tables[0] if len(tables) == 1 else np.vstack(tables)
    blocks, offsets = table[:, 0], table[:, 1]
    is_later = (blocks[1:] > blocks[:-1]) | (blocks[1:] == blocks[:-1]) & (
        offsets[1:] > offsets[:-1]
    )
    return table if is_later.all() else np.unique(table, axis=0)


def _read_magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _deserialize_message(channel: Channel, data: bytes) -> Any:
    if channel.serialization not in ("ros1", "cdr", ""):
        raise InputError(f"message encoding {channel.serialization!r}: expected cdr or ros1")
    try:
        typestore = _load_typestore(channel)
        if channel.serialization == "ros1":
            return typestore.deserialize_ros1(data, channel.message_type)
        data = decompress_bytes(b"zstd", data) if data[:4] == _ZSTD_MAGIC else data
        return typestore.deserialize_cdr(data, channel.message_type)
    except MemoryError:
        raise
    except Exception:  # rosbags' generated code raises many types on invalid data
        raise DamagedRecordError from None


@cache
def _load_typestore(channel: Channel) -> Any:
    is_ros1 = channel.serialization == "ros1"
    if not (definition := _VIDEO_DEFINITIONS.get(channel.message_type)):
        return _get_shared_typestore(is_ros1)
    if is_ros1:  # FFMPEGPacket has other fields in ROS 1, where every bag has definitions
        definition = channel.definition.decode()
    typestore = _create_typestore(is_ros1)
    typestore.register(get_types_from_msg(definition, channel.message_type))
    return typestore


def _create_typestore(is_ros1: bool) -> Any:
    typestore = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    if is_ros1:  # rosbags' store for ROS 1 lacks TF
        definition = "geometry_msgs/TransformStamped[] transforms"
        typestore.register(get_types_from_msg(definition, TF_TYPE))
    return typestore


_get_shared_typestore = cache(_create_typestore)
