"""Small videos whose frames show their own index, and ways to damage them."""

from fractions import Fraction

import av
import numpy as np

FRAME_RATE = 25
FRAME_NS = 10**9 // FRAME_RATE
WIDTH, HEIGHT = 96, 64
_INDEX_BITS = 12
_TEXTURE = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)


def render_indexed_frame(index):
    """A moving texture, under a row of blocks that hold `index` in binary."""
    image = np.roll(_TEXTURE, 2 * index, axis=1)
    bits = (index >> np.arange(_INDEX_BITS)) & 1
    image[:16] = 255 * np.repeat(bits, WIDTH // _INDEX_BITS)[:, None]
    return image


def read_frame_index(image):
    levels = image[4:12].reshape(8, _INDEX_BITS, -1).mean(axis=(0, 2))
    return int((levels > 127) @ (1 << np.arange(_INDEX_BITS)))


def encode_video(
    path,
    frame_indices,
    codec="libx264",
    options=None,
    *,
    render=render_indexed_frame,
    first_pts=0,
    dropped_indices=(),
    muxer_options=None,
    audio_seconds=0,
):
    """Frame `index` is displayed at `first_pts + index` frame periods."""
    defaults = {"g": "20"} | ({"sc_threshold": "0"} if codec == "libx264" else {})
    with av.open(str(path), "w", container_options=muxer_options or {}) as container:
        stream = container.add_stream(codec, FRAME_RATE, options=defaults | (options or {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = render(0).shape[:2]
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        encoder.thread_count = 1
        audio = container.add_stream("mp2", 32000, layout="mono") if audio_seconds else None
        packets = []
        for index in frame_indices:
            frame = av.VideoFrame.from_ndarray(render(index), "bgr24")
            frame.pts, frame.time_base = first_pts + index, Fraction(1, FRAME_RATE)
            packets += stream.encode(frame)
        packets += stream.encode(None)
        packets = [packet for packet in packets if packet.pts not in dropped_indices]
        if audio:
            samples = np.zeros((1, 32000 * audio_seconds), np.int16)
            silence = av.AudioFrame.from_ndarray(samples, "s16", "mono")
            silence.sample_rate, silence.pts = 32000, 0
            packets += audio.encode(silence) + audio.encode(None)
        container.mux(packets)
    return path


def get_packet_offsets(path):
    """The byte offset of each video packet, in decoding order."""
    with av.open(str(path)) as container:
        return [packet.pos for packet in container.demux(video=0) if packet.size]


def replace_bytes(path, start, stop, replacement):
    data = path.read_bytes()
    path.write_bytes(data[:start] + replacement + data[stop:])


def probe_video(path):
    """Return the codec, the pixel format and the BGR frames."""
    with av.open(str(path)) as container:
        images = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
        decoder = container.streams.video[0].codec_context
        return decoder.name, decoder.pix_fmt, images
