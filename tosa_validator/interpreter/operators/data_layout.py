"""Data layout, and the data nodes."""

import numpy as np

from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import Shape, computes


@computes("CONCAT", widens=False)
def concat(input1: list[Array], axis: int) -> Array:
    return np.concatenate(input1, axis)


@computes("PAD", widens=False)
def pad(input1: Array, padding: Shape, pad_const: Array) -> Array:
    before, after = padding[::2], padding[1::2]
    output = np.full([sum(each) for each in zip(before, input1.shape, after, strict=True)], pad_const[0])
    output[_box(before, input1.shape)] = input1
    return output


@computes("RESHAPE", widens=False)
def reshape(input1: Array, shape: Shape) -> Array:
    return input1.reshape(shape)


@computes("RESHAPE_BLOCK_SCALED", widens=False)
def reshape_block_scaled(input: list[Array], new_value_shape: Shape) -> list[Array]:
    values, *scales = input
    return [values.reshape(new_value_shape), *(each.reshape(*new_value_shape[:-1], -1) for each in scales)]


@computes("REVERSE", widens=False)
def reverse(input1: Array, axis: int) -> Array:
    return np.flip(input1, axis)


@computes("SLICE", widens=False)
def slice_(input1: Array, start: Shape, size: Shape) -> Array:
    # A view would keep the whole input in memory.
    return input1[_box(start, size)].copy()


@computes("TILE", widens=False)
def tile(input1: Array, multiples: Shape) -> Array:
    return np.tile(input1, multiples)


@computes("TRANSPOSE", widens=False)
def transpose(input1: Array, perms: Shape) -> Array:
    return input1.transpose(perms)


@computes("CONST", widens=False)
def const(values: Array) -> Array:
    return values


@computes("IDENTITY", widens=False)
def identity(input1: Array) -> Array:
    return input1


def _box(start: Shape, size: Shape) -> tuple[slice, ...]:
    return tuple(slice(first, first + length) for first, length in zip(start, size, strict=True))
