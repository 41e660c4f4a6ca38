"""Numbers of each element type, as int64 or float64 until `held` gives them their own type."""

from collections.abc import Iterable
from functools import cache
from math import pi, prod

import numpy as np
from numpy.random import RandomState

from tosa_rules.language import is_integer
from tosa_validator.graph.constants import Packed
from tosa_validator.graph.element_types import BLOCK_SIZE, SCALE_TYPE
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS, BLOCK_SCALED, integer_range
from tosa_validator.interpreter.arrays import Array, block_scaled, converted, float_info, packed
from tosa_validator.suite.draft import Shape

_NARROWER_BITS = (8, 16, 32)
# The fraction bits of the floats to which a CAST may round.
_FRACTION_BITS = (2, 3, 7, 10)


def span(dtype: str) -> tuple[int, int]:
    """The least and greatest value of an integer type. An i4 may not be -8."""
    least, greatest = integer_range(dtype)
    return least + (dtype == "i4"), greatest


def whole(random: RandomState, least: int, greatest: int, shape: Shape) -> Array:
    """Whole numbers within both ends, which repeat only once the range is used up."""
    count, choices = prod(shape), greatest - least + 1
    if choices > max(4 * count, 256):
        return random.randint(least, greatest + 1, shape, np.int64)
    rounds = random.random_sample((count // choices + 1, choices)).argsort(-1)
    return np.reshape(least + rounds.ravel()[:count], shape)


def signs(random: RandomState, shape: Shape) -> Array:
    return np.asarray(random.randint(0, 2, shape, np.int64) * 2 - 1)


def usual(random: RandomState, dtype: str, shape: Shape) -> Array:
    """Distinct values. No float is so much greater than another that it hides it in a sum."""
    if dtype == "bool":
        return whole(random, 0, 1, shape)
    if is_integer(dtype):
        values = whole(random, *span(dtype), shape)
        return np.asarray(values >> whole(random, 0, BITS[dtype] - 12, shape) if BITS[dtype] > 16 else values)
    if dtype == SCALE_TYPE:
        return np.asarray(2.0 ** whole(random, -3, 3, shape))
    return np.asarray(signs(random, shape) * 2 ** random.uniform(-2, 1 if dtype.endswith("mxint8") else 2.5, shape))


@cache
def landmarks(dtype: str) -> Array:
    """The few values of which every pair is worth trying: the ends of the range, and those around zero and one."""
    if dtype == "bool":
        return np.array([0, 1])
    if is_integer(dtype):
        least, greatest = span(dtype)
        values = [least, least + 1, greatest - 1, greatest, least // 2, -(least // 2), -2, -1, 0, 1, 2, 3, 2**24 + 1]
        values += [
            each for bits in _NARROWER_BITS for half in [1 << bits - 1] for each in (-half, half - 1, half, 2 * half)
        ]
        return _within(dtype, values)
    if dtype in BLOCK_SCALED or dtype in (SCALE_TYPE, "mxint8"):
        return np.array([0.5, 1.0] if dtype == SCALE_TYPE else [-1.5, -0.0, 0.0, 0.5, 1.0])
    info = float_info(dtype)
    largest, normal, tiny, step = map(float, (info.max, info.smallest_normal, info.smallest_subnormal, info.eps))
    sizes = np.array([np.inf, largest, 0.0, tiny, normal, 0.5, 1.0, 1.5])
    return _kept(np.array([np.nan, *sizes, *-sizes, normal - tiny, 1 - step / 2, 1 + step, 2.0, 2.5]), dtype)


@cache
def sweep(dtype: str) -> Array:
    """More values to try one at a time: every byte, each power of two, and ties in rounding with their neighbours."""
    if is_integer(dtype):
        powers = [sign * (1 << bit) + step for bit in range(BITS[dtype]) for sign in (1, -1) for step in (-1, 0, 1)]
        ties = [(1 << 24) + 3, (1 << 25) + 2, (1 << 11) + 3]
        return _within(dtype, range(-128, 128) if BITS[dtype] <= 8 else powers + ties)
    if dtype in BLOCK_SCALED or dtype in ("bool", SCALE_TYPE, "mxint8"):
        return landmarks(dtype)
    info = float_info(dtype)
    halves = [each + 0.5 for each in (0, 1, 2, 3, 4)]
    halves += [2.0 ** (bits - 1) + each for bits in _NARROWER_BITS for each in (-1, -0.5, 0.5)]
    halves += [1 + odd * 2.0 ** -(bits + 1) for bits in _FRACTION_BITS for odd in (1, 3)]
    near = np.outer([*halves, 448, 65504, 65520, 2.0**-25], 1 + float(info.eps) * np.array([-1, -0.5, 0, 1])).ravel()
    exponents = np.concatenate([np.linspace(info.minexp, info.maxexp - 1, 30), np.linspace(-8, 7, 40)])
    sizes = np.concatenate([near, 2.0**exponents, np.arange(1, 9) * pi / 2])
    return _kept(np.concatenate([sizes, -sizes]), dtype)


def _within(dtype: str, values: Iterable[int]) -> Array:
    least, greatest = span(dtype)
    return np.unique([each for each in values if least <= each <= greatest])


def _kept(values: Array, dtype: str) -> Array:
    """The values as the type rounds them, less those that it would turn into a NaN or an infinity."""
    with np.errstate(all="ignore"):
        rounded = converted(values, dtype).astype(np.float64)
    return np.asarray(rounded[(np.isnan(rounded) == np.isnan(values)) & (np.isinf(rounded) == np.isinf(values))])


def special(random: RandomState, dtype: str, shape: Shape) -> Array:
    """As many as fit of the landmarks and the sweep, among usual values.

    A long last axis begins with a plane of each landmark, so that a window or a reduction may hold nothing else.
    """
    marks = landmarks(dtype)
    values = usual(random, dtype, shape)
    planes = len(marks) if shape and shape[-1] > len(marks) + 8 else 0
    rest = values[..., planes:] if shape else values
    chosen = np.concatenate(
        [random.permutation(marks), random.permutation(sweep(dtype)), np.tile(marks, rest.size // 4 // len(marks))]
    )
    flat = np.concatenate([chosen, rest.ravel()])[: rest.size]
    rest[...] = random.permutation(flat).reshape(rest.shape)
    if planes:
        values[..., :planes] = marks
    return values


def held(random: RandomState, dtype: str, values: Array) -> Array:
    """Returns values in their own type. Each block of a block-scaled type gets a scale."""
    if dtype in BLOCK_SCALED:
        blocks = (*values.shape[:-1], values.shape[-1] // BLOCK_SIZE)
        values = block_scaled(values, usual(random, SCALE_TYPE, blocks))
    with np.errstate(all="ignore"):
        return converted(values, dtype)


def constant_like(tensor: Tensor, array: Array) -> Tensor:
    """A constant with the tensor's type and name, and the array's shape and values."""
    return Tensor(tensor.dtype, array.shape, Packed(tensor.dtype, array.size, packed(tensor.dtype, array)), tensor.name)
