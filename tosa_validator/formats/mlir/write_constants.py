"""A constant as the text of a `dense<>` attribute. A large one is streamed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosa_validator.formats.mlir import number_text, spelling
from tosa_validator.formats.mlir.printing import Text
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant, Packed, Splat
from tosa_validator.graph.element_types import SCALE_TYPE
from tosa_validator.graph.evaluation_budget import charge

_LOW_NIBBLE = bytes(byte & 15 for byte in range(256))
_HIGH_NIBBLE = bytes(byte >> 4 for byte in range(256))


def constant_text(constant: Constant, shape: Sequence[int], longest: int | None = None) -> Text:
    """Prints a constant. Values are left out past `longest` elements, unless all are the same."""
    dtype = constant.dtype
    type = spelling.shaped(shape, "index") if dtype == "shape" else spelling.type_text(dtype, shape)
    is_shown = longest is None or 0 <= constant.count <= longest or isinstance(constant, Splat)
    if not (constant.known and is_shown):
        return number_text.elided(type)
    if dtype in packing.BLOCK_SCALED:
        return lambda: _block_scaled(constant, shape)
    if dtype == "mxint8":
        return lambda: [f"dense<{type} : {_typed_elements(constant, shape)}>"]
    if isinstance(constant, Splat):
        return f"dense<{element_text(dtype, constant.value) if constant.count else ''}> : {type}"
    if constant.count > number_text.LONGEST_LIST:
        return lambda: number_text.hexadecimal(_stored_chunks(constant), type)
    return lambda: [f"dense<{number_text.listed([element_text(dtype, v) for v in constant.values()], shape)}> : {type}"]


def element_text(dtype: str, value: float) -> str:
    if dtype == "bool":
        return "true" if value else "false"
    return number_text.float_text(dtype, value) if "f" in dtype else str(int(value))


def _stored_chunks(constant: Constant) -> Iterator[bytes | memoryview]:
    """Yields the bytes as MLIR stores them: whole bytes for each element, and exactly 0 or 1 for a boolean."""
    bits = packing.BITS[constant.dtype]
    charge(constant.size)
    if constant.dtype == "bool":
        yield from (bytes(chunk).translate(b"\0" + b"\1" * 255) for chunk in constant.chunks())
    elif bits >= 8:
        yield from constant.chunks()
    elif bits == 4:
        remaining = constant.count
        for chunk in map(bytes, constant.chunks()):
            spread = bytearray(2 * len(chunk))
            spread[::2], spread[1::2] = chunk.translate(_LOW_NIBBLE), chunk.translate(_HIGH_NIBBLE)
            yield memoryview(spread)[:remaining]
            remaining -= len(spread)
    else:
        yield b"".join(packing.pack(constant.dtype, (value,)) for value in constant.values())


def _typed_elements(constant: Constant, shape: Sequence[int]) -> str:
    """For the element types that MLIR has no literals of, each element is a number with a type."""
    if constant.dtype == "mxint8":
        constant = Packed("i8", constant.count, constant.raw())
    suffix = f" : {spelling.ELEMENT_TYPES[constant.dtype]}"
    return number_text.listed([element_text(constant.dtype, value) + suffix for value in constant.values()], shape)


def _block_scaled(constant: Constant, shape: Sequence[int]) -> Iterator[str]:
    element, raw = packing.BLOCK_SCALED[constant.dtype], constant.raw()
    stored_scales = raw[packing.byte_size(element, constant.count) :]
    scales = packing.unpack(SCALE_TYPE, stored_scales, packing.block_count(constant.count))
    listed = ", ".join(element_text(SCALE_TYPE, scale) for scale in scales)
    type = spelling.shaped(shape, f"!tosa.block_scaled<{spelling.BLOCK_SCALED[constant.dtype]}, {{{listed}}}>")
    yield f"dense<{type} : {_typed_elements(Packed(element, constant.count, raw), shape)}>"
