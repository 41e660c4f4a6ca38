"""The values of `dense<>` and of resources. All is checked at once, but hexadecimal is decoded only on demand."""

from __future__ import annotations

import binascii
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tosa_validator.formats.mlir import literals
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.syntax import Type
from tosa_validator.formats.source import Data
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Computed, Constant, Elided, Splat
from tosa_validator.graph.element_types import SCALE_TYPE

_HEXADECIMAL = re.compile(rb'"0x([0-9A-Fa-f]*+)"\s*+')
_COMMENT_OR_TYPE = re.compile(rb"//[^\n\r]*+|:\s*+\w++")
_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b"[],"))
_BRACKETS_TO_BLANKS = bytes.maketrans(b"[]", b"  ")
_PIECE_BYTES = 1 << 20
_ALIGNMENT_BYTES = 4


class Stored(Constant):
    """Values as MLIR stores them, where even the narrowest element has a byte to itself."""

    __slots__ = ("_read", "_bounds")

    def __init__(self, dtype: str, count: int, read: Callable[[], bytes]) -> None:
        self.dtype = dtype
        self.count = count
        self._read = read
        self._bounds: tuple[Any, Any] | None = None

    def values(self) -> Sequence[Any]:
        stored = self._read()
        if packing.BITS[self.dtype] >= 8:
            return packing.unpack(self.dtype, stored, self.count)
        return list(map(self._meanings(stored).__getitem__, stored))

    def raw(self) -> bytes | memoryview:
        return self._read() if packing.BITS[self.dtype] >= 8 else super().raw()

    def bounds(self) -> tuple[Any, Any]:
        """Returns the least and greatest value, which are cached since many operators may share one constant."""
        if self._bounds is None:
            values = self._meanings(self._read()).values() if self._has_few_codes() else self.values()
            self._bounds = min(values), max(values)
        return self._bounds

    def _has_few_codes(self) -> bool:
        return self.count > 256 and literals.width(self.dtype) == 1

    def _meanings(self, stored: bytes) -> dict[int, Any]:
        return {code: literals.decode(self.dtype, bytes([code])) for code in set(stored)}


class Blob:
    """The bytes that a string of hexadecimal digits spells."""

    def __init__(self, data: Data, start: int, end: int) -> None:
        match = _HEXADECIMAL.fullmatch(data, start, end)
        if match is None or (match.end(1) - match.start(1)) % 2:
            raise LiteralError('expected "0x" and pairs of hexadecimal digits')
        self._data = data
        self._start, self._end = match.span(1)

    @classmethod
    def of_resource(cls, data: Data, start: int, end: int) -> Blob:
        blob = cls(data, start, end)
        if blob.size < _ALIGNMENT_BYTES:
            raise LiteralError("a resource must start with four bytes that give its alignment")
        blob._start += 2 * _ALIGNMENT_BYTES
        return blob

    @property
    def size(self) -> int:
        return (self._end - self._start) // 2

    def read(self) -> bytes:
        return binascii.unhexlify(self._data[self._start : self._end])


def unknown(type: Type) -> Constant:
    return Elided(_dtype(type), math.prod(type.shape))


def from_dense(type: Type, data: Data, start: int, end: int) -> Constant:
    """The constant whose text, between the brackets of `dense<>`, is data[start:end]."""
    dtype = _dtype(type)
    if dtype not in packing.BITS:
        return unknown(type)
    if data[start : start + 1] == b'"':
        return from_blob(type, Blob(data, start, end), may_repeat=True)
    text = bytes(data[start:end]).strip()
    if text.find(b":") >= 0 or text.find(b"/") >= 0:
        text = _COMMENT_OR_TYPE.sub(b"", text).strip()
    if dtype in packing.BLOCK_SCALED:
        return _with_scales(type, _from_literals(packing.BLOCK_SCALED[dtype], type.shape, text))
    return _from_literals(dtype, type.shape, text)


def from_blob(type: Type, blob: Blob, may_repeat: bool) -> Constant:
    """Makes a constant from stored bytes. With `may_repeat`, one element can stand for all."""
    dtype, count = _dtype(type), math.prod(type.shape)
    # Arm's converter writes "0x" for a tensor that has no buffer.
    if dtype not in packing.BITS or (count and not blob.size):
        return unknown(type)
    element = packing.BLOCK_SCALED.get(dtype, dtype)
    width = literals.width(element)
    constant: Constant
    if blob.size == count * width:
        constant = Stored(element, count, blob.read)
    elif blob.size == width and may_repeat:
        constant = Splat(element, count, literals.decode(element, blob.read()))
    elif dtype == "bool" and blob.size == (count + 7) // 8:
        constant = Stored(dtype, count, lambda: _spread_bits(blob.read(), count))
    else:
        raise LiteralError(f"the constant holds {blob.size} bytes, and its type calls for {_amount(count * width)}")
    return _with_scales(type, constant) if dtype in packing.BLOCK_SCALED else constant


def _dtype(type: Type) -> str:
    return "shape" if type.dtype == "index" else type.dtype


def _amount(count: int) -> str:
    return str(count) if count < 1 << 64 else "more than 2^64"


def _spread_bits(packed: bytes, count: int) -> bytes:
    """Unpacks booleans that an older MLIR stored eight to a byte."""
    return bytes(packed[at >> 3] >> (at & 7) & 1 for at in range(count))


def _from_literals(dtype: str, shape: tuple[int, ...], text: bytes) -> Constant:
    count = math.prod(shape)
    if text and not text.startswith(b"["):
        return Splat(dtype, count, literals.decode(dtype, literals.encode(dtype, text)))
    if count == 0 and not text.translate(None, b"[], \t\r\n"):
        return Stored(dtype, 0, bytes)
    if not shape or not _nests_as(text, shape):
        raise LiteralError("the constant's values are not nested as its shape calls for")
    stored = _encode_list(dtype, text)
    return Stored(dtype, count, lambda: stored)


def _nests_as(text: bytes, shape: tuple[int, ...]) -> bool:
    structure = b""
    for size in reversed(shape):
        if (len(structure) + 1) * size > len(text):
            return False
        structure = b"[" + ((structure + b",") * size)[:-1] + b"]"
    return text.translate(None, _ALL_BUT_STRUCTURE) == structure


def _encode_list(dtype: str, text: bytes) -> bytes:
    text = text.translate(_BRACKETS_TO_BLANKS)
    if len(text) <= _PIECE_BYTES:
        return literals.encode_all(dtype, text)
    return b"".join([literals.encode_all(dtype, piece) for piece in _pieces(text)])


def _pieces(text: bytes) -> Iterator[bytes]:
    """A long list, cut at commas, so that it is never held as one object for each item."""
    start = 0
    while (comma := text.find(b",", start + _PIECE_BYTES)) >= 0:
        yield text[start:comma]
        start = comma + 1
    yield text[start:]


def _with_scales(type: Type, elements: Constant) -> Constant:
    if not type.scales:
        return unknown(type)
    blocks = packing.block_count(elements.count)
    scales = _encode_list(SCALE_TYPE, type.scales)
    if len(scales) != blocks:
        raise LiteralError(f"the constant has {len(scales)} scales for {_amount(blocks)} blocks")
    return Computed(type.dtype, elements.count, lambda: bytes(elements.raw()) + scales)
