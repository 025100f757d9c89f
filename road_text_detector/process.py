"""Process-wide setup and error output for the command line and the node. Importing sets nothing."""

import os
import sys


def configure_process() -> None:
    """Limit the thread pools of libraries, and silence OpenCV. Call it before importing NumPy."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # OpenCV's log of a bad file would duplicate the `InputError`.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")


def log_error(message: str) -> None:
    """Print `message` to standard error as a single line."""
    print("road-text: " + message.replace("\n", "\\n"), file=sys.stderr)
