"""The operators that give a position: ARG_MAX, ARG_MIN and BUCKETIZE."""

from __future__ import annotations

from itertools import pairwise
from math import ceil

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps


@maps("ARG_MAX", "ARG_MIN", narrow=True)
def arg_extreme(op: Call, g: Builder) -> Tensor:
    """ARGMAX, on the reversed order for ARG_MIN. An int64 result stays int32 unless it leaves the model."""
    x = op.operand(0)
    axis = x.axis(op.operand(1).scalar("the axis"))
    if not x.shape[axis]:
        raise Invalid(f"axis {axis} of the shape {list(x.shape)} is empty")
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    scores = _scores(g, x, axis, least=op.type == "ARG_MIN")
    if len(x.shape) > g.max_rank:
        scores, axis = g.around(scores, axis), 1
    kept = scores.shape[:axis] + scores.shape[axis + 1 :]
    dtype = op.output.dtype if _leaves_the_model(op) else "i32"
    return g.reshape(g.op("ARGMAX", (scores,), dtype, kept, axis=axis, nan_mode="IGNORE"), shape)


def _leaves_the_model(op: Call) -> bool:
    return len(op.walk.context.stack) == 1 and op.output.tensor in op.walk.subgraph.outputs


def _scores(g: Builder, x: Operand, axis: int, least: bool) -> Tensor:
    """Values of a type that ARGMAX takes, whose first greatest is at the wanted position."""
    if x.is_float:
        return g.unary("NEGATE", x.value) if least else x.value
    if x.dtype == "i32":
        extreme = g.reduce("REDUCE_MIN" if least else "REDUCE_MAX", x.value, (axis,))
        return g.cast(g.binary("EQUAL", x.value, extreme), "i8")
    value = g.cast(x.value, "i8")
    return g.unary("BITWISE_NOT", value) if least else value


@maps("BUCKETIZE", narrow=True)
def bucketize(op: Call, g: Builder) -> Tensor:
    """GREATER against each boundary, and REDUCE_SUM to count those that are passed."""
    x, boundaries = op.operand(0), op.options["boundaries"]
    if any(after < before for before, after in pairwise(boundaries)):
        raise Invalid("its boundaries are not in ascending order", "Sort the boundaries.")
    if not x.is_float:
        least, most = integer_range(x.dtype)
        boundaries = [ceil(max(boundary, least)) for boundary in boundaries if boundary <= most]
    if not boundaries:
        return g.full("i32", x.shape, 0)
    column = g.reshape(x.value, (*x.shape, 1))
    is_ahead = g.binary("GREATER", g.const(x.dtype, (len(boundaries),), boundaries), column)
    # Counting in the operand's own type keeps within its profile.
    counts = g.reduce("REDUCE_SUM", g.select(is_ahead, g.like(column, 0), 1), (len(x.shape),))
    return g.cast(g.reshape(counts, x.shape), "i32")
