"""Videos with a creation time or a GoPro's GPS track, and photos with EXIF geotags."""

import struct
from datetime import datetime, timezone
from fractions import Fraction
from typing import NamedTuple

import av
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base


class GoProFix(NamedTuple):
    video_seconds: float
    utc_seconds: float
    latitude: float
    longitude: float
    mode: int = 3


def format_time(seconds, pattern):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime(pattern)


def _pack_entry(key, type_code, item_size, data):
    header = key + type_code + struct.pack(">BH", item_size, len(data) // item_size)
    return header + data + bytes(-len(data) % 4)


def _pack_fix(fix):
    """One GPMF payload."""
    degrees = round(fix.latitude * 10**7), round(fix.longitude * 10**7)
    time = format_time(fix.utc_seconds, "%y%m%d%H%M%S.%f")[:-3].encode()
    entries = (
        _pack_entry(b"GPSF", b"L", 4, struct.pack(">I", fix.mode))
        + _pack_entry(b"GPSU", b"U", 16, time)
        + _pack_entry(b"SCAL", b"l", 4, struct.pack(">5i", 10**7, 10**7, 1, 1, 1))
        + _pack_entry(b"GPS5", b"l", 20, struct.pack(">5i", *degrees, 0, 0, 0))
    )
    return _pack_entry(b"DEVC", b"\0", 1, _pack_entry(b"STRM", b"\0", 1, entries))


def write_clip(path, images, frame_rate, creation_seconds=None, fixes=()):
    """An MP4 of BGR `images`. The first of `fixes` must be at 0 s."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        if creation_seconds:
            container.metadata["creation_time"] = format_time(creation_seconds, "%FT%TZ")
        options = {"preset": "ultrafast", "crf": "16"}
        stream = container.add_stream("libx264", frame_rate, options=options)
        encoder = stream.codec_context
        (encoder.height, encoder.width), encoder.thread_count = images[0].shape[:2], 1
        data_stream = container.add_data_stream("bin_data") if fixes else None
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
        for fix in fixes:
            packet = av.Packet(_pack_fix(fix))
            packet.stream, packet.time_base = data_stream, Fraction(1, 1000)
            packet.pts = packet.dts = round(1000 * fix.video_seconds)
            packet.duration = round(1000 * fixes[1].video_seconds)
            container.mux(packet)
    return path


def append_nmea_track(path, utc_seconds):
    """Add fixes at 48.5° N, 11.25° E as BlackVue dashcams do, without times in the video."""
    sentences = [
        format_time(
            x, f"[{x}000]$GPRMC,%H%M%S.00,A,4830.0000,N,01115.0000,E,9.0,90.0,%d%m%y,,,A*00"
        )
        for x in utc_seconds
    ]
    data = "\r\n".join(sentences).encode()
    for name in (b"gps ", b"free"):
        data = struct.pack(">I", len(data) + 8) + name + data
    path.write_bytes(path.read_bytes() + data)
    return path


def write_photo(path, image, degrees=None, **tags):
    """`tags` have Pillow's names of GPS and EXIF tags."""
    exif = Image.Exif()
    for name, value, hemispheres in zip(
        ("GPSLatitude", "GPSLongitude"), degrees or (), ("NS", "EW"), strict=False
    ):
        parts = int(abs(value)), int(abs(value) * 60) % 60, round(abs(value) * 3600 % 60, 5)
        tags = {name: parts, f"{name}Ref": hemispheres[int(value < 0)]} | tags
    for directory, names in ((IFD.GPSInfo, GPS.__members__), (IFD.Exif, Base.__members__)):
        if values := {int(names[name]): value for name, value in tags.items() if name in names}:
            exif[directory] = values
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image[..., ::-1]).save(path, exif=exif.tobytes(), quality=92)
    return path
