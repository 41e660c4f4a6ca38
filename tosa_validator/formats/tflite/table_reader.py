"""Read a .tflite file as a tree of tables, to be written again. Nothing is interpreted, and no weight is touched."""

from __future__ import annotations

from struct import calcsize, unpack_from
from typing import Any

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import FlatBuffer
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.layouts import FIELDS, UNIONS, layout_of
from tosa_validator.formats.tflite.table_tree import Blob, Table, fields_of

_LENGTH_BYTES = 4


def read_tables(data: Data) -> tuple[Table, int]:
    """The root table, and where the model ends and whatever was appended to it starts.

    Raises UnreadableError for a field that our schema lacks, since a copy would lose it.
    """
    reader = _TableReader(data)
    return reader.table("Model", unpack_from("<I", data)[0]), reader.end


class _TableReader:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.file = FlatBuffer(data)
        self.end = 0
        # What the file stores once is written once.
        self.blobs: dict[tuple[int, int], Blob] = {}

    def table(self, name: str, position: int) -> Table:
        layout, table = layout_of(name), Table(name)
        values = self.file.table(position, layout)
        self._measure(name, position, len(values))
        for field in fields_of(name):
            value, holds = values[field.slot], field.holds
            if value == layout.defaults[field.slot]:
                continue
            if holds in UNIONS:
                if member := self._member(UNIONS[holds], values[field.slot - 1], holds):
                    table[field.name] = self.table(member, value)
            elif holds == "outside":
                # An offset of 1 is the converter's mark for a buffer with no data.
                table[field.name] = self._blob(value, values[field.slot + 1]) if value > 1 else value
            else:
                table[field.name] = self._referred(holds, value) if holds else value
        return table

    def _measure(self, name: str, position: int, slots: int) -> None:
        vtable = position - unpack_from("<i", self.data, position)[0]
        vtable_size, size = unpack_from("<HH", self.data, vtable)
        self.end = max(self.end, position + size, vtable + vtable_size)
        if any(self.data[vtable + 4 + 2 * slots : vtable + vtable_size]):
            raise _too_new(f"a field of its {name} table")

    def _member(self, members: tuple[str, ...], number: int, union: str) -> str | None:
        if number >= len(members):
            raise _too_new(f"member {number} of {union}")
        return members[number] if number else None

    def _referred(self, holds: str, position: int) -> Any:
        file, start, item = self.file, position + _LENGTH_BYTES, holds[1:-1]
        if holds == "blob":
            return self._blob(start, len(file.blob(position)))
        if holds == "string":
            text = bytes(file.blob(position))
            file.spend(len(text))
            self.end = max(self.end, start + len(text) + 1)
            return text
        if holds[0] != "[":
            return self.table(holds, position)
        if item in FIELDS:
            values: Any = [self.table(item, at) for at in file.tables(position)]
        else:
            values = file.vector(position, item)
        self.end = max(self.end, start + len(values) * calcsize("<I" if item in FIELDS else "<" + item))
        return values

    def _blob(self, start: int, size: int) -> Blob:
        if (start, size) not in self.blobs:
            self.file.spend(size)
            self.blobs[start, size] = Blob(self.file.span(start, size, "a buffer"))
            self.end = max(self.end, start + size)
        return self.blobs[start, size]


def _too_new(what: str) -> UnreadableError:
    return UnreadableError(f"{what} is newer than the TFLite schema that tosa-validator knows, and would be lost")
