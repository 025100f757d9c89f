import cv2
import numpy as np
import pytest
from support.requirements import get_test_font
from support.scenes import render_sign

from road_text_detector import InputError
from road_text_detector.signs.category.classifier import CategoryClassifier
from road_text_detector.synthetic.fonts import Fonts
from road_text_detector.training.signs.category import (
    TrainingSet,
    fit_category_model,
    generate_training_set,
)
from road_text_detector.training.signs.category_samples import PatchSamples, read_categorized_frames


def test_training_set_is_seeded_and_has_every_category(tmp_path):
    image, (box,) = render_sign(("Bakery",))
    cv2.imwrite(str(tmp_path / "a.png"), image)
    corners = ",".join(map(str, box.ravel().tolist()))
    (tmp_path / "lines.csv").write_text(
        f"image,x1,y1,x2,y2,x3,y3,x4,y4,category,text\na,{corners},vehicle,\n"
    )
    frames, fonts = read_categorized_frames(tmp_path), Fonts([get_test_font()])
    first, second = (generate_training_set(frames, fonts, 1, 60, seed=0) for _ in range(2))
    assert np.array_equal(first.samples.patches, second.samples.patches)
    assert set(first.samples.labels[~first.is_rendered]) == {2}
    assert set(first.samples.labels[first.is_rendered]) == {0, 1, 2}


def test_directory_without_line_labels_is_rejected(tmp_path):
    with pytest.raises(InputError, match="lines.csv"):
        read_categorized_frames(tmp_path)


def test_exported_model_predicts_labels_of_weighted_frames_only():
    patches = np.full((3, 3, 32, 32, 3), 40, np.uint8)
    patches[1, :, ::4], patches[2, :, :, ::4] = 200, 200
    geometry = np.zeros((3, 5), np.float32)
    # Frame 1 has the same patches with other labels, and the weight 0.
    rows, labels = np.tile([0, 1, 2], 8), np.array(2 * [0, 1, 2] + 6 * [1, 2, 0])
    frame_indices, is_rendered = np.repeat([0, 1], [6, 18]), np.arange(24) % 6 < 3
    samples = PatchSamples(patches[rows], geometry[rows], labels)
    training_set = TrainingSet(samples, frame_indices, is_rendered)
    model = fit_category_model(training_set, np.array([1.0, 0.0]), step_count=60, seed=0)
    probabilities = CategoryClassifier(model).classify_patches(patches, geometry)
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2]
