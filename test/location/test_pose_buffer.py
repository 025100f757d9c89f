import threading
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from road_text_detector import PoseBuffer

SECOND_NS, IDENTITY = 10**9, (0, 0, 0, 1)
OPTICAL = 0.5, -0.5, 0.5, -0.5


def add_drive(buffer, seconds, y=0.0, rate=10, parent="odom", child="base_link"):
    """Drive along x at 1 m/s, so that x is the stamp in seconds."""
    for index in range(round(seconds[0] * rate), round(seconds[1] * rate) + 1):
        buffer.add_transform(
            parent, child, index * SECOND_NS // rate, (index / rate, y, 0), IDENTITY
        )


def find_point(buffer, seconds, frame="camera"):
    position = buffer.find_position(frame, round(seconds * SECOND_NS))
    return position and (position.frame_id, round(position.x, 6), round(position.y, 6))


@pytest.mark.parametrize("seed", range(5))
def test_chain_is_interpolated_like_a_slerp(seed):
    random, buffer = np.random.default_rng(seed), PoseBuffer()
    yaws = random.uniform(-3, 3) + np.cumsum(random.normal(0, 0.05, 11))
    rotations, points = Rotation.from_euler("z", yaws[:, None]), random.normal(size=(11, 3))
    for index in random.permutation(11).tolist():  # out of order, and q or -q
        quaternion = rotations[index].as_quat() * random.choice([-1, 1])
        buffer.add_transform("/odom", "base_link", index * 10**8, points[index], quaternion)
    buffer.add_transform("base_link", "camera", None, (1, 2, 3), OPTICAL)
    steps = random.uniform(0, 10, 20)
    poses = buffer.compute_trajectory("camera", (steps * 1e8).astype(int)).poses
    expected = Slerp(range(11), rotations)(steps)
    origins = np.array([np.interp(steps, range(11), column) for column in points.T]).T
    assert poses[:, :3, 3] == pytest.approx(origins + expected.apply((1, 2, 3)), abs=1e-3)
    expected *= Rotation.from_quat(OPTICAL)
    assert poses[:, :3, :3] == pytest.approx(expected.as_matrix(), abs=1e-3)


def test_there_is_no_pose_in_a_gap_or_beyond_the_samples():
    buffer = PoseBuffer()
    add_drive(buffer, (1, 2))
    add_drive(buffer, (4, 5))
    buffer.add_transform("odom", "base_link", 3 * SECOND_NS, (np.nan, 0, 0), IDENTITY)
    buffer.add_transform("odom", "base_link", 3 * SECOND_NS, (3, 0, 0), (0, 0, 0, 0))
    points = [find_point(buffer, seconds) for seconds in (0.5, 1.55, 3, 5.5)]
    assert points == [None, ("odom", 1.55, 0), None, None]


def test_transform_from_a_frame_to_itself_is_ignored():
    buffer = PoseBuffer()
    add_drive(buffer, (0, 5))
    buffer.add_transform("/base_link", "base_link", None, (0, 0, 0), IDENTITY)
    assert find_point(buffer, 2) == ("odom", 2, 0)


def test_map_is_used_once_it_is_connected():
    buffer = PoseBuffer()
    add_drive(buffer, (0, 5))
    buffer.add_transform("map", "other_robot", 0, (0, 0, 0), IDENTITY)
    assert find_point(buffer, 2) == ("odom", 2, 0)
    buffer.add_transform("map", "odom", 0, (100, 7, 0), IDENTITY)
    assert find_point(buffer, 2) == ("map", 102, 7)


def test_frames_may_have_a_robot_prefix():
    buffer = PoseBuffer()
    add_drive(buffer, (0, 5), parent="robot1/odom", child="robot1/base_link")
    add_drive(buffer, (0, 5), y=9, parent="robot2/odom", child="robot2/base_link")
    buffer.add_transform("robot2/base_link", "camera", None, (0, 0, 0), OPTICAL)
    assert find_point(buffer, 2) == ("robot2/odom", 2, 9)


def test_image_is_paired_only_with_poses_of_its_own_pass():
    buffer = PoseBuffer()
    add_drive(buffer, (0, 5), y=1)
    add_drive(buffer, (0, 3), y=2)  # the poses rewind before the images do
    buffer.follow_image_stamp(4 * SECOND_NS)
    assert find_point(buffer, 2) == ("odom", 2, 1)
    buffer.follow_image_stamp(0)
    assert (find_point(buffer, 2), find_point(buffer, 4)) == (("odom", 2, 2), None)
    buffer.follow_image_stamp(3 * SECOND_NS)
    buffer.follow_image_stamp(0)  # and now after them
    assert find_point(buffer, 2) is None
    add_drive(buffer, (3, 3.5), y=2)  # still in transit from the previous pass
    add_drive(buffer, (0, 4), y=3)
    assert find_point(buffer, 3.2) == ("odom", 3.2, 3)


@pytest.mark.parametrize("fix", [(np.nan, 8), (49, np.inf), (0, 0), (91, 8), (49, 8, 500)])
def test_invalid_fix_is_skipped(fix):
    buffer = PoseBuffer()
    buffer.add_fix(0, *fix)
    assert not buffer.has_fixes


def test_one_wrong_image_stamp_loses_no_poses():
    buffer = PoseBuffer()
    add_drive(buffer, (0, 5))
    for seconds in (5, 0, 5):
        buffer.follow_image_stamp(seconds * SECOND_NS)
    add_drive(buffer, (5, 8))
    assert find_point(buffer, 2) == ("odom", 2, 0)


def test_memory_does_not_grow_after_the_first_minutes():
    buffer, peaks = PoseBuffer(), []
    tracemalloc.start()
    for start in (0, 150, 300):
        add_drive(buffer, (start, start + 150), rate=100)
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[-1] < 1.1 * peaks[0] < 2e6


def test_one_thread_reads_while_another_adds_and_clears():
    buffer, points = PoseBuffer(), []

    def add_samples():
        for _ in range(30):
            buffer.clear_motion()
            add_drive(buffer, (0, 3), rate=100)

    thread = threading.Thread(target=add_samples)
    thread.start()
    while thread.is_alive():
        points.append(find_point(buffer, 1.005))
    errors = [abs(point[1] - 1.005) for point in [*points, find_point(buffer, 1.005)] if point]
    assert errors[-1] == 0 and max(errors) <= 0.02  # the last sample is held for 20 ms
