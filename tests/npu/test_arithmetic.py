"""Scaling, held against exact fractions."""

from fractions import Fraction
from math import floor, trunc

import numpy as np
import pytest

from tosa_validator.npu.arithmetic import Rounding, Scale

HALF = Fraction(1, 2)


def ties_up(x):
    return floor(x + HALF)


def ties_outward(x):
    return ties_up(x) if x >= 0 else -ties_up(-x)


def twice(second):
    return lambda x, shift: (
        second(Fraction(ties_up(x * 2 ** (shift - 31)), 2 ** (shift - 31))) if shift > 31 else ties_up(x)
    )


EXACT = {
    Rounding.TIES_UP: lambda x, _: ties_up(x),
    Rounding.TIES_OUTWARD: lambda x, _: ties_outward(x),
    Rounding.TO_ZERO: lambda x, _: trunc(x),
    Rounding.DOWN: lambda x, _: floor(x),
    Rounding.DOUBLE_SYMMETRIC: twice(ties_outward),
    Rounding.DOUBLE_ASYMMETRIC: twice(ties_up),
}


@pytest.mark.parametrize("rounding", Rounding)
@pytest.mark.parametrize(("multiplier", "shift"), [(3, 0), (1, 1), (1, 3), (2**30, 31), (2**30, 33), (2**32 - 1, 63)])
@pytest.mark.parametrize("largest", [99, 2**47], ids=["narrow", "past-64-bits"])
def test_a_scale_rounds_as_its_name_says(rounding, multiplier, shift, largest):
    values = [*range(-20, 21), largest, -largest]
    wanted = [EXACT[rounding](Fraction(value * multiplier, 2**shift), shift) for value in values]
    for shifts in shift, np.full(len(values), shift):
        assert Scale(multiplier, shifts, rounding)(np.array(values)).tolist() == wanted
