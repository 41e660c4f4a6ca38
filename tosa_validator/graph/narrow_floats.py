"""The number formats that `struct` lacks: bf16, the 8-, 6- and 4-bit floats, and block-scaled types."""

from __future__ import annotations

import bisect
import functools
import math
import struct
from collections.abc import Sequence

from tosa_validator.graph import packing

# Exponent bits and fraction bits. Each has a sign bit above them.
_LAYOUT = {
    "bf16": (8, 7), "fp8e4m3": (4, 3), "fp8e5m2": (5, 2), "fp6e2m3": (2, 3), "fp6e3m2": (3, 2), "fp4e2m1": (2, 1),
}  # fmt: skip
_WITH_INFINITY = ("bf16", "fp8e5m2")
_NAN_CODE = {"bf16": 0x7FC0, "fp8e4m3": 0x7F, "fp8e5m2": 0x7E, "fp8ue8m0": 0xFF}
_SCALE_BIAS = 127
_MXINT8_ONE = 64


def unpack(dtype: str, data: bytes | memoryview, count: int) -> list[float]:
    if dtype in packing.BLOCK_SCALED:
        element = packing.BLOCK_SCALED[dtype]
        scales = unpack(packing.SCALE_TYPE, data[packing.byte_size(element, count) :], packing.block_count(count))
        return [value * scales[at // packing.BLOCK_SIZE] for at, value in enumerate(unpack(element, data, count))]
    return [decode(dtype, code) for code in _split(data, packing.BITS[dtype], count)]


def pack(dtype: str, values: Sequence[float]) -> bytes:
    if dtype in packing.BLOCK_SCALED:
        element = packing.BLOCK_SCALED[dtype]
        starts = range(0, len(values), packing.BLOCK_SIZE)
        scales = [_block_scale(element, values[start : start + packing.BLOCK_SIZE]) for start in starts]
        scaled = [value / scales[at // packing.BLOCK_SIZE] for at, value in enumerate(values)]
        return pack(element, [0.0 if math.isnan(v) else v for v in scaled]) + pack(packing.SCALE_TYPE, scales)
    return _join([encode(dtype, value) for value in values], packing.BITS[dtype])


def decode(dtype: str, code: int) -> float:
    """The value of one element's bits."""
    if dtype == "mxint8":
        return ((code ^ 128) - 128) / _MXINT8_ONE
    if dtype == "fp8ue8m0":
        return math.nan if code == _NAN_CODE[dtype] else math.ldexp(1.0, code - _SCALE_BIAS)
    negative, index = divmod(code, 1 << sum(_LAYOUT[dtype]))
    magnitudes = _magnitudes(dtype)
    if index < len(magnitudes):
        magnitude = magnitudes[index]
    else:
        magnitude = math.inf if index == len(magnitudes) and dtype in _WITH_INFINITY else math.nan
    return -magnitude if negative else magnitude


def encode(dtype: str, value: float) -> int:
    """The bits of the nearest value, ties to even. A type with no infinity saturates."""
    if math.isnan(value):
        if dtype not in _NAN_CODE:
            raise packing.PackingError(f"{dtype} has no NaN")
        return _NAN_CODE[dtype]
    if dtype == "mxint8":
        return round(min(max(value * _MXINT8_ONE, -128), 127)) & 255
    if dtype == "fp8ue8m0":
        return _nearest([math.ldexp(1.0, code - _SCALE_BIAS) for code in range(255)], value)
    magnitudes = _magnitudes(dtype)
    index = _nearest(magnitudes, abs(value))
    if dtype in _WITH_INFINITY and abs(value) >= magnitudes[-1] + (magnitudes[-1] - magnitudes[-2]) / 2:
        index += 1
    return index | (math.copysign(1, value) < 0) << sum(_LAYOUT[dtype])


@functools.cache
def _magnitudes(dtype: str) -> tuple[float, ...]:
    """The finite values from zero up, each at the index that is its code."""
    exponent_bits, fraction_bits = _LAYOUT[dtype]
    one, bias = 1 << fraction_bits, (1 << (exponent_bits - 1)) - 1
    not_finite = one if dtype in _WITH_INFINITY else int(dtype in _NAN_CODE)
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
