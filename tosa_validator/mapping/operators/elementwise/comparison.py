"""Comparisons, logic, bitwise operators and selection."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.conversions import WIDE_UNSIGNED, as_integer, from_integer
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.mapping.shared_steps.quantized import align, common_scale, is_quantized, require_one_scale

_HEADROOM = 8


@maps("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", narrow=True)
def compare(op: Call, g: Builder) -> Tensor:
    """EQUAL, GREATER or GREATER_EQUAL. Quantized operands are first brought to one scale with RESCALE."""
    first, second = op.operands(2)
    if first.dtype == "bool":
        differs = g.binary("LOGICAL_XOR", first.value, second.value)
        return differs if op.type == "NOT_EQUAL" else g.unary("LOGICAL_NOT", differs)
    if first.dtype == "i16" and op.type not in ("EQUAL", "NOT_EQUAL"):
        # The kernel orders int16 values as they are stored.
        return g.compare(op.type, as_integer(g, first), as_integer(g, second))
    return g.compare(op.type, *_comparable(g, first, second))


def _comparable(g: Builder, a: Operand, b: Operand) -> list[Tensor]:
    if a.is_float:
        return [a.value, b.value]
    if not (is_quantized(a) and is_quantized(b)):
        return [as_integer(g, a), as_integer(g, b)]
    if a.tensor.scales != b.tensor.scales:
        require_one_scale(a, b)
    # The kernel compares in 256ths of 1, so finer steps may tie. It has no meaning for scales of 1 or more.
    unit = 1.0 if max(a.scale, b.scale) < 1 else common_scale(a, b)
    return [align(g, x, x.scale / unit, _HEADROOM) for x in (a, b)]


@maps("LOGICAL_AND", "LOGICAL_OR")
def logical(op: Call, g: Builder) -> Tensor:
    """The TOSA operator of the same name."""
    a, b = op.operands(2)
    return g.binary(op.type, a.value, b.value)


@maps("BITWISE_XOR", also=WIDE_UNSIGNED)
def bitwise_xor(op: Call, g: Builder) -> Tensor:
    """BITWISE_XOR."""
    a, b = op.operands(2)
    # The offsets of two uint8 carriers cancel, so the result has plain bits.
    bits = g.binary("BITWISE_XOR", a.value, b.value)
    return from_integer(g, bits, op.output) if a.type == "UINT8" else bits


@maps("RIGHT_SHIFT", also=WIDE_UNSIGNED)
def right_shift(op: Call, g: Builder) -> Tensor:
    """ARITHMETIC_RIGHT_SHIFT, or LOGICAL_RIGHT_SHIFT if unsigned. The amount is clamped to the type's width."""
    x, by = op.operands(2)
    value, amount, longest = as_integer(g, x), as_integer(g, by), BITS[x.dtype] - 1
    if x.type == "UINT32":
        amount = g.select(g.binary("GREATER_EQUAL", amount, 0), amount, longest)
        return g.binary("LOGICAL_RIGHT_SHIFT", value, g.clamp(amount, 0, longest))
    shifted = shift_right(g, value, g.clamp(amount, 0, longest))
    return from_integer(g, shifted, op.output)


@maps("SELECT", "SELECT_V2", narrow=True, also=MOVABLE_TYPES)
def select(op: Call, g: Builder) -> Tensor:
    """SELECT."""
    condition, chosen, otherwise = op.operands(3)
    stated = op.output.tensor.shape
    if all(prod(shape) == 1 for shape in (condition.shape, chosen.shape, otherwise.shape, stated)):
        # The kernel takes any mix of shapes for one value, and keeps the one that the file gives the result.
        first, second = (g.reshape(x.value, stated + x.complex_pair) for x in (chosen, otherwise))
        return g.select(g.reshape(condition.value, stated), first, second)
    shape = _shape_of_plain_condition(condition, chosen, otherwise) if op.type == "SELECT" else condition.shape
    pair = (1,) if chosen.type == "COMPLEX64" else ()
    return g.select(g.reshape(condition.value, (*shape, *pair)), chosen.value, otherwise.value)


def _shape_of_plain_condition(condition: Operand, chosen: Operand, otherwise: Operand) -> tuple[int, ...]:
    """SELECT does not broadcast, but a scalar may choose a whole operand, and a vector its rows."""
    if chosen.shape != otherwise.shape or condition.shape not in (chosen.shape, chosen.shape[:1], ()):
        first, second, third = (list(x.shape) for x in (condition, chosen, otherwise))
        raise Invalid(f"a condition of the shape {first} cannot choose between {second} and {third}")
    return condition.shape + (1,) * (len(chosen.shape) - len(condition.shape))
