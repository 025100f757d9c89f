"""`road-text`: runs a command, and converts its exceptions to one error line and an exit code."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from ..errors import InputError
from ..process import configure_process, log_error
from .arguments import create_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = create_parser().parse_args(argv)
    configure_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        exit_code: int = import_module(f".{arguments.command}", __package__).run_command(arguments)
        sys.stdout.flush()
        return exit_code
    except InputError as error:
        log_error(str(error))
        return 2
    except KeyboardInterrupt:
        log_error("interrupted")
        return 130
    except MemoryError:
        log_error("out of memory")
        return 1
    except OSError as error:
        with suppress(OSError):
            sys.stdout.flush()
        # If that failed, Python would flush again at exit, and print the exception.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        log_error(f"{error.filename or 'cannot write'}: {error.strerror or error}")
        return 1
