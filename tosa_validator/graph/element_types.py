"""The one table of element types. To add a type, add its entry."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from tosa_validator.core.errors import OutputError

BLOCK_SIZE = 32
SCALE_TYPE = "fp8ue8m0"


class PackingError(OutputError, ValueError):
    """A value that its type cannot hold."""


@dataclass(eq=False)
class ElementType:
    """An element type. `name` is the specification's without `_t`, and `mlir` is empty if MLIR lacks it.

    `code` is the letter by which `struct` and NumPy know the type, if they do. A float that they lack has `fields`,
    its exponent bits and fraction bits below a sign bit, and may have an `infinity` and the bits of a `nan`.
    A type that is `scalable` also has a block-scaled type, whose `element` it is.
    """

    name: str
    bits: int
    mlir: str = ""
    _: KW_ONLY
    code: str = ""
    integer: bool = False
    fields: tuple[int, int] = (0, 0)
    infinity: bool = False
    nan: int | None = None
    scalable: bool = False
    element: str = ""


_PLAIN = (
    ElementType("bool", 8, "i1", code="?"),
    ElementType("i4", 4, "i4", integer=True),
    ElementType("i8", 8, "i8", code="b", integer=True),
    ElementType("i16", 16, "i16", code="h", integer=True),
    ElementType("i32", 32, "i32", code="i", integer=True),
    ElementType("i48", 48, "i48", integer=True),
    ElementType("i64", 64, "i64", code="q", integer=True),
    ElementType("shape", 64, code="q", integer=True),
    ElementType("fp16", 16, "f16", code="e"),
    ElementType("bf16", 16, "bf16", fields=(8, 7), infinity=True, nan=0x7FC0),
    ElementType("fp32", 32, "f32", code="f"),
    ElementType("fp8e4m3", 8, "f8E4M3FN", fields=(4, 3), nan=0x7F, scalable=True),
    ElementType("fp8e5m2", 8, "f8E5M2", fields=(5, 2), infinity=True, nan=0x7E, scalable=True),
    ElementType("fp8ue8m0", 8, "f8E8M0FNU", nan=0xFF),
    ElementType("fp6e2m3", 6, "f6E2M3FN", fields=(2, 3), scalable=True),
    ElementType("fp6e3m2", 6, "f6E3M2FN", fields=(3, 2), scalable=True),
    ElementType("fp4e2m1", 4, "f4E2M1FN", fields=(2, 1), scalable=True),
    ElementType("mxint8", 8, "mxi8", scalable=True),
)
_BLOCK_SCALED = [
    ElementType(f"bs{BLOCK_SIZE}_{SCALE_TYPE}_{each.name}", each.bits, element=each.name)
    for each in _PLAIN
    if each.scalable
]
ELEMENT_TYPES = {each.name: each for each in (*_PLAIN, *_BLOCK_SCALED)}
