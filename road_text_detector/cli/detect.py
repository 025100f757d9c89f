"""`road-text detect`."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import fields

from ..batch.location_inputs import LocationInputs
from ..batch.outputs.selection import Outputs
from ..batch.runner import run_batch
from ..io.outputs.atomic import check_outputs
from ..process import log_error
from .settings import build_config


def run_command(arguments: Namespace) -> int:
    config = build_config(arguments)
    if arguments.read is not None:
        config = config.updated({"reading.enabled": arguments.read})
    outputs = Outputs(*(getattr(arguments, output.name) for output in fields(Outputs)))
    location_inputs = LocationInputs(
        arguments.gpx,
        arguments.gpx_offset,
        arguments.calibration,
        arguments.fov,
        arguments.camera_direction,
        arguments.time_lapse,
    )
    check_outputs(outputs.list_paths(), filter(None, [arguments.config]))
    summary = run_batch(
        arguments.inputs,
        config,
        outputs,
        arguments.topic,
        arguments.jobs,
        arguments.scheduler,
        as_sequences=arguments.sequence,
        worker_timeout=arguments.worker_timeout,
        location_inputs=location_inputs,
    )
    if summary.resumed_frame_count:
        log_error(
            f"{summary.resumed_frame_count} of {summary.frame_count} frames "
            "were done by an earlier run"
        )
    for message in (*summary.notices, *summary.errors):
        log_error(message)
    print(summary.format_counts(), file=sys.stderr)
    return 1 if summary.errors else 0
