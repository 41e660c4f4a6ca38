"""TFLite tensors as the types and constants of MLIR's `tfl` dialect."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from tosa_validator.formats.mlir import number_text
from tosa_validator.formats.mlir.printing import Text
from tosa_validator.formats.mlir.spelling import quote, shaped
from tosa_validator.formats.tflite.model import Sparsity, Tensor

# tosa-checker leaves out the values of a constant with more elements than this, when asked to.
LONGEST_UNELIDED = 16

ELEMENT_TYPES = {
    "FLOAT16": "f16", "BFLOAT16": "bf16", "FLOAT32": "f32", "FLOAT64": "f64", "BOOL": "i1",
    "INT2": "i2", "INT4": "i4", "INT8": "i8", "INT16": "i16", "INT32": "i32", "INT64": "i64",
    "UINT4": "ui4", "UINT8": "ui8", "UINT16": "ui16", "UINT32": "ui32", "UINT64": "ui64",
    "FLOAT8_E4M3FN": "f8E4M3FN", "FLOAT8_E5M2": "f8E5M2", "COMPLEX64": "complex<f32>", "COMPLEX128": "complex<f64>",
}  # fmt: skip
_FLOAT_DTYPES = {"FLOAT16": "fp16", "FLOAT32": "fp32", "FLOAT64": "fp64"}
_SUB_BYTE_BITS = {"INT2": 2, "INT4": 4, "UINT4": 4}
_NARROW_STORAGE = {"INT8": "i8<-127:127>", "UINT8": "u8<1:255>"}


def element_type(name: str) -> str:
    return ELEMENT_TYPES.get(name) or f"!tf_type.{name.lower()}"


def has_narrow_range(tensor: Tensor) -> bool:
    """Whether, as a constant, it is taken for weights, which leave the lowest value unused."""
    return bool(tensor.scales) and tensor.type in _NARROW_STORAGE


def tensor_type(tensor: Tensor, constant: bool = False, narrow: bool = False) -> str:
    element = _quantized(tensor, narrow) if tensor.scales else element_type(tensor.type)
    return shaped(tensor.shape if constant else tensor.signature or tensor.shape, element)


def _quantized(tensor: Tensor, narrow: bool) -> str:
    storage = _NARROW_STORAGE[tensor.type] if narrow else element_type(tensor.type).replace("ui", "u")
    steps = [
        number_text.float_text("fp64", scale) + (f":{zero_point}" if zero_point else "")
        for scale, zero_point in zip(tensor.scales, [*tensor.zero_points, *[0] * len(tensor.scales)], strict=False)
    ]
    parameters = f", {steps[0]}" if len(steps) == 1 else f":{tensor.channel_axis}, {{{','.join(steps)}}}"
    return f"!quant.uniform<{storage}:f32{parameters}>"


class Values:
    """The attribute that holds a constant's values, as text on demand."""

    def __init__(self, type: str, shape: Sequence[int] | None, data: bytes | memoryview | None) -> None:
        """With no `shape`, they are as many as `data` holds. With no `data`, they are zeros."""
        self._type = type
        self._data = data
        self._shape = (len(self._array()),) if shape is None else shape

    @classmethod
    def of(cls, tensor: Tensor) -> Values:
        """Quantized values are signless."""
        type = tensor.type.removeprefix("U") if tensor.scales else tensor.type
        return cls(type, tensor.shape, None if tensor.sparsity else tensor.data)

    def text(self, elide: bool) -> Text:
        return lambda: self._pieces(elide)

    def _pieces(self, elide: bool) -> Iterator[str]:
        type, count = shaped(self._shape, element_type(self._type)), math.prod(self._shape)
        if self._data is None:
            zero = number_text.float_text("fp32", 0.0) if "FLOAT" in self._type else "0"
            yield f"dense<{zero if count else ''}> : {type}"
        elif self._type == "STRING":
            hidden = elide and count > LONGEST_UNELIDED
            yield number_text.elided(type) if hidden else f"dense<{self._strings(self._data, count)}> : {type}"
        else:
            yield from self._numbers(type, count, elide)

    def _numbers(self, type: str, count: int, elide: bool) -> Iterator[str]:
        array = self._array()[:count]
        is_splat = bool((array == array[:1]).all())
        if elide and count > LONGEST_UNELIDED and not is_splat:
            yield number_text.elided(type)
        elif array.dtype.kind in "cV" or (count > number_text.LONGEST_LIST and not is_splat):
            yield from number_text.hexadecimal([array.tobytes()], type)
        else:
            items = [self._item(value) for value in array[: 1 if is_splat else count].tolist()]
            yield f"dense<{number_text.listed(items, self._shape)}> : {type}"

    def _array(self) -> npt.NDArray[Any]:
        data = self._data or b""
        if bits := _SUB_BYTE_BITS.get(self._type):
            packed = np.frombuffer(data, np.uint8 if self._type.startswith("U") else np.int8)
            # Each element goes to the top of the byte, so that shifting it back extends its sign.
            columns = [(packed << (8 - bits - at)) >> (8 - bits) for at in range(0, 8, bits)]
            return np.ravel(np.asarray(columns), order="F")
        name = self._type.lower()
        dtype = np.dtype(name if name in np.sctypeDict else "V2" if name == "bfloat16" else "V1")
        return np.frombuffer(data, dtype, len(data) // dtype.itemsize)

    def _item(self, value: float) -> str:
        if self._type in _FLOAT_DTYPES:
            return number_text.float_text(_FLOAT_DTYPES[self._type], value)
        return str(value).lower()

    def _strings(self, data: bytes | memoryview, count: int) -> str:
        """The buffer holds the count, an offset for each string and one for the end, then the text."""
        if len(data) < 4 * (count + 2):
            return ""
        offsets = struct.unpack_from(f"<{count + 1}I", data, 4)
        items = [quote(bytes(data[offsets[at] : offsets[at + 1]])) for at in range(count)]
        return number_text.listed(items, self._shape)


def sparsity_text(sparsity: Sparsity) -> str:
    dimensions = ", ".join(
        f"<format =  {'DENSE' if each.indices is None else 'SPARSE_CSR'}, dense_size = {each.dense_size}, "
        f"segments = {list(each.segments or ())}, indices = {list(each.indices or ())}>"
        for each in sparsity.dimensions
    )
    order = f"traversal_order = {list(sparsity.traversal_order)}, block_map = {list(sparsity.block_map)}"
    return f"#tfl.sparsity_parameter<{order}, dim_metadata = {dimensions}>"
