"""Decodes a few seconds of a recording ahead of its run, to check its track against them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from ..location.camera import CameraModel
from ..location.image_motion import measure_image_motion, prepare_flow_image
from ..location.motion_check import WINDOW_SECONDS, MotionSample, TrackMotion, find_contradiction
from ..location.time_series import SECOND_NS
from .recordings import Part, Recording
from .tasks import Task, TaskReader, describe_input_error, get_index_range

_MIN_STEP_SECONDS = 0.09


def check_video_motion(recording: Recording, camera: CameraModel) -> str:
    """Describe how the images of `recording` contradict its track. Empty if they do not."""
    track = TrackMotion(recording.track)
    with closing(TaskReader()) as reader:
        windows = [
            list(_measure_window(_read_window(recording, start_s, reader), camera))
            for start_s in track.select_windows(recording.duration_ns / SECOND_NS)
        ]
    direction = recording.camera.direction_degrees
    return find_contradiction(
        windows, track, direction, camera.focal_length_std, recording.clock_std
    )


def _measure_window(
    frames: Iterator[tuple[float, np.ndarray]], camera: CameraModel
) -> Iterator[MotionSample]:
    previous: tuple[float, np.ndarray] | None = None
    for time_s, image in frames:
        if previous is None or time_s - previous[0] >= _MIN_STEP_SECONDS:
            image = prepare_flow_image(image)
            if previous and (motion := measure_image_motion(previous[1], image, camera)):
                yield MotionSample(previous[0], time_s, motion)
            previous = time_s, image


def _read_window(
    recording: Recording, start_s: float, reader: TaskReader
) -> Iterator[tuple[float, np.ndarray]]:
    """The images of a window, with their times on the recording's clock."""
    for part, task in _find_tasks(recording, start_s):
        try:
            for frame in reader.read_frames(task):
                time_s = recording.convert_stamp(part, frame.stamp_ns or 0) / SECOND_NS
                if time_s > start_s + WINDOW_SECONDS:
                    return
                if frame.image is not None and time_s >= start_s:
                    yield time_s, frame.image
        except Exception as error:
            describe_input_error(error, task.files[0].path)  # the task itself reports it
            reader.close()
            return


def _find_tasks(recording: Recording, start_s: float) -> Iterator[tuple[Part, Task]]:
    """The tasks that overlap a window, by the mean frame rate."""
    for part in recording.parts:
        stop_s = part.start_ns / SECOND_NS
        for task in part.plan.tasks:
            if stop_s > start_s + WINDOW_SECONDS:
                return
            stop_s += len(get_index_range(task)) * recording.time_scale / part.plan.frame_rate
            if stop_s > start_s:
                yield part, task
