import random
from contextlib import closing
from functools import cache

import pytest
from support.encode import encode_video_packets, read_image_number, render_numbered_image
from support.recordings import (
    COMPRESSED_IMAGE,
    COMPRESSED_VIDEO,
    FFMPEG_PACKET,
    START_NS,
    STEP_NS,
    TOPIC,
    get_storage_path,
    write_bag,
)

from road_text_detector.batch.planning import plan_source
from road_text_detector.batch.sources import Source
from road_text_detector.batch.tasks import TaskReader
from road_text_detector.io.bags import video as bag_video
from road_text_detector.io.bags.reader import BagReader
from road_text_detector.io.video.annex_b import START_CODE
from road_text_detector.io.video.packet_decoder import PacketDecoder

FRAME_COUNT = 60
ALL_FRAMES = [(index, index) for index in range(FRAME_COUNT)]
STRUCTURES = {
    "p-frames": (10, 0, ""),
    "b-frames": (10, 3, ""),
    "open-gop": (10, 3, "open-gop=1"),
    "one-key-frame": (1000, 3, ""),
}
with_codecs = pytest.mark.parametrize("codec", ["h264", "h265"])
with_structures = pytest.mark.parametrize("structure", STRUCTURES)


@pytest.fixture(autouse=True)
def use_short_ranges(monkeypatch):
    monkeypatch.setattr(bag_video, "MIN_FRAMES_PER_RANGE", 5)
    monkeypatch.setattr(bag_video, "_MAX_FRAMES_PER_RANGE", 14)


@cache
def get_packets(codec, structure):
    images = [render_numbered_image(index) for index in range(FRAME_COUNT)]
    return tuple(data for _, data in encode_video_packets(images, codec, *STRUCTURES[structure]))


def split_parameter_sets(packet, codec):
    """Return the packet's parameter sets, and its other NAL units."""
    parts = [b"", b""]
    for unit in packet.split(START_CODE)[1:]:
        is_other = unit[0] & 31 not in (7, 8) if codec == "h264" else not 32 <= unit[0] >> 1 <= 34
        parts[is_other] += START_CODE + unit
    return parts


def write_packets(path, packets, codec, indices=None, storage="indexed", **options):
    indices = range(len(packets)) if indices is None else indices
    options |= {"get_frame_data": packets.__getitem__, "image_format": codec}
    return get_storage_path(write_bag(path, indices, storage, **options))


def read_topic(*paths):
    """Return (image number, stamp index) or the error for each frame.

    Asserts that one reader for all ranges and a new reader for each range give the same pixels.
    """
    ranges = bag_video.split_video_ranges(paths, TOPIC)
    with closing(BagReader(paths[0])) as reader:
        frames = [f for r in ranges for f in reader.read_frames(TOPIC, r)]
    independent_frames = []
    for video_range in ranges:
        assert video_range.frames.stop - video_range.frames.start <= 14
        with closing(BagReader(video_range.segment.paths[0])) as reader:
            independent_frames += reader.read_frames(TOPIC, video_range)
    for frame, other in zip(frames, independent_frames, strict=True):
        assert frame[1:] == other[1:] and (frame.error or (frame.image == other.image).all())
    return [
        frame.error or (read_image_number(frame.image), (frame.stamp_ns - START_NS) // STEP_NS)
        for frame in frames
    ]


@with_codecs
@pytest.mark.parametrize("message_type", [COMPRESSED_IMAGE, COMPRESSED_VIDEO, FFMPEG_PACKET])
@pytest.mark.parametrize("storage", ["indexed", "sqlite3", "ros1"])
def test_each_message_type_is_decoded(tmp_path, codec, message_type, storage):
    packets = get_packets(codec, "b-frames")[:10]
    path = write_packets(
        tmp_path / "a.bag", packets, codec, None, storage, message_type=message_type
    )
    with closing(BagReader(path)) as reader:
        frames = [f for r in reader.split_ranges(TOPIC) for f in reader.read_frames(TOPIC, r)]
    assert [(read_image_number(f.image), f.stamp_ns, f.frame_id) for f in frames] == [
        (index, START_NS + index * STEP_NS, "camera") for index in range(10)
    ]


@with_codecs
@with_structures
def test_split_bag_with_parameter_sets_only_at_the_start(tmp_path, codec, structure):
    first_packet, *others = get_packets(codec, structure)
    packets = [first_packet, *(split_parameter_sets(packet, codec)[1] for packet in others)]
    paths = [
        write_packets(tmp_path / f"{start}.mcap", packets, codec, range(start, stop))
        for start, stop in ((0, 22), (22, 24), (24, 60))
    ]
    assert read_topic(*paths) == ALL_FRAMES
    with closing(TaskReader()) as reader:
        plan = plan_source(Source(tmp_path, "bag", tuple(paths)), None, reader)
        frames = [frame for task in plan.tasks for frame in reader.read_frames(task)]
    assert [f.error or read_image_number(f.image) for f in frames] == list(range(FRAME_COUNT))


@with_codecs
def test_parameter_sets_in_their_own_message_are_not_a_frame(tmp_path, codec):
    parts = [split_parameter_sets(packet, codec) for packet in get_packets(codec, "p-frames")]
    packets = [parts[0][0], *(slices for _, slices in parts)]
    frames = read_topic(write_packets(tmp_path / "a.mcap", packets, codec))
    assert frames == [(index, index + 1) for index in range(FRAME_COUNT)]


@with_codecs
@pytest.mark.parametrize("structure", ["p-frames", "b-frames"])
def test_frames_before_the_first_key_frame_are_reported(tmp_path, codec, structure):
    path = write_packets(tmp_path / "a.mcap", get_packets(codec, structure), codec, range(4, 60))
    frames = read_topic(path)
    assert frames[6:] == ALL_FRAMES[10:] and all("key frame" in error for error in frames[:6])


@with_codecs
def test_stream_that_starts_at_an_open_gop_reports_its_leading_pictures(tmp_path, codec):
    packets = get_packets(codec, "open-gop")
    start = next(i for i in range(1, 60) if split_parameter_sets(packets[i], codec)[0])
    frames = read_topic(write_packets(tmp_path / "a.mcap", packets, codec, range(start, 60)))
    assert start < 10 and len(frames) == FRAME_COUNT - start
    assert sum(isinstance(frame, str) for frame in frames) == 10 - start  # the leading pictures
    assert frames[15 - start :] == ALL_FRAMES[15:]


@with_codecs
@with_structures
@pytest.mark.parametrize("damage", ["zeros", "random", "truncated"])
def test_damaged_packet_is_reported_and_later_frames_keep_their_numbers(
    tmp_path, codec, structure, damage
):
    packets = list(get_packets(codec, structure))
    size = len(packets[21])
    packets[21] = {
        "zeros": bytes(size),
        "random": random.Random(0).randbytes(size),
        "truncated": packets[21][:7],
    }[damage]
    frames = read_topic(write_packets(tmp_path / "a.mcap", packets, codec))
    assert len(frames) == FRAME_COUNT and frames[:17] == ALL_FRAMES[:17]
    assert any("damaged" in frame for frame in frames)
    if structure != "one-key-frame":
        first_exact_index = 35 if structure == "open-gop" else 30
        assert frames[first_exact_index:] == ALL_FRAMES[first_exact_index:]


@with_codecs
@with_structures
def test_decoding_work_is_linear(tmp_path, monkeypatch, codec, structure):
    calls, decode_picture = [], PacketDecoder.decode_picture
    monkeypatch.setattr(
        PacketDecoder, "decode_picture", lambda *args: calls.append(1) or decode_picture(*args)
    )
    path = write_packets(tmp_path / "a.mcap", get_packets(codec, structure), codec)
    with closing(BagReader(path)) as reader:
        frames = [f for r in reader.split_ranges(TOPIC) for f in reader.read_frames(TOPIC, r)]
    assert len(frames) == FRAME_COUNT
    assert len(calls) <= FRAME_COUNT * (2.2 if structure == "open-gop" else 1.2)


def test_unsupported_codec_is_named(tmp_path):
    path = write_packets(tmp_path / "a.mcap", [b"data"], "av1", message_type=COMPRESSED_VIDEO)
    assert read_topic(path) == [
        "video packet with format 'av1': only H.264 and H.265 are supported"
    ]
