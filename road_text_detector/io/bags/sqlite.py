"""The sqlite3 storage of ROS 2 bags. The input file is never modified."""

from __future__ import annotations

import os
import shutil
import sqlite3
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..outputs.locked_directory import create_temporary_directory
from .storage import TRUNCATION_ERROR, BagIndex, Channel, DamagedRecordError

# This many consecutive unreadable rows end the scan: below max(id), and beyond it or without it.
_MAX_INNER_FAILURES, _MAX_TRAILING_FAILURES = 1_000_000, 1000


class SqliteStorage:
    """A message's address is (row id, 0)."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            header = file.read(32)
        page_size = int.from_bytes(header[16:18], "big")
        page_size = page_size if page_size > 1 else 65536
        page_count, partial_size = divmod(path.stat().st_size, page_size)
        # A database that was not closed can have its last frames in a journal.
        journals = {suffix: Path(f"{path}{suffix}") for suffix in ("-wal", "-journal")}
        journals = {s: p for s, p in journals.items() if p.exists() and p.stat().st_size}
        self._is_truncated = bool(
            journals or partial_size or page_count < int.from_bytes(header[28:32], "big")
        )
        self._directory = create_temporary_directory() if self._is_truncated else None
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        if self._directory:  # recovery writes to the database, so it runs on a copy
            copy_path = shutil.copyfile(path, self._directory.path / "bag.db3")
            os.truncate(copy_path, page_count * page_size)  # SQLite would pad it with zeros
            for suffix, journal in journals.items():
                shutil.copyfile(journal, f"{copy_path}{suffix}")
            uri = copy_path.as_uri()
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)

    def build_index(self) -> BagIndex:
        index = BagIndex(errors=[TRUNCATION_ERROR] * self._is_truncated)
        failed_ids: list[int] = []
        try:
            # This permits a file with fewer pages than its header states.
            self._database.execute("PRAGMA writable_schema = ON")
            query = "SELECT id, name, type, serialization_format FROM topics"
            for channel_id, *fields in self._database.execute(query):
                index.channels[channel_id] = Channel(*fields)
            for row_id, channel_id, log_time_ns, _ in self._read_rows(failed_ids):
                try:
                    entry = array("Q", (row_id, 0, max(log_time_ns, 0)))
                    index.entries[channel_id].extend(entry)
                except (TypeError, OverflowError):
                    failed_ids.append(row_id)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            index.errors.append(f"unreadable SQLite bag: {error}")
        if failed_ids and not self._is_truncated:
            index.errors.append(f"damaged near message {failed_ids[0]}, so frames may be missing")
        return index

    def read_message(self, block: int, offset: int) -> bytes:
        with suppress(sqlite3.DatabaseError):
            for (data,) in self._database.execute(
                "SELECT data FROM messages WHERE id = ?", [block]
            ):
                return data
        raise DamagedRecordError

    def close(self) -> None:
        self._database.close()
        if self._directory:
            self._directory.cleanup()

    def _read_rows(self, failed_ids: list[int]) -> Iterator[tuple[int, int, int, object]]:
        """Yield the readable rows in order. Each id at which a query fails joins `failed_ids`."""
        # Reading the last byte skips a message whose overflow pages were cut off.
        probe = "substr(data, -1)" if self._is_truncated else "NULL"
        query = f"SELECT id, topic_id, timestamp, {probe} FROM messages WHERE id"
        max_id = next_id = failure_count = 0
        with suppress(sqlite3.DatabaseError):
            max_id = self._database.execute("SELECT max(id) FROM messages").fetchone()[0] or 0
        while failure_count < (
            _MAX_INNER_FAILURES if next_id <= max_id else _MAX_TRAILING_FAILURES
        ):
            with suppress(sqlite3.DatabaseError):
                for row in self._database.execute(f"{query} >= ? ORDER BY id", [next_id]):
                    if row[0] < next_id:  # ids increase, so one of them is damaged
                        failed_ids.append(next_id)
                    next_id, failure_count = max(next_id, row[0] + 1), 0
                    yield row
                return
            # A cursor reads one row ahead, so the row before the damage needs its own query.
            failed_ids.append(next_id)
            with suppress(sqlite3.DatabaseError):
                yield from self._database.execute(f"{query} = ?", [next_id]).fetchall()
            next_id, failure_count = next_id + 1, failure_count + 1
