"""Comparisons, and SELECT, which chooses by their results."""

import numpy as np

from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import computes


@computes("EQUAL")
def equal(input1: Array, input2: Array) -> Array:
    return np.equal(input1, input2)


@computes("GREATER")
def greater(input1: Array, input2: Array) -> Array:
    return input1 > input2


@computes("GREATER_EQUAL")
def greater_equal(input1: Array, input2: Array) -> Array:
    return input1 >= input2


@computes("SELECT", widens=False)
def select(input1: Array, input2: Array, input3: Array) -> Array:
    return np.where(input1, input2, input3)
