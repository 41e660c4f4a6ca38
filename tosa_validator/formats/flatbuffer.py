"""The one reader of flatbuffers. It checks all that the C++ verifier does, as it reads.

Everything is addressed by its position in the file. Position 0 stands for a field that is absent,
and reads as an empty vector, an empty string or a table of defaults.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import itemgetter
from struct import Struct, calcsize, unpack_from
from struct import error as struct_error
from typing import Any

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.limits import MAX_READ_FACTOR, SPARE_WORK
from tosa_validator.core.mapped_files import READ_AHEAD_BYTES, note_read
from tosa_validator.formats.source import Window

# How to read the tables that share a vtable: unpack the fields, put them in order, and resolve these references.
Plan = tuple[Callable[[Window, int], tuple[Any, ...]], Callable[[tuple[Any, ...]], Any], list[tuple[int, int]]]

REFERENCE = "@"
RETIRED = "x"

_WIDTH = {code: calcsize("<" + code) for code in "?bBhHiIqQfd"}
_read_signed = Struct("<i").unpack_from
_read_unsigned = Struct("<I").unpack_from
# In the work budget, a table counts as this many bytes.
_TABLE_COST = 48


class Layout:
    """A kind of table. `codes` has one character for each slot, in the schema's order.

    That is a struct code for a scalar, `@` for a reference to a table, vector or string, and `x` for a deprecated
    field. A union takes two slots, `B@`. `defaults` gives by slot those that are not zero.
    """

    __slots__ = ("name", "codes", "defaults")

    def __init__(self, name: str, codes: str, defaults: Mapping[int, Any] | None = None) -> None:
        self.name = name
        self.codes = codes
        given = defaults or {}
        self.defaults = tuple([given.get(slot, False if code == "?" else 0) for slot, code in enumerate(codes)])


class FlatBuffer:
    """One reading of one file. Every method raises UnreadableError for what does not lie soundly inside it."""

    __slots__ = ("size", "_data", "_view", "_plans", "_vector_readers", "_work_left", "_last_block")

    def __init__(self, data: Window) -> None:
        self.size = len(data)
        self._data = data
        self._view = memoryview(data)
        self._plans: dict[tuple[Layout, int, int], Plan] = {}
        self._vector_readers: dict[str, dict[int, Struct]] = {code: {} for code in _WIDTH}
        self._work_left = MAX_READ_FACTOR * self.size + SPARE_WORK
        self._last_block = 0

    def root(self, layout: Layout) -> list[Any]:
        """The fields of the root table."""
        return self.table(self.root_position(), layout)

    def root_position(self) -> int:
        position = self._word(0, "the header")
        if not position:
            raise damaged("the header", 0, "points at itself")
        return position

    def table(self, position: int, layout: Layout) -> list[Any]:
        """A value for each slot of the layout: a scalar's value or default, or the position that a reference names."""
        if not position:
            return list(layout.defaults)
        try:
            key = (layout, position - _read_signed(self._data, position)[0], position & 7)
            unpack, arrange, references = self._plans.get(key) or self._plan(position, key)
            values = [*arrange(unpack(self._data, position) + layout.defaults)]
        except struct_error:
            raise self._past_end(f"the {layout.name} table", position, position + 4) from None
        for slot, offset in references:
            distance = values[slot]
            values[slot] = target = position + offset + distance
            if not distance:
                raise damaged(f"the {layout.name} table", position, "has a field that points at itself")
            # Checked here because the caller may never follow it, as with a union of an unknown type.
            if target >= self.size:
                raise self._past_end(f"a field of the {layout.name} table", position, target + 4)
        return values

    def vector(self, position: int, code: str) -> tuple[Any, ...]:
        """The elements of a vector of scalars with this struct code."""
        if not position:
            return ()
        try:
            (count,) = _read_unsigned(self._data, position)
            reader = self._vector_readers[code].get(count) or self._vector_reader(code, count)
            self._work_left -= reader.size
            if not position & 3 and self._work_left >= 0:
                return reader.unpack_from(self._data, position)
        except struct_error:
            pass
        self.length(position, _WIDTH[code])
        raise self._too_much_work()

    def tables(self, position: int) -> list[int]:
        """The positions of the elements of a vector of tables or strings."""
        offsets = self.vector(position, "I")
        self.spend(len(offsets) * _TABLE_COST)
        if 0 in offsets:
            raise damaged("the vector", position, "has an element that points at itself")
        return [position + 4 * index + offset for index, offset in enumerate(offsets, 1)]

    def string(self, position: int) -> str:
        """A string, with a backslash escape for each byte that is not UTF-8."""
        if not position:
            return ""
        data = self._data
        try:
            (count,) = _read_unsigned(data, position)
            end = position + 4 + count
            self._work_left -= count
            if not (position & 3 or data[end]) and self._work_left >= 0:
                return str(data[position + 4 : end], "utf-8", "backslashreplace")
        except (struct_error, IndexError):
            pass
        end = position + 4 + self.length(position, 1, "the string")
        if end == self.size:
            raise self._past_end("the string", position, end + 1)
        raise damaged("the string", position, "lacks its terminator") if data[end] else self._too_much_work()

    def blob(self, position: int) -> memoryview:
        """A vector of bytes, which is neither copied nor touched."""
        if not position:
            return self._view[:0]
        if position // READ_AHEAD_BYTES != self._last_block:  # Its length lies just before it.
            self._last_block = position // READ_AHEAD_BYTES
            note_read(self._view)
        return self._view[position + 4 : position + 4 + self.length(position, 1)]

    def span(self, start: int, size: int, what: str) -> memoryview:
        """Bytes that lie outside the flatbuffer proper, by their offset from the start of the file."""
        if start + size > self.size:
            raise self._past_end(what, start, start + size)
        return self._view[start : start + size]

    def length(self, position: int, width: int, what: str = "the vector") -> int:
        """The number of elements of a vector, which is checked but not read."""
        if not position:
            return 0
        count = self._word(position, what)
        if position + 4 + count * width > self.size:
            raise self._past_end(what, position, position + 4 + count * width)
        return count

    def spend(self, work: int) -> None:
        """Count work, in bytes read, against the file's budget: offsets may point at one thing many times."""
        self._work_left -= work
        if self._work_left < 0:
            raise self._too_much_work()

    def _vector_reader(self, code: str, count: int) -> Struct:
        reader = self._vector_readers[code][count] = Struct(f"<4x{count}{code}")
        return reader

    def _word(self, position: int, what: str) -> int:
        if position + 4 > self.size:
            raise self._past_end(what, position, position + 4)
        if position & 3:
            raise damaged(what, position, "is misaligned")
        word: int = _read_unsigned(self._data, position)[0]
        return word

    def _plan(self, position: int, key: tuple[Layout, int, int]) -> Plan:
        layout, vtable, _ = key
        what = f"the {layout.name} table"
        self._word(position, what)
        present = sorted(
            (offset, slot)
            for slot, offset in enumerate(self._field_offsets(vtable, len(layout.codes), what, position))
            if offset and layout.codes[slot] != RETIRED
        )
        # An absent slot is taken from the defaults, which follow the fields that were unpacked.
        order = [len(present) + slot for slot in range(len(layout.codes))]
        form, end = "<4x", 4
        for index, (offset, slot) in enumerate(present):
            code = layout.codes[slot].replace(REFERENCE, "I")
            if offset < end or (position + offset) % _WIDTH[code]:
                raise damaged(what, position, "has fields that overlap or are misaligned")
            form += f"{offset - end}x{code}"
            end = offset + _WIDTH[code]
            order[slot] = index
        if position + end > self.size:
            raise self._past_end(what, position, position + end)
        references = [(slot, offset) for offset, slot in present if layout.codes[slot] == REFERENCE]
        # With fewer than two slots, the one that is wanted comes first, and itemgetter would not give a tuple.
        arrange = itemgetter(*order) if len(order) > 1 else itemgetter(slice(len(order)))
        plan = self._plans[key] = (Struct(form).unpack_from, arrange, references)
        return plan

    def _field_offsets(self, vtable: int, slots: int, what: str, position: int) -> tuple[int, ...]:
        if vtable < 0 or vtable & 1:
            raise damaged(what, position, f"has its vtable at byte {vtable}")
        size = unpack_from("<H", self._data, vtable)[0] if vtable + 2 <= self.size else 4
        if vtable + size > self.size:
            raise self._past_end(f"the vtable of {what}", vtable, vtable + size)
        if size < 4 or size & 1:
            raise damaged(what, position, f"has a vtable of {size} bytes")
        return unpack_from(f"<{min(slots, size // 2 - 2)}H", self._data, vtable + 4)

    def _past_end(self, what: str, start: int, end: int) -> UnreadableError:
        return UnreadableError(
            f"truncated or damaged: the file has {self.size:,} bytes, but {what} at byte {start:,} needs {end:,}"
        )

    def _too_much_work(self) -> UnreadableError:
        return UnreadableError(
            f"past a limit: the file's offsets point at the same data so often that its {self.size:,} bytes "
            f"would be read more than {MAX_READ_FACTOR} times over"
        )


def damaged(what: str, position: int, fault: str) -> UnreadableError:
    """The error for something at a known place that makes no sense."""
    return UnreadableError(f"damaged: {what} at byte {position:,} {fault}")
