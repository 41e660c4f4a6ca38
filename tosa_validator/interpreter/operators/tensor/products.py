"""Convolutions and matrix products."""

import numpy as np

from tosa_validator.interpreter.accumulator import Accumulator
from tosa_validator.interpreter.arithmetic import is_float, magnitude, zero_point
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.binding import Call
from tosa_validator.interpreter.operators.type_conversion import cast_from_block_scaled
from tosa_validator.interpreter.registry import Shape, computes
from tosa_validator.interpreter.windows import Axis, sliding, taps


@computes("CONV2D", "CONV3D")
def conv(input: Array, weight: Array, bias: Array, call: Call) -> Array:
    value, weight = _centred_operands(input, weight, call)
    return _convolved(value, weight, call, call.acc_t).biased(bias)


@computes("CONV2D_BLOCK_SCALED")
def conv2d_block_scaled(input_data: Array, weight_data: Array, bias: Array, block_size: int, call: Call) -> Array:
    value = cast_from_block_scaled(input_data, call.input_scale, block_size)
    weight = cast_from_block_scaled(weight_data, call.weight_scale, block_size)
    return _convolved(value, weight, call, call.out_t).biased(bias)


@computes("DEPTHWISE_CONV2D")
def depthwise_conv2d(input: Array, weight: Array, bias: Array, call: Call) -> Array:
    value, weight = _centred_operands(input, weight, call)
    y, x = axes = sliding(input.shape, weight.shape[:2], call.pad, call.stride, call.dilation)
    height, width, channels, multiples = weight.shape
    shape = (len(input), y.windows, x.windows, channels * multiples)
    acc = Accumulator(shape, call.acc_t, _reach(value, weight, (0, 1)))
    value = (value.repeat(multiples, -1) if multiples > 1 else value).astype(acc.dtype, copy=False)
    weight = weight.astype(acc.dtype, copy=False).reshape(height, width, 1, -1)
    for tap in taps(axes):
        elements = value[tap.elements]
        # With weights for a whole row, numpy's inner loop is not just a few channels long.
        acc.add(tap.windows, elements * weight[tap.kernel].repeat(elements.shape[2], 0))
    return acc.biased(bias)


@computes("TRANSPOSE_CONV2D")
def transpose_conv2d(input: Array, weight: Array, bias: Array, out_pad: Shape, stride: Shape, call: Call) -> Array:
    value, weight = _centred_operands(input, weight, call)
    # Each element of the input has a window on the output, where a convolution has it the other way round.
    y, x = axes = [
        Axis((count - 1) * step + before + after + kernel, count, kernel, -before, step)
        for count, kernel, before, after, step in zip(
            input.shape[1:3], weight.shape[1:3], out_pad[::2], out_pad[1::2], stride, strict=True
        )
    ]
    acc = Accumulator((len(input), y.size, x.size, len(weight)), call.acc_t, _reach(value, weight, (1, 2, 3)))
    value, weight = value.astype(acc.dtype, copy=False), np.moveaxis(weight.astype(acc.dtype, copy=False), 0, -1)
    for tap in taps(axes):
        acc.add_products(tap.elements, value[tap.windows], weight[tap.kernel])
    return acc.biased(bias)


@computes("MATMUL")
def matmul(A: Array, B: Array, A_zp: Array, B_zp: Array, call: Call) -> Array:
    left, right = _centred(A, A_zp, "A_zp", call.A_t), _centred(B, B_zp, "B_zp", call.B_t)
    acc = Accumulator((*A.shape[:2], B.shape[2]), call.out_t, _reach(left, right, (1,)))
    acc.add_products(..., left.astype(acc.dtype, copy=False), right.astype(acc.dtype, copy=False))
    return acc.total()


@computes("MATMUL_T")
def matmul_t(A: Array, B: Array, A_zp: Array, B_zp: Array, call: Call) -> Array:
    return matmul(A, B.swapaxes(1, 2), A_zp, B_zp, call)


@computes("MATMUL_T_BLOCK_SCALED")
def matmul_t_block_scaled(A_data: Array, A_scale: Array, B_data: Array, B_scale: Array, block_size: int) -> Array:
    right = cast_from_block_scaled(B_data, B_scale, block_size)
    return cast_from_block_scaled(A_data, A_scale, block_size) @ right.swapaxes(1, 2)


def _convolved(value: Array, weight: Array, call: Call, acc_t: str) -> Accumulator:
    axes = sliding(value.shape, weight.shape[1:-1], call.pad, call.stride, call.dilation)
    shape = (len(value), *(axis.windows for axis in axes), len(weight))
    acc = Accumulator(shape, acc_t, _reach(value, weight, tuple(range(1, weight.ndim))))
    value, weight = value.astype(acc.dtype, copy=False), np.moveaxis(weight.astype(acc.dtype, copy=False), 0, -1)
    for tap in taps(axes):
        acc.add_products(tap.windows, value[tap.elements], weight[tap.kernel])
    return acc


def _centred_operands(input: Array, weight: Array, call: Call) -> tuple[Array, Array]:
    value = _centred(input, call.input_zp, "input_zp", call.in_t)
    return value, _centred(weight, call.weight_zp, "weight_zp", call.weight_t)


def _centred(values: Array, zp: Array, name: str, dtype: str) -> Array:
    """Takes away the zero point. An int16 holds what is left, since only 8-bit values have one."""
    offset = zero_point(zp, name, dtype)
    return values if is_float(values) else np.subtract(values, offset, dtype=np.int16)


def _reach(value: Array, weight: Array, summed_axes: Shape) -> int:
    """Bounds the magnitude of every partial sum of products of integers."""
    if is_float(value):
        return 0
    return magnitude(value) * int(np.abs(weight, dtype=np.int32).sum(summed_axes, np.int64).max())
