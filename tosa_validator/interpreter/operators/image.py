"""RESIZE."""

from typing import NamedTuple

import numpy as np

from tosa_validator.interpreter.arithmetic import is_float
from tosa_validator.interpreter.arrays import Array, real_values
from tosa_validator.interpreter.registry import Shape, computes


class _Samples(NamedTuple):
    """For each output position on one axis: the input positions on either side, and how far past the first it is."""

    lower: Array
    upper: Array
    distance: Array
    unit: int

    def nearest(self) -> Array:
        return np.where(2 * self.distance >= self.unit, self.upper, self.lower)

    def weighted(self, as_fractions: bool) -> list[tuple[Array, Array]]:
        """Returns the positions on each side with their weights."""
        sides = (self.lower, self.unit - self.distance), (self.upper, self.distance)
        return [(at, weight / self.unit if as_fractions else weight) for at, weight in sides]


@computes("RESIZE", widens=False)
def resize(input: Array, scale: Shape, offset: Shape, border: Shape, mode: str) -> Array:
    y = _samples(input.shape[1], scale[0], scale[1], offset[0], border[0])
    x = _samples(input.shape[2], scale[2], scale[3], offset[1], border[1])
    if mode == "NEAREST_NEIGHBOR":
        return input.take(y.nearest(), 1).take(x.nearest(), 2)
    value = real_values(input) if is_float(input) else input.astype(np.int64)
    for axis, samples in (1, y), (2, x):
        trailing = (1,) * (3 - axis)
        lower, upper = (value.take(at, axis) * w.reshape(-1, *trailing) for at, w in samples.weighted(is_float(input)))
        value = lower + upper
    return value


def _samples(size: int, numerator: int, denominator: int, offset: int, border: int) -> _Samples:
    positions = np.arange(offset, (size - 1) * numerator + border + 1, denominator)
    whole, distance = np.divmod(positions, numerator)
    return _Samples(np.maximum(whole, 0), np.minimum(whole + 1, size - 1), distance, numerator)
