"""The one place where detection, tracking, meaning and location are connected."""

from __future__ import annotations

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from .config import Config
from .detection.detector import Detector
from .io.lexicon import read_lexicon
from .location.camera import CameraModel
from .location.locator import SignLocator
from .location.photos.poses import PhotoPoses
from .location.photos.tracker import PhotoTracker
from .location.poses import Pose, PoseBuffer
from .location.sign_map import MapFunction
from .meaning.interpretation import interpret_signs
from .meaning.speed_limit import SpeedLimitTracker
from .observer import FrameObserver
from .recognition.line_reader import LineReader
from .recognition.recogniser import create_recogniser
from .results import FrameResult, Sign, SignEvent, TextLine
from .signs.observations import FrameObservation
from .tracking.lines.history import ReadingPolicy
from .tracking.lines.line_tracker import LineTracker, TrackedFrame, read_still_lines
from .tracking.signs.reporting import SignPolicy
from .tracking.signs.sign_tracker import SignTracker
from .tracking.signs.updates import UpdateDetector


class Pipeline:
    """Processes the frames of one camera, in order. Track and sign ids are never reused.

    >>> pipeline = Pipeline()
    >>> pipeline.process_frame(np.zeros((480, 640, 3), np.uint8), stamp_ns=0).signs
    []
    >>> pipeline.end_stream()
    []
    """

    def __init__(self, config: Config | None = None, *, background_reading: bool = False) -> None:
        """With `background_reading`, PP-OCR has its own thread and never delays a frame."""
        self._background_reading = background_reading
        self._lock = threading.RLock()
        self._create_stages(None)
        self._policy, self.config = SignPolicy((), None), Config()
        self.reconfigure(Config() if config is None else config)

    @property
    def detector(self) -> Detector:
        return self._observer.detector

    def process_frame(
        self,
        image: np.ndarray,
        stamp_ns: int | None = None,
        *,
        camera: CameraModel | None = None,
        pose: Pose | PoseBuffer | None = None,
        dropped_count: int = 0,
    ) -> FrameResult:
        """Process the next frame of the stream: a uint8 or uint16 array, grey, BGR or BGRA.

        With `camera` and `pose`, signs get positions. A `PoseBuffer` is read at `stamp_ns`.
        `dropped_count` is the number of frames that the caller has dropped since its last call.
        Their gap then causes no whole search, which would make a slow caller drop even more.
        """
        with self._lock:
            observation = self._observer.observe_frame(
                image, stamp_ns, self._stream, 1 + max(dropped_count, 0)
            )
            return self.process_observation(observation, camera=camera, pose=pose)

    def process_image(self, image: np.ndarray) -> FrameResult:
        """Process a still image, apart from the stream. Its signs are confirmed and end at once."""
        with self._lock:
            return self.process_observation(self._observer.observe_frame(image), is_still=True)

    def process_observation(
        self,
        observation: FrameObservation,
        is_still: bool = False,
        frame: int | None = None,
        *,
        camera: CameraModel | None = None,
        pose: Pose | PoseBuffer | None = None,
    ) -> FrameResult:
        """Run the stateful stages on a frame that a `FrameObserver` has already observed.

        `frame` is the frame's number in its recording. By default frames are counted from 0.
        """
        with self._lock:
            if is_still:
                return self._process_still(observation, frame or 0)
            return self._process_streamed(observation, frame, camera, pose)

    def process_photo(
        self,
        observation: FrameObservation,
        frame: int,
        photo_index: int,
        camera: CameraModel | None,
        poses: PhotoPoses,
    ) -> FrameResult:
        """Process the next photo of `poses`. Its signs are matched with those of earlier photos."""
        with self._lock:
            lines = read_still_lines(observation, frame, self._policy.reading)
            lines = lines._replace(info=poses.add_time(lines.info, photo_index))
            tracked = self._sign_tracker.make_still_signs(lines, observation, self._policy)
            tracked = interpret_signs(tracked, self.config)
            tracked = self._photo_tracker.match_signs(tracked, lines, observation, camera, poses)
            self._locator.start_frame(lines.info, camera, poses)
            signs, events = self._locator.locate_signs(tracked)
            events = self._updates.add_updates(signs, events)
            return self._make_still_result(lines, observation, signs, events)

    def restart(self, add_to_map: MapFunction | None = None) -> None:
        """Discard every track and the map, and count ids from 1 again. The models stay loaded."""
        with self._lock:
            self._create_stages(add_to_map)
            self._line_tracker.tracker.max_missed = self.config.tracking.max_missed
            self._stream = self._observer.start_stream()

    def end_stream(self) -> list[SignEvent]:
        """End every track, and return the last events. The next frame starts a new stream."""
        with self._lock:
            self._line_tracker.end_tracks()
            self._stream = self._observer.start_stream()
            events = self._end_signs()
            self._locator.end_stream()
            return events

    def reconfigure(self, config: Config) -> None:
        """Apply `config` between two frames, and keep the tracks. Any thread may call this.

        If `config` cannot be used, this raises `InputError` and changes nothing.
        """
        observer = FrameObserver(config)
        is_same = (config.reading, config.model) == (self.config.reading, self.config.model)
        reading = self._policy.reading if is_same else None
        reading = reading or self._create_reading(config, observer.detector)
        with self._lock:
            self.config, self._observer, self._stream = config, observer, observer.start_stream()
            self._line_tracker.tracker.max_missed = config.tracking.max_missed
            self._policy = SignPolicy(config.signs.categories, reading)

    def _create_stages(self, add_to_map: MapFunction | None) -> None:
        self._line_tracker, self._sign_tracker = LineTracker(), SignTracker()
        self._photo_tracker, self._locator = PhotoTracker(), SignLocator(add_to_map)
        self._updates, self._limit = UpdateDetector(), SpeedLimitTracker()

    def _process_streamed(
        self,
        observation: FrameObservation,
        frame_number: int | None,
        camera: CameraModel | None,
        pose: Pose | PoseBuffer | None,
    ) -> FrameResult:
        frame = self._line_tracker.track_lines(observation, frame_number, self._policy.reading)
        # Signs from before a break end first, while the locator still has their poses.
        ended = [] if frame.is_continuous else self._end_signs()
        tracked = self._sign_tracker.update_signs(frame, observation, self._policy)
        tracked = interpret_signs(tracked, self.config)
        self._locator.start_frame(frame.info, camera, pose)
        signs, events = self._locator.locate_signs(tracked)
        limit = self._limit.update_limit(frame, tracked, events, self._locator.compute_vehicle_pose)
        lines = self._list_lines(frame, self._sign_tracker.list_sign_ids())
        events = ended + self._updates.add_updates(signs, events)
        return FrameResult(lines, signs, events, observation.stage_seconds, limit)

    def _end_signs(self) -> list[SignEvent]:
        tracked = interpret_signs(self._sign_tracker.end_tracks(self._policy), self.config)
        tracked = tracked._replace(events=tracked.events + self._photo_tracker.end_tracks())
        return self._updates.add_updates(*self._locator.locate_signs(tracked))

    def _process_still(self, observation: FrameObservation, frame_number: int) -> FrameResult:
        frame = read_still_lines(observation, frame_number, self._policy.reading)
        tracked = self._sign_tracker.make_still_signs(frame, observation, self._policy)
        signs = [snapshot.sign for snapshot in interpret_signs(tracked, self.config).signs]
        events = [e for x in signs for e in (SignEvent("confirmed", x), SignEvent("ended", x))]
        return self._make_still_result(frame, observation, signs, events)

    def _make_still_result(
        self,
        frame: TrackedFrame,
        observation: FrameObservation,
        signs: list[Sign],
        events: list[SignEvent],
    ) -> FrameResult:
        """In a still image, a line's `track` is only its index, so it is removed."""
        sign_ids = {line.track: line.sign for sign in signs for line in sign.lines}
        lines = [replace(line, track=None) for line in self._list_lines(frame, sign_ids)]
        signs = list(map(_remove_tracks, signs))
        events = [replace(event, sign=_remove_tracks(event.sign)) for event in events]
        return FrameResult(lines, signs, events, observation.stage_seconds)

    def _list_lines(
        self, frame: TrackedFrame, sign_ids: dict[int | None, int | None]
    ) -> list[TextLine]:
        return [
            replace(line, sign=sign_ids.get(line.track))
            if line.category in self._policy.categories
            else line
            for line in (state.line for state in frame.lines if state.is_text)
        ]

    def _create_reading(self, config: Config, detector: Detector) -> ReadingPolicy | None:
        if not (settings := config.reading).enabled:
            return None
        lexicon = read_lexicon(Path(settings.lexicon)) if settings.lexicon else None
        background = self._background_reading and settings.uses_ppocr
        reader = LineReader(create_recogniser(settings, detector.model), lexicon, background)
        return ReadingPolicy(reader, settings.plates)


def _remove_tracks(sign: Sign) -> Sign:
    return replace(sign, lines=[replace(line, track=None) for line in sign.lines])
