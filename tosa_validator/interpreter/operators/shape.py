"""Shape operators. They work on Python's integers, and load no numpy."""

from collections.abc import Sequence
from operator import add, floordiv, mod, mul, sub
from typing import Protocol

from tosa_validator.core.rules import FaultError
from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.registry import Shape, computes


class _Shaped(Protocol):
    @property
    def shape(self) -> Shape: ...


@computes("ADD_SHAPE")
def add_shape(input1: Shape, input2: Shape) -> Shape:
    return _fitting(tuple(map(add, input1, input2)))


@computes("SUB_SHAPE")
def sub_shape(input1: Shape, input2: Shape) -> Shape:
    return _fitting(tuple(map(sub, input1, input2)))


@computes("MUL_SHAPE")
def mul_shape(input1: Shape, input2: Shape) -> Shape:
    return _fitting(tuple(map(mul, input1, input2)))


@computes("DIV_FLOOR_SHAPE")
def div_floor_shape(input1: Shape, input2: Shape) -> Shape:
    return tuple(map(floordiv, _at_least(0, input1), _at_least(1, input2)))


@computes("DIV_CEIL_SHAPE")
def div_ceil_shape(input1: Shape, input2: Shape) -> Shape:
    return tuple(-(-a // b) for a, b in zip(_at_least(0, input1), _at_least(1, input2), strict=True))


@computes("MOD_SHAPE")
def mod_shape(input1: Shape, input2: Shape) -> Shape:
    return tuple(map(mod, _at_least(0, input1), _at_least(1, input2)))


@computes("MAX_SHAPE")
def max_shape(input1: Shape, input2: Shape) -> Shape:
    return tuple(map(max, input1, input2))


@computes("MIN_SHAPE")
def min_shape(input1: Shape, input2: Shape) -> Shape:
    return tuple(map(min, input1, input2))


@computes("EXP2_SHAPE")
def exp2_shape(input: Shape) -> Shape:
    if (exponent := max(input, default=0)) >= integer_range("shape")[1].bit_length():
        raise FaultError(rules.OVERFLOW, f"2 to the power {exponent} does not fit a shape")
    return tuple(1 << each for each in _at_least(0, input))


@computes("LOG2_FLOOR_SHAPE")
def log2_floor_shape(input: Shape) -> Shape:
    return tuple(each.bit_length() - 1 for each in _at_least(1, input))


@computes("LOG2_CEIL_SHAPE")
def log2_ceil_shape(input: Shape) -> Shape:
    return tuple((each - 1).bit_length() for each in _at_least(1, input))


@computes("CONCAT_SHAPE")
def concat_shape(input: list[Shape]) -> Shape:
    return tuple(value for each in input for value in each)


@computes("SLICE_SHAPE")
def slice_shape(input: Shape, start: Sequence[int], size: Sequence[int]) -> Shape:
    return input[start[0] : start[0] + size[0]]


@computes("CONST_SHAPE")
def const_shape(values: Sequence[int]) -> Shape:
    return tuple(values)


@computes("DIM", widens=False)
def dim(input1: _Shaped, axis: int) -> Shape:
    return (input1.shape[axis],)


@computes("ASSERT_EQUAL_SHAPE")
def assert_equal_shape(input1: Shape, input2: Shape, allow_broadcast: bool) -> None:
    if any(a != b and not (allow_broadcast and 1 in (a, b)) for a, b in zip(input1, input2, strict=True)):
        raise FaultError(rules.OPERAND_VALUE, f"the shapes {list(input1)} and {list(input2)} differ")


def _at_least(least: int, values: Shape) -> Shape:
    if min(values, default=least) < least:
        raise FaultError(rules.SHAPE_DOMAIN, f"an operand holds {min(values)}, and must be at least {least}")
    return values


def _fitting(values: Shape) -> Shape:
    least, greatest = integer_range("shape")
    for value in values:
        if not least <= value <= greatest:
            raise FaultError(rules.OVERFLOW, f"the result {value} does not fit a shape")
    return values
