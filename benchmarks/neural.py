"""The neural baseline: PP-OCRv6-small's detector from RapidOCR, on one OpenVINO thread."""

from __future__ import annotations

import sys
from pathlib import Path

import cv2
import numpy as np
import rapidocr
from rapidocr.ch_ppocr_det.utils import DBPostProcess

sys.modules["openvino_telemetry"] = None  # OpenVINO would report its use over the network
import openvino  # noqa: E402


class NeuralDetector:
    def __init__(self, scale: float) -> None:
        weights_path = Path(rapidocr.__file__).parent / "models/PP-OCRv6_det_small.onnx"
        self._network = openvino.Core().compile_model(
            weights_path, "CPU", {"INFERENCE_NUM_THREADS": 1}
        )
        self._postprocess = DBPostProcess(0.3, 0.5, unclip_ratio=1.6, use_dilation=True)
        self._scale = scale

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        size = [max(round(side * self._scale / 32), 1) * 32 for side in image.shape[1::-1]]
        blob = cv2.dnn.blobFromImage(image, 1 / 127.5, size, (127.5,) * 3)
        boxes, _ = self._postprocess(self._network(blob)[0], image.shape[:2])
        return [_tighten_box(image, np.float32(box)) for box in boxes]


def _tighten_box(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Shrink `box` to the text inside it, since PP-OCR pads its boxes and the labels are tight."""
    width, height = np.linalg.norm(np.diff(box[:3], axis=0), axis=1).astype(int).clip(2).tolist()
    rectified_corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    matrix = cv2.getPerspectiveTransform(box, rectified_corners)
    grey = cv2.cvtColor(cv2.warpPerspective(image, matrix, (width, height)), cv2.COLOR_BGR2GRAY)
    is_bright = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    best = np.zeros((0, 5), int)
    for foreground in (is_bright, 1 - is_bright):
        components = cv2.connectedComponentsWithStats(foreground)[2][1:]
        components[:, 2:4] += components[:, :2]
        interior = components[
            (components[:, :2] > 0).all(axis=1) & (components[:, 2:4] < (width, height)).all(axis=1)
        ]
        best = max(best, interior, key=lambda candidates: candidates[:, 4].sum())
    if not len(best):
        return box
    (left, top), (right, bottom) = best[:, :2].min(axis=0), best[:, 2:4].max(axis=0)
    if right - left < 0.6 * width:  # merged letters touch the border, and were excluded
        left, right = 0, width
    if bottom - top < 0.4 * height:
        top, bottom = 0, height
    tight_box = np.float32([[(left, top), (right, top), (right, bottom), (left, bottom)]])
    return cv2.perspectiveTransform(tight_box, np.linalg.inv(matrix))[0]
