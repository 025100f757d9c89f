"""`road-text detect --jobs N` against one job, on a directory of videos."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .common import format_table

# The command line, which then prints its own CPU seconds and those of its workers.
_DETECT_SCRIPT = """
import os, sys
from road_text_detector.cli.main import main
exit_code = main(sys.argv[1:])
times = os.times()
print(times.user + times.system, times.children_user + times.children_system)
sys.exit(exit_code)
"""


def measure_run(videos: Path, job_count: int) -> tuple[float, float, float, bytes]:
    """The elapsed seconds, the CPU seconds of the main process and of all, and the output."""
    with tempfile.TemporaryDirectory() as directory:
        frames, signs = Path(directory, "frames.jsonl"), Path(directory, "signs.jsonl")
        arguments = "detect", videos, "-o", frames, "--signs", signs, "--jobs", job_count
        command = [sys.executable, "-c", _DETECT_SCRIPT, *map(str, arguments)]
        start = time.perf_counter()
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - start
        if process.returncode:
            sys.exit(process.stderr)
        main_seconds, worker_seconds = map(float, process.stdout.split())
        output = frames.read_bytes() + signs.read_bytes()
    return elapsed, main_seconds, main_seconds + worker_seconds, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, metavar="DIRECTORY")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=1, help="the fastest of each is reported")
    arguments = parser.parse_args()
    job_counts = 1, arguments.jobs
    compile_script = "from road_text_detector import Pipeline; Pipeline()"
    subprocess.run([sys.executable, "-c", compile_script], check=True)
    rounds = [
        [measure_run(arguments.videos, count) for count in job_counts]
        for _ in range(arguments.rounds)
    ]
    runs = list(map(min, zip(*rounds, strict=True)))
    single_elapsed, _, single_total, single_output = runs[0]
    header = "Jobs", "Seconds", "Speed-up", "CPU time", "In the main process", "Equal output"
    rows = [
        (
            count,
            f"{elapsed:.1f}",
            f"{single_elapsed / elapsed:.2f}×",
            f"{total / single_total:.2f}×",
            f"{main_seconds / total:.1%}",
            "yes" if output == single_output else "NO",
        )
        for count, (elapsed, main_seconds, total, output) in zip(job_counts, runs, strict=True)
    ]
    print(format_table(header, rows))


if __name__ == "__main__":
    main()
