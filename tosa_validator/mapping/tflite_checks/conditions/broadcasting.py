"""The condition on operands that broadcast."""

from __future__ import annotations

from itertools import dropwhile
from math import prod

from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import BOTH, Conditions

conditions = Conditions(need_shapes=True)

_BROADCAST_RANK = 8


def _broadcasts(op: Call) -> bool:
    """Whether the operator runs in its broadcasting kernel. POW has another for a single exponent."""
    shapes = {x.shape for x in op.operands()}
    if _ignores_leading_ones(op):
        shapes = {tuple(dropwhile(lambda size: size == 1, shape)) for shape in shapes}
    return len(shapes) > 1 and (op.type != "POW" or prod(op.operand(1).shape) > 1)


def _ignores_leading_ones(op: Call) -> bool:
    if op.output.quantized and op.output.type in ("INT8", "UINT8", "INT16"):
        return op.type in ("ADD", "DIV", "MUL", "SUB")
    return op.type in ("ADD", "MUL") and op.output.type != "INT16"


@conditions.define(
    "broadcast-rank",
    "ADD BITWISE_XOR DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND LOGICAL_OR "
    "MAXIMUM MINIMUM MUL NOT_EQUAL POW PRELU RIGHT_SHIFT SELECT_V2 SQUARED_DIFFERENCE SUB",
    BOTH,
)
def _few_axes(op: Call) -> str | None:
    for x in op.inputs:
        if x and len(x.shape) > _BROADCAST_RANK and _broadcasts(op):
            return f"it broadcasts at rank {len(x.shape)}, and the kernel needs {_BROADCAST_RANK} or less"
    return None
