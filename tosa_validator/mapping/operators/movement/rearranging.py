"""Repeating, mirroring and spreading out a tensor's elements."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_SCALARS, MOVABLE_TYPES
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps


@maps("TILE", narrow=True, also=MOVABLE_TYPES)
def tile(op: Call, g: Builder) -> Tensor:
    """TILE. The multiples must be constant."""
    x, multiples = op.operands(2)
    return g.tile(x.value, (*multiples.per_axis("the list of multiples", len(x.shape)), *[1] * len(x.complex_pair)))


@maps("BROADCAST_TO", narrow=True, also=MOVABLE_TYPES)
def broadcast_to(op: Call, g: Builder) -> Tensor:
    """RESHAPE and TILE. The new shape must be constant."""
    x, shape = op.operands(2)
    return g.broadcast_to(x.value, (*shape.per_axis("the new shape"), *x.complex_pair))


@maps("REVERSE_V2", narrow=True, also=MOVABLE_TYPES)
def reverse(op: Call, g: Builder) -> Tensor:
    """A REVERSE for each axis. The axes must be constant."""
    x, given = op.operands(2)
    axes = [x.axis(axis) for axis in given.per_axis("the list of axes")]
    if len(set(axes)) < len(axes):
        raise Invalid(f"the axes {axes} repeat")
    result = x.value
    for axis in axes:
        result = g.reverse(result, axis)
    return result


@maps("MIRROR_PAD", narrow=True, also=MOVABLE_TYPES)
def mirror_pad(op: Call, g: Builder) -> Tensor:
    """SLICE, REVERSE and CONCAT. The amounts must be constant."""
    x, amounts = op.operands(2)
    skipped = int(op.options["mode"] == "REFLECT")
    result = x.value
    for axis, (before, after) in enumerate(amounts.pairs("the padding", len(x.shape))):
        if before or after:
            end = x.shape[axis] - skipped
            if min(before, after) < 0 or max(before, after) > end:
                raise Invalid(f"axis {axis} of {list(x.shape)} cannot be mirrored by {before} and {after}")
            head, tail = g.slice_axis(result, axis, skipped, before), g.slice_axis(result, axis, end - after, after)
            result = g.concat((g.reverse(head, axis), result, g.reverse(tail, axis)), axis)
    return result


@maps("DILATE", narrow=True, also=MOVABLE_SCALARS)
def dilate(op: Call, g: Builder) -> Tensor:
    """PAD, RESHAPE and SLICE for each axis. The dilations must be constant."""
    x, dilations, filler = op.operands(3)
    filler.check_count("the padding value", 1)
    result = x.value
    for axis, step in enumerate(dilations.per_axis("the list of dilations", len(x.shape))):
        if step < 1:
            raise Invalid(f"a dilation is {step}, but must be at least 1")
        result = g.spread(result, axis, step, filler.value)
    return result


@maps("DENSIFY")
def densify(op: Call, g: Builder) -> Tensor:
    """The dense constant."""
    x = op.operand(0)
    if not x.is_constant:
        raise Invalid("its operand is not a constant", "Convert the model again.")
    return x.value
