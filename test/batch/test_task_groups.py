from pathlib import Path

import pytest

from road_text_detector.batch.planning import SourcePlan
from road_text_detector.batch.sources import Source
from road_text_detector.batch.task_groups import group_tasks
from road_text_detector.batch.tasks import Task
from road_text_detector.io.frame_reader import FrameRange, VideoRange


def make_plan(segments):
    tasks = [Task("video", (), "", VideoRange(x, FrameRange(0, None))) for x in segments]
    return SourcePlan(Source(Path(), "video", ()), tasks)


@pytest.mark.parametrize(
    ("videos", "worker_count", "expected_sizes"),
    [
        (["aaaa"] * 4, 2, [[4]] * 4),
        (["aaaa"] * 3, 2, [[4], [4], [1] * 4]),
        (["aaaa"], 2, [[1] * 4]),
        (["aaaa"] * 2, 1, [[1] * 4] * 2),
        (["abbc"] * 2, 2, [[1, 2, 1]] * 2),
        (["a" * 40] * 2, 2, [[36, 4]] * 2),
    ],
)
def test_workers_share_a_segment_only_if_they_would_be_idle(videos, worker_count, expected_sizes):
    partitions = group_tasks(list(map(make_plan, videos)), worker_count)
    assert [list(map(len, groups)) for groups in partitions] == expected_sizes
    for segments, groups in zip(videos, partitions, strict=True):
        assert [index for group in groups for index in group] == list(range(len(segments)))
