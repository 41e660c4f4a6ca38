"""Numbers and constants as MLIR prints them."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from tosa_validator.graph import packing

# MLIR lists a constant with up to this many elements, and gives a larger one in hexadecimal.
LONGEST_LIST = 100
# Digits that are enough to tell any two values of a type apart, where six may not be.
_DIGITS = {"fp32": 9, "fp64": 17}
_MOST_ZEROS = 3


def float_text(dtype: str, value: float) -> str:
    """Text that reads back as the same value of the type, which may also be `fp64`."""
    stored = _stored(dtype, value)
    if math.isfinite(value):
        short = f"{value:.5e}".replace("e", "0e")
        if _stored(dtype, float(short)) == stored:
            return short
        if "." in (exact := _exact(value, _DIGITS.get(dtype, _DIGITS["fp32"]))):
            return exact
    return "0x" + stored[::-1].hex().upper()


def elided(type: str) -> str:
    return f"dense_resource<__elided__> : {type}"


def listed(items: Sequence[str], shape: Sequence[int]) -> str:
    """Elements in nested brackets, or just one if all are the same."""
    if len(set(items)) <= 1:
        return items[0] if items else ""
    for size in reversed(shape):
        items = [f"[{', '.join(items[start : start + size])}]" for start in range(0, len(items), size)]
    return items[0]


def hexadecimal(chunks: Iterable[bytes | memoryview], type: str) -> Iterator[str]:
    yield 'dense<"0x'
    for chunk in chunks:
        yield chunk.hex().upper()
    yield f'"> : {type}'


def _stored(dtype: str, value: float) -> bytes:
    return struct.pack("<d", value) if dtype == "fp64" else packing.pack(dtype, (value,))


def _exact(value: float, digits: int) -> str:
    number = Decimal(f"{value:.{digits - 1}e}").normalize()
    trailing_zeros = number.adjusted() + 1 - len(number.as_tuple().digits)
    positional = -_MOST_ZEROS <= number.adjusted() < digits and trailing_zeros <= _MOST_ZEROS
    return f"{number:f}" if positional else f"{number:E}"
