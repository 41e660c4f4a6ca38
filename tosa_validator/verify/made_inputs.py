"""Inputs that we make: random ones from a seed, and those at the extremes."""

from collections.abc import Callable

import numpy as np

from tosa_validator.verify.runner_types import Array

# Makes the values of one input from its type, its shape, and whether it is quantized.
Maker = Callable[[np.dtype[np.generic], tuple[int, ...], bool, np.random.Generator], Array]

# Floats have no ends that a model could be expected to bear, so these stand in for them.
_USUAL_FLOAT = 2.0
_LARGE_FLOAT = 100.0
_SMALL_FLOAT = 1e-3
_FLOAT_NOISE = 0.02
# A wide integer that is not quantized is most often an index, a count or a divisor.
_USUAL_INTEGERS = (1, 7)


def random_values(
    dtype: np.dtype[np.generic], shape: tuple[int, ...], quantized: bool, rng: np.random.Generator
) -> Array:
    """Floats from -2 to 2, quantized integers over their whole range, and other integers from 1 to 7."""
    if dtype.kind in "fc":
        return _floats(dtype, shape, lambda size: rng.uniform(-_USUAL_FLOAT, _USUAL_FLOAT, size))
    low, high = _ends(dtype) if quantized or dtype.kind == "b" else _USUAL_INTEGERS
    return np.asarray(rng.integers(low, high, shape, endpoint=True), dtype)


def mild_values(
    dtype: np.dtype[np.generic], shape: tuple[int, ...], quantized: bool, rng: np.random.Generator
) -> Array:
    """For operators that refuse others: positive floats, the top quarter of a quantized range, and ones."""
    if dtype.kind in "fc":
        return _floats(dtype, shape, lambda size: rng.uniform(0.1, _USUAL_FLOAT, size))
    if not quantized:
        return np.ones(shape, dtype)
    low, high = _ends(dtype)
    return np.asarray(rng.integers(high - (high - low) // 4, high, shape, endpoint=True), dtype)


def lowest_values(
    dtype: np.dtype[np.generic], shape: tuple[int, ...], quantized: bool, _: np.random.Generator
) -> Array:
    return np.full(shape, _extremes(dtype, quantized)[0], dtype)


def highest_values(
    dtype: np.dtype[np.generic], shape: tuple[int, ...], quantized: bool, _: np.random.Generator
) -> Array:
    return np.full(shape, _extremes(dtype, quantized)[1], dtype)


def mixed_extremes(
    dtype: np.dtype[np.generic], shape: tuple[int, ...], quantized: bool, rng: np.random.Generator
) -> Array:
    """Each integer is at one end or the other. Floats are of either sign and of very different sizes."""
    if dtype.kind not in "fc":
        return np.asarray(rng.choice(_extremes(dtype, quantized), shape), dtype)
    low, high = np.log([_SMALL_FLOAT, _LARGE_FLOAT])
    return _floats(dtype, shape, lambda size: rng.choice([-1, 1], size) * np.exp(rng.uniform(low, high, size)))


def from_texture(
    dtype: np.dtype[np.generic], texture: Array, quantized: bool, rows: int | None, rng: np.random.Generator
) -> Array:
    """Values from 0 to 1, spread between the extremes, or for a wide integer over the `rows` of a table.

    Floats get some noise, since flat ones only magnify rounding.
    """
    low, high = _extremes(dtype, quantized and dtype.itemsize < 8)
    if rows and dtype.kind in "iu" and dtype.itemsize >= 4 and not quantized:
        high = rows - 1
    values = low + texture.astype(np.float64) * (high - low)
    if dtype.kind in "fc":
        return _floats(dtype, texture.shape, lambda size: rng.normal(0, _FLOAT_NOISE, size)) + values.astype(dtype)
    return np.asarray(np.rint(values), dtype)


EXTREMES: dict[str, Maker] = {"lowest": lowest_values, "highest": highest_values, "mixed extreme": mixed_extremes}


def _floats(dtype: np.dtype[np.generic], shape: tuple[int, ...], draw: Callable[[tuple[int, ...]], Array]) -> Array:
    if dtype.kind == "f":
        return np.asarray(draw(shape), dtype)
    pairs = draw((*shape, 2))
    return np.asarray(pairs[..., 0] + 1j * pairs[..., 1], dtype)


def _ends(dtype: np.dtype[np.generic]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.name).min, np.iinfo(dtype.name).max)


def _extremes(dtype: np.dtype[np.generic], quantized: bool) -> tuple[float, float]:
    if dtype.kind in "fc":
        return -_USUAL_FLOAT, _USUAL_FLOAT
    return _ends(dtype) if quantized or dtype.itemsize < 4 else (0, _USUAL_INTEGERS[1])
