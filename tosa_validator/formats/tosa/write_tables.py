"""The `flatbuffers` builder, with equal strings, vectors and attribute tables built once."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence

import flatbuffers

from tosa_validator.formats.tosa.write_data import ALIGNMENT, LENGTH_BYTES
from tosa_validator.formats.tosa.write_plan import cannot_hold

# A slot, a kind and a value. The kind is a struct code, `@` for a reference, or for a start in the data section,
# `>` to refer to it as a vector and `+` to store its offset in the file.
Field = tuple[int, str, int]


class Tables:
    """Builds from the end of the structure backwards. Each method returns a reference to what it built."""

    def __init__(self) -> None:
        self._builder = builder = flatbuffers.Builder()
        builder.Prep(ALIGNMENT, 0)  # so that the data section starts aligned
        self._prepend = {
            "@": builder.PrependUOffsetTRelative,
            ">": self._prepend_data_vector,
            "+": self._prepend_data_offset,
            "?": builder.PrependBool,
            "B": builder.PrependUint8,
            "i": builder.PrependInt32,
            "I": builder.PrependUint32,
            "Q": builder.PrependUint64,
        }
        self._strings: dict[str, int] = {}
        self._vectors: dict[tuple[bytes, int], int] = {}
        self._shared: dict[tuple[Field, ...], int] = {}
        self._data_offsets: list[tuple[int, int]] = []

    def string(self, text: str) -> int:
        if text not in self._strings:
            self._strings[text] = self._builder.CreateString(text, errors="backslashreplace")
        return self._strings[text]

    def blob(self, data: bytes) -> int:
        return self._shared_vector(data, len(data), ALIGNMENT)

    def integers(self, values: Sequence[int], what: str) -> int:
        try:
            return self._shared_vector(struct.pack(f"<{len(values)}i", *values), len(values), 4)
        except struct.error:
            raise cannot_hold(f"{what} {list(values)}, which is not a list of 32-bit integers") from None

    def references(self, elements: Sequence[int]) -> int:
        self._builder.StartVector(4, len(elements), 4)
        first = self._builder.Offset() + 4 * len(elements)
        distances = [first - 4 * index - element for index, element in enumerate(elements)]
        return self._end_vector(struct.pack(f"<{len(distances)}I", *distances))

    def strings(self, texts: Iterable[str]) -> int:
        return self.references([self.string(text) for text in texts])

    def table(self, fields: Sequence[Field]) -> int:
        builder = self._builder
        builder.StartObject(max(fields)[0] + 1 if fields else 0)
        for slot, kind, value in fields:
            self._prepend[kind](value)
            builder.Slot(slot)
        return int(builder.EndObject())

    def shared_table(self, fields: tuple[Field, ...]) -> int:
        if fields not in self._shared:
            self._shared[fields] = self.table(fields)
        return self._shared[fields]

    def finish(self, root: int, identifier: bytes) -> bytearray:
        self._builder.Finish(root, identifier)
        structure = bytearray(self._builder.Output())
        for from_end, start in self._data_offsets:
            struct.pack_into("<Q", structure, len(structure) - from_end, len(structure) + start)
        return structure

    def _shared_vector(self, data: bytes, count: int, alignment: int) -> int:
        key = (data, alignment)
        if key not in self._vectors:
            self._builder.StartVector(len(data) // count if count else 1, count, alignment)
            self._vectors[key] = self._end_vector(data)
        return self._vectors[key]

    def _end_vector(self, data: bytes) -> int:
        """Fill the room that StartVector made in one step: the builder takes microseconds over each element."""
        builder = self._builder
        end = builder.Head()
        builder.head = end - len(data)
        builder.Bytes[builder.head : end] = data
        return int(builder.EndVector())

    def _prepend_data_vector(self, start: int) -> None:
        self._builder.Prep(4, 0)
        self._builder.PrependUint32(self._builder.Offset() + 4 + start - LENGTH_BYTES)

    def _prepend_data_offset(self, start: int) -> None:
        """Its value waits for `finish`, when the size of the structure is known."""
        self._builder.PrependUint64(0)
        self._data_offsets.append((self._builder.Offset(), start))
