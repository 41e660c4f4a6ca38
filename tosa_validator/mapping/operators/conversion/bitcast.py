"""Reading the bits of one type as another."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES, SUB_BYTE_BITS
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_left, shift_right
from tosa_validator.mapping.shared_steps.rescaling import flip_uint8


@maps("BITCAST", also=MOVABLE_TYPES)
def bitcast(op: Call, g: Builder) -> Tensor:
    """Shifts and CASTs between integer types. Between floats and integers, the operand must be constant."""
    x, output = op.operand(0), op.output
    if x.type == output.type:
        return x.value
    if x.type in SUB_BYTE_BITS or output.type == "BOOL":
        raise NotMapped(f"reading {x.type.lower()} as {output.type.lower()}")
    shape = _result_shape(x.shape, _width(x), _width(output)) + ((2,) if output.type == "COMPLEX64" else ())
    bits = flip_uint8(g, x.value, entering=False) if x.type == "UINT8" else x.value
    if (data := bits.data) is not None:
        bits = g.computed(output.dtype, shape, lambda: bytes(data.raw()))
    elif bits.dtype != output.dtype:
        if x.is_float or output.is_float:
            raise NotMapped(f"reading {x.type.lower()} as {output.type.lower()} at run time")
        bits = _regrouped(g, g.cast(bits, "i8") if bits.dtype == "bool" else bits, BITS[output.dtype])
    bits = g.reshape(bits, shape)
    return flip_uint8(g, bits, entering=True) if output.type == "UINT8" else bits


def _width(tensor: Result) -> int:
    return BITS[tensor.dtype] * (2 if tensor.type == "COMPLEX64" else 1)


def _result_shape(shape: tuple[int, ...], old: int, new: int) -> tuple[int, ...]:
    if old >= new:
        return shape if old == new else (*shape, old // new)
    if shape[-1:] != (new // old,):
        raise Invalid(f"the last axis of {list(shape)} must have {new // old} elements, to make one of {new} bits")
    return shape[:-1]


def _regrouped(g: Builder, x: Tensor, width: int) -> Tensor:
    """Halve or double the width of the elements until it is right. The low half comes first."""
    while (bits := BITS[x.dtype]) > width:
        whole = g.reshape(x, (prod(x.shape), 1))
        halves = g.concat((whole, shift_right(g, whole, bits // 2)), 1)
        x = g.cast(halves, f"i{bits // 2}")
    while (bits := BITS[x.dtype]) < width:
        halves = g.cast(g.reshape(x, (prod(x.shape) // 2, 2)), f"i{2 * bits}")
        low = g.binary("BITWISE_AND", g.slice_axis(halves, 1, 0, 1), (1 << bits) - 1)
        x = g.binary("BITWISE_OR", low, shift_left(g, g.slice_axis(halves, 1, 1, 1), bits))
    return x
