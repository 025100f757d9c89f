"""Reads one rendered line, without the detector."""

import cv2
import numpy as np

from road_text_detector import TextLine
from road_text_detector.config import Reading
from road_text_detector.recognition.crops import extract_crop
from road_text_detector.recognition.line_reader import LineReader
from road_text_detector.recognition.recogniser import create_recogniser, get_crop_height
from road_text_detector.tracking.lines.voting import TextVote
from support.streams import BLACK, WHITE, render_panel


def render_line(text, scale=0.5):
    """Black `text` on white, and its line."""
    panel = render_panel([text], WHITE, BLACK)
    panel = cv2.copyMakeBorder(panel, 0, 0, 80, 80, cv2.BORDER_REPLICATE)
    image = cv2.resize(panel, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return image, find_line(image)


def find_line(image):
    """The box of the dark pixels of `image`, with the detector's margin."""
    left, top, width, height = cv2.boundingRect((image[..., 0] < 128).astype(np.uint8))
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    polygon = (left, top) + corners * (width, height) + (2 * corners - 1) * 0.08 * height
    return TextLine(polygon.astype(np.float32), 1, axis=0.0, polarity="dark")


def read_line(image, line, settings=None):
    settings, vote = settings or Reading(), TextVote()
    crop = extract_crop(image, line, row_count=get_crop_height(settings))
    vote.add_reading(LineReader(create_recogniser(settings)).read_crop(crop))
    return vote.result.text


def read_rendered_text(text, settings=None, flip_axes=()):
    image = np.ascontiguousarray(np.flip(render_line(text)[0], flip_axes))
    return read_line(image, find_line(image), settings)
