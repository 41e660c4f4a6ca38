"""What the parser makes of MLIR text. Every form of an operation comes out as the generic one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from tosa_validator.formats.mlir import spelling
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION

SIGNED, QUANTIZED = "signed", "quantized"


class Type(NamedTuple):
    """A type. `dtype` is the specification's name for the stored bits, or else MLIR's own (`f64`, `index`).

    A `bare` type is neither a tensor nor a shape. `scales` is the text of a block-scaled constant's scales.
    `variant` sets apart the types that MLIR does not let stand for the signless one: `signed` or `quantized`.
    """

    dtype: str
    shape: tuple[int, ...] = ()
    ranked: bool = True
    unsigned: bool = False
    bare: bool = False
    scales: bytes = b""
    variant: str = ""

    @property
    def signless(self) -> bool:
        return not (self.unsigned or self.variant)

    @property
    def static(self) -> bool:
        return self.ranked and UNKNOWN_DIMENSION not in self.shape

    @property
    def is_tosa(self) -> bool:
        return self.dtype in packing.BITS and not self.bare

    def __str__(self) -> str:
        sign = "u" if self.unsigned else "s" if self.variant == SIGNED else ""
        element = sign + spelling.ELEMENT_TYPES.get(self.dtype, self.dtype)
        if self.variant == QUANTIZED:
            element = f"!quant.uniform<{element}:...>"
        return element if self.bare else spelling.type_text(element, self.shape, self.ranked)


@dataclass(slots=True)
class FunctionType:
    inputs: list[Type]
    results: list[Type]


@dataclass(slots=True)
class Number:
    """A number, kept as text since what it means depends on the type that it is taken as."""

    text: bytes
    type: Type | None


@dataclass(slots=True)
class IntegerArray:
    type: str
    values: tuple[int, ...]


@dataclass(slots=True)
class EnumValue:
    """A value that is written with the name of its enum."""

    enum: str
    value: str


@dataclass(slots=True)
class Elements:
    """A constant tensor. The values of a `resource` come at the end of the file."""

    type: Type
    constant: Constant
    position: int
    resource: str | None = None


class Ignored:
    """An attribute that means nothing to TOSA."""


# A `str` is a keyword or an enum's value, and `bytes` a string or a symbol.
Attribute: TypeAlias = (
    "bool | str | bytes | Number | Type | FunctionType | Elements | Ignored"
    " | IntegerArray | EnumValue | list[Attribute] | dict[str, Attribute]"
)
# The name of a group of results, and an index into it.
Use: TypeAlias = tuple[str, int]


@dataclass(slots=True)
class Operation:
    """An operation. `results` has each group's name and size. Types are None where the text leaves them out.

    `location` is the text after `loc`, whose aliases may be defined later in the file.
    """

    name: str
    line: int
    column: int
    results: list[tuple[str, int]]
    operands: list[Use] = field(default_factory=list)
    operand_types: list[Type] | None = None
    result_types: list[Type] | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[list[Block]] = field(default_factory=list)
    location: bytes = b""


@dataclass(slots=True)
class Block:
    arguments: list[tuple[str, Type]]
    operations: list[Operation]
