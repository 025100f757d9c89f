"""What the catalogue says about signs that have no position."""

from __future__ import annotations

from collections import Counter

from ..location.failures import Failure
from ..results import Sign

_NO_MOTION = "the input gives no camera position"
_CALIBRATION_ADVICE = "For a video, pass --fov or --calibration. A bag needs a camera_info topic."
_ADVICE = {
    _NO_MOTION: "Positions need a video with a GPS track, a bag, or geotagged photos.",
    Failure.NO_CAMERA.value: f"{_CALIBRATION_ADVICE} A video without GPS also needs --gpx.",
    Failure.IMAGE_SIZE.value: _CALIBRATION_ADVICE,
    Failure.NO_POSES.value: "Pass the vehicle's track as --gpx.",
    Failure.FIX_GAP.value: "Check that the track covers the recording, and --gpx-offset.",
    Failure.POSSIBLY_MOVING.value: "Check the camera's mount and --gpx-offset.",
    Failure.CONTRADICTION.value: "Check --fov, --camera-direction, --time-lapse and --gpx-offset.",
}


def get_position_failure(sign: Sign) -> str | None:
    """Why the sign has no position, or no latitude. Location is not run on every input."""
    return sign.position_failure or (None if sign.position else _NO_MOTION)


class PositionNotice:
    def __init__(self) -> None:
        self._sign_count = 0
        self._failure_counts: Counter[str | None] = Counter()

    def add_sign(self, sign: Sign) -> None:
        self._sign_count += 1
        if not sign.position:
            self._failure_counts[get_position_failure(sign)] += 1

    def list_paragraphs(self) -> list[str]:
        """A heading, and each cause with its count and its remedy. Empty if all are located."""
        if not (count := self._failure_counts.total()):
            return []
        heading = f"Signs without a position: {count} of {self._sign_count}."
        return ["No sign has a position." if count == self._sign_count else heading] + [
            f"{cause} ({count}). {_ADVICE.get(cause or '', '')}".strip()
            for cause, count in self._failure_counts.most_common()
        ]
