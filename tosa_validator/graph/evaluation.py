"""Computes a folded node with numpy, as TOSA defines it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tosa_validator.graph.constants import Splat
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import NUMPY_TYPES

Array = NDArray[Any]

_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "ABS": np.abs,
    "ADD": np.add,
    "BITWISE_AND": np.bitwise_and,
    "BITWISE_NOT": np.invert,
    "BITWISE_OR": np.bitwise_or,
    "BITWISE_XOR": np.bitwise_xor,
    "CEIL": np.ceil,
    "EQUAL": np.equal,
    "FLOOR": np.floor,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "INTDIV": lambda a, b: (a - np.fmod(a, b)) // b,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_NOT": np.logical_not,
    "LOGICAL_OR": np.logical_or,
    "LOGICAL_XOR": np.logical_xor,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "RECIPROCAL": np.reciprocal,
    "SELECT": np.where,
    "SUB": np.subtract,
}
_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "REDUCE_ALL": np.all,
    "REDUCE_ANY": np.any,
    "REDUCE_MAX": np.max,
    "REDUCE_MIN": np.min,
    "REDUCE_PRODUCT": np.prod,
    "REDUCE_SUM": np.sum,
}


def array_of(tensor: Tensor) -> Array:
    """A constant's values, in its shape."""
    data = tensor.data
    if data is None:
        raise ValueError(f"{tensor} is not a constant")
    if isinstance(data, Splat):
        return np.broadcast_to(np.array(data.value, NUMPY_TYPES[data.dtype]), tensor.shape)
    return np.frombuffer(data.raw(), NUMPY_TYPES[data.dtype]).reshape(tensor.shape)


def evaluate(op: str, inputs: Sequence[Tensor], attributes: dict[str, Any], result_type: str, count: int) -> Array:
    """The `count` values of the result, flat."""
    dtype = np.dtype(NUMPY_TYPES[result_type])
    if count == 0:
        return np.zeros(0, dtype)
    with np.errstate(all="ignore"):
        arrays = {tensor: array_of(tensor) for tensor in dict.fromkeys(inputs)}
        result = apply_operator(op, [arrays[tensor] for tensor in inputs], attributes, dtype)
        return np.ascontiguousarray(result).astype(dtype, copy=False).reshape(-1)


def apply_operator(op: str, operands: list[Array], attributes: dict[str, Any], dtype: np.dtype[Any]) -> Any:
    x = operands[0]
    if op in _ELEMENTWISE:
        return _ELEMENTWISE[op](*operands)
    if op in _REDUCTIONS:
        return _REDUCTIONS[op](x, axis=attributes["axis"])
    match op:
        case "CAST":
            return _saturate(np.rint(x.astype(np.float64)), dtype) if x.dtype.kind == "f" and dtype.kind == "i" else x
        case "CLAMP":
            return np.clip(x, attributes["min_val"], attributes["max_val"])
        case "CONCAT":
            return np.concatenate(operands, attributes["axis"])
        case "GATHER":
            return np.take_along_axis(x, operands[1][..., None], 1)
        case "MUL":
            return x.astype(dtype, copy=False) * operands[1].astype(dtype, copy=False)
        case "NEGATE":
            return -x if dtype.kind == "f" else _saturate(operands[1][0] - x.astype(np.int64) + operands[2][0], dtype)
        case "PAD":
            return np.pad(x, operands[1].reshape(-1, 2), constant_values=operands[2][0])
        case "REVERSE":
            return np.flip(x, attributes["axis"])
        case "SLICE":
            return x[tuple(slice(start, start + size) for start, size in zip(*operands[1:], strict=True))]
        case "TILE":
            return np.tile(x, operands[1].tolist())
        case "TRANSPOSE":
            return x.transpose(attributes["perms"])
    raise ValueError(f"{op} cannot be folded")


def _saturate(values: Array, dtype: np.dtype[Any]) -> Any:
    return np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max)
