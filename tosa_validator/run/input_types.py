"""Converts the user's array to the type of an input, or says why it cannot be."""

import numpy as np

from tosa_validator.core.errors import UsageError
from tosa_validator.formats.array_files import is_narrow_float
from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES, SCALE_TYPE
from tosa_validator.graph.packing import BLOCK_SCALED, integer_range
from tosa_validator.interpreter.arrays import DTYPES, FLOAT_TYPES, Array, block_scaled, converted, real_values
from tosa_validator.interpreter.operators.type_conversion import cast_to_block_scaled
from tosa_validator.run.ports import Port

_BLOCK_FIELDS = ("value", "scale")


def require_numbers(port: Port, array: Array) -> None:
    fields = [array.dtype[name] for name in _BLOCK_FIELDS] if array.dtype.names == _BLOCK_FIELDS else [array.dtype]
    if any(each.kind not in "biufcV" or each.names or each.shape for each in fields):
        raise UsageError(f"the input {port} takes an array of numbers, not of {array.dtype}")


@np.errstate(all="ignore")
def converted_for(port: Port, array: Array) -> Array:
    """Floats are rounded, and whole numbers must fit. Raises UsageError for a value that would lose its meaning."""
    array = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    if array.dtype.names and port.type in BLOCK_SCALED:
        return _with_scales(port, array)
    if array.dtype.kind == "V" and not is_narrow_float(array.dtype):
        return _from_bits(port, array)
    if array.dtype.kind == "c" and port.dtype.kind != "c":
        raise UsageError(_refusal(port, array))
    if port.dtype.kind in "biu":
        return _whole(port, array)
    if element := BLOCK_SCALED.get(port.type):
        return converted(block_scaled(*cast_to_block_scaled(array.astype(np.float64), BLOCK_SIZE, element)), port.type)
    rounded = converted(array, port.type) if port.type in FLOAT_TYPES else array.astype(port.dtype, order="C")
    if rounded.dtype != array.dtype or port.type == "mxint8":
        _require_fit(port, array, (np.isnan(rounded) == np.isnan(array)) & (np.isinf(rounded) == np.isinf(array)))
    return rounded


def _with_scales(port: Port, array: Array) -> Array:
    value, scale = (array[name].astype(np.float64) for name in _BLOCK_FIELDS)
    shared = real_values(converted(scale[..., ::BLOCK_SIZE], SCALE_TYPE)).repeat(BLOCK_SIZE, -1)
    if not np.array_equal(scale, shared, equal_nan=True):
        raise UsageError(f"the input {port} takes one power of two as the scale of every {BLOCK_SIZE} values")
    return converted(block_scaled(value, scale), port.type)


def _from_bits(port: Port, array: Array) -> Array:
    """numpy saves a float of ml_dtypes as bare bytes."""
    if array.dtype.names or not is_narrow_float(port.dtype) or array.itemsize != port.dtype.itemsize:
        raise UsageError(_refusal(port, array))
    return array.view(port.dtype)


def _whole(port: Port, array: Array) -> Array:
    if array.dtype.kind not in "biu" and port.scale is not None:
        advice = f"quantize them with the scale {port.scale:.9g} and zero point {port.zero_point}"
        raise UsageError(f"{_refusal(port, array)}: {advice}")
    is_signless = port.type in DTYPES and ELEMENT_TYPES[port.type].integer
    whole: Array = array.astype(port.dtype, order="C")
    # TOSA's integers have no sign of their own, so an unsigned array of the same width gives its bits.
    if not (is_signless and array.dtype == f"u{whole.itemsize}"):
        _require_fit(port, array, whole == array)
    if is_signless:
        least, greatest = integer_range(port.type)
        _require_fit(port, array, (least <= whole) & (whole <= greatest))
    return whole


def _require_fit(port: Port, array: Array, fits: Array) -> None:
    if not fits.all():
        raise UsageError(f"{_refusal(port, array)} that do not fit it, such as {array.flat[fits.argmin()]!s}")


def _refusal(port: Port, array: Array) -> str:
    return f"the input {port} cannot take {array.dtype} values"
