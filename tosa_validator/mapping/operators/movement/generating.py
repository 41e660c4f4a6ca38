"""Operators that make a tensor from a shape, a few numbers or a list of indices."""

from __future__ import annotations

from math import ceil, isfinite, prod

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder, broadcast_shape
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.carriers import MOVABLE_TYPES
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.indexing import as_index, counting


@maps("RANK", narrow=True, also=MOVABLE_TYPES)
def rank(op: Call, g: Builder) -> Tensor:
    """A constant."""
    return g.const("i32", (), (len(op.operand(0).shape),))


@maps("ZEROS_LIKE", narrow=True)
def zeros_like(op: Call, g: Builder) -> Tensor:
    """A constant."""
    x = op.operand(0)
    return g.full("i32" if x.type == "INT64" else x.dtype, x.shape, 0)


@maps("FILL", narrow=True, also=MOVABLE_TYPES)
def fill(op: Call, g: Builder) -> Tensor:
    """A constant, or TILE for a value that is computed at run time. The shape must be constant."""
    shape, value = op.operands(2)
    value.check_count("the value", 1)
    pair = value.complex_pair
    return g.broadcast_to(g.reshape(value.value, pair), (*shape.per_axis("the shape"), *pair))


@maps("BROADCAST_ARGS", narrow=True)
def broadcast_args(op: Call, g: Builder) -> Tensor:
    """A constant, or SELECT for shapes that are computed at run time."""
    first, second = op.operands(2)
    length = max(x.shape_of_rank(1, "a shape")[0] for x in (first, second))
    if first.is_constant and second.is_constant:
        shapes = [tuple(x.per_axis("a shape")) for x in (first, second)]
        return g.const(first.dtype, (length,), broadcast_shape(shapes))
    a, b = (g.pad_axis(x.value, 0, length - x.shape[0], 0, 1) for x in (first, second))
    return g.select(g.binary("EQUAL", a, 1), b, a)


@maps("RANGE", narrow=True)
def number_range(op: Call, g: Builder) -> Tensor:
    """A constant. Its start, limit and step must be constant, since they give its length."""
    first, limit, step = op.operands(3)
    start, stop, delta = first.scalar("the start"), limit.scalar("the limit"), step.scalar("the step")
    if not (delta > 0 and start <= stop) and not (delta < 0 and start >= stop):
        raise Invalid(f"steps of {delta} do not lead from {start} to {stop}")
    steps = as_float32(as_float32(stop - start) / delta) if first.is_float else -((start - stop) // delta)
    if not isfinite(steps) or steps > limits.MAX_INDEX_TABLE:
        raise NotMapped(f"a range of {steps:g} values")
    if not first.is_float:
        return counting(range(start, stop, delta), first.dtype)

    def values() -> bytes:
        """LiteRT adds up the steps, and their rounding errors."""
        import numpy as np

        terms = np.full(ceil(steps), delta, "<f4")
        terms[:1] = start
        return np.add.accumulate(terms, out=terms).tobytes()

    return g.computed("fp32", (ceil(steps),), values)


@maps("ONE_HOT", narrow=True)
def one_hot(op: Call, g: Builder) -> Tensor:
    """EQUAL and SELECT. The depth must be constant."""
    indices, given, on, off = op.operands(4)
    depth, axis = given.scalar("the depth"), op.options["axis"]
    if depth < 0 or axis < -1:
        raise Invalid(f"it has the depth {depth} and the axis {axis}")
    on.check_count("the value for on", 1)
    off.check_count("the value for off", 1)
    axis = indices.new_axis(axis)
    before, after = indices.shape[:axis], indices.shape[axis:]
    # LiteRT keeps the low 32 bits of an index.
    hot = g.reshape(as_index(g, g.cast(indices.value, "i32"), depth), (prod(before), 1, prod(after)))
    is_hot = g.binary("EQUAL", hot, g.reshape(counting(range(depth), hot.dtype), (1, depth, 1)))
    chosen = g.select(is_hot, g.reshape(on.value, (1, 1, 1)), g.reshape(off.value, (1, 1, 1)))
    return g.reshape(chosen, (*before, depth, *after))
