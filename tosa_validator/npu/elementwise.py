"""The operations that take their inputs element by element."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tosa_validator.npu.arithmetic import UNIT, Array, Rounding, Scale, Shape, wrapped
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.feature_maps import Input
from tosa_validator.npu.machine import Machine

Function: TypeAlias = Callable[..., Array]

# The functions that both families have, by the parameter of their command.
MUL, ADD, SUB, MIN, MAX, LRELU, ABS, CLZ, SHR, SHL = range(10)


@dataclass(frozen=True)
class Operand:
    """An input, whose axes of length 1 are broadcast."""

    input: Input
    scale: Scale = UNIT


@dataclass(frozen=True)
class Elementwise:
    function: Function
    operands: tuple[Operand, ...]
    shape: Shape

    def __call__(self, machine: Machine) -> Array:
        result = self.function(*(each.scale(each.input.read(machine)) for each in self.operands))
        return result if result.shape == self.shape else np.broadcast_to(result, self.shape)


def leaky_relu(above: Scale, below: Scale) -> Function:
    return lambda values: np.where(values < 0, below(values), above(values))


def leading_zeros(values: Array) -> Array:
    """Counts in 32 bits, as Vela expects when it drops the widening of a narrower input."""
    # A float's exponent is the length of a whole number in bits.
    lengths: Array = np.frexp(values % (1 << 32))[1]
    return 32 - lengths.astype(np.int64)


def shift_right(rounding: Rounding) -> Function:
    return lambda values, counts: Scale(1, _counts(counts, 63), rounding)(np.broadcast_arrays(values, counts)[0])


def shift_left(values: Array, counts: Array) -> Array:
    return wrapped(values << _counts(counts, 31), 32)


def shift_in_zeros(bits: int) -> Function:
    return lambda values, counts: values % (1 << bits) >> _counts(counts, 31)


def _counts(counts: Array, most: int) -> Array:
    if counts.min() < 0 or counts.max() > most:
        raise NotModelled(f"shifts by {counts.min()} to {counts.max()} bits")
    return counts


def divide(dividends: Array, divisors: Array) -> Array:
    """Rounds towards zero."""
    if not divisors.all():
        raise FaultyFile("it divides by zero")
    quotients: Array = (dividends - np.fmod(dividends, divisors)) // divisors
    return quotients


def comparison(holds: Function) -> Function:
    """Truth is all ones."""
    return lambda first, second: np.where(holds(first, second), np.int64(-1), np.int64(0))


PLAIN: dict[int, Function] = {
    MUL: np.multiply,
    ADD: np.add,
    SUB: np.subtract,
    MIN: np.minimum,
    MAX: np.maximum,
    ABS: np.abs,
    CLZ: leading_zeros,
    SHL: shift_left,
}
