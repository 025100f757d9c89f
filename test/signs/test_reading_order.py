import cv2
import numpy as np
import pytest

from road_text_detector.signs.reading_order import sort_reading_order

# Left, top, width and height, in reading order. Heights and baselines differ within a row.
LAYOUT = [
    (10, 10, 90, 20), (330, 8, 40, 24),
    (150, 45, 70, 18),
    (10, 78, 50, 16), (75, 72, 170, 28), (320, 76, 50, 20),
    (10, 106, 120, 20), (356, 106, 14, 20),
    (200, 132, 170, 20),
    (10, 158, 60, 20),
]  # fmt: skip


def create_boxes(layout):
    return np.float32([[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in layout])


def assert_order_is_recovered(boxes):
    permutation = np.random.default_rng(0).permutation(len(boxes))
    assert permutation[sort_reading_order(boxes[permutation])].tolist() == list(range(len(boxes)))


@pytest.mark.parametrize("degrees", [-40, -12, 0, 5, 25])
def test_rows_follow_a_rotated_sign(degrees):
    rotation = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    assert_order_is_recovered(cv2.transform(create_boxes(LAYOUT), rotation))


@pytest.mark.parametrize("foreshortening", [-0.0009, 0.0015])
def test_rows_follow_perspective(foreshortening):
    homography = np.array([[1, 0, 0], [0, 1, -90], [foreshortening, 0, 1]])
    assert_order_is_recovered(cv2.perspectiveTransform(create_boxes(LAYOUT), homography))


def test_vertically_overlapping_lines_are_separate_rows():
    assert_order_is_recovered(create_boxes([(40, 0, 100, 30), (0, 13, 120, 30)]))


def test_a_table_of_300_cells_is_read_by_row():
    layout = [(90 * column, 25 * row, 70, 20) for row in range(50) for column in range(6)]
    assert_order_is_recovered(create_boxes(layout))


@pytest.mark.parametrize("count", [0, 1, 3])
def test_boxes_without_area_keep_their_order(count):
    assert sort_reading_order(np.zeros((count, 4, 2))) == list(range(count))
