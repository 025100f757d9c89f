"""The half of the pipeline that reads pixels. A batch run executes it in its workers."""

from __future__ import annotations

import math
import time
from functools import partial

import numpy as np

from .config import Config
from .detection.detector import Detector
from .detection.regions.schedule import WHOLE_SEARCH
from .detection.stream.appearance import compute_descriptors
from .detection.stream.search import StreamSearch
from .detection.stream.thumbnails import compute_thumbnail
from .frame import convert_to_8_bit, crop_to_roi
from .nn.jit import log_compilation
from .recognition.recogniser import load_built_in_recogniser
from .results import TextLine
from .signs.category.classifier import MODEL_NAME, SIGN_INDEX, CategoryClassifier
from .signs.context import ContextFinder, LineContext, add_disc_proposals
from .signs.disc_search import Disc
from .signs.images import extract_sign_images
from .signs.line_crops import LineCropper
from .signs.observations import FrameObservation, LineObservation
from .signs.text_check import is_non_text
from .tracking.frames.stream_state import StreamState


class FrameObserver:
    """Runs the per-frame stages. It has no state of its own, so threads may share it."""

    def __init__(self, config: Config, with_images: bool = False) -> None:
        self.detector = detector = Detector(config)
        self._config, self._with_images = config, with_images
        with log_compilation():
            classifier = CategoryClassifier(detector.model.load_part(MODEL_NAME))
            self._contexts = ContextFinder(classifier, config.signs.include_other)
            self._cropper = LineCropper(config, classifier)
            is_reading = config.reading.enabled
            self._recogniser = load_built_in_recogniser(detector.model) if is_reading else None
            # This compiles the kernels now, and not at the first frame that has text.
            line = TextLine(np.array([(8, 8), (24, 8), (24, 16), (8, 16)], np.float32), 1.0)
            image = np.zeros((32, 32, 3), np.uint8)
            self._contexts.find_context(image, [line], [None])
            compute_descriptors(image, [line])
            self.observe_frame(image)
            self.start_stream().search.compile_kernels(image)

    def start_stream(self) -> StreamState:
        return StreamState(StreamSearch(self.detector))

    def observe_frame(
        self,
        image: np.ndarray,
        stamp_ns: int | None = None,
        stream: StreamState | None = None,
        frame_count: int = 1,
    ) -> FrameObservation:
        """Without `stream`, search the whole image. `frame_count` is 1 plus the dropped frames."""
        image, state = convert_to_8_bit(image), stream or self.start_stream()
        thumbnail = compute_thumbnail(image)
        detected, seconds = state.search.analyse_image(
            image, thumbnail, stamp_ns, frame_count, not stream
        )
        start = time.perf_counter()
        state.advance_time(stamp_ns)
        lines, discs = add_disc_proposals(detected, self._find_discs(image, state))
        if state.search.part == WHOLE_SEARCH or not lines:
            state.contexts.discard_context()
        items, panels, images, rows = [], [], [], []
        if lines:
            if not (context := state.contexts.pop_context(lines)):
                context = self._contexts.find_context(image, lines, discs)
                state.contexts.store_context(lines, context)
            items = self._observe_lines(image, lines, discs, len(detected), context, state)
            state.search.discard_lines([item.line for item in items if item.is_non_text])
            self._report_sign_line(items, image, state)
            panels, rows = context.panels, self._find_missed_rows(image, lines, context, state)
            if self._with_images:
                images = extract_sign_images(image, lines, context, self._config.reading.plates)
        seconds["signs"] = time.perf_counter() - start
        return FrameObservation(
            image.shape[1], len(image), stamp_ns, thumbnail, items, panels, images, seconds, rows
        )

    def _report_sign_line(
        self, items: list[LineObservation], image: np.ndarray, state: StreamState
    ) -> None:
        """The smallest line on a sign is the one that the search is most likely to lose."""
        lines = [item.line for item in items if item.probabilities[SIGN_INDEX] > 0.5]
        if lines:
            window, origin = crop_to_roi(image, self._config.roi)
            centre = np.subtract(min(lines, key=lambda line: min(line.size)).centre, origin)
            state.search.schedule.add_sign_line(*(centre / window.shape[1::-1]).tolist())

    def _find_discs(self, image: np.ndarray, state: StreamState) -> list[Disc]:
        """A disc's line needs reading, so there are none without it."""
        if not self._recogniser:
            return []
        text, (window, (left, top)) = self._config.text, crop_to_roi(image, self._config.roi)
        schedule, select = state.search.schedule, partial(self._contexts.select_discs, window)
        is_whole = state.search.part == WHOLE_SEARCH
        if is_whole or (state.search.has_spare_time and state.discs.is_search_due(state.time_s)):
            row_count = math.ceil(len(window) * (1 if is_whole else schedule.row_fraction))
            discs = state.discs.search_discs(window, row_count, state.time_s, select)
        else:
            discs = state.discs.follow_discs(window)
        return [
            disc._replace(x=disc.x + left, y=disc.y + top)
            for disc in discs
            if text.min_height <= disc.make_line().size[1] <= text.max_height
        ]

    def _observe_lines(
        self,
        image: np.ndarray,
        lines: list[TextLine],
        discs: list[Disc | None],
        detected_count: int,
        context: LineContext,
        state: StreamState,
    ) -> list[LineObservation]:
        """Each line with its crop if it may be read, and otherwise with the recogniser's veto."""
        crops, non_text = {}, []
        if self._recogniser:
            crops = {
                line: self._cropper.extract_crop(image, line, discs[index])
                for index, line in enumerate(lines)
                if self._cropper.may_read(context, index)
            }
            unread, check = (
                [x for x in lines if x not in crops],
                partial(is_non_text, self._recogniser, image),
            )
            non_text = state.vetoes.find_non_text(unread, state.time_s, check)
        probabilities, descriptors = (
            context.probabilities.tolist(),
            compute_descriptors(image, lines),
        )
        return [
            LineObservation(
                line, probabilities[i], descriptors[i], crops.get(line),
                "detector" if i < detected_count else "disc", line in non_text, context.kinds[i],
                context.roles[i],
            )
            for i, line in enumerate(lines)
        ]  # fmt: skip

    def _find_missed_rows(
        self, image: np.ndarray, lines: list[TextLine], context: LineContext, state: StreamState
    ) -> list[list[LineObservation]]:
        if not self._recogniser:
            return []
        due = state.panels.select_panels(context.list_sign_panels(), state.time_s)
        return [
            self._cropper.search_panel(image, panel, lines, context) if panel in due else []
            for panel in context.panels
        ]
