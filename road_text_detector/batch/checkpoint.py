"""Task results, stored on disk until the run is complete, so that it can be resumed."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from .. import __version__
from .serialization import format_task_result, parse_task_result
from .tasks import Task
from .worker import Job, TaskResult, run_task

_IGNORED_SETTING_PREFIXES = (
    "runtime.",
    "tracking.",
    "node.",
    "location.",
    "model.",
    "reading.script",
    "reading.weights",
    "reading.lexicon",
)
"""These do not affect a task's result. The model is identified by its digest."""


def run_stored_tasks(
    job: Job, tasks: Sequence[Task], needs_text: bool
) -> list[tuple[TaskResult, str]]:
    """Run `tasks` until one aborts their source. Each text is for `Checkpoint.store_text`.

    A result with an error has no text: the cause, such as low memory, may be transient.
    """
    results = []
    for task in tasks:
        result = run_task(job, task)
        has_error = result.error or any(frame.error for frame in result.frames)
        results.append((result, format_task_result(result) if needs_text and not has_error else ""))
        if result.aborts_source:
            break
    return results


class Checkpoint:
    """A result is stored under a hash of its inputs, so a changed setting or file misses."""

    def __init__(self, output_path: Path | None, job: Job) -> None:
        """The directory is next to `output_path`. With None, nothing is stored."""
        self._directory = output_path and output_path.with_name(f".{output_path.name}.progress")
        settings = [
            (key, value)
            for key, value in job.config.values().items()
            if not key.startswith(_IGNORED_SETTING_PREFIXES)
        ]
        self._job_key = (__version__, settings, job.model_digest, job.with_images)
        self.is_enabled, self.loaded_frame_count = output_path is not None, 0

    def load_result(self, task: Task) -> TaskResult | None:
        if self._directory is None:
            return None
        try:
            result = parse_task_result((self._directory / self._get_file_name(task)).read_text())
        except (FileNotFoundError, ValueError):  # not stored, or truncated by a crash
            return None
        self.loaded_frame_count += len(result.frames)
        return result

    def store_text(self, task: Task, text: str) -> None:
        """Store the text from `run_stored_tasks`, unless it is empty."""
        if self._directory and text:
            self._directory.mkdir(parents=True, exist_ok=True)
            (self._directory / self._get_file_name(task)).write_text(text)

    def remove_directory(self) -> None:
        if self._directory:
            shutil.rmtree(self._directory, ignore_errors=True)

    def _get_file_name(self, task: Task) -> str:
        return hashlib.sha256(ascii((self._job_key, task)).encode()).hexdigest()[:32] + ".json"
