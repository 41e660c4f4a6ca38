"""The commonest changes of shape."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import check_shape
from tosa_validator.mapping.carriers import MOVABLE_TYPES
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps


@maps("RESHAPE", narrow=True, also=MOVABLE_TYPES)
def reshape(op: Call, g: Builder) -> Tensor:
    """RESHAPE. The new shape must be constant, or follow from the shapes of other tensors."""
    x = op.operand(0)
    shape = tuple(_requested_shape(op))
    if -1 in shape:
        shape = _stretched(shape, x.shape)
    return g.reshape(x.value, shape + x.complex_pair)


def _requested_shape(op: Call) -> Sequence[int]:
    given = op.optional(1)
    if given is not None and given.type == "INT32" and len(given.shape) == 1:
        return given.per_axis("the new shape")
    option: Sequence[int] = op.options["new_shape"] or ()
    if not option:
        # TFLite Micro goes by the result's own shape. LiteRT makes a scalar, if it can.
        return () if prod(op.operand(0).shape) == 1 else op.output.tensor.shape
    # Old converters wrote a scalar's shape as [0].
    return () if tuple(option) == (0,) else option


def _stretched(shape: tuple[int, ...], old: tuple[int, ...]) -> tuple[int, ...]:
    """Put in place of -1 the size that keeps the number of elements."""
    at = shape.index(-1)
    others = shape[:at] + shape[at + 1 :]
    check_shape(others)
    count = prod(filter(None, old)) if 0 in others else prod(old)
    size, rest = divmod(count, prod(filter(None, others)))
    if rest:
        raise Invalid(f"the shape {list(old)} cannot become {list(shape)}")
    return (*others[:at], size, *others[at:])


@maps("SQUEEZE", narrow=True, also=MOVABLE_TYPES)
def squeeze(op: Call, g: Builder) -> Tensor:
    """RESHAPE."""
    x = op.operand(0)
    units = {axis for axis, size in enumerate(x.shape) if size == 1}
    dropped = {x.axis(axis) for axis in op.options["squeeze_dims"] or ()} or units
    if dropped - units:
        raise Invalid(f"axis {min(dropped - units)} of {list(x.shape)} cannot be dropped, since its size is not 1")
    return g.reshape(x.value, [size for axis, size in enumerate(x.value.shape) if axis not in dropped])


@maps("EXPAND_DIMS", narrow=True, also=MOVABLE_TYPES)
def expand_dims(op: Call, g: Builder) -> Tensor:
    """RESHAPE. The axis must be constant."""
    x, axis = op.operands(2)
    return g.stack((x.value,), x.new_axis(axis.scalar("the axis")))


@maps("TRANSPOSE", narrow=True, also=MOVABLE_TYPES)
def transpose(op: Call, g: Builder) -> Tensor:
    """TRANSPOSE, or several above rank 6. The order of the axes must be constant."""
    x, permutation = op.operands(2)
    order = [x.axis(axis) for axis in permutation.per_axis("the order of the axes", len(x.shape))]
    return g.transpose(x.value, (*order, *range(len(order), len(x.value.shape))))


@maps("PAD", "PADV2", narrow=True, also=MOVABLE_TYPES)
def pad(op: Call, g: Builder) -> Tensor:
    """PAD, or CONCAT for a value that is computed at run time. The amounts must be constant."""
    x, amounts = op.operands(2)
    padding = amounts.pairs("the padding", len(x.shape))
    value = op.optional(2)
    if value is None:
        return g.pad(x.value, padding, op.output.padding_value)
    value.check_count("the padding value", 1)
    if value.dtype == "i8" and (value.scale, value.zero_point) != (op.output.scale, op.output.zero_point):
        raise Invalid("its padding value is not quantized as its result is", "Quantize the model again.")
    return g.pad(x.value, padding, value.value)


@maps("SHAPE", narrow=True, also=MOVABLE_TYPES)
def shape_of(op: Call, g: Builder) -> Tensor:
    """A constant, into which the arithmetic that follows is folded."""
    shape = op.operand(0).shape
    return g.const("i32", (len(shape),), shape)
