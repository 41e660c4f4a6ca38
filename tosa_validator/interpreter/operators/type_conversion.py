"""Type conversion."""

import ml_dtypes
import numpy as np

from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES
from tosa_validator.graph.packing import BITS, BLOCK_SCALED, integer_range
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arithmetic import is_float, require, require_within, scaled, unsigned, zero_point
from tosa_validator.interpreter.arrays import DTYPES, FLOAT_TYPES, MXINT8_ONE, Array, block_scaled
from tosa_validator.interpreter.binding import Call
from tosa_validator.interpreter.registry import computes

_GREATEST_SCALE_EXPONENT = 127


@computes("CAST")
def cast(input: Array, input_unsigned: bool, out_t: str) -> Array:
    if out_t in BLOCK_SCALED:
        return block_scaled(*cast_to_block_scaled(input, BLOCK_SIZE, BLOCK_SCALED[out_t]))
    if out_t == "bool":
        return np.not_equal(input, 0)
    if is_float(input) and out_t not in FLOAT_TYPES:
        require(~np.isnan(input), rules.NAN_TO_INTEGER, "an input is NaN")
        return np.clip(np.rint(input), *integer_range(out_t))
    return unsigned(input) if input_unsigned else input


@computes("CAST_FROM_BLOCK_SCALED")
def cast_from_block_scaled(input_data: Array, input_scale: Array, block_size: int) -> Array:
    return input_data * np.repeat(input_scale, block_size, -1)


@computes("CAST_TO_BLOCK_SCALED")
def cast_to_block_scaled(input_data: Array, block_size: int, out_t: str) -> list[Array]:
    blocks = input_data.reshape(*input_data.shape[:-1], -1, block_size)
    scale = _block_scale(np.abs(blocks).max(-1), out_t)
    data = (blocks / scale[..., None]).reshape(input_data.shape)
    # The scale makes such a block NaN, whatever its elements hold.
    return [data if ELEMENT_TYPES[out_t].nan else np.nan_to_num(data), scale]


@computes("RESCALE")
def rescale(input: Array, multiplier: Array, shift: Array, call: Call, out_t: str) -> Array:
    input_zp = zero_point(call.input_zp, "input_zp", call.input_unsigned)
    output_zp = zero_point(call.output_zp, "output_zp", call.output_unsigned)
    value = np.atleast_1d(unsigned(input) if call.input_unsigned else input).astype(np.int64)
    if input_zp:
        value -= input_zp
    # An exact single rounding is within what INEXACT_ROUND allows.
    value = scaled(value, multiplier, shift, scale32=call.scale32, double_round=call.rounding_mode == "DOUBLE_ROUND")
    if output_zp:
        value += output_zp
        require_within(value, integer_range("i32"), rules.OVERFLOW, "adding output_zp gives {}, which does not fit i32")
    least, greatest = (0, (1 << BITS[out_t]) - 1) if call.output_unsigned else integer_range(out_t)
    return np.clip(value, least, greatest, out=value).reshape(input.shape)


def _block_scale(max_abs: Array, value_t: str) -> Array:
    """Returns the least power of two by which a block must be divided for no value to round past its type's range."""
    if value_t == "mxint8":
        greatest, step = 127 / MXINT8_ONE, 1 / MXINT8_ONE
    else:
        info = ml_dtypes.finfo(DTYPES[value_t])  # type: ignore[no-untyped-call]
        greatest, step = float(info.max), 2.0 ** (info.maxexp - 1 - info.nmant)
    fraction, exponent = np.frexp(max_abs / (greatest + step / 2))
    if value_t == "fp8e4m3":
        # Its greatest value is even, so a tie still rounds down to it.
        exponent = exponent - (fraction == 0.5)
    limit = _GREATEST_SCALE_EXPONENT
    exponent = np.where(max_abs == 0, -limit, np.clip(exponent, -limit, limit))
    return np.where(np.isfinite(max_abs), np.ldexp(1.0, exponent), np.nan)
