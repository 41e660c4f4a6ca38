"""C's conversions between TFLite's types, on their carriers."""

from __future__ import annotations

from math import inf

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.shared_steps import floats
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_left, shift_right

# The types whose carriers read the upper half of their range as negative.
WIDE_UNSIGNED = ("UINT16", "UINT32", "UINT64")


def convert(g: Builder, x: Operand, output: Result) -> Tensor:
    """Floats are truncated and saturate, integers wrap, and a complex number loses its imaginary part."""
    if x.type == output.type:
        return x.value
    if output.type == "COMPLEX64":
        real = _as_float(g, x)
        return join_parts(g, real, g.full("fp32", real.shape, 0))
    if output.is_float:
        return g.cast(_as_float(g, x), output.dtype)
    if x.is_float:
        return _from_float(g, _as_float(g, x), output)
    value = as_integer(g, x)
    if output.dtype == "bool":
        return g.cast(value, "bool")
    if x.type == "UINT32" and output.dtype == "i64":
        return g.binary("BITWISE_AND", g.cast(value, "i64"), (1 << 32) - 1)
    # An int64 that is sure to fit stays an i32.
    return value if output.type == "INT64" else from_integer(g, value, output)


def as_integer(g: Builder, x: Operand) -> Tensor:
    """A bool's or an integer's own value as an i32. Types of 32 bits or more stay as they are."""
    if BITS[x.dtype] >= 32:
        return x.value
    wide = g.cast(x.value, "i32")
    if x.type == "UINT8":
        return g.add(wide, UINT8_OFFSET)
    return g.binary("BITWISE_AND", wide, (1 << 16) - 1) if x.type == "UINT16" else wide


def from_integer(g: Builder, value: Tensor, output: Result) -> Tensor:
    """The low bits of an integer, in the output's carrier."""
    if BITS[output.dtype] < 32:
        value = g.cast(value, "i32")
    result = g.cast(value, output.dtype)
    return g.binary("BITWISE_XOR", result, -UINT8_OFFSET) if output.type == "UINT8" else result


def _as_float(g: Builder, x: Operand) -> Tensor:
    if x.type == "COMPLEX64":
        return part(g, x.value, 0)
    if x.dtype == "bool":
        return g.select(x.value, g.scalar("fp32", 1, len(x.shape)), 0)
    value = _int64_to_float(g, x.value) if x.dtype == "i64" else g.cast(x.value, "fp32")
    if x.type in WIDE_UNSIGNED:
        return g.select(floats.is_negative(g, value), g.add(value, 2.0 ** BITS[x.dtype]), value)
    return g.add(value, UINT8_OFFSET) if x.type == "UINT8" else value


def _from_float(g: Builder, value: Tensor, output: Result) -> Tensor:
    if output.dtype == "bool":
        return g.unary("LOGICAL_NOT", g.binary("EQUAL", value, 0))
    whole = floats.truncate(g, value)
    if output.type == "UINT8":
        whole = g.sub(whole, UINT8_OFFSET)
    elif output.type in WIDE_UNSIGNED:
        modulus = 2.0 ** BITS[output.dtype]
        upper_half = g.clamp(g.sub(whole, modulus), -inf, -1)
        whole = g.select(g.binary("GREATER_EQUAL", whole, modulus / 2), upper_half, g.clamp(whole, 0, inf))
    return _float_to_int64(g, whole) if output.dtype == "i64" else g.cast(whole, output.dtype)


def _int64_to_float(g: Builder, x: Tensor) -> Tensor:
    """CAST takes an i64 only to i32, so each half goes apart. A low half that reads as negative borrows one."""
    if x.data is not None:
        return g.cast(x, "fp32")
    high, low = (g.cast(g.cast(half, "i32"), "fp32") for half in (shift_right(g, x, 32), x))
    return g.add(g.mul(g.select(floats.is_negative(g, low), g.add(high, 1), high), 2.0**32), low)


def _float_to_int64(g: Builder, whole: Tensor) -> Tensor:
    """CAST gives an i64 only from i32, so the number goes in three pieces of its own sign, each of which fits one."""
    if whole.data is not None:
        return g.cast(whole, "i64")
    pieces = []
    for bits in (32, 16):
        piece = floats.truncate(g, g.mul(whole, 2.0**-bits))
        whole = g.sub(whole, g.mul(piece, 2.0**bits))
        pieces.append(shift_left(g, g.cast(g.cast(piece, "i32"), "i64"), bits))
    return g.add(g.add(*pieces), g.cast(g.cast(whole, "i32"), "i64"))


def part(g: Builder, pairs: Tensor, which: int) -> Tensor:
    """The real (0) or imaginary (1) parts of complex numbers."""
    return g.reshape(g.slice_axis(pairs, len(pairs.shape) - 1, which, 1), pairs.shape[:-1])


def join_parts(g: Builder, real: Tensor, imaginary: Tensor) -> Tensor:
    return g.concat([g.reshape(x, (*x.shape, 1)) for x in (real, imaginary)], len(real.shape))
