"""Process start-up, signal handling and shutdown for the nodes."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..process import configure_process
from .dds import get_profile_variables, measure_receive_buffer_size
from .parameter_files import add_namespaced_parameter_files

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _set_stop_handler(handler: Callable[[], object]) -> None:
    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, lambda *_: handler())


def run_node(module_name: str, class_name: str) -> int:
    """Import and spin a node of this package, and return the exit code.

    The module must define `NODE_NAME`. It is imported after the signal handlers are installed.
    """
    # KeyboardInterrupt inside an import or numba's compiler would print a traceback.
    _set_stop_handler(lambda: os._exit(0))
    configure_process()
    # Detection takes the GIL back after each kernel. By default it would wait up to 5 ms each
    # time that the executor or the reader runs Python.
    sys.setswitchinterval(2e-4)
    os.environ.update(get_profile_variables(os.environ, measure_receive_buffer_size()))
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    module = import_module(f".{module_name}", __package__)
    try:
        with TemporaryDirectory() as directory:
            arguments = add_namespaced_parameter_files(sys.argv, module.NODE_NAME, Path(directory))
            # rclpy's handlers would shut the context down while the worker thread publishes.
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        node = getattr(module, class_name)()
    except (InputError, RuntimeError) as error:
        print(f"{module_name}: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    stop_event = threading.Event()
    _set_stop_handler(stop_event.set)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop_event.is_set():
            executor.spin_once(timeout_sec=0.1)
    finally:
        # Python restores the default handlers at exit, so a second signal would kill the process.
        for signal_number in _STOP_SIGNALS:
            signal.signal(signal_number, signal.SIG_IGN)
        node.destroy_node()
        rclpy.try_shutdown()
    return 0


def run_demo_camera() -> int:
    return run_node("demo_camera", "DemoCamera")
