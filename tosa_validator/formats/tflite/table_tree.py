"""A .tflite file as a tree of the schema's tables, which leaves nothing out. This is what the writer takes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

from tosa_validator.formats.tflite.layouts import FIELDS, UNIONS
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.formats.tflite.schema.options import BUILTIN_OPTIONS, ENUMS

_LARGEST_OLD_CODE = 127


class Table(dict[str, Any]):
    """The fields that are present, by name. A vector is a sequence, and a union is its member's table."""

    def __init__(self, kind: str, /, **fields: Any) -> None:
        super().__init__({name: value for name, value in fields.items() if value is not None})
        self.kind = kind


@dataclass(eq=False)
class Blob:
    """Bytes that may be many, and are streamed. In an `offset` field, they lie outside the flatbuffer."""

    data: bytes | memoryview


@dataclass(frozen=True)
class Field:
    """A field of a table.

    `holds` is empty for a scalar, or else `string`, `blob`, `outside`, a union, a table, `[table]` or `[code]`.
    """

    slot: int
    name: str
    holds: str


# The schema has these as vectors of bytes and as integers. They may stand for many bytes, which are streamed.
_STREAMED = {
    ("Buffer", "data"): "blob",
    ("Buffer", "offset"): "outside",
    ("CustomQuantization", "custom"): "blob",
    ("Operator", "custom_options"): "blob",
    ("Operator", "large_custom_options_offset"): "outside",
}


@cache
def fields_of(table: str) -> tuple[Field, ...]:
    """The fields of a table, without those that hold the number of a union's member."""
    fields = FIELDS.get(table, {})
    member_numbers = {slot - 1 for slot, kind, _, _ in fields.values() if kind in UNIONS}
    return tuple(
        Field(slot, name, _STREAMED.get((table, name), kind if len(kind) > 1 else ""))
        for name, (slot, kind, _, _) in fields.items()
        if slot not in member_numbers
    )


def number(value: str | int, names: tuple[str, ...]) -> int:
    """An enum's value, given by name or by number."""
    return names.index(value) if isinstance(value, str) else value


def operator_code(builtin: str | int, custom_code: str | bytes | None, version: int) -> Table:
    code = number(builtin, BUILTIN_OPERATORS)
    old_code = min(code, _LARGEST_OLD_CODE)
    return Table(
        "OperatorCode", deprecated_builtin_code=old_code, custom_code=custom_code, version=version, builtin_code=code
    )


def set_options(operator: Table, table: str, options: dict[str, Any]) -> None:
    """Put these values in an operator's options table, which is made if need be. Enums may go by name."""
    union = "builtin_options" if table in BUILTIN_OPTIONS else "builtin_options_2"
    if union not in operator or operator[union].kind != table:
        operator[union] = Table(table)
    for name, value in options.items():
        _, kind, _, enum = FIELDS[table][name]
        if enum:
            value = [number(item, ENUMS[enum]) for item in value] if kind[0] == "[" else number(value, ENUMS[enum])
        operator[union][name] = value
