"""What the shape operators compute, so that the rules of the operators that take their results can be settled."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from tosa_validator.engine import tensors
from tosa_validator.engine.context import Context
from tosa_validator.graph.constants import Constant, Elided, Listed
from tosa_validator.graph.nodes import Node, Tensor, is_dynamic

# An exponent above this is past every level, and is cut down to it so that the power stays small.
_GREATEST_EXPONENT = 128
_ELEMENTWISE: dict[str, Callable[..., int]] = {
    "ADD_SHAPE": operator.add,
    "SUB_SHAPE": operator.sub,
    "MUL_SHAPE": operator.mul,
    "MOD_SHAPE": operator.mod,
    "DIV_FLOOR_SHAPE": operator.floordiv,
    "DIV_CEIL_SHAPE": lambda dividend, divisor: -(-dividend // divisor),
    "MAX_SHAPE": max,
    "MIN_SHAPE": min,
    "EXP2_SHAPE": lambda exponent: 1 << min(exponent, _GREATEST_EXPONENT),
    "LOG2_FLOOR_SHAPE": lambda value: value.bit_length() - 1,
    "LOG2_CEIL_SHAPE": lambda value: (value - 1).bit_length(),
}


def compute(context: Context, node: Node, sources: dict[Tensor, int]) -> Constant | None:
    """The output of a node that has passed its rules, or None if a fault elsewhere leaves it open."""
    output = node.outputs[0]
    if not context.levels.any_fits or output.dtype != "shape" or any(map(is_dynamic, (*node.inputs, output))):
        return None
    if node.op == "DIM":
        return Listed("shape", [node.inputs[0].shape[node.attributes["axis"]]])
    if any(sources[tensor] not in (tensors.CONSTANT, tensors.LITERAL) for tensor in node.inputs):
        return None
    inputs = [context.shape_values.get(tensor, tensor.data) for tensor in node.inputs]
    operands = [data.values() for data in inputs if data and data.known]
    values = _result(node.op, operands) if len(operands) == len(inputs) else None
    return Elided("shape", output.shape[0]) if values is None else Listed("shape", values)


def _result(op: str, operands: list[Sequence[int]]) -> Sequence[int] | None:
    if op == "CONCAT_SHAPE":
        return [value for operand in operands for value in operand]
    if op == "SLICE_SHAPE":
        values, (start,), (size,) = operands
        return values[start : start + size]
    return list(map(_ELEMENTWISE[op], *operands)) if op in _ELEMENTWISE else None
