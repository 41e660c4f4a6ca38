"""Builds the flatbuffer, with equal strings, vectors and attribute tables built once.

A table is packed in one step. The `flatbuffers` builder adds one field at a time, which took most of an export.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence

from tosa_validator.formats.tosa.write_data import ALIGNMENT, LENGTH_BYTES
from tosa_validator.formats.tosa.write_plan import cannot_hold

# A slot, a kind and a value. The kind is a struct code, `@` for a reference, or for a start in the data section,
# `>` to refer to it as a vector and `+` to store its offset in the file.
Field = tuple[int, str, int]

_CODES = {"@": "I", ">": "I", "+": "Q"}
_WORD = 4


class _Layout:
    """Tables with the same slots and kinds: a reference to their vtable, and then the fields in the order given."""

    def __init__(self, slots: Sequence[int], kinds: Sequence[str]) -> None:
        form, offsets = "<i", []
        self.alignment = _WORD
        for code in (_CODES.get(kind, kind) for kind in kinds):
            width = struct.calcsize(code)
            self.alignment = max(self.alignment, width)
            form += "x" * (-struct.calcsize(form) % width)
            offsets.append(struct.calcsize(form))
            form += code
        self.packer = struct.Struct(form + "x" * (-struct.calcsize(form) % _WORD))
        offset_of = dict(zip(slots, offsets, strict=True))
        entries = [offset_of.get(slot, 0) for slot in range(max(slots, default=-1) + 1)]
        self.vtable = struct.pack(f"<{2 + len(entries)}H", 4 + 2 * len(entries), self.packer.size, *entries)
        self.vtable_at = 0
        # The fields whose values depend on where the table lies, by their place among the fields and in the table.
        self.placed = [(at, kind, offsets[at]) for at, kind in enumerate(kinds) if kind in _CODES]


class Tables:
    """Builds from the end of the structure backwards. A reference is the distance of a thing from that end.

    Everything is a whole number of words long, and the data section starts at the end.
    """

    def __init__(self) -> None:
        self._backwards = bytearray()
        self._size = 0
        self._layouts: dict[tuple[tuple[int, ...], tuple[str, ...]], _Layout] = {}
        self._strings: dict[str, int] = {}
        self._integers: dict[tuple[int, ...], int] = {}
        self._blobs: dict[bytes, int] = {}
        self._shared: dict[tuple[Field, ...], int] = {}
        self._data_offsets: list[tuple[int, int]] = []

    def string(self, text: str) -> int:
        reference = self._strings.get(text)
        if reference is None:
            data = text.encode(errors="backslashreplace")
            # The padding is at least the one zero that ends a string.
            padded = len(data).to_bytes(_WORD, "little") + data + bytes(_WORD - len(data) % _WORD)
            reference = self._strings[text] = self._add(padded)
        return reference

    def blob(self, data: bytes) -> int:
        if data not in self._blobs:
            padding = bytes(-(self._size + len(data)) % ALIGNMENT)
            self._blobs[data] = self._add(len(data).to_bytes(_WORD, "little") + data + padding)
        return self._blobs[data]

    def integers(self, values: Sequence[int], what: str) -> int:
        try:
            key = tuple(values)
            if key not in self._integers:
                self._integers[key] = self._add(struct.pack(f"<I{len(key)}i", len(key), *key))
        except (struct.error, TypeError):
            raise cannot_hold(f"{what} {list(values)}, which is not a list of 32-bit integers") from None
        return self._integers[key]

    def references(self, elements: Sequence[int]) -> int:
        words = [len(elements)]
        position = self._size + _WORD * len(elements)
        for element in elements:
            words.append(position - element)
            position -= _WORD
        return self._add(struct.pack(f"<{len(words)}I", *words))

    def strings(self, texts: Iterable[str]) -> int:
        return self.references([self.string(text) for text in texts])

    def table(self, fields: Sequence[Field]) -> int:
        slots, kinds, given = zip(*fields, strict=True) if fields else ((), (), ())
        layout = self._layouts.get((slots, kinds)) or self._new_layout(slots, kinds)
        if (self._size + layout.packer.size) % layout.alignment:
            self._add(bytes(_WORD))
        start, values = self._size + layout.packer.size, list(given)
        for at, kind, offset in layout.placed:
            if kind == "@":
                values[at] = start - offset - values[at]
            elif kind == ">":
                values[at] += start - offset - LENGTH_BYTES
            else:  # It waits for `finish`, when the size of the structure is known.
                self._data_offsets.append((start - offset, values[at]))
        return self._add(layout.packer.pack(layout.vtable_at - start, *values))

    def shared_table(self, fields: tuple[Field, ...]) -> int:
        if fields not in self._shared:
            self._shared[fields] = self.table(fields)
        return self._shared[fields]

    def finish(self, root: int, identifier: bytes) -> bytearray:
        self._add(identifier + bytes(self._size % ALIGNMENT))
        self._add(struct.pack("<I", self._size + _WORD - root))
        structure = self._backwards[::-1]
        for from_end, start in self._data_offsets:
            struct.pack_into("<Q", structure, len(structure) - from_end, len(structure) + start)
        return structure

    def _new_layout(self, slots: tuple[int, ...], kinds: tuple[str, ...]) -> _Layout:
        layout = self._layouts[slots, kinds] = _Layout(slots, kinds)
        layout.vtable_at = self._add(layout.vtable + bytes(len(layout.vtable) % _WORD))
        return layout

    def _add(self, piece: bytes) -> int:
        self._backwards += piece[::-1]
        self._size += len(piece)
        return self._size
