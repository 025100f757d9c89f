"""`road-text detect` on a 1080p H.264 video of the clips, against decoding it alone."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import av
from support.scenes import CLI_COMMAND

from .common import create_parser, format_table, generate_1080p_frames

_DASHCAM_BIT_RATE = 16_000_000
_DECODE_SCRIPT = """
import sys, av
from av.video.reformatter import VideoReformatter
container, reformatter = av.open(sys.argv[1]), VideoReformatter()
container.streams.video[0].thread_count = 1
for frame in container.decode(video=0):
    if sys.argv[2:]:
        reformatter.reformat(frame, format="bgr24", threads=1).to_ndarray()
"""


def write_1080p_video(clip_directory: Path, path: Path, bit_rate: int) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "superfast", "g": "30"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.bit_rate = 1920, 1080, bit_rate
        for image in generate_1080p_frames(clip_directory):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    return path


def measure_cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_video(video: Path) -> str:
    """Each process's CPU time includes its start-up."""
    decode = [sys.executable, "-c", _DECODE_SCRIPT, video]
    detect = [*CLI_COMMAND, "detect", video, "-o", video.with_suffix(".jsonl")]
    detect += ["--signs", video.with_name("signs.jsonl")]
    yuv_seconds, bgr_seconds = measure_cpu_seconds(*decode), measure_cpu_seconds(*decode, "bgr")
    rows = []
    for name, options in (("`road-text detect`", []), ("With `--no-read`", ["--no-read"])):
        seconds = measure_cpu_seconds(*detect, *options)
        rows.append([name, f"{seconds / bgr_seconds:.2f}×", f"{seconds / yuv_seconds:.2f}×"])
    return format_table(["CPU time over that of decoding", "to BGR", "to YUV"], rows)


def report_video_speed(data: Path, bit_rate: int = _DASHCAM_BIT_RATE) -> str:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "drive.mp4")
        return measure_video(write_1080p_video(data / "clips", path, bit_rate))


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--bit-rate", type=int, default=_DASHCAM_BIT_RATE, help="bit/s")
    arguments = argument_parser.parse_args()
    print(report_video_speed(arguments.data, arguments.bit_rate))
