"""Multiplying integers by a fraction, which is given as a multiplier and a shift."""

import numpy as np

from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arithmetic import require, require_within
from tosa_validator.interpreter.arrays import Array


class Scale:
    """`multiplier / 2**shift`, which may differ along the last axis. Halves round up, unless it rounds twice."""

    def __init__(self, multiplier: Array, shift: Array, double_round: bool = False) -> None:
        require(multiplier >= 0, rules.MULTIPLIER, "a multiplier is {}", multiplier)
        require_within(shift, (2, 62), rules.SHIFT_RANGE, "a shift is {}, and must be from 2 to 62")
        self._multiplier, self._shift = multiplier.astype(np.int64), shift.astype(np.int64)
        self._half = 1 << (self._shift - 1)
        # The second rounding moves a product this much further from zero.
        self._nudge = (shift > 31).astype(np.int64) << 30 if double_round and shift.max() > 31 else None

    def takes_all_within(self, magnitude: int) -> bool:
        return magnitude < int(self._half.min())

    def require_range(self, value: Array) -> None:
        """Holds values to what a 32-bit multiplier may scale, so that the results are within 2**30."""
        fits = (-self._half <= value) & (value < self._half)
        require(fits, rules.SCALED_RANGE, "the value {} has more bits than its shift of {}", value, self._shift)

    def apply(self, value: Array) -> Array:
        """Scales int64 values in place, and returns them."""
        rounding = self._half
        if self._nudge is not None:
            # These values have 32 bits. So this is -2 * nudge for the negative ones, and 0 for the rest.
            rounding = value & -2 * self._nudge
            rounding += self._half + self._nudge
        value *= self._multiplier
        value += rounding
        value >>= self._shift
        return value
