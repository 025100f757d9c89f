"""scripts/install.sh constructs a `Pipeline`, so that must compile every kernel that frames use."""

import subprocess
import sys

PROGRAM = """
import gc, cv2
from numba.core.dispatcher import Dispatcher
from road_text_detector import Pipeline, Pose
from road_text_detector.synthetic.drive import FRAME_RATE, Drive

def list_signatures():
    kernels = (x for x in gc.get_objects() if isinstance(x, Dispatcher))
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

pipeline, drive, events = Pipeline(), Drive(), []
initial_signatures, period_ns = list_signatures(), 10**9 // FRAME_RATE
for index in range(30):
    image, pose = drive.render_frame(index)[0], Pose((index, 0, 1.4), (0.5, -0.5, 0.5, -0.5))
    result = pipeline.process_frame(image, index * period_ns, camera=drive.camera, pose=pose)
    events += result.events
signs = [event.sign for event in events + pipeline.end_stream()]
assert {"speed_limit", "direction"} <= {sign.kind for sign in signs if sign.position}

grey, bgra = (cv2.cvtColor(image, code) for code in (cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA))
image.flags.writeable = False
for view in (grey, grey[:, :-8], bgra, image, image[:, :-8]):
    for index in range(2):
        assert pipeline.process_frame(view, index * period_ns).lines
assert list_signatures() == initial_signatures, list_signatures() - initial_signatures
"""


def test_no_frame_sign_position_or_pixel_layout_compiles_a_kernel():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
