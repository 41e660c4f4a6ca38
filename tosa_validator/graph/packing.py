"""TOSA's element types as little-endian bytes."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import cache
from typing import Any

from tosa_validator.graph import narrow_floats
from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES, SCALE_TYPE, PackingError

BITS = {name: each.bits for name, each in ELEMENT_TYPES.items()}
# Each block-scaled type with the type of its elements. It is packed as all the elements, then a scale for each block.
BLOCK_SCALED = {name: each.element for name, each in ELEMENT_TYPES.items() if each.element}
_STRUCT_CODE = {name: each.code for name, each in ELEMENT_TYPES.items() if each.code}
NUMPY_TYPES = {name: f"<{code}" for name, code in _STRUCT_CODE.items()}


@cache
def integer_range(dtype: str) -> tuple[int, int]:
    """The least and the greatest value that the type's bits hold."""
    half = 1 << (BITS[dtype] - 1)
    return -half, half - 1


def block_count(count: int) -> int:
    return -(-count // BLOCK_SIZE)


def byte_size(dtype: str, count: int) -> int:
    return (BITS[dtype] * count + 7) // 8 + (block_count(count) if dtype in BLOCK_SCALED else 0)


def unpack(dtype: str, data: bytes | memoryview, count: int) -> Sequence[Any]:
    if dtype == "i48":
        return [int.from_bytes(data[at : at + 6], "little", signed=True) for at in range(0, 6 * count, 6)]
    if dtype == "i4":
        return [((data[at >> 1] >> 4 * (at & 1) & 15) ^ 8) - 8 for at in range(count)]
    if dtype not in _STRUCT_CODE:
        if element := BLOCK_SCALED.get(dtype):
            scales = unpack(SCALE_TYPE, data[byte_size(element, count) :], block_count(count))
            return [value * scales[at // BLOCK_SIZE] for at, value in enumerate(unpack(element, data, count))]
        return narrow_floats.unpack(dtype, data, count)
    return struct.unpack_from(f"<{count}{_STRUCT_CODE[dtype]}", data)


def pack(dtype: str, values: Sequence[Any]) -> bytes:
    """Packs values as bytes, rounding floats. Raises PackingError for one that the type cannot hold."""
    if dtype in ("i4", "i48") and len(values):
        low, high = integer_range(dtype)
        if not low <= min(values) <= max(values) <= high:
            raise PackingError(f"values from {min(values)} to {max(values)} do not fit {dtype}")
    if dtype == "i48":
        return b"".join(value.to_bytes(6, "little", signed=True) for value in values)
    if dtype == "i4":
        padded = [*values, 0]
        return bytes(padded[at] & 15 | (padded[at + 1] & 15) << 4 for at in range(0, len(values), 2))
    if dtype not in _STRUCT_CODE:
        return narrow_floats.pack(dtype, values)
    try:
        return struct.pack(f"<{len(values)}{_STRUCT_CODE[dtype]}", *values)
    except struct.error as error:
        raise PackingError(f"a value does not fit {dtype}: {error}") from None
    except OverflowError:
        return b"".join(_pack_float(_STRUCT_CODE[dtype], value) for value in values)


def _pack_float(code: str, value: float) -> bytes:
    """A value too large for its type rounds to infinity, where `struct` refuses it."""
    try:
        return struct.pack(f"<{code}", value)
    except OverflowError:
        return struct.pack(f"<{code}", value * float("inf"))
