"""Runs a chain of integer nodes on every 8-bit value. Only an export needs this, so the module is imported late."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_validator.graph.evaluation import Array, apply_operator, array_of
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.packing import NUMPY_TYPES, integer_range


def for_every_input(result: Tensor, producer: Callable[[Tensor], Node | None]) -> list[int]:
    """The chain begins at the one tensor that has no producer and is not a constant."""
    values: dict[Tensor, Array] = {}
    pending = [result]
    while pending:
        tensor = pending.pop()
        node = producer(tensor)
        if node is None:
            values[tensor] = np.arange(-128, 128, dtype=np.int8) if tensor.data is None else array_of(tensor).ravel()
        elif missing := [x for x in node.inputs if x not in values]:
            pending += [tensor, *missing]
        elif tensor not in values:
            values[tensor] = _computed(node, [values[x] for x in node.inputs]).astype(NUMPY_TYPES[tensor.dtype])
    entries: list[int] = values[result].tolist()
    return entries


def _computed(node: Node, operands: list[Array]) -> Any:
    if node.op == "TABLE":
        return operands[1][operands[0].astype(int) + 128]
    # Any other constant is one value, repeated.
    operands = [x if tensor.data is None else x[:1] for tensor, x in zip(node.inputs, operands, strict=True)]
    dtype, wide = node.outputs[0].dtype, [x.astype(np.int64) for x in operands]
    if node.op == "RESHAPE":
        return operands[0]
    if node.op == "MUL":
        return _rounded_shift(wide[0] * wide[1], wide[2])
    if node.op == "ARITHMETIC_RIGHT_SHIFT":
        return _rounded_shift(wide[0], wide[1]) if node.attributes["round"] else wide[0] >> wide[1]
    if node.op == "RESCALE":
        x, multiplier, shift, in_zero, out_zero = wide
        product = (x - in_zero) * multiplier
        if node.attributes["rounding_mode"] == "DOUBLE_ROUND" and shift[0] > 31:
            product += np.where(x >= in_zero, 1 << 30, -(1 << 30))
        return np.clip(_rounded_shift(product, shift) + out_zero, *integer_range(dtype))
    return apply_operator(node.op, operands, node.attributes, np.dtype(NUMPY_TYPES[dtype]))


def _rounded_shift(x: Array, shift: Array) -> Any:
    return (x + (1 << shift >> 1)) >> shift
