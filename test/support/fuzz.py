"""Seeded random cases for the kernels and the message decoder: `python fuzz.py FIRST COUNT`.

Run it with NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR, or it checks no bounds.
"""

import sys
from types import SimpleNamespace

import cv2
import numpy as np

from road_text_detector import Config, Detector, InputError, Tracker
from road_text_detector.config import PRESETS, SETTINGS
from road_text_detector.detection.stream import schedule
from road_text_detector.detection.stream.search import StreamSearch
from road_text_detector.frame import convert_to_8_bit
from road_text_detector.io.messages.encodings import LAYOUTS, decode_message
from road_text_detector.nn.model import load_model
from road_text_detector.recognition.alphabet import GLYPHS
from road_text_detector.recognition.ctc import build_lattice, decode_lattice
from road_text_detector.recognition.posterior import compute_posterior
from road_text_detector.recognition.recogniser import load_built_in_recogniser

MODELS = {preset: load_model("", preset) for preset in PRESETS}
FUZZED_SETTINGS = [
    setting
    for setting in SETTINGS.values()
    if setting.name.split(".")[0] not in ("model", "reading", "location", "node")
]


def generate_image(random):
    height, width = (int(2 ** random.uniform(0, 8)) for _ in "hw")
    shape, kind = (height, width, random.choice([1, 3, 4])), random.integers(5)
    image = random.integers(0, 256, shape, np.uint8)
    if kind == 1:
        image = np.atleast_3d(cv2.blur(image, (3, 5)))
    elif kind == 2:
        y, x = np.mgrid[:height, :width] // random.integers(1, 9)
        image[:] = ((x + y * random.integers(2)) % 2 * 255)[..., None]
    elif kind >= 3:
        image[:] = random.integers(0, 256, shape[2])
        for _ in range(random.integers(1, 5)):
            origin = int(random.integers(-20, width)), int(random.integers(0, height + 9))
            colour = random.integers(0, 256, 4).tolist()
            cv2.putText(image, "Lugo 80 km", origin, 0, random.uniform(0.2, 2), colour, 2)
    return (
        image.astype(np.uint16) << random.integers(9, dtype="u2")
        if random.random() < 0.1
        else image
    )


def generate_config(random):
    values = {"preset": random.choice(list(PRESETS), p=[0.6, 0.2, 0.2])}
    for setting in FUZZED_SETTINGS:
        if random.random() < 0.2:
            if isinstance(setting.default, bool):
                values[setting.name] = not setting.default
            elif isinstance(setting.default, str) or random.random() < 0.5:
                values[setting.name] = setting.allowed[random.integers(len(setting.allowed))]
            else:
                low, high = setting.allowed
                values[setting.name] = type(setting.default)(
                    random.uniform(low, min(high, low + 40))
                )
    try:
        return Config().updated(values)
    except InputError:  # a minimum exceeds its maximum
        return Config.preset(values["preset"])


def check_detector(random, tracker):
    config, image = generate_config(random), generate_image(random)
    original = image.copy()
    lines = Detector(config, MODELS[config.preset_name]).detect(image)
    assert (image == original).all()
    for line in lines:
        assert line.polygon.shape == (4, 2) and np.isfinite(line.polygon).all()
        assert 0 <= line.score <= 1
    assert len({line.track for line in tracker.update(lines, (1, 1))}) == len(lines)


def check_stream(random):
    """The image drifts out of the frame, so that lines are followed across every border."""
    config, image = generate_config(random), convert_to_8_bit(generate_image(random))
    stream, thumbnail = (
        StreamSearch(Detector(config, MODELS[config.preset_name])),
        np.zeros((32, 48), np.uint8),
    )
    schedule._MIN_HALVED_PIXELS = random.choice([0, 10**6])  # 0 takes the image for a large one
    for _ in range(8):
        image = np.roll(image, random.integers(-9, 10, 2), axis=(0, 1))
        frame_count = int(random.integers(1, 4))
        for line in stream.analyse_image(image, thumbnail, None, frame_count, False)[0]:
            assert np.isfinite(line.polygon).all() and 0 <= line.score <= 1


def check_recogniser(random):
    """Crops of any shape, and lattices in which many classes compete."""
    recogniser = load_built_in_recogniser()
    image = random.integers(0, 256, (32, 4 * random.integers(1, 30)), np.uint8)
    logits = random.normal(0, random.uniform(1, 9), (random.integers(1, 40), len(GLYPHS)))
    for lattice in (recogniser.compute_lattice(image), build_lattice(logits.astype(np.float32))):
        hypotheses = decode_lattice(lattice, recogniser.code_points, recogniser.language_model)
        assert 0 <= sum(compute_posterior(hypotheses).values()) <= 1 + 1e-6


def check_decoder(random):
    width, height = random.integers(0, 9, 2).tolist()
    step = int(random.choice([random.integers(0, 70), 8 * width, 2**32 - 1]))
    size = int(random.choice([random.integers(0, 900), min(2 * step * height, 2000)]))
    message = SimpleNamespace(
        encoding=str(random.choice([*LAYOUTS, "16UC1", ""])),
        width=width if random.random() < 0.95 else 2**32 - 1,
        height=height,
        step=step,
        is_bigendian=random.integers(2),
        data=random.bytes(size),
    )
    try:
        image = decode_message(message)
    except InputError:
        return
    assert image.shape[:2] == (height, width) and image.dtype == np.uint8 and size >= step * height


if __name__ == "__main__":
    first_seed, count = map(int, sys.argv[1:])
    tracker = Tracker()
    for seed in range(first_seed, first_seed + count):
        try:
            check_detector(np.random.default_rng(seed), tracker)
            if seed % 8 == 0:
                check_stream(np.random.default_rng(seed))
                check_recogniser(np.random.default_rng(seed))
            check_decoder(np.random.default_rng(seed))
        except Exception:
            print(f"seed {seed} failed", file=sys.stderr)
            raise
    print(f"{count} cases passed")
