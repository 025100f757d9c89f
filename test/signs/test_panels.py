import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from support.requirements import get_shared_path
from support.sign_scenes import BLACK, BLUE, GREEN, RED, WHITE, YELLOW, SignScene, create_box

from road_text_detector.geometry import ConvexPolygons
from road_text_detector.results import TextLine
from road_text_detector.signs.panels.finder import PanelFinder
from road_text_detector.synthetic.camera import adjust_tone
from road_text_detector.synthetic.drive import Drive

CONDITIONS = {
    "day": lambda image: image,
    "fog": lambda image: adjust_tone(image, 0.2, 160),
    "dusk": lambda image: adjust_tone(image, 0.2),
    "uneven light": lambda image: np.uint8(image * np.linspace(1, 0.45, image.shape[1])[:, None]),
    "grey": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None],
}


@pytest.fixture(scope="module")
def finder():
    return PanelFinder()


def compute_iou(first, second):
    return ConvexPolygons([first]).compute_iou(ConvexPolygons([second]))[0, 0]


def assert_panels(finder, scene, expected, condition="day"):
    """`expected` holds each panel's outline and line indices."""
    panels = finder.find_panels(CONDITIONS[condition](scene.capture_image()), scene.lines)
    assert [panel.line_indices for panel in panels] == [indices for _, indices in expected]
    for panel, (outline, _) in zip(panels, expected, strict=True):
        assert panel.is_outlined
        assert compute_iou(panel.polygon, outline) > 0.8
    return panels


def serialize_panels(panels):
    return [(p.polygon.tolist(), p.line_indices, p.arrows, p.is_outlined) for p in panels]


def create_gantry():
    scene = SignScene()
    left, right = scene.draw_panel(100, 200, 400, 400), scene.draw_panel(402, 200, 700, 400)
    scene.draw_text("Bonn", 250, 330)
    scene.draw_text("Aachen", 550, 260)
    scene.draw_text("Siegburg", 250, 260)
    return scene, [(left, [2, 0]), (right, [1])]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_neighbouring_gantry_panels_are_separate_signs(finder, condition):
    assert_panels(finder, *create_gantry(), condition)


@pytest.mark.parametrize("degrees", [0, -14])
@pytest.mark.parametrize(
    "colour, text_colour", [(GREEN, WHITE), (YELLOW, BLACK), (WHITE, BLACK), (BLACK, YELLOW)]
)
def test_a_panel_of_any_colour_has_four_corners_from_the_top_left(
    finder, colour, text_colour, degrees
):
    scene = SignScene()
    corners = scene.draw_panel(300, 250, 600, 430, colour, text_colour)
    scene.draw_text("12", 560, 300, text_colour)
    scene.draw_text("Hennef", 390, 370, text_colour)
    scene.draw_text("Siegburg", 400, 300, text_colour)
    corners = cv2.transform(corners[None], scene.rotate(degrees))[0]
    (panel,) = assert_panels(finder, scene, [(corners, [2, 0, 1])])
    assert np.abs(panel.polygon - corners).max() < 6


def test_a_thin_border_separates_a_white_panel_from_a_white_sky(finder):
    for offset in range(0, 8, 2):
        scene = SignScene(WHITE)
        corners = scene.draw_panel(200 + offset, 200, 700, 450, WHITE, BLACK, border_width=4)
        scene.draw_text("TRUCKS", 450, 320, BLACK, size=76)
        assert_panels(finder, scene, [(corners, [0])])


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_disc_includes_its_ring_and_is_apart_from_its_plate(finder, condition):
    scene = SignScene()
    disc = scene.draw_regular_polygon(450, 300, 40, RED)
    scene.draw_regular_polygon(450, 300, 30, WHITE)
    scene.draw_text("30", 450, 300, BLACK, size=34)
    plate = scene.draw_panel(405, 342, 495, 386, WHITE, BLACK, border_width=2)
    scene.draw_text("200 m", 450, 364, BLACK, size=20)
    panels = assert_panels(finder, scene, [(disc, [0]), (plate, [1])], condition)
    assert len(panels[0].polygon) > 4


def test_a_disc_without_a_ring_is_apart_from_a_plate_of_its_colour(finder):
    scene = SignScene()
    disc = scene.draw_regular_polygon(450, 300, 40, BLUE)
    scene.draw_text("60", 450, 300, size=34)
    plate = scene.draw_panel(405, 342, 495, 386, border_width=2)
    scene.draw_text("200 m", 450, 364, size=20)
    assert_panels(finder, scene, [(disc, [0]), (plate, [1])])


def test_an_octagon_is_outlined_although_its_text_touches_the_border(finder):
    scene = SignScene()
    octagon = scene.draw_regular_polygon(450, 300, 60, WHITE, 8)
    scene.draw_regular_polygon(450, 300, 56, RED, 8)
    scene.draw_text("STOP", 450, 300, size=35)
    (panel,) = assert_panels(finder, scene, [(octagon, [0])])
    assert len(panel.polygon) > 4


def test_a_free_standing_shield_is_outlined(finder):
    scene = SignScene()
    points = [(400, 250), (500, 250), (505, 300), (485, 340), (450, 360), (415, 340), (395, 300)]
    shield = scene.draw_polygon(points, BLUE)
    scene.draw_text("95", 450, 298, size=44)
    assert_panels(finder, scene, [(shield, [0])])


@pytest.mark.parametrize("is_name_detected", [True, False])
@pytest.mark.parametrize("colour, text_colour", [(WHITE, BLACK), (RED, WHITE), (BLUE, WHITE)])
def test_an_inset_belongs_to_the_panel_around_it(finder, colour, text_colour, is_name_detected):
    scene = SignScene()
    corners = scene.draw_panel(300, 200, 600, 400)
    scene.draw_panel(395, 235, 505, 275, colour, border_width=2)
    scene.draw_text("N-630", 450, 255, text_colour)
    scene.draw_text("Oviedo", 450, 330, is_detected=is_name_detected)
    assert_panels(finder, scene, [(corners, [0, 1] if is_name_detected else [0])])


@pytest.mark.parametrize("is_header_detected", [True, False])
def test_stacked_panels_of_one_colour_are_one_sign(finder, is_header_detected):
    scene = SignScene()
    scene.draw_panel(300, 130, 450, 200)
    scene.draw_panel(450, 130, 600, 200)
    scene.draw_panel(300, 200, 600, 330)
    scene.draw_panel(300, 334, 600, 470)
    scene.draw_text("Astorga", 450, 265)
    scene.draw_text("Madrid", 450, 400)
    scene.draw_text("500 m", 375, 165, is_detected=is_header_detected)
    indices = [2, 0, 1] if is_header_detected else [0, 1]
    assert_panels(finder, scene, [(create_box(300, 130, 600, 470), indices)])


def test_an_inset_that_spans_the_panel_does_not_split_it(finder):
    scene = SignScene()
    corners = scene.draw_panel(300, 200, 600, 440)
    scene.draw_panel(300, 290, 600, 340, WHITE)
    scene.draw_text("Leganes", 450, 245)
    scene.draw_text("Centro", 450, 315, BLACK)
    assert_panels(finder, scene, [(corners, [0, 1])])


def test_stacked_panels_of_two_colours_are_two_signs(finder):
    scene = SignScene()
    upper = scene.draw_panel(300, 200, 600, 300)
    lower = scene.draw_panel(300, 302, 600, 400, YELLOW, BLACK)
    scene.draw_text("Astorga", 450, 250)
    scene.draw_text("Madrid", 450, 350, BLACK)
    assert_panels(finder, scene, [(upper, [0]), (lower, [1])])


def test_a_panel_that_the_frame_crops_is_outlined(finder):
    scene = SignScene()
    scene.draw_panel(300, 200, 600, 400)
    scene.draw_text("Astorga", 420, 260)
    scene.draw_text("Madrid", 420, 330)
    scene.image = scene.image[:, :520]
    assert_panels(finder, scene, [(create_box(300, 200, 520, 400), [0, 1])])


@pytest.mark.parametrize("background", ["sky", "night", "skyline", "foliage"])
def test_lines_without_a_panel_are_signs_by_themselves(finder, background):
    scene = SignScene(BLACK if background == "night" else (200, 150, 110), (640, 360))
    if background == "skyline":
        scene.image[220:] = BLACK
    if background == "foliage":
        texture = np.random.default_rng(0).integers(0, 150, (30, 50, 3), np.uint8)
        scene.image = cv2.resize(texture, (640, 360), interpolation=cv2.INTER_CUBIC)
    scene.draw_text("QUEUE", 250, 120)
    scene.draw_text("AHEAD", 400, 170)
    panels = finder.find_panels(scene.capture_image(), scene.lines)
    expected = [(line.polygon.tolist(), [i], [], False) for i, line in enumerate(scene.lines)]
    assert serialize_panels(panels) == expected


def test_many_panels_in_one_frame_stay_apart(finder):
    scene, expected = SignScene(size=(1500, 1500)), []
    for index in range(120):
        left, top = 20 + index % 10 * 145, 20 + index // 10 * 120
        expected.append((scene.draw_panel(left, top, left + 110, top + 44), [index]))
        scene.draw_text(f"Nr {index}", left + 55, top + 22, size=20)
    assert_panels(finder, scene, expected)


def test_the_signs_of_the_demo_are_grouped(finder):
    image, expected_lines = Drive().render_frame(22)
    panels = finder.find_panels(image, [TextLine(x.polygon, 1) for x in expected_lines])
    arrows = {
        ", ".join(expected_lines[i].text for i in panel.line_indices): [
            x.direction for x in panel.arrows
        ]
        for panel in panels
    }
    assert arrows["A-52, Ourense, Xinzo de Limia"] == ["down"]
    assert arrows["M-40, Aeropuerto, 500 m"] == ["up_right"]
    assert arrows["80"] == []


def test_memory_layout_and_threads_do_not_change_the_result(finder):
    scene, _ = create_gantry()
    image = scene.capture_image()
    layouts = [
        cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        np.asfortranarray(image),
        image[..., ::-1].copy()[..., ::-1],
        np.repeat(image, 2, axis=1)[:, ::2],
    ] * 8
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda x: serialize_panels(finder.find_panels(x, scene.lines)), layouts)
    assert list(results) == [serialize_panels(finder.find_panels(image, scene.lines))] * 32


def test_every_line_is_in_one_convex_clockwise_panel_for_any_input(finder):
    random = np.random.default_rng(0)
    outlined_count = 0
    for _ in range(400):
        height, width = random.choice([1, 2, 5, 40, 200, 300], 2)
        image = np.full((height, width, random.choice([1, 3, 4])), random.integers(256), np.uint8)
        lines = []
        for _ in range(random.integers(6)):
            centre = (random.uniform(-0.2, 1.2, 2) * (width, height)).tolist()
            size = random.choice([0, 1, 8, 15, 40, 900], 2).tolist()
            angle = random.choice([0, random.uniform(-45, 45)])
            lines.append(TextLine(np.roll(cv2.boxPoints((centre, size, angle)), -1, axis=0), 1))
            for margin in random.uniform((5, -8), (60, 0)):
                corners = cv2.boxPoints((centre, np.add(size, margin).clip(0).tolist(), angle))
                cv2.fillPoly(image, [np.int32(corners)], random.integers(256, size=4).tolist())
        panels = finder.find_panels(image, lines)
        assert sorted(i for panel in panels for i in panel.line_indices) == list(range(len(lines)))
        for panel in (panel for panel in panels if panel.is_outlined):
            outlined_count += 1
            assert panel.polygon.dtype == np.float32
            area = cv2.contourArea(panel.polygon, oriented=True)
            assert area == pytest.approx(cv2.contourArea(cv2.convexHull(panel.polygon)), rel=1e-3)
    assert outlined_count > 10


def test_finding_panels_starts_no_thread_and_compiles_nothing_after_construction():
    program = """
import gc, os, sys, numba, numpy, scipy.linalg
from road_text_detector.results import TextLine
from road_text_detector.signs.panels.finder import PanelFinder
from road_text_detector.synthetic.drive import Drive
import cv2
cv2.setNumThreads(0)
image, lines = Drive().render_frame(22)
cv2.setNumThreads(4)
thread_count = len(os.listdir("/proc/self/task"))
finder = PanelFinder()
kernels = [x for x in gc.get_objects() if isinstance(x, numba.core.dispatcher.Dispatcher)]
signature_counts = [len(kernel.signatures) for kernel in kernels]
for view in (image, image[..., :1], image[:600, :900]):
    assert finder.find_panels(view, [TextLine(line.polygon, 1) for line in lines])
assert [len(kernel.signatures) for kernel in kernels] == signature_counts
assert len(os.listdir("/proc/self/task")) == thread_count
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_accuracy_on_spanish_motorways(finder, detector):
    directory = get_shared_path("data/motorway-es/val")
    rows = list(csv.DictReader((directory / "panels.csv").read_text().splitlines()))
    found_count, false_count, are_arrows_correct = 0, 0, []
    for name in sorted({row["image"] for row in rows}):
        image = cv2.imread(str(directory / f"{name}.jpg"))
        panels = finder.find_panels(image, detector.detect(image))
        outlines = ConvexPolygons([panel.polygon for panel in panels])
        for row in (row for row in rows if row["image"] == name):
            sides = (float(row[key]) for key in ("left", "top", "right", "bottom"))
            label = ConvexPolygons([create_box(*sides)])
            is_match = label.compute_iou(outlines)[0] >= 0.6
            is_inside = label.compute_intersections(outlines)[0] > 0.5 * outlines.areas
            found_count += is_match.any()
            false_count += np.count_nonzero(is_inside & ~is_match)
            if is_match.any() and row["arrows"] != "?":
                arrows = [x.direction for x in panels[is_match.argmax()].arrows]
                are_arrows_correct.append(set(arrows) == set(row["arrows"].split()))
    assert 2 * found_count / (len(rows) + found_count + false_count) >= 0.93
    assert np.mean(are_arrows_correct) >= 0.9
