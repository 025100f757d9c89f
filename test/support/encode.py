"""Encode BGR images as the fields of ROS messages, independently of the package's decoders."""

from fractions import Fraction

import numpy as np

PLAIN = [f"{name}{bits}" for name in ("mono", "rgb", "bgr", "rgba", "bgra") for bits in (8, 16)]
BAYER = [f"bayer_{p}{bits}" for p in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)]
YUV = ["yuyv", "yuv422_yuy2", "uyvy", "yuv422", "nv12", "nv21", "nv24"]
ENCODINGS = [*PLAIN, "8UC1", "8UC3", *BAYER, *YUV]


def _compute_samples(bgr, name):
    blue, green, red = np.moveaxis(bgr.astype(float), 2, 0)
    gray = 0.114 * blue + 0.587 * green + 0.299 * red
    planes = {"b": blue, "g": green, "r": red, "a": np.full_like(red, 255)}
    if name == "mono":
        return gray
    if name.startswith("bayer"):
        mosaic = np.empty_like(gray)
        for i, channel in enumerate(name[-4:]):
            mosaic[i // 2 :: 2, i % 2 :: 2] = planes[channel][i // 2 :: 2, i % 2 :: 2]
        return mosaic
    if name not in YUV:
        return np.dstack([planes[channel] for channel in name])
    y = 16 + gray * 219 / 255
    u, v = (128 + (c - gray) * 112 / 255 / k for c, k in ((blue, 0.886), (red, 0.701)))
    if name == "nv24":
        return np.vstack([y, np.dstack([u, v]).reshape(2 * len(y), -1)])
    u, v = u[:, ::2], v[:, ::2]
    if name.startswith("nv"):
        pairs = np.dstack([u, v] if name == "nv12" else [v, u])[::2]
        return np.vstack([y, pairs.reshape(len(pairs), -1)])
    even_y, odd_y = y[:, ::2], y[:, 1::2]
    return np.dstack([even_y, u, odd_y, v] if name in YUV[:2] else [u, even_y, v, odd_y])


def encode_raw_image(bgr, encoding, padding=0, big_endian=False, bits=16):
    """Return the fields of a sensor_msgs/Image, with `padding` extra bytes in `step`."""
    name = {"8UC1": "mono8", "8UC3": "bgr8"}.get(encoding, encoding)
    is_16_bit = name.endswith("16")
    samples = _compute_samples(bgr, name if name in YUV else name[: -2 if is_16_bit else -1])
    samples = samples.round() * (2 ** (bits - 8) if is_16_bit else 1)
    samples = samples.astype((">u2" if big_endian else "<u2") if is_16_bit else "u1")
    rows = np.ascontiguousarray(samples).reshape(len(samples), -1).view(np.uint8)
    planes = [rows]
    if name == "nv24":
        planes = [rows[: len(bgr)], rows[len(bgr) :].reshape(len(bgr), -1)]
    padded_planes = [
        np.pad(plane, ((0, 0), (0, padding * (index + 1))), constant_values=255)
        for index, plane in enumerate(planes)
    ]
    return {
        "height": len(bgr),
        "width": bgr.shape[1],
        "encoding": encoding,
        "is_bigendian": int(big_endian),
        "step": padded_planes[0].shape[1],
        "data": b"".join(plane.tobytes() for plane in padded_planes),
    }


def encode_video_packets(images, codec="h264", gop_size=10, b_frame_count=0, parameters=""):
    """Return (image index, Annex B bytes) in decoding order. `codec` is "h264" or "h265".

    A 2D image becomes the luma plane, with chroma planes of zero, as in ffmpeg_image_transport.
    `parameters` are further x264 or x265 parameters, such as "open-gop=1".
    """
    import av

    library = f"x{codec[1:]}"
    context = av.CodecContext.create(f"lib{library}", "w")
    context.height, context.width = images[0].shape[:2]
    context.pix_fmt, context.time_base, context.thread_count = "yuv420p", Fraction(1, 10), 1
    defaults = f"keyint={gop_size}:min-keyint={gop_size}:bframes={b_frame_count}:open-gop=0"
    defaults += ":scenecut=0:b-adapt=0:repeat-headers=1"
    defaults += ":log-level=none:pools=none:frame-threads=1" if codec == "h265" else ""
    context.options = {
        "preset": "veryfast",
        "crf": "18",
        f"{library}-params": f"{defaults}:{parameters}".rstrip(":"),
    }
    packets = []
    for index, image in enumerate(images):
        if image.ndim == 2:
            planes = np.pad(image, ((0, len(image) // 2), (0, 0)))
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        else:
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
        frame.pts = index
        packets += context.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in packets + context.encode(None)]


def render_numbered_image(number):
    """Return a 96x64 image with `number` (below 4096) as a bar code, over a moving texture."""
    texture = np.random.default_rng(0).integers(0, 256, (8, 24, 3), np.uint8)
    image = np.roll(texture.repeat(8, axis=0).repeat(4, axis=1), number, axis=1)
    image[:16] = np.repeat(255 * (number >> np.arange(12) & 1), 8)[:, None]
    return image


def read_image_number(image):
    return int((image[8, 4::8, 1] > 127) @ (1 << np.arange(12)))
