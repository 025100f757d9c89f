"""The one place where detection, tracking, recognition, signs and location are connected."""

from __future__ import annotations

import threading
from itertools import count
from pathlib import Path

import numpy as np

from .config import Config
from .detection.detector import Detector
from .io.lexicon import read_lexicon
from .location.camera import CameraModel
from .location.locator import SignLocator
from .location.poses import Pose, PoseBuffer
from .observer import FrameObserver
from .recognition.line_reader import LineReader
from .recognition.recogniser import create_recogniser
from .results import FrameResult, SignEvent, TextLine
from .signs.observations import FrameInfo, FrameObservation
from .tracking.lines.history import LineHistory
from .tracking.lines.history_reader import HistoryReader
from .tracking.lines.line_tracker import LineTracker
from .tracking.signs.sign_tracker import SignTracker, collect_panels
from .tracking.signs.still_signs import make_still_signs, start_histories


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
        self._sign_ids = count(1)
        self._line_tracker, self._sign_tracker = LineTracker(), SignTracker(self._sign_ids)
        self._locator = SignLocator(self._sign_tracker.get_track)
        self._time_s, self._next_frame = 0.0, 0
        self._reader: HistoryReader | None = None
        self.config = Config()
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

    def end_stream(self) -> list[SignEvent]:
        """End every track, and return the last events. The next frame starts a new stream."""
        with self._lock:
            self._line_tracker.end_tracks()
            self._next_frame, self._stream = 0, self._observer.start_stream()
            events = self._end_signs()
            self._locator.end_stream()
            return events

    def reconfigure(self, config: Config) -> None:
        """Apply `config` between two frames, and keep the tracks. Any thread may call this.

        If `config` cannot be used, this raises `InputError` and changes nothing.
        """
        observer = FrameObserver(config)
        is_same_reader = self._reader and config.reading == self.config.reading
        reader = self._reader if is_same_reader else self._create_reader(config)
        with self._lock:
            self.config, self._observer, self._reader = config, observer, reader
            self._stream = observer.start_stream()
            self._line_tracker.tracker.max_missed = config.tracking.max_missed
            self._sign_tracker.reader = reader
            self._sign_tracker.accepted_categories[1:] = ["other"] * config.signs.include_other

    def _process_streamed(
        self,
        observation: FrameObservation,
        frame: int | None,
        camera: CameraModel | None,
        pose: Pose | PoseBuffer | None,
    ) -> FrameResult:
        histories = self._line_tracker.track_lines(observation)
        events = [] if self._line_tracker.tracker.is_continuous else self._end_signs()
        if self._reader:
            self._reader.read_tracked_lines(histories, self._line_tracker.tracker.clock.interval_s)
        panels = collect_panels(observation, histories)
        histories = [history for history in histories if history.is_verified]
        info, live = self._advance_time(observation, frame), set(self._line_tracker.live_histories)
        signs, new_events = self._sign_tracker.update_signs(info, histories, panels, live)
        self._locator.start_frame(info, camera, pose)
        signs, new_events = self._locator.locate_signs(signs, new_events)
        lines = [self._make_line(h, self._sign_tracker.get_sign_id(h)) for h in histories]
        return FrameResult(lines, signs, events + new_events, observation.stage_seconds)

    def _end_signs(self) -> list[SignEvent]:
        return self._locator.locate_signs([], self._sign_tracker.end_tracks())[1]

    def _process_still(self, observation: FrameObservation, frame: int) -> FrameResult:
        histories = start_histories(observation.lines, observation.height, self._reader)
        info = FrameInfo(frame, None, 0.0, 0.0, (observation.width, observation.height))
        signs, sign_ids = make_still_signs(
            collect_panels(observation, histories),
            self._sign_tracker.accepted_categories,
            self._sign_ids,
            info,
            self._reader,
        )
        events = [
            e for sign in signs for e in (SignEvent("confirmed", sign), SignEvent("ended", sign))
        ]
        lines = [self._make_line(h, sign_ids.get(h)) for h in histories if h.is_verified]
        return FrameResult(lines, signs, events, observation.stage_seconds)

    def _create_reader(self, config: Config) -> HistoryReader | None:
        if not config.reading.enabled:
            return None
        lexicon = read_lexicon(Path(config.reading.lexicon)) if config.reading.lexicon else None
        background = self._background_reading and config.reading.uses_ppocr
        reader = LineReader(create_recogniser(config.reading), lexicon, background)
        return HistoryReader(reader, config.reading.plates)

    def _advance_time(self, observation: FrameObservation, frame: int | None) -> FrameInfo:
        frame = self._next_frame if frame is None else frame
        interval_s = self._line_tracker.tracker.clock.interval_s
        self._next_frame, self._time_s = frame + 1, self._time_s + interval_s
        size = observation.width, observation.height
        return FrameInfo(frame, observation.stamp_ns, self._time_s, interval_s, size)

    def _make_line(self, history: LineHistory, sign_id: int | None) -> TextLine:
        has_text = self._reader and self._reader.may_have_text(history)
        text = history.text.vote.result.text if has_text else None
        return history.make_line(history.line.polygon, text, sign_id)
