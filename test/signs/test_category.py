import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from support.requirements import ROOT, get_shared_path
from support.scenes import paint_mask, render_sign, render_text_mask

from road_text_detector import Detector, InputError, TextLine
from road_text_detector.enumerations import CATEGORIES
from road_text_detector.evaluation.signs import score_signs
from road_text_detector.io.images.files import read_image
from road_text_detector.io.labels.signs import find_sign_labels
from road_text_detector.nn.model import load_model
from road_text_detector.signs.category.classifier import CategoryClassifier
from road_text_detector.signs.category.colours import compute_colour_features
from road_text_detector.signs.category.features import extract_patches
from road_text_detector.synthetic.drive import Drive

WHITE, BLACK, BLUE = (245, 245, 245), (20, 20, 20), (160, 70, 20)


@pytest.fixture(scope="module")
def classifier():
    return CategoryClassifier()


def make_lines(polygons):
    return [TextLine(np.float32(polygon), 1.0) for polygon in polygons]


def make_box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def predict_categories(classifier, image, polygons):
    probabilities = classifier.classify_lines(image, make_lines(polygons)).categories
    return [CATEGORIES[index] for index in probabilities.argmax(axis=1)]


def render_road():
    image = np.full((360, 640, 3), (220, 190, 165), np.uint8)
    image[200:] = (88, 85, 85)
    return image


@pytest.mark.parametrize(
    ("foreground", "background"),
    [(WHITE, BLUE), (WHITE, (70, 115, 15)), (BLACK, WHITE), (BLACK, (30, 200, 245))],
)
def test_close_up_is_sign(classifier, foreground, background):
    image, boxes = render_sign(("Madrid", "Toledo 25"), 30, foreground, background)
    assert predict_categories(classifier, image, boxes) == ["sign", "sign"]
    assert predict_categories(classifier, image[..., 2:], boxes) == ["sign", "sign"]


@pytest.mark.parametrize("quarter_turn_count", range(4))
@pytest.mark.parametrize("colours", [(WHITE, BLUE), ((20, 175, 250), BLACK)])
def test_panel_is_sign_at_any_camera_roll(classifier, colours, quarter_turn_count):
    image = render_road()
    image[50:170, 210:430], boxes = render_sign(("Harbour", "Exit 9"), 26, *colours, (220, 120))
    boxes = np.array(boxes) + (210, 50)
    for _ in range(quarter_turn_count):
        boxes = np.roll(np.stack([boxes[..., 1], image.shape[1] - boxes[..., 0]], 2), -1, axis=1)
        image = np.rot90(image)
    assert predict_categories(classifier, image, boxes) == ["sign", "sign"]


def test_demo_drive_signs_and_plate(classifier):
    expected, predicted = [], []
    for image, all_lines in map(Drive().render_frame, range(0, 180, 15)):
        lines = [line for line in all_lines if np.ptp(line.polygon[:, 1]) > 8]
        expected += ["plate" if line.text == "XY 4821" else "sign" for line in lines]
        predicted += predict_categories(classifier, image, [line.polygon for line in lines])
    assert set(expected) == {"sign", "plate"}
    assert predicted == expected


@pytest.mark.parametrize("plate_colour", [WHITE, (30, 195, 235)])
@pytest.mark.parametrize("body_colour", [(40, 40, 45), (170, 168, 165), (120, 60, 30)])
def test_number_plate_on_car_is_plate(classifier, body_colour, plate_colour):
    image = render_road()
    for box, colour in [
        ((190, 120, 450, 320), body_colour),
        ((215, 130, 425, 190), (50, 45, 40)),
        ((195, 215, 245, 240), (30, 25, 170)),
        ((395, 215, 445, 240), (30, 25, 170)),
        ((190, 300, 450, 335), BLACK),
        ((266, 250, 374, 276), BLACK),
        ((268, 252, 372, 274), plate_colour),
    ]:
        cv2.rectangle(image, box[:2], box[2:], colour, -1)
    mask = cv2.resize(render_text_mask("KA RT 482", 15), (92, 15), interpolation=cv2.INTER_AREA)
    box = paint_mask(image, mask, 274, 256, BLACK)
    assert predict_categories(classifier, image, [box]) == ["plate"]


def test_dashcam_clock_is_other(classifier):
    image = render_road()
    box = paint_mask(image, render_text_mask("2024-11-03 17:42:08", 14), 12, 338, WHITE)
    assert predict_categories(classifier, image, [box]) == ["other"]


def test_no_lines_give_empty_result(classifier):
    assert classifier.classify_lines(render_road(), []).categories.shape == (0, 3)


def test_result_is_independent_of_memory_layout_and_alpha(classifier):
    image, boxes = render_sign()
    lines = make_lines(boxes)
    expected = classifier.classify_lines(image, lines).categories
    assert expected.sum(axis=1) == pytest.approx(1)
    bgra = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    reversed_view = image[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1]
    for variant in (bgra, bgra[..., :3], np.asfortranarray(image), reversed_view):
        assert np.array_equal(classifier.classify_lines(variant, lines).categories, expected)
    grey = image[..., 1:2]
    assert np.array_equal(
        classifier.classify_lines(grey, lines).categories,
        classifier.classify_lines(grey.repeat(3, axis=2), lines).categories,
    )


def test_result_is_independent_of_other_lines_and_threads(classifier):
    image, _ = render_sign()
    lines = make_lines(make_box(5 * i, 4 * i, 8 * i + 60, 4 * i + 20) for i in range(40))
    with ThreadPoolExecutor(4) as executor:
        rows = list(executor.map(lambda x: classifier.classify_lines(image, [x]).categories, lines))
    assert np.vstack(rows) == pytest.approx(
        classifier.classify_lines(image, lines).categories, abs=1e-5
    )


def test_patches_replicate_border_and_keep_orientation():
    image = np.zeros((20, 20, 3), np.uint8)
    image[:, 10:, 0], image[10:, :, 1] = 200, 100
    expected = np.zeros((32, 32, 3), np.uint8)
    expected[:, 16:, 0], expected[16:, :, 1] = 200, 100
    patches, _ = extract_patches(image, np.array([make_box(2, 6, 18, 14)]))
    assert (patches[0] == expected).all()


@pytest.mark.parametrize("body_colour", [(235, 235, 235), (130, 60, 25), (40, 40, 150)])
@pytest.mark.parametrize("is_on_lorry", [True, False])
def test_speed_disc_is_a_sign_on_a_post_and_not_on_a_lorry(classifier, body_colour, is_on_lorry):
    image = render_road()
    lorry = [((220, 10, 450, 235), body_colour), ((225, 235, 445, 262), BLACK)]
    lorry += [((x, 262, x + 50, 320), BLACK) for x in (230, 390)]
    lorry += [((x, 242, x + 36, 253), (30, 25, 170)) for x in (232, 402)]
    lorry += [((x, 10, x + 1, 235), (130, 130, 130)) for x in (220, 335, 450)]
    for box, colour in lorry if is_on_lorry else [((249, 130, 252, 230), (120, 120, 120))]:
        cv2.rectangle(image, box[:2], box[2:], colour, -1)
    y = 205 if is_on_lorry else 130
    for radius, colour in ((15, (40, 35, 200)), (12, WHITE)):
        cv2.circle(image, (251, y), radius, colour, -1, cv2.LINE_AA)
    mask = cv2.resize(render_text_mask("80", 15), (17, 12), interpolation=cv2.INTER_AREA)
    box = paint_mask(image, mask, 243, y - 6, BLACK)
    assert predict_categories(classifier, image, [box]) == ["other" if is_on_lorry else "sign"]


@pytest.mark.parametrize("colours", [(WHITE, BLUE), (BLUE, WHITE)])
def test_colour_features_separate_background_from_foreground(colours):
    image, boxes = render_sign(("Madrid",), 30, *colours)
    (features,) = compute_colour_features(extract_patches(image, np.array(boxes))[0])
    foreground_luma, background_luma = np.mean(colours, axis=1) / 255
    assert features[[0, 3]] == pytest.approx([background_luma, foreground_luma], abs=0.15)


def test_model_with_mismatched_layer_is_rejected():
    model = load_model("", "category")
    model.networks["view0_convolution1"] = model.networks["view0_convolution2"]
    with pytest.raises(InputError, match="view0_convolution1"):
        CategoryClassifier(model)


def test_image_without_pixels_is_rejected(classifier):
    with pytest.raises(ValueError, match="no pixels"):
        predict_categories(classifier, np.zeros((0, 5, 3), np.uint8), [make_box(0, 0, 4, 2)])


BOUNDS_SCRIPT = """
import numpy as np
from road_text_detector import TextLine
from road_text_detector.signs.category.classifier import CategoryClassifier

classifier, generator = CategoryClassifier(), np.random.default_rng(0)
for shape in [(1, 1, 1), (1, 9, 3), (9, 1, 4), (2, 2, 3), (40, 70, 3)]:
    image = generator.integers(0, 256, shape, np.uint8)
    for scale in (0, 0.1, 5, 100, 1e5, 1e30, np.inf, np.nan):
        polygons = (scale * generator.normal(size=(5, 4, 2))).astype(np.float32)
        result = classifier.classify_lines(image, [TextLine(p, 1.0) for p in polygons]).categories
        assert not np.isfinite(scale) or np.allclose(result.sum(axis=1), 1), (shape, scale)
print("passed")
"""


def test_kernels_stay_in_bounds_for_tiny_images_and_degenerate_polygons(tmp_path):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", BOUNDS_SCRIPT]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.stdout == "passed\n", result.stderr


@pytest.mark.parametrize(
    ("dataset", "min_f", "min_plate_recall"),
    [("motorway-es", 0.97, 0.7), ("streets-de", 0.85, 0.75), ("streets-world", 0.8, 0.9)],
)
def test_accuracy_on_validation_split(classifier, dataset, min_f, min_plate_recall):
    labels = find_sign_labels(get_shared_path(f"data/{dataset}/val"))
    detector, rows = Detector(), []
    for path in labels.lines:
        image = read_image(path)
        polygons = [line.polygon.tolist() for line in detector.detect(image)]
        pairs = zip(polygons, predict_categories(classifier, image, polygons), strict=True)
        detections = [{"polygon": polygon, "category": category} for polygon, category in pairs]
        rows.append({"source": str(path), "detections": detections})
    metrics = score_signs(labels, frame_rows=rows)["categories"]
    assert metrics["F"] >= min_f
    assert metrics["plates"] >= min_plate_recall
