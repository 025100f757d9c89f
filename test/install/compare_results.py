"""Usage: compare_results.py EXPECTED.jsonl ACTUAL.jsonl

Exit with status 1 unless the detections agree. JPEG decoding and resizing differ slightly between
OpenCV versions, so the comparison is a mean F-score, not equality.
"""

import sys
from pathlib import Path
from statistics import mean

from support.scenes import compute_f_score

from road_text_detector.io.outputs.jsonl import read_results

MIN_F_SCORE = 0.99

expected_frames, actual_frames = (
    [polygons for _, polygons in read_results(Path(path))] for path in sys.argv[1:]
)
scores = [
    compute_f_score(expected, actual)
    for expected, actual in zip(expected_frames, actual_frames, strict=True)
    if expected or actual
]
print(f"Mean F-score against the checkout's detections: {mean(scores):.4f} on {len(scores)} frames")
sys.exit(0 if mean(scores) > MIN_F_SCORE else 1)
