"""Expands constants that TFLite stores sparsely, or with several values to a byte."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tosa_validator.formats.tflite import model
from tosa_validator.formats.tflite.model import BITS


def expand(tensor: model.Tensor) -> bytes:
    """The bytes of the dense tensor, with a whole byte or more for each value."""
    stored = tensor.data or b""
    values: NDArray[Any]
    if BITS[tensor.type] < 8:
        values = _widen(stored, BITS[tensor.type], signed=not tensor.type.startswith("U"))
    else:
        width = BITS[tensor.type] // 8
        values = np.frombuffer(stored, f"<u{width}", len(stored) // width)
    if tensor.sparsity is not None:
        values = _densify(values, tensor.shape, tensor.sparsity)
    return values[: prod(tensor.shape)].tobytes()


def _widen(stored: bytes | memoryview, bits: int, signed: bool) -> NDArray[Any]:
    fields = np.frombuffer(stored, np.uint8)[:, None] >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
    values: NDArray[Any] = fields.reshape(-1).astype(np.int8)
    sign = 1 << (bits - 1)
    if signed:
        values[values >= sign] -= 2 * sign
    return values


def _densify(values: NDArray[Any], shape: tuple[int, ...], sparsity: model.Sparsity) -> NDArray[Any]:
    """Walk the levels of the stored tree, keeping for each branch where it starts in the dense tensor."""
    strides = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    # The axes of blocks are numbered after the tensor's own, and an axis with blocks counts whole blocks.
    strides += [strides[axis] for axis in sparsity.block_map]
    for axis, dimension in zip(sparsity.traversal_order, sparsity.dimensions, strict=True):
        if axis >= len(shape):
            strides[sparsity.block_map[axis - len(shape)]] *= dimension.dense_size

    starts = np.zeros(1, np.int64)
    for axis, dimension in zip(sparsity.traversal_order, sparsity.dimensions, strict=True):
        if dimension.segments is None or dimension.indices is None:
            starts = (starts[:, None] + np.arange(dimension.dense_size) * strides[axis]).reshape(-1)
        else:
            segments = np.array(dimension.segments[: len(starts) + 1], np.int64)
            indices = np.array(dimension.indices[segments[0] : segments[-1]], np.int64)
            starts = np.repeat(starts, np.diff(segments)) + indices * strides[axis]
    dense = np.zeros(prod(shape), values.dtype)
    dense[starts] = values[: len(starts)]
    return dense
