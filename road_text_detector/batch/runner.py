"""A run over images, videos and bags.

Workers only observe frames. The stateful stages and the outputs run here, in input order, so the
results do not depend on where or when each task was executed.
"""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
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
from .result_processor import ResultProcessor
from .sources import Source, find_sources, group_sequences
from .tasks import Task, TaskReader
from .worker import Job, TaskResult, get_thread_reader


def run_batch(
    inputs: Sequence[Path],
    config: Config,
    outputs: Outputs,
    topic: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    *,
    as_sequences: bool = False,
    worker_timeout: float = 60,
    location_inputs: LocationInputs | None = None,
) -> Summary:
    """Process every input. If no frame can be read, no output is replaced."""
    summary, location_inputs = Summary(), location_inputs or LocationInputs()
    group = OutputGroup(outputs)
    with ExitStack() as stack:
        stack.enter_context(lock_outputs([*outputs.list_paths(), *group.run_files]))
        remove_stale_temporary_directories()
        job, pipeline = _create_job(config, group.requirements), Pipeline(config)
        stack.callback(get_thread_reader().close)

        sources = _find_all_sources(inputs, outputs, summary)
        plans = _plan_sources(group_sequences(sources) if as_sequences else sources, topic, summary)
        location_inputs.check_plans(plans)
        if location_inputs.track and location_inputs.track.is_cut_off:
            summary.add_error(f"{location_inputs.gpx_path}: cut off; its complete points are used")
        setting_paths = [
            Path(p).expanduser() for p in (config.model.path, config.reading.lexicon) if p
        ]
        unreadable_paths = [path for plan in plans if not plan.tasks for path in plan.source.files]
        group.prepare_run(
            [plan.source for plan in plans if plan.tasks],
            [*inputs, *setting_paths, *location_inputs.paths, *unreadable_paths],
            pipeline.detector,
        )
        checkpoint = Checkpoint(_select_checkpoint_output(outputs), job)
        frame_count = sum(plan.frame_count for plan in plans)
        with (
            closing(_create_executor(job, jobs, scheduler, worker_timeout)) as executor,
            group,
            # A reader that is shared with the tasks would rewind for each range.
            closing(TaskReader()) as image_reader,
            show_progress(None, "detecting", "frame", frame_count or None) as progress_bar,
        ):
            processor = ResultProcessor(
                pipeline, group, image_reader, summary, progress_bar, location_inputs
            )
            results = _execute_tasks(processor.iterate_tasks(plans), executor, checkpoint)
            for plan, source_results in groupby(results, lambda item: item[0]):
                processor.process_source(plan, (item[1:] for item in source_results))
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
    return Job(
        config, hashlib.sha256(parameters).hexdigest(), Requirement.SIGN_IMAGES in requirements
    )


def _create_executor(job: Job, jobs: int, scheduler: str | None, worker_timeout: float) -> Executor:
    if scheduler:
        from .dask_executor import DaskExecutor  # asyncio is slow to import

        return DaskExecutor(job, scheduler, worker_timeout)
    return ProcessExecutor(job, jobs) if jobs > 1 else InProcessExecutor(job)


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


def _execute_tasks(
    tasks: Iterable[tuple[SourcePlan, Task]], executor: Executor, checkpoint: Checkpoint
) -> Iterator[tuple[SourcePlan, Task, TaskResult]]:
    """Yield the results in task order, with a bounded number of tasks pending."""
    pending: deque[tuple[SourcePlan, Task, TaskResult | None]] = deque()

    def pop_oldest() -> tuple[SourcePlan, Task, TaskResult]:
        plan, task, result = pending.popleft()
        if result is None:
            result = executor.pop_result()
            checkpoint.store_result(task, result)
        return plan, task, result

    for plan, task in tasks:
        stored_result = checkpoint.load_result(task)
        if stored_result is None:
            executor.submit_task(task)
        pending.append((plan, task, stored_result))
        while len(pending) >= executor.get_capacity():
            yield pop_oldest()
    while pending:
        yield pop_oldest()
