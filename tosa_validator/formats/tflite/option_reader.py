"""Read operators' options, by the generated layouts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tosa_validator.formats.flatbuffer import FlatBuffer
from tosa_validator.formats.tflite.layouts import layout_of
from tosa_validator.formats.tflite.model import name_of
from tosa_validator.formats.tflite.schema.options import BUILTIN_OPTIONS, BUILTIN_OPTIONS_2, ENUMS, FIELDS, TABLE_OF

_NO_TABLE = "NONE"
_ZEROS = {"?": False, "f": 0.0}
# The runtime tells these from empty ones, and refuses a model that leaves one out. They then read as None.
_REQUIRED_REFERENCES = {"StableHLOCompositeOptions": ("name", "composite_attributes")}


class OptionReader:
    """Reads operators' options. Those with the same values are decoded once, and shared."""

    def __init__(self, file: FlatBuffer) -> None:
        self.file = file
        self.decoded: dict[tuple[object, ...], dict[str, Any]] = {}

    def read(self, builtin: str, kind: int, position: int, kind_2: int, position_2: int) -> tuple[dict[str, Any], bool]:
        """The builtin's options from either of its two unions, and whether the file has them."""
        wanted = TABLE_OF.get(builtin, _NO_TABLE)
        options = self._member(BUILTIN_OPTIONS, kind, position, wanted)
        if kind_2:
            options = self._member(BUILTIN_OPTIONS_2, kind_2, position_2, wanted) or options
        if options:
            return options, True
        # The runtime zeroes its parameters, and leaves them so if the table is absent or of another type.
        zeros = self.decoded.get((wanted,))
        if zeros is None:
            zeros = self.decoded[wanted,] = self._decode(wanted, None)
        return zeros, False

    def _member(self, union: Sequence[str], kind: int, position: int, wanted: str) -> dict[str, Any] | None:
        """Verify a union's table, and give its fields if it is the wanted one."""
        if not position or not 0 < kind < len(union):
            return None
        table = union[kind]
        values = self.file.table(position, layout_of(table))
        key = (table, *values)
        options = self.decoded.get(key)
        if options is None:
            options = self.decoded[key] = self._decode(table, values)
        return options if table == wanted else None

    def _decode(self, table: str, values: Sequence[Any] | None) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for name, (slot, kind, _, enum) in FIELDS.get(table, {}).items():
            value: Any = _ZEROS.get(kind, 0) if values is None else values[slot]
            if not value and name in _REQUIRED_REFERENCES.get(table, ()):
                options[name] = None
            elif kind == "string":
                options[name] = self.file.string(value)
            elif kind[0] == "[":
                items = self.file.vector(value, kind[1])
                options[name] = tuple([name_of(item, ENUMS[enum]) for item in items]) if enum else items
            else:
                options[name] = name_of(value, ENUMS[enum]) if enum else value
        return options
