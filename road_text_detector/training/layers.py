"""Trainable dense and convolutional layers, in NumPy: scikit-learn has no convolutions."""

from __future__ import annotations

import numpy as np

from ..nn.jit import kernel, uint64
from ..nn.layers import ConvolutionShape, DenseLayer

_MOMENTUM = 0.9
_WARM_UP_STEP_COUNT = 30


def compute_learning_rate(peak_rate: float, step: int, step_count: int) -> float:
    """A short linear warm-up, then a linear decay to 0."""
    return peak_rate * min((step + 1) / _WARM_UP_STEP_COUNT, 1 - step / step_count)


def initialise_weights(
    input_count: int, output_count: int, has_relu: bool, generator: np.random.Generator
) -> DenseLayer:
    deviation = (2 / input_count) ** 0.5 if has_relu else 0.01
    return generator.normal(0, deviation, (input_count, output_count)).T, np.zeros(output_count)


class TrainableLayer:
    """An affine map on the last axis, with an optional ReLU, and its optimiser state."""

    def __init__(self, initial: DenseLayer, has_relu: bool, weight_decay: float) -> None:
        # The last row holds the biases.
        self.parameters = np.vstack([initial[0].T, initial[1]]).astype(np.float32, order="C")
        self._velocity = np.zeros_like(self.parameters)
        self._has_relu, self._weight_decay = has_relu, weight_decay

    def run_forward(self, inputs: np.ndarray) -> np.ndarray:
        self._inputs = inputs.reshape(-1, inputs.shape[-1])
        self._outputs = self._inputs @ self.parameters[:-1]
        _add_biases(self._outputs, self.parameters[-1], 0.0 if self._has_relu else -np.inf)
        return self._outputs.reshape(*inputs.shape[:-1], -1)

    def run_backward(self, gradient: np.ndarray, rate: float, propagate: bool = True) -> np.ndarray:
        """Update the parameters from the output `gradient`, and return the input gradient.

        The result has one row for each input vector, or no rows if `propagate` is False.
        """
        gradient = gradient.reshape(self._outputs.shape)
        if self._has_relu:
            gradient = gradient * (self._outputs > 0)
        input_gradient = (gradient if propagate else gradient[:0]) @ self.parameters[:-1].T
        bias_gradient = np.ones(len(gradient), np.float32) @ gradient
        update = np.vstack([self._inputs.T @ gradient, bias_gradient])
        self._velocity = _MOMENTUM * self._velocity + update
        self._velocity[np.abs(self._velocity) < 1e-9] = 0  # denormals are very slow
        self.parameters *= np.float32(1 - rate * self._weight_decay)
        self.parameters -= np.float32(rate) * _orthogonalize_matrix(
            update + _MOMENTUM * self._velocity
        )
        return input_gradient

    def export_weights(self, gain: float = 1.0) -> DenseLayer:
        return gain * self.parameters[:-1].T, gain * self.parameters[-1]


class TrainableConvolution(TrainableLayer):
    """The layer of `compute_convolution`, on maps of shape (count, rows, columns, channels)."""

    def __init__(self, initial: DenseLayer, shape: ConvolutionShape, weight_decay: float) -> None:
        super().__init__(initial, True, weight_decay)
        self._shape = shape

    def run_forward(self, inputs: np.ndarray) -> np.ndarray:
        self._input_shape = inputs.shape
        return super().run_forward(extract_windows(inputs, self._shape))

    def run_backward(self, gradient: np.ndarray, rate: float, propagate: bool = True) -> np.ndarray:
        """As in the base class, but the result has the shape of the input maps."""
        windows = super().run_backward(gradient, rate, propagate)
        return accumulate_windows(windows, self._input_shape, self._shape) if propagate else windows


def extract_windows(maps: np.ndarray, shape: ConvolutionShape) -> np.ndarray:
    """im2col: return float32 of shape (count, output rows, output columns, window size)."""
    count, row_count, column_count, depth = maps.shape
    rows = (row_count - shape.window_rows) // shape.row_stride + 1
    columns = (column_count - shape.window_columns) // shape.column_stride + 1
    size = shape.window_rows * shape.window_columns * depth
    windows = np.empty((count, rows, columns, size), np.float32)
    _transfer_windows(np.ascontiguousarray(maps, np.float32), windows.ravel(), tuple(shape), False)
    return windows


def accumulate_windows(
    windows: np.ndarray, map_shape: tuple[int, ...], shape: ConvolutionShape
) -> np.ndarray:
    """col2im, the adjoint of `extract_windows`: return the sum of `windows` at their positions."""
    maps = np.zeros(map_shape, np.float32)
    _transfer_windows(maps, windows.ravel(), tuple(shape), True)
    return maps


@kernel
def _transfer_windows(
    maps: np.ndarray, windows: np.ndarray, shape: tuple[int, ...], is_adjoint: bool
) -> None:
    """Copy each window of `maps` to the flat `windows`, or if `is_adjoint`, add it from there."""
    count, row_count, column_count, depth = maps.shape
    window_rows, window_columns, row_stride, column_stride = shape
    values, length, position = maps.ravel(), uint64(window_columns * depth), uint64(0)
    for index in range(count):
        for top in range(0, row_count - window_rows + 1, row_stride):
            for left in range(0, column_count - window_columns + 1, column_stride):
                for row in range(top, top + window_rows):
                    start = uint64(((index * row_count + row) * column_count + left) * depth)
                    if is_adjoint:
                        for i in range(length):
                            values[start + i] += windows[position + i]
                    else:
                        for i in range(length):
                            windows[position + i] = values[start + i]
                    position += length


@kernel
def _add_biases(outputs: np.ndarray, biases: np.ndarray, min_output: float) -> None:
    for row in outputs:
        for i in range(len(biases)):
            row[i] = max(row[i] + biases[i], np.float32(min_output))


def _orthogonalize_matrix(matrix: np.ndarray) -> np.ndarray:
    """`matrix` with its singular values set to 1, except near-zero ones (the Muon update rule)."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrix.T @ matrix)
    scales = (np.abs(eigenvalues) + 1e-4 * eigenvalues[-1] + 1e-12) ** -0.5
    return matrix @ ((eigenvectors * scales) @ eigenvectors.T)
