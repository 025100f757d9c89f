"""How many signs have ended, and what they lack. A run's summary and the node both report this."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..results import SignEvent
from .failures import Failure


@dataclass
class SignCounts:
    sign_count: int = 0
    read_count: int = 0
    vehicle_count: int = 0
    """Withdrawn because they are on a vehicle. They are not part of `sign_count`."""
    without_position: Counter[str] = field(default_factory=Counter)
    """By cause."""
    without_latitude: Counter[str] = field(default_factory=Counter)
    """Those that have a position but no latitude although there is GPS, by cause."""

    def add_events(self, events: Iterable[SignEvent], cause: str = "") -> None:
        """Count the `ended` events. If positions were not attempted, `cause` says why."""
        for event in events:
            sign = event.sign
            if event.is_withdrawn:
                self.vehicle_count += sign.position_failure == Failure.MOVING.value
            elif event.kind == "ended":
                self.sign_count += 1
                self.read_count += bool(sign.text)
                if failure := cause or sign.position_failure:
                    (self.without_latitude if sign.position else self.without_position)[
                        failure
                    ] += 1


def format_causes(counts: Counter[str]) -> str:
    """The total, and the count of each cause.

    >>> format_causes(Counter({"too few views": 1, "too little parallax": 2}))
    '3 (too little parallax: 2; too few views: 1)'
    """
    causes = "; ".join(f"{cause}: {count}" for cause, count in counts.most_common())
    return f"{counts.total()} ({causes})" if counts else "0"
