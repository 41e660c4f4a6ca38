"""The number formats that `struct` lacks: bf16, the 8-, 6- and 4-bit floats, and block-scaled types.

A check reads their attributes and literals through this, without numpy. The interpreter uses ml_dtypes for arrays.
"""

from __future__ import annotations

import bisect
import functools
import math
import struct
from collections.abc import Sequence

from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES, SCALE_TYPE, PackingError

_SCALE_BIAS = 127
_MXINT8_ONE = 64


def unpack(dtype: str, data: bytes | memoryview, count: int) -> list[float]:
    return [decode(dtype, code) for code in _split(data, ELEMENT_TYPES[dtype].bits, count)]


def pack(dtype: str, values: Sequence[float]) -> bytes:
    if element := ELEMENT_TYPES[dtype].element:
        starts = range(0, len(values), BLOCK_SIZE)
        scales = [_block_scale(element, values[start : start + BLOCK_SIZE]) for start in starts]
        scaled = [value / scales[at // BLOCK_SIZE] for at, value in enumerate(values)]
        return pack(element, [0.0 if math.isnan(v) else v for v in scaled]) + pack(SCALE_TYPE, scales)
    return _join([encode(dtype, value) for value in values], ELEMENT_TYPES[dtype].bits)


def decode(dtype: str, code: int) -> float:
    """The value of one element's bits."""
    if dtype == "mxint8":
        return ((code ^ 128) - 128) / _MXINT8_ONE
    if dtype == "fp8ue8m0":
        return math.nan if code == ELEMENT_TYPES[dtype].nan else math.ldexp(1.0, code - _SCALE_BIAS)
    negative, index = divmod(code, 1 << sum(ELEMENT_TYPES[dtype].fields))
    magnitudes = _magnitudes(dtype)
    if index < len(magnitudes):
        magnitude = magnitudes[index]
    else:
        magnitude = math.inf if index == len(magnitudes) and ELEMENT_TYPES[dtype].infinity else math.nan
    return -magnitude if negative else magnitude


def encode(dtype: str, value: float) -> int:
    """The bits of the nearest value, ties to even. A type with no infinity saturates."""
    if math.isnan(value):
        nan = ELEMENT_TYPES[dtype].nan
        if nan is None:
            raise PackingError(f"{dtype} has no NaN")
        return nan
    if dtype == "mxint8":
        return round(min(max(value * _MXINT8_ONE, -128), 127)) & 255
    if dtype == "fp8ue8m0":
        return _nearest([math.ldexp(1.0, code - _SCALE_BIAS) for code in range(255)], value)
    magnitudes = _magnitudes(dtype)
    index = _nearest(magnitudes, abs(value))
    if ELEMENT_TYPES[dtype].infinity and abs(value) >= magnitudes[-1] + (magnitudes[-1] - magnitudes[-2]) / 2:
        index += 1
    return index | (math.copysign(1, value) < 0) << sum(ELEMENT_TYPES[dtype].fields)


@functools.cache
def _magnitudes(dtype: str) -> tuple[float, ...]:
    """The finite values from zero up, each at the index that is its code."""
    exponent_bits, fraction_bits = ELEMENT_TYPES[dtype].fields
    one, bias = 1 << fraction_bits, (1 << (exponent_bits - 1)) - 1
    not_finite = one if ELEMENT_TYPES[dtype].infinity else int(ELEMENT_TYPES[dtype].nan is not None)
    fields = (divmod(code, one) for code in range((one << exponent_bits) - not_finite))
    return tuple(
        math.ldexp(fraction + (one if exponent else 0), max(exponent, 1) - bias - fraction_bits)
        for exponent, fraction in fields
    )


def _nearest(ascending: Sequence[float], value: float) -> int:
    above = min(max(bisect.bisect_left(ascending, value), 1), len(ascending) - 1)
    middle = (ascending[above - 1] + ascending[above]) / 2
    return above if value > middle or (value == middle and above % 2 == 0) else above - 1


def _block_scale(element: str, block: Sequence[float]) -> float:
    """The power of two that brings the block's largest value into the element type's top binade."""
    if not all(map(math.isfinite, block)):
        return math.nan
    top = 1.0 if element == "mxint8" else _magnitudes(element)[-1]
    exponent = math.frexp(max(map(abs, block)))[1] - math.frexp(top)[1]
    return math.ldexp(1.0, min(max(exponent, -_SCALE_BIAS), _SCALE_BIAS))


def _split(data: bytes | memoryview, bits: int, count: int) -> Sequence[int]:
    if bits == 16:
        return struct.unpack_from(f"<{count}H", data)
    starts = (divmod(at * bits, 8) for at in range(count))
    return [int.from_bytes(data[byte : byte + 2], "little") >> shift & (1 << bits) - 1 for byte, shift in starts]


def _join(codes: Sequence[int], bits: int) -> bytes:
    groups = (codes[start : start + 8] for start in range(0, len(codes), 8))
    return b"".join(
        sum(code << at * bits for at, code in enumerate(group)).to_bytes((len(group) * bits + 7) // 8, "little")
        for group in groups
    )
