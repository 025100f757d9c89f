"""Sign positions: their accuracy on rendered drives, and the time and memory that they take."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from support.gps_faults import make_faulty_drive, measure_faulty_drive
from support.location_bags import Entry, encode_route_frames, list_route_entries, write_entries
from support.route_rendering import RouteRenderer
from support.routes import (
    FRAME_RATE,
    START_NS,
    TF_RATE,
    Route,
    Sensors,
    identify_sign,
    list_ended_signs,
    measure_error,
    measure_geo_error,
)

from road_text_detector import Config, Pipeline, PoseBuffer
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch
from road_text_detector.batch.source_sensors import SourceSensors
from road_text_detector.location.locator import SignLocator
from road_text_detector.observer import FrameObserver
from road_text_detector.signs.observations import FrameObservation
from road_text_detector.tracking.signs.views import ViewLog

from .common import format_table, measure_process

Drive = tuple[Route, list[FrameObservation]]
_SECONDS = 30
_TF, _GPS = Sensors(jitter_seconds=0.05), Sensors(False, True, True, jitter_seconds=0.05)
_CONDITIONS = {
    "TF": _TF,
    "TF, exact stamps": Sensors(),
    "TF, mount unknown": replace(_TF, has_mount=False),
    "TF and GPS, latitude and longitude": replace(_TF, has_gps=True),
    "GPS alone": _GPS,
    "GPS alone, mount unknown": replace(_GPS, has_mount=False),
}
# Metres to the left, metres ahead, and the range of speeds as fractions of the camera's.
_LORRIES = {
    "Followed": (0, 25, (0.9, 1.05)),
    "Overtaken": (-3.5, 30, (0.6, 0.85)),
    "Overtaking": (3.5, 10, (1.1, 1.3)),
    "Oncoming": (3.5, 150, (-1.1, -0.8)),
}
_TIMED_METHODS = {
    "pipeline": [(FrameObserver, "observe_frame"), (Pipeline, "process_observation")],
    "location": [
        (SignLocator, "start_frame"),
        (SignLocator, "locate_signs"),
        (ViewLog, "add_view"),
    ],
    "reading": [(SourceSensors, "__init__"), (SourceSensors, "advance_to_frame")],
}


def create_renderer(seed: int) -> RouteRenderer:
    random = np.random.default_rng(seed)
    renderer = RouteRenderer(route := Route(seed, _SECONDS, random.uniform(10, 25)))
    for distance in np.arange(70, route.distances[_SECONDS * TF_RATE] - 20, 45):
        renderer.add_random_sign(distance + random.uniform(-10, 10), random)
    return renderer


def observe_drive(seed: int, observer: FrameObserver) -> Drive:
    renderer = create_renderer(seed)
    images = map(renderer.render_frame, renderer.route.frame_indices)
    stream = observer.start_stream()
    return renderer.route, [observer.observe_frame(image, stream=stream) for image in images]


def measure_accuracy(drives: Sequence[Drive], sensors: Sensors, repeat_count: int) -> list[str]:
    """Each drive is replayed with `repeat_count` draws of the sensors' errors."""
    errors, stds, located_count, sign_count = [], [], 0, 0
    for seed, ((route, observations), _) in enumerate(product(drives, range(repeat_count))):
        records = list_ended_signs(route, replace(sensors, seed=seed), observations=observations)
        located_signs = set()
        for record in records:
            if not (position := record.geo_position if sensors.has_gps else record.position):
                continue
            located_signs.add(sign := identify_sign(route, record))
            stds.append(position.std)
            errors.append(
                measure_geo_error(position.latitude, position.longitude, sign.centre)
                if sensors.has_gps
                else measure_error(record, sign.centre)
            )
        located_count += len(located_signs)
        sign_count += len(route.signs)
    return [
        f"{located_count / sign_count:.1%} of {sign_count}",
        *(f"{value:.2f}" for value in (*np.percentile(errors, [50, 95, 100]), np.median(stds))),
        f"{np.mean(np.less_equal(errors, 2 * np.array(stds))):.1%}",
    ]


def measure_moving_text(sensors: Sensors, trial_count: int = 40) -> list[str]:
    """How often text of 0.25 to 0.5 m on a lorry gets a position, if it is taken for a sign."""
    cells = []
    for left, distance, speed_fractions in _LORRIES.values():
        located_count = 0
        for seed in range(trial_count):
            random, route = np.random.default_rng(seed), Route(seed, 8, 22.0, has_bends=False)
            direction = np.array([np.cos(route.yaws[0]), np.sin(route.yaws[0]), 0])
            velocity = 22 * random.uniform(*speed_fractions) * direction
            height = random.uniform(0.25, 0.5)
            route.add_sign(distance, left, 2.3, letter_height=height, velocity=velocity)
            signs = list_ended_signs(route, replace(sensors, seed=seed))
            located_count += any(sign.position for sign in signs)
        cells.append(f"{located_count} of {trial_count}")
    return cells


def measure_gps_faults(drive_seeds: range, repeat_count: int = 10) -> list[str]:
    """Each drive is replayed with `repeat_count` draws of the faults."""
    rows, sign_count = [], 0
    for drive_seed in drive_seeds:
        route, observations = make_faulty_drive(drive_seed)
        for seed in range(repeat_count * drive_seed, repeat_count * (drive_seed + 1)):
            rows += measure_faulty_drive(route, observations, seed)[1]
            sign_count += len(route.signs)
    errors, stds = np.transpose(rows)
    return [
        f"{len(rows) / sign_count:.1%} of {sign_count}",
        *(f"{np.median(values):.1f}" for values in (errors, stds)),
        f"{np.mean(errors <= 2 * stds):.1%}",
        str(np.sum(errors > 5 * stds)),
    ]


def _add_timer(stack: ExitStack, owner: type, name: str, seconds: list[float]) -> None:
    """Append the CPU time of each call of a method to `seconds`."""
    method = getattr(owner, name)

    def call_timed(*arguments: object, **options: object) -> object:
        start = time.thread_time()
        result = method(*arguments, **options)
        seconds.append(time.thread_time() - start)
        return result

    setattr(owner, name, call_timed)
    stack.callback(setattr, owner, name, method)


def measure_time(seed: int) -> list[list[object]]:
    """CPU times within one run over a bag, with 100 Hz TF and camera info for each frame."""
    renderer, rows = create_renderer(seed), []
    jpegs = encode_route_frames(renderer)
    for name in ("TF", "TF and GPS, latitude and longitude", "GPS alone"):
        with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
            entries = list_route_entries(renderer.route, _CONDITIONS[name], jpegs)
            bag = write_entries(Path(directory, "bag"), entries)
            outputs = Outputs(Path(directory, "frames"), signs=Path(directory, "signs"))
            if not rows:
                run_batch([bag], Config(), outputs)  # loads the kernels and the libraries
            seconds: dict[str, list[float]] = {part: [] for part in _TIMED_METHODS}
            for part, methods in _TIMED_METHODS.items():
                for owner, method_name in methods:
                    _add_timer(stack, owner, method_name, seconds[part])
            start = time.thread_time()
            run_batch([bag], Config(), outputs)
            total = time.thread_time() - start
        pipeline, location, reading = (sum(seconds[part]) for part in _TIMED_METHODS)
        rows.append([
            name.split(",")[0], f"{1e3 * (pipeline - location) / len(jpegs):.1f}",
            f"{location / (pipeline - location):.1%}",
            f"{(location + reading) / (total - location - reading):.1%}",
        ])  # fmt: skip
    return rows


def measure_hour_of_tf() -> list[list[object]]:
    """The memory that a `PoseBuffer` holds, with TF at 100 Hz and GPS at 10 Hz."""
    PoseBuffer().add_fix(0, 48, 11)  # imports pyproj
    tracemalloc.start()
    buffer, rows = PoseBuffer(), []
    for index in range(1, 3600 * TF_RATE + 1):
        stamp_ns = START_NS + index * 10**9 // TF_RATE
        buffer.add_transform("odom", "base_link", stamp_ns, (index / 10, 0, 0), (0, 0, 0, 1))
        if index % 10 == 0:
            buffer.add_fix(stamp_ns, 48 + index / 1e6, 11)
        if index / TF_RATE in (120, 600, 1800, 3600):
            rows.append([index // TF_RATE // 60, f"{tracemalloc.get_traced_memory()[1] / 1e6:.2f}"])
    tracemalloc.stop()
    return rows


def _generate_long_drive(minutes: int) -> Iterator[Entry]:
    """TF at 100 Hz, and one small image a second."""
    jpeg = cv2.imencode(".jpg", np.zeros((72, 128), np.uint8))[1]
    entries = list_route_entries(Route(seconds=1), Sensors(), [jpeg] * FRAME_RATE)
    templates = {entry.topic: entry.message for entry in entries}
    for index in range(60 * minutes * TF_RATE):
        stamp_ns = START_NS + index * 10**9 // TF_RATE
        for topic, message in templates.items():
            if topic == "/tf" or index % TF_RATE == 0:
                stamp = getattr(message, "transforms", [message])[0].header.stamp
                stamp.sec, stamp.nanosec = divmod(stamp_ns, 10**9)
                yield Entry(topic, stamp_ns, message)


def measure_long_bags() -> list[list[object]]:
    """The peak RSS of `road-text detect`, without and with an output that needs the poses."""
    rows = []
    for minutes in (6, 60):
        with tempfile.TemporaryDirectory() as directory:
            bag = write_entries(Path(directory, "bag"), _generate_long_drive(minutes))
            command = sys.executable, "-m", "road_text_detector", "detect", bag, "-o", f"{bag}.out"
            peaks = [measure_process(*command, *x)[1] for x in ((), ("--signs", f"{bag}.signs"))]
        rows.append([minutes, *map(round, peaks)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="of accuracy, moving, faults, time, memory")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 116), metavar=("FIRST", "END"))
    parser.add_argument("--repeats", type=int, default=4)
    arguments = parser.parse_args()
    parts = arguments.parts or ["accuracy", "moving", "faults", "time", "memory"]
    if "accuracy" in parts:
        observer = FrameObserver(Config())
        drives = [observe_drive(seed, observer) for seed in range(*arguments.seeds)]
        header = ["Poses", "Located", "Median error", "95th percentile", "Maximum", "Median std"]
        rows = [
            [n, *measure_accuracy(drives, s, arguments.repeats)] for n, s in _CONDITIONS.items()
        ]
        print(format_table([*header, "Within 2 std"], rows))
    if "moving" in parts:
        names = "TF", "GPS alone, mount unknown"
        rows = [[name, *measure_moving_text(_CONDITIONS[name])] for name in names]
        print(format_table(["Poses", *_LORRIES], rows))
    if "faults" in parts:
        header = ["Located", "Median error", "Median std", "Within 2 std", "Beyond 5 std"]
        print(format_table(header, [measure_gps_faults(range(300, 360))]))
    if "time" in parts:
        header = ["Poses", "Pipeline, ms", "Added to the pipeline", "Added to a run over a bag"]
        print(format_table(header, measure_time(arguments.seeds[0])))
    if "memory" in parts:
        print(format_table(["Minutes", "Peak MB"], measure_hour_of_tf()))
        print(format_table(["Minutes", "MB, without poses", "MB, with poses"], measure_long_bags()))


if __name__ == "__main__":
    main()
