from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support.encode import BAYER, ENCODINGS, PLAIN, YUV, encode_raw_image
from support.requirements import require_module
from support.scenes import compute_f_score, get_polygons, render_sign

from road_text_detector import InputError
from road_text_detector.frame import convert_to_bgr
from road_text_detector.io.messages.encodings import decode_message

IMAGE, BOXES = render_sign()


def decode_fields(fields):
    return convert_to_bgr(decode_message(SimpleNamespace(**fields)))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encoding_preserves_pixels_and_detections(detector, encoding):
    image = decode_fields(encode_raw_image(IMAGE, encoding))
    is_gray = encoding.startswith(("mono", "8UC1"))
    expected = convert_to_bgr(cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)) if is_gray else IMAGE
    assert np.abs(image.astype(int) - expected).mean() < 1.5
    assert compute_f_score(BOXES, get_polygons(detector.detect(image))) == 1
    for layout in ({"padding": 13}, {"big_endian": True, "bits": 12}, {"bits": 10, "padding": 6}):
        assert (decode_fields(encode_raw_image(IMAGE, encoding, **layout)) == image).all()


@pytest.mark.parametrize("encoding", [e for e in PLAIN + BAYER if e.endswith("8")] + YUV[1:4:2])
def test_decoding_matches_rosbags_image(encoding):
    require_module("rosbags.image")
    from rosbags.image import image_to_cvimage

    fields = encode_raw_image(IMAGE, encoding)
    message = SimpleNamespace(**fields | {"data": np.frombuffer(fields["data"], np.uint8)})
    assert (decode_fields(fields) == image_to_cvimage(message, "bgr8")).all()


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"encoding": "16UC1"}, "'16UC1'.*depth"),
        ({"encoding": "32FC1"}, "depth"),
        ({"encoding": "h264"}, "'h264'.*unknown"),
        ({"data": bytes(100)}, "short buffer: 100 bytes"),
        ({"step": 480}, "step 480"),
        ({"encoding": "nv12", "height": 3}, "even"),
        ({"encoding": "nv24", "step": 481}, "short buffer"),
        ({"width": 0}, "empty"),
    ],
)
def test_invalid_image_error_names_the_cause(overrides, cause):
    with pytest.raises(InputError, match=cause):
        decode_fields(encode_raw_image(IMAGE, "bgr8") | overrides)


def test_nv24_matches_ffmpeg():
    import av

    fields = encode_raw_image(IMAGE, "nv24")
    frame = av.VideoFrame(480, 320, "nv24")
    assert [plane.line_size for plane in frame.planes] == [480, 960]
    frame.planes[0].update(fields["data"][: 480 * 320])
    frame.planes[1].update(fields["data"][480 * 320 :])
    assert np.abs(decode_fields(fields) - frame.to_ndarray(format="bgr24").astype(int)).max() <= 2


def get_array(encoding):
    dtype = "<u2" if encoding.endswith("16") else "u1"
    data = encode_raw_image(IMAGE, encoding)["data"]
    return np.frombuffer(data, dtype).reshape(*IMAGE.shape[:2], -1)


@pytest.mark.parametrize(
    ("image_format", "stored_encoding"),
    [
        ("", "bgr8"),
        ("png", "bgr8"),
        ("rgb8; png", "bgr8"),
        ("rgb8; png compressed bgr8", "bgr8"),
        ("rgb8; png compressed rgb8", "rgb8"),
        ("bgr8; png compressed rgb8", "rgb8"),
        ("rgb16; png compressed bgr16", "bgr16"),
        ("rgba8; png compressed bgr8", "bgr8"),
        ("mono16; png compressed ", "mono16"),
        ("rgb8; tiff compressed ", "rgb8"),
        ("rgba8; tiff compressed ", "rgba8"),
        ("bgr16; tiff compressed ", "bgr16"),
        ("bayer_grbg8; png compressed ", "bayer_grbg8"),
        ("bayer_rggb16; png compressed ", "bayer_rggb16"),
        ("bayer_grbg8; png compressed bayer_grbg8", "bayer_grbg8"),
        ("bayer_grbg8; jpeg compressed mono8", "mono8"),
        ("bayer_grbg8; jpeg compressed bgr8", "bgr8"),
    ],
)
def test_compressed_image_equals_the_stored_array(image_format, stored_encoding):
    # The decoder detects the codec from the data, so lossless PNG can replace JPEG here.
    data = cv2.imencode(".tiff" if "tiff" in image_format else ".png", get_array(stored_encoding))[
        1
    ]
    expected = decode_fields(encode_raw_image(IMAGE, stored_encoding))
    assert (decode_fields({"format": image_format, "data": data.tobytes()}) == expected).all()


@pytest.mark.parametrize("image_format", ["16UC1; compressedDepth", "16UC1; png compressed "])
def test_compressed_depth_is_rejected(image_format):
    with pytest.raises(InputError, match="depth"):
        decode_fields({"format": image_format, "data": b""})
