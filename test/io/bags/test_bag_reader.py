import random
import shutil
import sqlite3
from contextlib import closing
from functools import cache

import cv2
import numpy as np
import pytest
from mcap.reader import make_reader
from support.encode import read_image_number, render_numbered_image
from support.recordings import (
    MCAP_LAYOUTS,
    START_NS,
    STEP_NS,
    TOPIC,
    compute_log_time_ns,
    get_storage_path,
    write_bag,
)

from road_text_detector import InputError
from road_text_detector.io.bags.reader import BagReader

FRAME_COUNT = 130  # two ranges
ALL_FRAMES = list(range(FRAME_COUNT))
LAYOUTS = [
    *((name, None) for name in [*MCAP_LAYOUTS, "mcap", "sqlite3", "ros1"]),
    ("mcap", "STORAGE"), ("mcap", "FILE"), ("mcap", "MESSAGE"),
    ("sqlite3", "FILE"), ("sqlite3", "MESSAGE"), ("ros1", "LZ4"), ("ros1", "BZ2"),
]  # fmt: skip


@cache
def encode_numbered_image(index):
    return cv2.imencode(".jpg", render_numbered_image(index))[1].tobytes()


def write_numbered_bag(path, storage, compression=None, frames=ALL_FRAMES, **options):
    bag = write_bag(
        path, frames, storage, compression, get_frame_data=encode_numbered_image, **options
    )
    return get_storage_path(bag)


def read_bag(path, topic=TOPIC):
    """Return the frame numbers (None for a lost frame) and the errors. Ranges run in reverse."""
    with closing(BagReader(path)) as reader:
        ranges = [list(reader.read_frames(topic, r)) for r in reader.split_ranges(topic)[::-1]]
    frames = [frame for frames in ranges[::-1] for frame in frames]
    numbers = [None if f.error else (f.stamp_ns - START_NS) // STEP_NS for f in frames]
    return numbers, reader.errors + [frame.error for frame in frames if frame.error]


@pytest.mark.parametrize(("storage", "compression"), LAYOUTS)
def test_intact_file_gives_every_frame(tmp_path, storage, compression):
    path = write_numbered_bag(tmp_path / "a.bag", storage, compression, topics=["/other", TOPIC])
    with closing(BagReader(path)) as reader:
        assert reader.errors == []
        assert reader.frame_counts == {"/other": FRAME_COUNT, TOPIC: FRAME_COUNT}
        frames = [f for r in reader.split_ranges(TOPIC) for f in reader.read_frames(TOPIC, r)]
    assert [
        (read_image_number(f.image), f.stamp_ns, f.log_time_ns, f.frame_id) for f in frames
    ] == [(i, START_NS + i * STEP_NS, compute_log_time_ns(i), "camera") for i in ALL_FRAMES]


@pytest.mark.parametrize(("storage", "compression"), LAYOUTS)
def test_truncated_file_gives_a_prefix_and_one_error(tmp_path, storage, compression):
    path = write_numbered_bag(tmp_path / "a.bag", storage, compression)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    numbers, (error,) = read_bag(path)
    assert numbers == ALL_FRAMES[: len(numbers)] and "cut off" in error
    # A partial zstd block of up to 128 KiB is undecodable.
    assert len(numbers) >= FRAME_COUNT * (0.35 if compression in ("FILE", "STORAGE") else 0.8)


@pytest.mark.parametrize("storage", ["mcap", "indexed", "unchunked", "ros1"])
def test_truncation_keeps_exactly_the_complete_frames(tmp_path, storage):
    path = write_numbered_bag(tmp_path / "a.bag", storage, frames=range(12))
    data, last_image = path.read_bytes(), encode_numbered_image(9)
    end_offset = data.index(last_image) + len(last_image)
    for size, count in ((end_offset, 10), (end_offset - 1, 9), (len(data) - 1, 12)):
        path.write_bytes(data[:size])
        numbers, (error,) = read_bag(path)
        assert numbers == list(range(count)) and "cut off" in error


@pytest.mark.parametrize(
    "storage", ["indexed", "zstd", "no-message-index", "ros1", "sqlite3", "unchunked", "no-summary"]
)
def test_zeroed_region_is_reported_and_other_frames_are_read(tmp_path, storage):
    path = write_numbered_bag(tmp_path / "a.bag", storage)
    data = bytearray(path.read_bytes())
    start, size = len(data) // 2, len(data) // 10
    data[start : start + size] = bytes(size)
    path.write_bytes(data)
    numbers, errors = read_bag(path)
    numbers = [number for number in numbers if number is not None]
    assert numbers == sorted(set(numbers)) and numbers[:50] == ALL_FRAMES[:50]
    assert "damaged" in errors[0]
    if storage not in ("unchunked", "no-summary"):  # these have no offsets at which to resume
        assert numbers[-35:] == ALL_FRAMES[-35:]


@pytest.mark.parametrize("storage", ["indexed", "zstd", "unchunked", "ros1", "sqlite3"])
def test_random_damage_never_loses_frames_without_an_error(tmp_path, storage):
    path = write_numbered_bag(tmp_path / "a.bag", storage, frames=range(12))
    original, generator = path.read_bytes(), random.Random(0)
    for _ in range(40):
        data, start = bytearray(original), generator.randrange(8, len(original))
        data[start : start + 300] = generator.randbytes(300)
        path.write_bytes(data)
        numbers, errors = read_bag(path)
        # No frames at all is an error too: the planner reports that the topic is absent.
        assert errors or len(numbers) in (0, 12), start


@pytest.mark.parametrize("storage", ["indexed", "unchunked", "sqlite3", "ros1"])
@pytest.mark.parametrize("jump_ns", [10**17, -(10**17), -15 * 10**9, None])
def test_clock_jump_changes_neither_ranges_nor_order(tmp_path, storage, jump_ns):
    def get_log_time_ns(index):
        return compute_log_time_ns(index) + jump_ns * (index >= 200) if jump_ns else START_NS

    path = write_numbered_bag(
        tmp_path / "a.bag", storage, frames=range(300), get_log_time_ns=get_log_time_ns
    )
    with closing(BagReader(path)) as reader:
        stamps = [
            [frame.stamp_ns for frame in reader.read_frames(TOPIC, frame_range)]
            for frame_range in reader.split_ranges(TOPIC)
        ]
        assert reader.frame_rate == pytest.approx(10 if jump_ns else 0)
    assert stamps == [[START_NS + (i + j) * STEP_NS for j in range(100)] for i in (0, 100, 200)]


def test_frames_in_the_sqlite_wal_are_read_without_modifying_the_bag(tmp_path):
    complete_path = write_numbered_bag(tmp_path / "complete", "sqlite3", frames=range(8))
    open_path = write_numbered_bag(tmp_path / "open", "sqlite3", frames=range(3))
    with closing(sqlite3.connect(open_path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("ATTACH ? AS complete", [str(complete_path)])
        database.execute("INSERT INTO messages SELECT * FROM complete.messages WHERE id > 3")
        database.commit()
        crashed_bag = shutil.copytree(open_path.parent, tmp_path / "crashed")
    contents = {path: path.read_bytes() for path in crashed_bag.iterdir()}
    assert read_bag(crashed_bag / open_path.name)[0] == list(range(8))
    assert {path: path.read_bytes() for path in crashed_bag.iterdir()} == contents


def test_unsupported_message_encoding_is_named(tmp_path):
    path = write_numbered_bag(tmp_path / "a.mcap", "unchunked", frames=[0])
    path.write_bytes(path.read_bytes().replace(b"\x03\0\0\0cdr", b"\x03\0\0\0xml"))
    assert read_bag(path) == ([None], ["message encoding 'xml': expected cdr or ros1"])


@pytest.mark.parametrize("data", [b"", b"text", b"\x28\xb5\x2f\xfd"])
def test_other_file_type_is_rejected(tmp_path, data):
    (path := tmp_path / "a.mcap").write_bytes(data)
    with pytest.raises(InputError, match="a.mcap: not an MCAP"):
        BagReader(path)


@pytest.mark.parametrize("storage", ["indexed", "no-summary"])
def test_zeroed_pixels_fail_the_chunk_crc(tmp_path, storage):
    pixels = [random.Random(index).randbytes(64 * 64) for index in range(12)]
    images = [
        cv2.imencode(".bmp", np.frombuffer(data, np.uint8).reshape(64, 64))[1] for data in pixels
    ]
    path = write_bag(tmp_path / "a.mcap", range(12), storage, get_frame_data=images.__getitem__)
    assert read_bag(path) == (list(range(12)), [])
    path.write_bytes(path.read_bytes().replace(images[5].tobytes()[2000:4000], bytes(2000)))
    numbers, errors = read_bag(path)
    assert numbers == [0, 1, 2, 3, None, None, None, None, 8, 9, 10, 11]  # 4 frames in each chunk
    assert len(errors) == 4 and all("fails its CRC check" in error for error in errors)


@pytest.mark.parametrize("storage", ["indexed", "zstd", "lz4"])
@pytest.mark.parametrize(
    ("field_offset", "value", "expected_error"),
    [
        (33, b"\x01\x02\x03\x04", "fails its CRC check"),
        (33, bytes(4), None),  # the writer computed no CRC
        (8, b"\x01", "damaged at byte"),  # a record length beyond the end of the file
    ],
)
def test_chunk_header_is_validated(tmp_path, storage, field_offset, value, expected_error):
    path = write_numbered_bag(tmp_path / "a.bag", storage)
    with path.open("r+b") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[1]
        file.seek(chunk.chunk_start_offset + field_offset)
        file.write(value)
    numbers, errors = read_bag(path)
    if expected_error:
        assert expected_error in errors[0] and numbers[-90:] == ALL_FRAMES[-90:]
    else:
        assert (numbers, errors) == (ALL_FRAMES, [])
