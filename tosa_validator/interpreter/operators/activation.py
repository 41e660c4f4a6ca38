"""Activation functions."""

import math

import numpy as np

from tosa_validator.interpreter.arithmetic import greater_of, is_float, lesser_of
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import computes


@computes("CLAMP", widens=False)
def clamp(input: Array, min_val: Array, max_val: Array, nan_mode: str) -> Array:
    if not is_float(input):
        return np.clip(input, min_val, max_val)
    return lesser_of(greater_of(input, min_val, nan_mode), max_val, nan_mode)


@computes("ERF")
def erf(input: Array) -> Array:
    return np.fromiter(map(math.erf, input.flat), np.float64, input.size).reshape(input.shape)


@computes("SIGMOID")
def sigmoid(input: Array) -> Array:
    return 1 / (1 + np.exp(-input))


@computes("TANH")
def tanh(input: Array) -> Array:
    return np.tanh(input)
