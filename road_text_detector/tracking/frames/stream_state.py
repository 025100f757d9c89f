"""What the search of a camera's frame takes from the earlier frames."""

from __future__ import annotations

from ...detection.stream.search import StreamSearch
from ..clock import StreamClock
from .context_cache import ContextCache
from .disc_follower import DiscFollower
from .panel_schedule import PanelSchedule
from .veto_cache import VetoCache


class StreamState:
    """A batch worker has its own, so it has its own clock too."""

    def __init__(self, search: StreamSearch) -> None:
        self.search, self.discs, self.contexts = search, DiscFollower(), ContextCache()
        self.panels, self.vetoes = PanelSchedule(), VetoCache()
        self.time_s, self._clock = 0.0, StreamClock()

    def advance_time(self, stamp_ns: int | None) -> None:
        interval_count = self._clock.count_intervals(stamp_ns)
        if interval_count is None:
            self.panels, self.vetoes = PanelSchedule(), VetoCache()
        self.time_s += (interval_count or 1) * self._clock.interval_s
