from random import Random

import numpy as np
from support.requirements import get_test_font
from support.sign_scenes import WHITE, SignScene

from road_text_detector.enumerations import DIRECTIONS
from road_text_detector.signs.arrows import compute_direction_logits
from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.signs import arrows as training


def test_training_learns_directions_from_rendered_symbols():
    fonts = Fonts([get_test_font()])
    scene = SignScene()
    scene.draw_panel(250, 200, 650, 440)
    scene.draw_text("Harbour Road", 450, 260)
    points = [(-7, -30), (7, -30), (7, 0), (22, 0), (0, 30), (-22, 0), (-7, 0)]
    scene.draw_polygon(np.add(points, (450, 370)), WHITE)
    boxes = np.float64([line.polygon for line in scene.lines])
    negatives = training.extract_negative_samples(scene.capture_image(), boxes, Random(0))
    panel = training.extract_panel_symbols(scene.capture_image(), boxes, ["down"])
    samples = training.render_samples(400, fonts, Random(0)) + negatives
    network = training.train_arrow_network(samples, [panel], 0)
    logits = compute_direction_logits(network, panel.features)
    assert DIRECTIONS[logits.max(axis=0).argmax()] == "down"
