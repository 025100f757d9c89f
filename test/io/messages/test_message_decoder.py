import subprocess
import sys
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from support.encode import (
    encode_raw_image,
    encode_video_packets,
    read_image_number,
    render_numbered_image,
)
from support.recordings import FFMPEG_PACKET, TOPIC, write_bag

from road_text_detector import InputError
from road_text_detector.io.bags.reader import BagReader
from road_text_detector.io.messages.decoder import MessageDecoder, is_video_message

FRAME_COUNT = 30
CODECS = ["h264", "h265"]


@cache
def get_packets(codec, b_frame_count=0):
    images = [render_numbered_image(index) for index in range(FRAME_COUNT)]
    return encode_video_packets(images, codec, 10, b_frame_count)


def make_message(seconds, data, codec="h264", message_type="CompressedImage"):
    stamp = SimpleNamespace(sec=seconds, nanosec=0)
    header = SimpleNamespace(stamp=stamp, frame_id="camera")
    fields = {
        "CompressedImage": {"header": header, "format": codec},
        "CompressedVideo": {"timestamp": stamp, "frame_id": "camera", "format": codec},
        "FFMPEGPacket": {"header": header, "encoding": f"libx{codec[1:]}", "pts": 0},
    }
    return SimpleNamespace(data=data, **fields[message_type])


def decode_all(decoder, messages):
    """Return (image number, stamp in seconds) for each frame."""
    frames = [frame for message in messages for frame in decoder.decode(message)] + decoder.flush()
    assert all(frame.frame_id == "camera" for frame in frames)
    return [(read_image_number(frame.image), frame.stamp_ns // 10**9) for frame in frames]


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("message_type", ["CompressedImage", "CompressedVideo", "FFMPEGPacket"])
@pytest.mark.parametrize("stamp_order", ["presentation", "decoding"])
def test_b_frames_are_returned_in_order_with_increasing_stamps(codec, message_type, stamp_order):
    messages = [
        make_message(pts if stamp_order == "presentation" else index, data, codec, message_type)
        for index, (pts, data) in enumerate(get_packets(codec, 3))
    ]
    assert all(map(is_video_message, messages))
    assert decode_all(MessageDecoder(), messages) == [(i, i) for i in range(FRAME_COUNT)]


@pytest.mark.parametrize("codec", CODECS)
def test_stream_without_b_frames_has_no_delay(codec):
    decoder = MessageDecoder()
    counts = [len(decoder.decode(make_message(*packet, codec))) for packet in get_packets(codec)]
    assert counts == [1] * FRAME_COUNT


@pytest.mark.parametrize("codec", CODECS)
def test_packets_before_the_first_key_frame_are_counted(codec):
    decoder = MessageDecoder()
    messages = [make_message(*packet, codec) for packet in get_packets(codec)[4:]]
    assert decode_all(decoder, messages) == [(i, i) for i in range(10, FRAME_COUNT)]
    assert decoder.lost_frame_count == 6 and "key frame" in decoder.loss_reason


@pytest.mark.parametrize("codec", CODECS)
def test_message_with_several_pictures_returns_all(codec):
    data = b"".join(data for _, data in get_packets(codec))
    frames = decode_all(MessageDecoder(), [make_message(0, data, codec)])
    assert frames == [(i, 0) for i in range(FRAME_COUNT)]


def test_codec_can_change_within_a_topic():
    messages = [make_message(*packet, codec) for codec in CODECS for packet in get_packets(codec)]
    assert decode_all(MessageDecoder(), messages) == [(i, i) for i in range(FRAME_COUNT)] * 2


@pytest.mark.parametrize(
    ("encoding", "luma_encoding"),
    [
        ("h264;yuv420p;bayer_rggb8;bayer_rggb8", "bayer_rggb8"),
        ("h264;nv12;bayer_bggr8;bayer_bggr8", "bayer_bggr8"),
        ("hevc;yuv420p;bayer_gbrg8;bayer_gbrg8", "bayer_gbrg8"),
        ("hevc;nv12;bayer_grbg8;bayer_grbg8", "bayer_grbg8"),
        ("h264;yuv420p;mono8;mono8", "mono8"),
        ("h264;yuv420p;bgr8;bayer_rggb8", None),  # demosaiced by cv_bridge
        ("h264;yuv444p;bayer_rggb8;bayer_rggb8", None),  # demosaiced by libswscale
    ],
)
def test_single_channel_image_in_the_luma_plane_keeps_its_colours(
    tmp_path, encoding, luma_encoding
):
    expected = source = np.full((64, 90, 3), (200, 60, 20), np.uint8)  # the decoder pads this width
    if luma_encoding:
        data = encode_raw_image(expected, luma_encoding)["data"]
        source = np.frombuffer(data, np.uint8).reshape(64, 90)
    if luma_encoding == "mono8":
        expected = source[..., None]
    ((_, packet),) = encode_video_packets([source], "h265" if "hevc" in encoding else "h264")
    message = make_message(0, packet, message_type="FFMPEGPacket")
    message.encoding = encoding
    (live_frame,) = MessageDecoder().decode(message)
    options = {"message_type": FFMPEG_PACKET, "image_format": encoding}
    path = write_bag(
        tmp_path / "a.mcap", [0], "indexed", get_frame_data=lambda _: packet, **options
    )
    with closing(BagReader(path)) as reader:
        (bag_frame,) = reader.read_frames(TOPIC, *reader.split_ranges(TOPIC))
    assert np.array_equal(bag_frame.image, live_frame.image)
    assert np.abs(live_frame.image.astype(int) - expected).mean() < 5  # YUV conversion loses 3


def test_raw_image_returns_one_frame():
    fields = encode_raw_image(render_numbered_image(7), "rgb8")
    message = SimpleNamespace(header=make_message(3, b"").header, **fields)
    assert not is_video_message(message) and not is_video_message(make_message(0, b"", "jpeg"))
    assert decode_all(MessageDecoder(), [message]) == [(7, 3)]


def test_unsupported_codec_is_named():
    with pytest.raises(InputError, match="'vp9'.*H.264"):
        MessageDecoder().decode(make_message(0, b"", "vp9", "CompressedVideo"))


def test_missing_pyav_error_names_the_pip_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match="pip install av"):
        MessageDecoder().decode(make_message(0, b""))


def test_import_does_not_load_pyav():
    code = "import sys, road_text_detector.io.messages.decoder; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
