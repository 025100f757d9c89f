"""A run over images, videos and bags.

Workers observe frames, and run the ordered stages of separate recordings. Ids, the map and the
outputs follow here, in input order, so the results do not depend on where or when a task ran.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ..config import Config
from ..errors import InputError
from ..io.outputs.atomic import is_special_file, lock_outputs
from ..io.outputs.locked_directory import remove_stale_temporary_directories
from ..io.progress import show_progress
from ..nn.model import load_model
from ..pipeline import Pipeline
from .checkpoint import Checkpoint
from .executors import Executor, InProcessExecutor, ProcessExecutor
from .location_inputs import LocationInputs
from .outputs.base import Requirement
from .outputs.group import OutputGroup
from .outputs.selection import Outputs
from .outputs.summary import Summary
from .planning import SourcePlan, plan_source
from .recording_processor import RecordingEnd
from .recordings import Part, Recording
from .result_writer import ResultWriter
from .scheduler import Scheduler
from .sources import Source, find_sources, group_sequences
from .tasks import TaskReader
from .worker import Job, get_thread_reader


def run_batch(
    inputs: Sequence[Path],
    config: Config,
    outputs: Outputs,
    topic: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    *,
    as_sequences: bool = False,
    joins_sources: bool = True,
    worker_timeout: float = 60,
    location_inputs: LocationInputs | None = None,
) -> Summary:
    """Process every input. If no frame can be read, no output is replaced.

    Without `joins_sources`, each video and photo is independent, and its metadata is not read.
    """
    summary, location_inputs = Summary(), location_inputs or LocationInputs()
    group = OutputGroup(outputs)
    with ExitStack() as stack:
        stack.enter_context(lock_outputs([*outputs.list_paths(), *group.run_files]))
        remove_stale_temporary_directories()
        sources = _find_all_sources(inputs, outputs, summary)
        executor = stack.enter_context(
            closing(_create_executor(sources, jobs, scheduler, worker_timeout))
        )
        job, pipeline = _create_job(config, group.requirements), Pipeline(config)
        stack.callback(get_thread_reader().close)

        plans = _plan_sources(group_sequences(sources) if as_sequences else sources, topic, summary)
        readable_plans = [plan for plan in plans if plan.tasks]
        recordings = [Recording([Part(plan)]) for plan in readable_plans]
        if joins_sources:
            needs_positions = Requirement.POSITIONS in group.requirements
            recordings = location_inputs.create_recordings(readable_plans, needs_positions)
        if location_inputs.track and location_inputs.track.is_cut_off:
            summary.add_error(f"{location_inputs.gpx_path}: cut off; its complete points are used")
        setting_paths = [
            Path(p).expanduser() for p in (config.model.path, config.reading.lexicon) if p
        ]
        unreadable_paths = [path for plan in plans if not plan.tasks for path in plan.source.files]
        group.prepare_run(
            [plan.source for plan in readable_plans],
            [*inputs, *setting_paths, *location_inputs.paths, *unreadable_paths],
            pipeline.detector,
        )
        checkpoint = Checkpoint(_select_checkpoint_output(outputs), job)
        frame_count = sum(plan.frame_count for plan in plans)
        with (
            group,
            # A reader that is shared with the tasks would rewind for each range.
            closing(TaskReader()) as image_reader,
            show_progress(None, "detecting", "frame", frame_count or None) as progress_bar,
        ):
            writer = ResultWriter(group, image_reader, summary)
            tasks = Scheduler(
                job, group.requirements, pipeline, executor, checkpoint, progress_bar.update
            )
            for recording, output in tasks.process_recordings(recordings):
                if isinstance(output, RecordingEnd):
                    writer.end_recording(recording, output)
                else:
                    writer.write_task(recording, output)
            group.finish_run()

        summary.resumed_frame_count = checkpoint.loaded_frame_count
        if not summary.errors:
            checkpoint.remove_directory()
    return summary


def _create_job(config: Config, requirements: Requirement) -> Job:
    model = load_model(config.model.path, config.preset_name)
    parameters = b"".join(network.parameters.tobytes() for network in model.networks.values())
    if config.model.path:
        config = config.updated({"model.path": str(Path(model.name).absolute())})
    for key in ("reading.lexicon", "reading.weights"):  # a worker has its own working directory
        if path := config.values()[key]:
            config = config.updated({key: str(Path(str(path)).expanduser().absolute())})
    return Job(
        config, hashlib.sha256(parameters).hexdigest(), Requirement.SIGN_IMAGES in requirements
    )


def _create_executor(
    sources: Sequence[Source], jobs: int, scheduler: str | None, worker_timeout: float
) -> Executor:
    if scheduler:
        from .dask_executor import DaskExecutor  # asyncio is slow to import

        return DaskExecutor(scheduler, worker_timeout)
    if jobs == 1:
        return InProcessExecutor()
    executor = ProcessExecutor(jobs)
    if len(sources) >= jobs or any(source.kind != "image" for source in sources):
        executor.start_workers(__name__)
    return executor


def _select_checkpoint_output(outputs: Outputs) -> Path | None:
    for path in outputs.list_paths():
        if not is_special_file(path) and path.parent not in (Path("/dev"), Path("/dev/fd")):
            return path.resolve()
    return None


def _find_all_sources(inputs: Sequence[Path], outputs: Outputs, summary: Summary) -> list[Source]:
    # An earlier run's output directories are not inputs, even inside an input directory.
    excluded_paths = {path.resolve() for path in outputs.list_paths() if path.is_dir()}
    sources: dict[Path, Source] = {}
    for path in inputs:
        try:
            sources |= {source.path: source for source in find_sources(path, excluded_paths)}
        except InputError as error:
            summary.add_error(str(error))
    return list(sources.values())


def _plan_sources(sources: list[Source], topic: str | None, summary: Summary) -> list[SourcePlan]:
    plans = [
        plan_source(source, topic, get_thread_reader())
        for source in show_progress(sources, "indexing", "input")
    ]
    for plan in plans:
        for error in plan.errors:
            summary.add_error(error)
    return plans
