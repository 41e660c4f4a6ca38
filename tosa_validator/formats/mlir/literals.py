"""Number literals as the bytes in which MLIR stores them: whole bytes for each element, lowest first."""

from __future__ import annotations

import re
import struct
from contextlib import suppress
from typing import Any

from tosa_validator.formats.mlir.scanner import excerpt
from tosa_validator.graph import packing
from tosa_validator.graph.element_types import ELEMENT_TYPES

NUMBER_TEXT = rb"(?:-\s*+)?(?:0x[0-9A-Fa-f]++|\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?)"
_INTEGER = re.compile(rb"-?(?:(0x[0-9A-Fa-f]{1,40})|\d{1,40})")
_FLOAT = re.compile(rb"-?\d++\.\d*+(?:[eE][-+]?\d++)?")
_BOOLEANS = {b"true": b"\1", b"false": b"\0", b"1": b"\1", b"0": b"\0", b"-1": b"\1"}
# MLIR writes an mxint8 as its bits.
_INTEGER_DTYPES = {name for name, each in ELEMENT_TYPES.items() if each.integer} | {"mxint8"}


class LiteralError(ValueError):
    """A literal does not suit its type."""


def width(dtype: str) -> int:
    return packing.byte_size(dtype, 1)


def joined(text: bytes) -> bytes:
    """Removes the blanks that may follow a minus, which is a token of its own."""
    return b"-" + text[1:].lstrip() if text.startswith(b"-") else text


def integer(text: bytes) -> int | None:
    match = _INTEGER.fullmatch(text)
    return int(text, 16 if match[1] else 10) if match else None


def encode(dtype: str, text: bytes) -> bytes:
    text = joined(text)
    if dtype == "bool":
        stored = _BOOLEANS.get(text)
    elif dtype in _INTEGER_DTYPES:
        stored = _encode_bits(dtype, text)
    elif _FLOAT.fullmatch(text):
        stored = packing.pack(dtype, (float(text),))
    else:
        # An infinity or a NaN is written as its bits.
        stored = _encode_bits(dtype, text) if text.startswith(b"0x") else None
    if stored is None:
        raise LiteralError(f"{excerpt(text)!r} is not a value of type {dtype}")
    return stored


def encode_all(dtype: str, text: bytes) -> bytes:
    """Encodes a list of literals with commas between them."""
    items, element = text.split(b","), ELEMENT_TYPES[dtype]
    if element.integer and element.code and not text.translate(None, b"0123456789-, "):
        with suppress(ValueError, struct.error):  # One of them is wrong, or past the signed range.
            return struct.pack(f"<{len(items)}{element.code}", *map(int, items))
    encoded = {item: encode(dtype, item.strip()) for item in dict.fromkeys(items)}
    return b"".join(map(encoded.__getitem__, items))


def decode(dtype: str, stored: bytes) -> Any:
    return packing.unpack(dtype, stored, 1)[0]


def _encode_bits(dtype: str, text: bytes) -> bytes | None:
    """Encodes an integer. Integers are signless, so 255 and -1 are the same i8."""
    value, span = integer(text), 1 << packing.BITS[dtype]
    if value is None or not -span // 2 <= value < span:
        return None
    return (value % span).to_bytes(width(dtype), "little")
