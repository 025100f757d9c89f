"""Joins geotagged photos into sequences."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..io.images.geotags import Geotag, read_geotag
from ..io.progress import show_progress
from ..location.sign_map import convert_to_cartesian
from ..location.time_series import SECOND_NS
from .planning import SourcePlan
from .recordings import CameraOptions, Part, Recording

_MAX_STEP_METRES, _MAX_STEP_NS = 100.0, 120 * SECOND_NS
_MIN_STEP_NS = SECOND_NS // 20

_Photo = tuple[SourcePlan, Geotag]


def join_photos(plans: Sequence[SourcePlan], camera: CameraOptions) -> list[Recording]:
    """The sequences of one directory and camera, each in order of time, and the other images."""
    recordings, groups = [], defaultdict[object, list[_Photo]](list)
    for plan in show_progress(plans, "reading EXIF", "image"):
        geotag = read_geotag(plan.source.path)
        if geotag and not geotag.is_panorama:
            key = plan.source.path.parent, geotag.camera_name, geotag.camera_time_ns is None
            groups[key].append((plan, geotag))
        else:
            problem = "360° photos are not supported" if geotag else ""
            recordings.append(Recording([Part(plan)], problem=problem))
    for photos in groups.values():
        photos.sort(key=lambda photo: photo[1].camera_time_ns or 0)
        recordings += [Recording(_create_parts(x), camera) for x in _split_sequence(photos)]
    return recordings


def _split_sequence(photos: Sequence[_Photo]) -> Iterator[Sequence[_Photo]]:
    start = 0
    for index in range(1, len(photos)):
        a, b = photos[index - 1][1], photos[index][1]
        metres = math.dist(*(convert_to_cartesian(x.latitude, x.longitude) for x in (a, b)))
        step_ns = (b.camera_time_ns or 0) - (a.camera_time_ns or 0)
        if metres > _MAX_STEP_METRES or step_ns > _MAX_STEP_NS:
            yield photos[start:index]
            start = index
    yield photos[start:]


def _create_parts(photos: Sequence[_Photo]) -> list[Part]:
    """Photos with one time share that second. Those without a time are a second apart."""
    parts: list[Part] = []
    for time_ns, items in groupby(photos, lambda photo: photo[1].camera_time_ns):
        group = list(items)
        step_ns = SECOND_NS if time_ns is None else SECOND_NS // len(group)
        for index, (plan, geotag) in enumerate(group):
            start_ns = (time_ns or 0) + index * step_ns
            min_start_ns = parts[-1].start_ns + _MIN_STEP_NS if parts else start_ns
            parts.append(Part(plan, max(start_ns, min_start_ns), geotag))
    return parts
