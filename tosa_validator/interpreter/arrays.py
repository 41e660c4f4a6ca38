"""TOSA's element types as numpy arrays.

An i4 is held in an int8, an i48 and a shape in an int64, and an mxint8 as its value in a float32. A block-scaled
tensor has the fields `value` and `scale` at every element, so that moving the elements moves their scales.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tosa_validator.core.errors import RunError
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Splat
from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES, SCALE_TYPE
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS, BLOCK_SCALED

Array: TypeAlias = NDArray[Any]

MXINT8_ONE = 64
# The floats that numpy lacks, by their names in ml_dtypes. Importing that can take longer than a whole run, so it waits
# until one is needed.
_NARROW_FLOATS = {
    "bf16": "bfloat16",
    "fp8e4m3": "float8_e4m3fn",
    "fp8e5m2": "float8_e5m2",
    "fp8ue8m0": "float8_e8m0fnu",
    "fp6e2m3": "float6_e2m3fn",
    "fp6e3m2": "float6_e3m2fn",
    "fp4e2m1": "float4_e2m1fn",
}
_PLAIN_TYPES: dict[str, DTypeLike] = {
    **packing.NUMPY_TYPES,
    "i4": np.int8,
    "i48": np.int64,
    "mxint8": np.float32,
    **{name: [("value", np.float32), ("scale", np.float32)] for name in BLOCK_SCALED},
}


@cache
def _numpy_type(dtype: str) -> np.dtype[Any]:
    if dtype not in _NARROW_FLOATS:
        return np.dtype(_PLAIN_TYPES[dtype])
    import ml_dtypes

    narrow: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _NARROW_FLOATS[dtype]))
    return narrow


class _NumpyTypes(Mapping[str, np.dtype[Any]]):
    def __getitem__(self, dtype: str) -> np.dtype[Any]:
        return _numpy_type(dtype)

    def __iter__(self) -> Iterator[str]:
        return iter(_PLAIN_TYPES | _NARROW_FLOATS)

    def __len__(self) -> int:
        return len(_PLAIN_TYPES | _NARROW_FLOATS)


DTYPES = _NumpyTypes()
FLOAT_TYPES = frozenset(name for name, each in ELEMENT_TYPES.items() if not each.integer and name != "bool")


def float_info(dtype: str) -> np.finfo[Any]:
    if dtype not in _NARROW_FLOATS:
        return np.finfo(DTYPES[dtype])
    import ml_dtypes

    info: np.finfo[Any] = ml_dtypes.finfo(DTYPES[dtype])  # type: ignore[no-untyped-call]
    return info


def block_scaled(value: Array, scale: Array) -> Array:
    """Joins values with a scale for each, or for each block of the last axis."""
    joined = np.empty(value.shape, [("value", value.dtype), ("scale", value.dtype)])
    joined["value"] = value
    joined["scale"] = scale if scale.shape == value.shape else np.repeat(scale, BLOCK_SIZE, -1)
    return joined


def real_values(array: Array) -> Array:
    """Returns an array's values in float64, with any block scales applied."""
    if array.dtype.names:
        return np.multiply(array["value"], array["scale"], dtype=np.float64)
    return array.astype(np.float64, copy=False)


def converted(values: ArrayLike, dtype: str, precise: bool = False) -> Array:
    """Returns values as the type holds them. Integers wrap, and floats round to nearest, unless they stay `precise`."""
    array = np.asarray(values)
    if dtype in BLOCK_SCALED:
        value = converted(array["value"], BLOCK_SCALED[dtype], precise)
        return block_scaled(value.astype(np.float64 if precise else np.float32), array["scale"])
    if precise and dtype in FLOAT_TYPES:
        return array.astype(np.float64, copy=False)
    if dtype == "mxint8":
        steps = np.clip(np.rint(np.nan_to_num(array.astype(np.float64)) * MXINT8_ONE), -128, 127)
        return np.asarray(steps / MXINT8_ONE + 0.0, np.float32)
    if dtype in _NARROW_FLOATS and array.dtype != DTYPES[dtype]:
        array = _rounded_to_odd(array.astype(np.float64, copy=False))
    return array.astype(DTYPES[dtype], copy=False)


def _rounded_to_odd(array: Array) -> Array:
    """Narrows to float32 so that a second rounding is still right. ml_dtypes would round to nearest twice."""
    narrow = array.astype(np.float32)
    bits = narrow.view(np.uint32) - (np.abs(narrow) > np.abs(array)).astype(np.uint32)
    return np.asarray(bits | (narrow != array).astype(np.uint32)).view(np.float32)


def constant_array(tensor: Tensor) -> Array:
    """Returns a constant's values in its shape. The array may be read-only, and may view the file."""
    data = tensor.data
    if data is None or not data.known:
        raise RunError(f"the file does not hold the values of the constant {tensor.name!r}")
    if isinstance(data, Splat):
        return np.broadcast_to(unpacked(data.dtype, packing.pack(data.dtype, [data.value]), 1)[0], tensor.shape)
    return unpacked(data.dtype, data.raw(), data.count).reshape(tensor.shape)


def unpacked(dtype: str, data: bytes | memoryview, count: int) -> Array:
    """Reads `count` values that are packed as in a .tosa file."""
    if element := BLOCK_SCALED.get(dtype):
        scales = unpacked(SCALE_TYPE, data[packing.byte_size(element, count) :], packing.block_count(count))
        return block_scaled(unpacked(element, data, count).astype(np.float32), np.repeat(scales, BLOCK_SIZE)[:count])
    if dtype == "bool":
        return np.frombuffer(data, np.uint8, count).astype(bool)
    if dtype == "mxint8":
        return np.frombuffer(data, np.int8, count) / np.float32(MXINT8_ONE)
    width, held = BITS[dtype], DTYPES[dtype]
    if width == 8 * held.itemsize:
        return np.frombuffer(data, held, count)
    bits = np.unpackbits(np.frombuffer(data, np.uint8), count=count * width, bitorder="little").reshape(count, width)
    spare = 8 * held.itemsize - width
    codes = np.packbits(np.pad(bits, ((0, 0), (0, spare))), bitorder="little").view(held)
    return codes << spare >> spare if ELEMENT_TYPES[dtype].integer else codes


def packed(dtype: str, array: Array) -> bytes:
    """Packs an array of the type as a .tosa file does."""
    flat = array.ravel()
    if element := BLOCK_SCALED.get(dtype):
        scales = flat["scale"][::BLOCK_SIZE].astype(DTYPES[SCALE_TYPE])
        return packed(element, flat["value"].astype(DTYPES[element])) + packed(SCALE_TYPE, scales)
    if dtype == "mxint8":
        return packed("i8", (flat * MXINT8_ONE).astype(np.int8))
    if BITS[dtype] == 8 * flat.itemsize:
        return flat.tobytes()
    bits = np.unpackbits(flat.view(np.uint8), bitorder="little").reshape(flat.size, -1)
    return np.packbits(bits[:, : BITS[dtype]], bitorder="little").tobytes()
