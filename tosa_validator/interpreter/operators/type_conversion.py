"""Type conversion."""

import numpy as np

from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES
from tosa_validator.graph.packing import BITS, BLOCK_SCALED, integer_range
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arithmetic import is_float, magnitude, require, require_fit, unsigned, zero_point
from tosa_validator.interpreter.arrays import DTYPES, FLOAT_TYPES, MXINT8_ONE, Array, block_scaled, float_info
from tosa_validator.interpreter.binding import Call
from tosa_validator.interpreter.registry import computes
from tosa_validator.interpreter.scaling import Scale

_GREATEST_SCALE_EXPONENT = 127
# RESCALE makes several passes over its values, so it takes as many at a time as the processor's cache holds.
_VALUES_IN_CACHE = 1 << 15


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
    input_zp = zero_point(call.input_zp, "input_zp", call.in_t, call.input_unsigned)
    output_zp = zero_point(call.output_zp, "output_zp", out_t, call.output_unsigned)
    stored = unsigned(input) if call.input_unsigned else input
    # An exact single rounding is within what INEXACT_ROUND allows.
    scale = Scale(multiplier, shift, call.rounding_mode == "DOUBLE_ROUND")
    if not call.scale32:
        result = scale.apply(np.atleast_1d(stored).astype(np.int64) - input_zp)
        require_fit(result, "i32", "a scaled value")
        require_fit(result + output_zp, "i32", "a scaled value with output_zp")
    elif not scale.takes_all_within(magnitude(stored) + abs(input_zp)):
        scale.require_range(np.atleast_1d(stored).astype(np.int64) - input_zp)
    least, greatest = (0, (1 << BITS[out_t]) - 1) if call.output_unsigned else integer_range(out_t)
    rows = stored.reshape(-1, len(multiplier))
    output, step = np.empty(rows.shape, DTYPES[out_t]), max(1, _VALUES_IN_CACHE // len(multiplier))
    for start in range(0, len(rows), step):
        value = rows[start : start + step].astype(np.int64)
        value = scale.apply(value - input_zp if input_zp else value).astype(np.int32)
        value += output_zp
        output[start : start + step] = value.clip(least, greatest, out=value)
    return output.reshape(input.shape)


def _block_scale(max_abs: Array, value_t: str) -> Array:
    """Returns the least power of two by which a block must be divided for no value to round past its type's range."""
    if value_t == "mxint8":
        greatest, step = 127 / MXINT8_ONE, 1 / MXINT8_ONE
    else:
        info = float_info(value_t)
        greatest, step = float(info.max), 2.0 ** (info.maxexp - 1 - info.nmant)
    fraction, exponent = np.frexp(max_abs / (greatest + step / 2))
    if value_t == "fp8e4m3":
        # Its greatest value is even, so a tie still rounds down to it.
        exponent = exponent - (fraction == 0.5)
    limit = _GREATEST_SCALE_EXPONENT
    exponent = np.where(max_abs == 0, -limit, np.clip(exponent, -limit, limit))
    return np.where(np.isfinite(max_abs), np.ldexp(1.0, exponent), np.nan)
