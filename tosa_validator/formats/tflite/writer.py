"""The one writer of .tflite files: from a tree of tables to bytes.

Only the structure is held in memory. Weights are streamed after it, where the flatbuffer's offsets point.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import Any

import flatbuffers
import numpy as np
import numpy.typing as npt

from tosa_validator.core.errors import OutputError
from tosa_validator.formats.flatbuffer import Layout
from tosa_validator.formats.source import Window
from tosa_validator.formats.tflite.layouts import FIELDS, UNIONS, layout_of
from tosa_validator.formats.tflite.table_tree import Blob, Table, fields_of

ALIGNMENT = 16
_LENGTH = struct.Struct("<I")
_POSITION = struct.Struct("<Q")
_MAX_FLATBUFFER_BYTES = 2**31 - 1
_CHUNK_BYTES = 1 << 22
_SLOT_TYPES = {
    "?": "Bool", "b": "Int8", "B": "Uint8", "i": "Int32", "I": "Uint32",
    "q": "Int64", "Q": "Uint64", "f": "Float32", "@": "UOffsetTRelative",
}  # fmt: skip


class Writer:
    """Serializes one model. Each method that writes something returns its offset, back from the structure's end."""

    def __init__(self) -> None:
        self.out = flatbuffers.Builder()
        # Where each byte vector's data starts, counted from the end of the structure.
        self._vectors: dict[Blob, int] = {}
        self._vectors_end = 0
        # The fields that are to hold the position in the file of each blob that lies outside the flatbuffer.
        self._outside: dict[Blob, list[int]] = {}

    def pieces(self, model: Table) -> Iterator[bytes | memoryview]:
        """The file, in pieces of a few megabytes at most, but for the first."""
        self.out.Prep(ALIGNMENT, 0)
        self.out.Finish(self._tree(model), file_identifier=b"TFL3")
        structure = self.out.Output()
        end = len(structure) + self._vectors_end
        if end > _MAX_FLATBUFFER_BYTES:
            raise OutputError(f"the model would take {end:,} bytes, which is more than a flatbuffer can hold")
        placed = [(len(structure) + start, _LENGTH.pack(len(blob.data)), blob) for blob, start in self._vectors.items()]
        for blob, fields in self._outside.items():
            start = _aligned(end)
            placed.append((start, b"", blob))
            end = start + len(blob.data)
            for field in fields:
                _POSITION.pack_into(structure, len(structure) - field, start)
        yield bytes(structure)
        end = len(structure)
        for start, length, blob in placed:
            yield length.rjust(start - end, b"\0")
            yield from chunks(blob.data)
            end = start + len(blob.data)

    def table(self, codes: str, *values: Any) -> int:
        """A table from its first slots, in order. None leaves one out."""
        self.out.StartObject(len(codes))
        for slot, (code, value) in enumerate(zip(codes, values, strict=False)):
            if isinstance(value, Blob):
                self.out.PrependUint64Slot(slot, 0, None)
                self._outside.setdefault(value, []).append(self.out.Offset())
            elif value is not None:
                getattr(self.out, f"Prepend{_SLOT_TYPES[code]}Slot")(slot, value, None)
        return int(self.out.EndObject())

    def write(self, layout: Layout, *values: Any) -> int:
        return self.table(layout.codes, *values)

    def vector(self, code: str, values: npt.ArrayLike) -> int:
        return int(self.out.CreateNumpyVector(np.asarray(values, "<" + code).ravel()))

    def tables(self, offsets: Sequence[int]) -> int:
        self.out.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.out.PrependUOffsetTRelative(offset)
        return int(self.out.EndVector())

    def string(self, text: str | bytes) -> int:
        return int(self.out.CreateString(text, errors="surrogateescape"))

    def _blob(self, blob: Blob) -> int:
        """Places a blob after the structure, and returns its offset, which is therefore negative."""
        if blob not in self._vectors:
            self._vectors[blob] = _aligned(self._vectors_end + _LENGTH.size)
            self._vectors_end = self._vectors[blob] + len(blob.data)
        return _LENGTH.size - self._vectors[blob]

    def _tree(self, table: Table) -> int:
        layout = layout_of(table.kind)
        values: list[Any] = [None] * len(layout.codes)
        for field in fields_of(table.kind):
            if field.name in table:
                values[field.slot] = self._value(field.holds, table[field.name])
                if field.holds in UNIONS:
                    values[field.slot - 1] = UNIONS[field.holds].index(table[field.name].kind)
        return self.write(layout, *values)

    def _value(self, holds: str, value: Any) -> Any:
        if holds in ("", "outside"):
            return value
        if holds == "string":
            return self.string(value)
        if holds == "blob":
            return self._blob(value)
        if holds[0] != "[":
            return self._tree(value)
        if holds[1:-1] in FIELDS:
            return self.tables([self._tree(item) for item in value])
        return self.vector(holds[1], value)


def chunks(data: Window) -> Iterator[memoryview]:
    view = memoryview(data)
    return (view[start : start + _CHUNK_BYTES] for start in range(0, len(view), _CHUNK_BYTES))


def _aligned(position: int) -> int:
    return position + -position % ALIGNMENT
