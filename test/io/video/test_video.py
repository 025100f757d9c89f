import struct
import zlib
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from support.videos import (
    FRAME_NS,
    encode_video,
    get_packet_offsets,
    probe_video,
    read_frame_index,
    render_indexed_frame,
    replace_bytes,
)

from road_text_detector import InputError
from road_text_detector.io.video.decoder import SegmentDecoder
from road_text_detector.io.video.reader import VideoReader
from road_text_detector.io.video.writer import WRITABLE_VIDEO_SUFFIXES, VideoWriter

FRAME_COUNT = 170  # three segments
OPEN_GOP = {"x264-params": "open-gop=1:b-adapt=0", "bf": "3", "preset": "superfast"}
NO_B_FRAMES = {"bf": "0", "preset": "superfast"}
HEVC = {"x265-params": "log-level=none:keyint=20:pools=none:frame-threads=1", "preset": "ultrafast"}
ENCODINGS = {
    "open-gop.mp4": ("libx264", OPEN_GOP),
    "open-gop.mkv": ("libx264", OPEN_GOP),
    "open-gop.ts": ("libx264", OPEN_GOP),
    "open-gop.avi": ("libx264", OPEN_GOP),
    "closed-gop.ts": ("libx264", NO_B_FRAMES),
    "mjpeg.avi": ("mjpeg", {}),
    "mpeg4.avi": ("mpeg4", {"bf": "2"}),
    "hevc.ts": ("libx265", HEVC),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
    "wmv2.wmv": ("wmv2", {}),
    "raw.h264": ("libx264", OPEN_GOP),
}


@pytest.fixture(scope="module")
def video_cache():
    return {}


@pytest.fixture
def create_video(tmp_path, video_cache):
    def create_video(name):
        path = tmp_path / name
        if name not in video_cache:
            encode_video(path, range(FRAME_COUNT), *ENCODINGS[name])
            video_cache[name] = path.read_bytes()
        path.write_bytes(video_cache[name])
        return path

    return create_video


def read_video(path):
    """Return the decoded frames by frame number, and all errors."""
    frames, frame_number = {}, 0
    with closing(VideoReader(path)) as reader:
        errors = list(reader.errors)
        for frame_range in reader.split_ranges(""):
            for frame in reader.read_frames("", frame_range):
                errors += [frame.error] if frame.error else []
                frames |= {} if frame.image is None else {frame_number: frame}
                frame_number += frame.frame_count
    return frames, errors


def assert_true_numbers(frames, frame_numbers):
    assert [(read_frame_index(frames[n].image), frames[n].stamp_ns) for n in frame_numbers] == [
        (n, n * FRAME_NS) for n in frame_numbers
    ]


def assert_ranges_are_independent(path):
    def compute_checksums(reader, frame_range):
        return [
            frame._replace(image=frame.image is not None and zlib.crc32(frame.image))
            for frame in reader.read_frames("", frame_range)
        ]

    reader = VideoReader(path)
    ranges = reader.split_ranges("")
    assert len(ranges) > 1
    expected = [compute_checksums(reader, frame_range) for frame_range in ranges]
    assert [compute_checksums(VideoReader(path), r) for r in ranges] == expected
    assert [compute_checksums(reader, r) for r in reversed(ranges)] == expected[::-1]


@pytest.mark.parametrize("name", ENCODINGS)
def test_intact_video_gives_every_frame_in_any_range_order(create_video, name):
    frames, errors = read_video(path := create_video(name))
    assert (len(frames), errors) == (FRAME_COUNT, [])
    assert_true_numbers(frames, range(FRAME_COUNT))
    assert_ranges_are_independent(path)


@pytest.mark.parametrize(
    ("name", "is_deleted"),
    [(name, False) for name in ENCODINGS if name != "raw.h264"]
    + [(name, True) for name in ("open-gop.mkv", "open-gop.ts", "hevc.ts")],
)
def test_hole_is_reported_and_later_frames_keep_their_numbers(create_video, name, is_deleted):
    path = create_video(name)
    start, stop = (path.stat().st_size * percent // 100 // 188 * 188 for percent in (45, 50))
    replace_bytes(path, start, stop, b"" if is_deleted else bytes(stop - start))
    frames, errors = read_video(path)
    assert errors and not any("cut off" in error for error in errors)
    assert len(frames) < FRAME_COUNT and max(frames) == FRAME_COUNT - 1
    assert_true_numbers(frames, [*range(30), *range(130, FRAME_COUNT)])
    assert_ranges_are_independent(path)


def test_bytes_removed_from_an_avi_are_reported(create_video):
    """FFmpeg does not find the displaced index, so the length of the hole is unknown."""
    path = create_video("mjpeg.avi")
    offsets = get_packet_offsets(path)
    replace_bytes(path, offsets[80], offsets[90], b"")
    frames, errors = read_video(path)
    assert "cut off" in errors[0] and read_frame_index(frames[max(frames)].image) == FRAME_COUNT - 1
    assert_true_numbers(frames, range(80))


@pytest.mark.parametrize("packet_index", [0, 7, 80, FRAME_COUNT - 1])
def test_corrupt_packet_costs_only_its_frame(tmp_path, packet_index):
    path = encode_video(tmp_path / "a.mp4", range(FRAME_COUNT), options=NO_B_FRAMES | {"g": "1"})
    offset = get_packet_offsets(path)[packet_index]
    replace_bytes(path, offset, offset + 4, b"\xff" * 4)
    frames, errors = read_video(path)
    assert errors == ["missing or undecodable"]
    assert list(frames) == [index for index in range(FRAME_COUNT) if index != packet_index]
    assert_true_numbers(frames, frames)


def test_zeroed_hevc_payload_is_reported(tmp_path):
    path = encode_video(tmp_path / "a.mp4", range(30), "libx265", HEVC)
    offset = get_packet_offsets(path)[0] + 1000
    replace_bytes(path, offset, offset + 200, bytes(200))
    assert read_video(path)[1]


@pytest.mark.parametrize("suffix", [".mkv", ".ts", ".avi"])
def test_packets_lost_before_muxing_are_reported(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    encode_video(path, range(60), options=NO_B_FRAMES, dropped_indices=range(24, 29))
    frames, errors = read_video(path)
    assert errors and list(frames) == [*range(24), *range(29, 60)]
    assert_true_numbers(frames, range(40, 60))


@pytest.mark.parametrize("name", ["open-gop.mp4", "open-gop.mkv", "open-gop.ts", "mjpeg.avi"])
def test_variable_frame_rate_is_not_an_error(tmp_path, name):
    indices = [index for index in range(200) if index % 17 < 11]
    frames, errors = read_video(encode_video(tmp_path / name, indices, *ENCODINGS[name]))
    assert (list(frames), errors) == (list(range(len(indices))), [])
    assert [frame.stamp_ns for frame in frames.values()] == [i * FRAME_NS for i in indices]


@pytest.mark.parametrize(
    "name",
    [
        "faststart.mp4",
        "frag_keyframe.mp4",
        "open-gop.mkv",
        "closed-gop.ts",
        "mjpeg.avi",
        "wmv2.wmv",
    ],
)
def test_truncated_file_is_reported(tmp_path, create_video, name):
    if name in ENCODINGS:
        path = create_video(name)
    else:
        muxer_options = {"movflags": Path(name).stem}
        path = encode_video(tmp_path / name, range(FRAME_COUNT), muxer_options=muxer_options)
    replace_bytes(path, path.stat().st_size // 2 | 1, path.stat().st_size, b"")
    frames, errors = read_video(path)
    assert "cut off" in errors[0] and len(frames) < FRAME_COUNT
    assert_true_numbers(frames, range(30))


def test_edit_list_is_not_a_truncation(tmp_path):
    frames, errors = read_video(encode_video(tmp_path / "a.mp4", range(30), first_pts=-8))
    assert errors == []
    assert [(read_frame_index(frame.image), frame.stamp_ns) for frame in frames.values()] == [
        (index + 8, index * FRAME_NS) for index in range(22)
    ]


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi", ".ts"])
def test_longer_audio_is_not_a_truncation(tmp_path, suffix):
    frames, errors = read_video(encode_video(tmp_path / f"a{suffix}", range(30), audio_seconds=4))
    assert (len(frames), errors) == (30, [])
    assert_true_numbers(frames, range(30))


def test_long_run_of_audio_packets_does_not_end_the_video(tmp_path):
    path = encode_video(tmp_path / "a.mkv", [0, 1, 3999], options=NO_B_FRAMES, audio_seconds=160)
    frames, errors = read_video(path)
    assert (errors, frames[2].stamp_ns - frames[0].stamp_ns) == ([], 3999 * FRAME_NS)


@pytest.mark.parametrize("frame_count", [5, 90])
def test_concatenated_transport_streams_have_increasing_stamps(tmp_path, frame_count):
    path = encode_video(tmp_path / "a.ts", range(frame_count), options=OPEN_GOP)
    path.write_bytes(path.read_bytes() * 2)
    frames, errors = read_video(path)
    assert errors == []
    assert [(read_frame_index(frame.image), frame.stamp_ns) for frame in frames.values()] == [
        (index % frame_count, index * FRAME_NS) for index in range(2 * frame_count)
    ]


@pytest.mark.parametrize(("key_interval", "max_packet_count"), [(20, 250), (1000, 650)])
def test_a_worker_decodes_no_frame_twice(tmp_path, monkeypatch, key_interval, max_packet_count):
    options = NO_B_FRAMES | {"g": str(key_interval)}
    path = encode_video(tmp_path / "a.mp4", range(600), options=options)
    packets, decode_packet = [], SegmentDecoder._decode_packet
    monkeypatch.setattr(
        SegmentDecoder,
        "_decode_packet",
        lambda self, packet: packets.append(packet) or decode_packet(self, packet),
    )
    ranges, reader = VideoReader(path).split_ranges(""), VideoReader(path)
    frame_counts = [len(list(reader.read_frames("", r))) for r in ranges[2::3]]
    assert 150 < sum(frame_counts) <= len(packets) <= max_packet_count and max(frame_counts) <= 100


@pytest.mark.parametrize("is_flipped", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_display_matrix_is_applied(tmp_path, quarter_turns, is_flipped):
    def render_stored_frame(index):
        image = render_indexed_frame(index)
        return np.rot90(image[:, ::-1] if is_flipped else image, quarter_turns).copy()

    path = encode_video(tmp_path / "a.mp4", [1234], render=render_stored_frame, first_pts=-1234)
    # The track header's matrix: a clockwise rotation, then a horizontal flip.
    cosine, sine = [(1, 0), (0, 1), (-1, 0), (0, -1)][quarter_turns]
    flip = -1 if is_flipped else 1
    matrix = np.array([flip * cosine, sine, 0, -flip * sine, cosine]) * 65536
    offset = path.read_bytes().rindex(b"tkhd") + 44
    replace_bytes(path, offset, offset + 20, struct.pack(">5i", *matrix))
    image = read_video(path)[0][0].image
    assert (image.shape, read_frame_index(image)) == ((64, 96, 3), 1234)


def test_interlaced_frame_shows_one_field(tmp_path):
    def render_fields(index):
        image = np.zeros((64, 96, 3), np.uint8)
        image[0::2, 16:32] = image[1::2, 64:80] = 255
        return image

    options = {"flags": "+ildct+ilme"}
    path = encode_video(tmp_path / "a.mts", range(5), options=options, render=render_fields)
    image = read_video(path)[0][2].image
    assert image[:, 18:30].min() > 200 and image[:, 66:78].max() < 50


@pytest.mark.parametrize("name", ["concat:a|b.mp4", "data:a.mp4", "pipe:0.mp4", "%03d #?.mp4"])
def test_file_name_is_not_a_url(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with closing(VideoWriter(Path(name), 25)) as writer:
        writer.write_frame(render_indexed_frame(0))
    assert_true_numbers(read_video(Path(name))[0], [0])


def test_tag_that_is_not_utf8_is_ignored(tmp_path):
    path = encode_video(tmp_path / "a.avi", range(3))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xff\xfe\xe9"))
    assert_true_numbers(read_video(path)[0], range(3))


@pytest.mark.parametrize("data", [b"", b"hello", bytes(5000)])
def test_file_without_video_is_refused(tmp_path, data):
    (tmp_path / "a.mp4").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.mp4: "):
        read_video(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", WRITABLE_VIDEO_SUFFIXES)
def test_writer_encodes_h264_at_odd_and_changing_sizes(tmp_path, suffix):
    path, color = tmp_path / f"a{suffix}", (200, 40, 90)
    with closing(VideoWriter(path, 30000 / 1001)) as writer:
        for shape in ((33, 51, 3), (33, 51, 3), (80, 20, 3)):
            writer.write_frame(np.full(shape, color, np.uint8))
    codec, pixel_format, images = probe_video(path)
    assert (codec, pixel_format, np.shape(images)) == ("h264", "yuv420p", (3, 34, 52, 3))
    assert np.abs(np.subtract(images, color)).max() <= 6
    frames, errors = read_video(path)
    assert errors == [] and frames[2].stamp_ns == pytest.approx(2e9 / 29.97, abs=1e6)


def test_writer_puts_the_index_first_and_keeps_the_pixel_aspect_ratio(tmp_path):
    path = tmp_path / "a.mp4"
    with closing(VideoWriter(path, 25)) as writer:
        writer.write_frame(render_indexed_frame(0), 4 / 3)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(str(path)) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(4, 3)
    frame = read_video(path)[0][0]
    assert (frame.image.shape, frame.pixel_aspect_ratio) == ((64, 96, 3), 4 / 3)
