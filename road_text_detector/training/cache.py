"""Samples and checkpoints on disk, which bound a run's memory and let an interrupted run resume."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np

from ..io.outputs.atomic import write_atomically

Value = TypeVar("Value")


class TrainingCache:
    """Entries are pickled, so `directory` must hold only what this class has written there."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory

    def load_value(self, name: str, compute_value: Callable[[], Value]) -> Value:
        """The entry `name`, which is computed and stored if it is missing."""
        path = self.directory / f"{name}.pickle"
        if not path.exists():
            write_atomically(path, pickle.dumps(compute_value()))
        return pickle.loads(path.read_bytes())

    def load_arrays(
        self, name: str, generate_parts: Callable[[], Iterable[Sequence[np.ndarray]]]
    ) -> list[np.ndarray]:
        """Concatenate the parts' first arrays, their second ones and so on, in read-only files."""

        def get_path(index: int) -> Path:
            return self.directory / f"{name}.{index}.raw"

        def write_arrays() -> list[tuple[np.dtype, tuple[int, ...]]]:
            with ExitStack() as stack:
                files: list[BinaryIO] = []
                for part in generate_parts():
                    if not files:
                        layouts = [(array.dtype, array.shape[1:]) for array in part]
                        files = [
                            stack.enter_context(get_path(i).open("wb")) for i in range(len(part))
                        ]
                    for file, array, (dtype, _) in zip(files, part, layouts, strict=True):
                        file.write(np.ascontiguousarray(array, dtype).tobytes())
            return layouts

        def map_array(path: Path, dtype: np.dtype, row_shape: tuple[int, ...]) -> np.ndarray:
            values = np.memmap(path, dtype, "r") if path.stat().st_size else np.empty(0, dtype)
            return np.asarray(values).reshape(-1, *row_shape)

        layouts = self.load_value(name, write_arrays)
        return [map_array(get_path(index), *layout) for index, layout in enumerate(layouts)]
