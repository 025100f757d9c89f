"""A tree of coordinate frames, as in TF. A transform is a 4×4 matrix, and NaN where unknown."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from .time_series import SECOND_NS, TimeSeries, find_covered_stamps, find_neighbours

_MIN_INTERVAL_NS = 4_000_000
_MAX_GAP_NS = 11 * SECOND_NS // 10
_MAX_AGE_NS = 20_000_000
_MAX_FRAME_COUNT = 2000


class TransformTree:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._edges: dict[str, TimeSeries | np.ndarray] = {}
        """By child frame, from the least recently updated. A static edge is a matrix."""
        self._previous_parents: dict[str, str] = {}
        """Of the frames whose parent has changed."""

    def add_transform(
        self,
        parent: str,
        child: str,
        stamp_ns: int | None,
        translation: Sequence[float],
        rotation: Sequence[float],
    ) -> None:
        """Add the pose of `child` in `parent`, if it is valid. Without a stamp it is static."""
        values = (*translation, *rotation)
        if not (math.isfinite(sum(values)) and 0.9 < math.hypot(*rotation) < 1.1):
            return
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if parent == child:  # as tf2 does
            return
        if self._parents.get(child, parent) != parent:
            self._previous_parents[child] = self._parents[child]
        edge = self._edges.pop(child, None)
        if stamp_ns is None:
            edge = _make_matrices(np.array([values], float))
        else:
            if not isinstance(edge, TimeSeries) or self._parents[child] != parent:
                edge = TimeSeries(len(values), _MIN_INTERVAL_NS)
            edge.add_sample(stamp_ns, values)
        self._parents[child], self._edges[child] = parent, edge
        if len(self._edges) > _MAX_FRAME_COUNT:  # some trackers publish a frame for each object
            expired = next(filter(self._is_dynamic, self._edges), child)
            self._remove_edge(expired)

    def remove_dynamic_edges(self) -> None:
        for child in list(filter(self._is_dynamic, self._edges)):
            self._remove_edge(child)

    def drop_oldest_segments(self) -> None:
        for edge in self._edges.values():
            if isinstance(edge, TimeSeries):
                edge.drop_oldest_segment()

    @property
    def latest_edge(self) -> tuple[str, str] | None:
        """The parent and the child of the last transform that was added."""
        child = next(reversed(self._edges), None)
        return None if child is None else (self._parents[child], child)

    def find_second_parent(self, frame: str) -> tuple[str, ...] | None:
        """The first of `frame` and its ancestors that has had two parents, and these parents."""
        for child in self._list_ancestors(frame):
            if child in self._previous_parents:
                return child, *sorted((self._parents[child], self._previous_parents[child]))
        return None

    def are_connected(self, first: str, second: str) -> bool:
        return self._list_ancestors(first)[-1] == self._list_ancestors(second)[-1]

    def has_motion(self, target: str, source: str) -> bool:
        """Whether a transform between two connected frames is dynamic."""
        target_path, source_path = self._find_paths(target, source)
        return any(map(self._is_dynamic, target_path + source_path))

    def find_frame(self, names: Sequence[str], frame: str) -> str | None:
        """The first of `names` that is connected to `frame`. An ancestor may have a prefix."""
        ancestors = self._list_ancestors(frame)
        for name in names:
            for ancestor in ancestors:
                if ancestor.rpartition("/")[2] == name:
                    return ancestor
            if self._list_ancestors(name)[-1] == ancestors[-1]:
                return name
        return None

    def compute_transforms(
        self, target: str, source: str, stamps_ns: np.ndarray, max_age_ns: int = _MAX_AGE_NS
    ) -> np.ndarray:
        """The poses of `source` in the connected frame `target`, of shape (n, 4, 4).

        They are interpolated over gaps of up to 1.1 s, and held for `max_age_ns`.
        """
        target_path, source_path = self._find_paths(target, source)
        transforms = np.tile(np.eye(4), (len(stamps_ns), 1, 1))
        for child in source_path:
            transforms = self._interpolate_edge(child, stamps_ns, max_age_ns) @ transforms
        for child in reversed(target_path):
            edge = self._interpolate_edge(child, stamps_ns, max_age_ns)
            transforms = _invert_transforms(edge) @ transforms
        return transforms

    def _remove_edge(self, child: str) -> None:
        del self._parents[child], self._edges[child]
        self._previous_parents.pop(child, None)

    def _is_dynamic(self, child: str) -> bool:
        return isinstance(self._edges[child], TimeSeries)

    def _list_ancestors(self, frame: str) -> list[str]:
        """`frame`, its parent, and so on to the root."""
        frames = [frame.lstrip("/")]
        while (parent := self._parents.get(frames[-1])) is not None and parent not in frames:
            frames.append(parent)
        return frames

    def _find_paths(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from each of the two up to their common ancestor, which is excluded."""
        targets, sources = self._list_ancestors(target), self._list_ancestors(source)
        return [f for f in targets if f not in sources], [f for f in sources if f not in targets]

    def _interpolate_edge(self, child: str, stamps_ns: np.ndarray, max_age_ns: int) -> np.ndarray:
        if not isinstance(edge := self._edges[child], TimeSeries):
            return edge
        sample_stamps_ns, samples = edge.get_window(int(stamps_ns.min()), int(stamps_ns.max()))
        if not len(samples):
            return np.full((1, 4, 4), np.nan)
        neighbours = find_neighbours(sample_stamps_ns, stamps_ns)
        before_ns, after_ns = neighbour_stamps_ns = sample_stamps_ns[neighbours]
        before, after = samples[neighbours]
        # q and -q are one rotation. Over so small an angle, a normalised blend equals a slerp.
        after[:, 3:] *= np.copysign(1, (before[:, 3:] * after[:, 3:]).sum(axis=1, keepdims=True))
        fractions = (stamps_ns - before_ns) / np.maximum(after_ns - before_ns, 1)
        matrices = _make_matrices(before + fractions[:, None] * (after - before))
        is_covered = find_covered_stamps(neighbour_stamps_ns, stamps_ns, _MAX_GAP_NS, max_age_ns)
        matrices[~is_covered] = np.nan
        return matrices


def _make_matrices(rows: np.ndarray) -> np.ndarray:
    """Transforms from rows of a translation and a quaternion (x, y, z, w)."""
    matrices = np.zeros((len(rows), 4, 4))
    matrices[:, :3, :3] = Rotation.from_quat(rows[:, 3:]).as_matrix()
    matrices[:, :3, 3], matrices[:, 3, 3] = rows[:, :3], 1
    return matrices


def _invert_transforms(transforms: np.ndarray) -> np.ndarray:
    inverses = transforms.copy()
    inverses[:, :3, :3] = transforms[:, :3, :3].transpose(0, 2, 1)
    inverses[:, :3, 3:] = -inverses[:, :3, :3] @ transforms[:, :3, 3:]
    return inverses
