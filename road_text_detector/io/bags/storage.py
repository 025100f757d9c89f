"""The interface of the three bag storage formats: an index of messages, and random access."""

from __future__ import annotations

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

TRUNCATION_ERROR = "cut off during recording; all complete frames were read"


class DamagedRecordError(Exception):
    """A record is incomplete or invalid. An optional argument names the cause."""


class Channel(NamedTuple):
    """An MCAP channel, a ROS 1 connection or a row of SQLite's `topics` table."""

    topic: str
    message_type: str
    serialization: str  # "cdr" or "ros1"
    definition: bytes = b""


@dataclass
class BagIndex:
    channels: dict[int, Channel] = field(default_factory=dict)
    entries: dict[int, array[int]] = field(default_factory=lambda: defaultdict(lambda: array("Q")))
    """For each channel id, the flattened (block, offset, log time in ns) of its messages.

    (block, offset) is the message's address, and increases in recording order.
    """
    errors: list[str] = field(default_factory=list)


class BagStorage(Protocol):
    def build_index(self) -> BagIndex:
        """Index all readable messages. Damage is listed in the result's `errors`."""

    def read_message(self, block: int, offset: int) -> bytes:
        """Return the serialized message at an address, or raise `DamagedRecordError`."""

    def close(self) -> None: ...
