"""Process start-up, signal handling and shutdown for the nodes."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..errors import InputError
from ..process import configure_process
from .allocator import retain_freed_buffers
from .cameras import list_node_arguments
from .dds import get_profile_variables, measure_receive_buffer_size
from .parameter_files import add_namespaced_parameter_files

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SPIN_TIMEOUT_SECONDS = 0.5
"""Longer than the period of the nodes' timers, so that it causes no additional wake-up."""


def _set_stop_handler(handler: Callable[[], object]) -> None:
    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, lambda *_: handler())


def run_node(module_name: str) -> int:
    """Import a node of this package, spin one instance for each camera, and return the exit code.

    The module must define `NODE_NAME` and `create_nodes`, which takes a context for each node.
    It is imported after the signal handlers are installed.
    """
    # KeyboardInterrupt inside an import or numba's compiler would print a traceback.
    _set_stop_handler(lambda: os._exit(0))
    configure_process()
    retain_freed_buffers()
    # Detection takes the GIL back after each kernel. By default it would wait up to 5 ms each
    # time that the executor or the reader runs Python.
    sys.setswitchinterval(2e-4)
    os.environ.update(get_profile_variables(os.environ, measure_receive_buffer_size()))
    module = import_module(f".{module_name}", __package__)
    try:
        contexts = [
            _create_context(arguments, module.NODE_NAME)
            for arguments in list_node_arguments(sys.argv, module.NODE_NAME)
        ]
        first_node, *other_nodes = module.create_nodes(contexts)
    except (InputError, RuntimeError) as error:
        print(f"{module_name}: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    # A full collection would traverse the objects of numba and SciPy, and delay several frames.
    gc.freeze()
    stop_event = threading.Event()
    _set_stop_handler(stop_event.set)
    with ThreadPoolExecutor(len(contexts), "executor") as pool:
        futures = [pool.submit(_spin_node, node, stop_event) for node in other_nodes]
        _spin_node(first_node, stop_event)
    for future in futures:
        future.result()
    return 0


def _create_context(arguments: list[str], node_name: str) -> Any:
    """A context is a DDS participant, so each camera has its own socket and receive buffer."""
    import rclpy
    from rclpy.context import Context
    from rclpy.signals import SignalHandlerOptions

    context = Context()
    with TemporaryDirectory() as directory:
        arguments = add_namespaced_parameter_files(arguments, node_name, Path(directory))
        # rclpy's handlers would shut the context down while the worker thread publishes.
        rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    return context


def _spin_node(node: Any, stop_event: threading.Event) -> None:
    """Spin `node` until `stop_event` is set, and destroy it. An exception stops every node."""
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    try:
        while not stop_event.is_set():
            executor.spin_once(timeout_sec=_SPIN_TIMEOUT_SECONDS)
    finally:
        if threading.current_thread() is threading.main_thread():
            # Python restores the default handlers at exit, and a second signal would then be fatal.
            for signal_number in _STOP_SIGNALS:
                signal.signal(signal_number, signal.SIG_IGN)
        stop_event.set()
        node.destroy_node()
        node.context.try_shutdown()


def run_demo_camera() -> int:
    return run_node("demo_camera")
