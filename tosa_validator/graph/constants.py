"""The values of constant tensors, read or computed only when someone asks for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tosa_validator.core.mapped_files import note_read
from tosa_validator.graph import packing
from tosa_validator.graph.evaluation_budget import UNPACKED_VALUE, WORKED_OUT_VALUE, charge

_CHUNK_BYTES = 1 << 22
_CHUNK_VALUES = 1 << 16
# A constant of at most this many values is free to read.
FEW_VALUES = 64


class Constant:
    """`count` values of type `dtype`, in row-major order."""

    __slots__ = ("dtype", "count")
    dtype: str
    count: int
    # False when the file leaves the values out. Nothing else may be asked of such a constant.
    known = True

    @property
    def size(self) -> int:
        """How many bytes `raw()` gives."""
        return packing.byte_size(self.dtype, self.count)

    def values(self) -> Sequence[Any]:
        raise NotImplementedError

    def raw(self) -> bytes | memoryview:
        """The values as a .tosa file packs them, without padding."""
        return packing.pack(self.dtype, self.values())

    def chunks(self) -> Iterator[bytes | memoryview]:
        """`raw()` in pieces, for a writer."""
        raw = memoryview(self.raw())
        for start in range(0, len(raw), _CHUNK_BYTES):
            yield raw[start : start + _CHUNK_BYTES]

    def bounds(self) -> tuple[Any, Any]:
        """The least and the greatest value. The constant must not be empty."""
        values = self.values()
        return min(values), max(values)

    def reach(self) -> float:
        """An upper bound on the magnitude of the values. The constant must not be empty."""
        return float(max(map(abs, self.bounds())))

    def is_plainly_within(self, span: tuple[int, int]) -> bool:
        """Whether the values are known to lie in a range without reading many of them."""
        if not (self.known and 0 < self.count <= FEW_VALUES):
            return False
        least, greatest = self.bounds()
        return bool(span[0] <= least and greatest <= span[1])


class Listed(Constant):
    """Values that are at hand as Python numbers."""

    __slots__ = ("_values",)

    def __init__(self, dtype: str, values: Sequence[Any]) -> None:
        self.dtype = dtype
        self.count = len(values)
        self._values = values

    def values(self) -> Sequence[Any]:
        return self._values

    def is_plainly_within(self, span: tuple[int, int]) -> bool:
        return bool(span[0] <= self._values[0] <= span[1]) if self.count == 1 else super().is_plainly_within(span)


class Splat(Constant):
    """One value, repeated. `count` can be far more than the file's size, so prefer `bounds` and `chunks`."""

    __slots__ = ("value",)

    def __init__(self, dtype: str, count: int, value: float) -> None:
        self.dtype = dtype
        self.count = count
        self.value = value

    def values(self) -> Sequence[Any]:
        charge(UNPACKED_VALUE * self.count)
        return (self.value,) * self.count

    def raw(self) -> bytes | memoryview:
        charge(self.size)
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes | memoryview]:
        if self.dtype in packing.BLOCK_SCALED:
            block = packing.pack(self.dtype, (self.value,))
            element = packing.BLOCK_SCALED[self.dtype]
            yield from Splat(element, self.count, packing.unpack(element, block, 1)[0]).chunks()
            yield block[-1:] * packing.block_count(self.count)
            return
        # Four values fill whole bytes in every other type.
        groups, rest = divmod(self.count, 4)
        group = packing.pack(self.dtype, (self.value,) * 4)
        step = _CHUNK_BYTES // len(group)
        for start in range(0, groups, step):
            yield group * min(step, groups - start)
        yield packing.pack(self.dtype, (self.value,) * rest)

    def bounds(self) -> tuple[Any, Any]:
        return self.value, self.value


class Packed(Constant):
    """Bytes of a file. The reader has made sure that there are enough."""

    __slots__ = ("_bytes", "_bounds")

    def __init__(self, dtype: str, count: int, data: bytes | memoryview) -> None:
        self.dtype = dtype
        self.count = count
        self._bytes = data
        self._bounds: tuple[Any, Any] | None = None

    def values(self) -> Sequence[Any]:
        charge(UNPACKED_VALUE * self.count)
        note_read(self._bytes)
        return packing.unpack(self.dtype, self._bytes, self.count)

    def raw(self) -> bytes | memoryview:
        return self._bytes[: self.size]

    def bounds(self) -> tuple[Any, Any]:
        """Returns the least and greatest value, which are cached since many operators may share one constant."""
        self._bounds = self._bounds or super().bounds()
        return self._bounds

    def reach(self) -> float:
        """Bounds the magnitude without unpacking, since the top bytes of a bias nearly always hold just its sign."""
        note_read(self._bytes)
        is_narrow = self.dtype == "i32" and not bytes(self.raw()[3::4]).strip(b"\x00\xff")
        return 2.0**24 if is_narrow else super().reach()


class Computed(Constant):
    """Values that `compute` gives anew each time, packed as bytes or as a list. A check seldom needs them."""

    __slots__ = ("_compute",)

    def __init__(self, dtype: str, count: int, compute: Callable[[], bytes | memoryview | list[Any]]) -> None:
        self.dtype = dtype
        self.count = count
        self._compute = compute

    def values(self) -> Sequence[Any]:
        charge(UNPACKED_VALUE * self.count)
        result = self._result()
        return result if isinstance(result, list) else packing.unpack(self.dtype, result, self.count)

    def raw(self) -> bytes | memoryview:
        result = self._result()
        return packing.pack(self.dtype, result) if isinstance(result, list) else result

    def _result(self) -> bytes | memoryview | list[Any]:
        charge(self.size)
        result = self._compute()
        if isinstance(result, list):
            charge(WORKED_OUT_VALUE * self.count)
        return result


class Bounded(Computed):
    """Values that are known to lie within `bounds` without computing them."""

    __slots__ = ("_bounds",)

    def __init__(self, dtype: str, count: int, compute: Callable[[], list[Any]], bounds: tuple[Any, Any]) -> None:
        Computed.__init__(self, dtype, count, compute)
        self._bounds = bounds

    def bounds(self) -> tuple[Any, Any]:
        return self._bounds

    def is_plainly_within(self, span: tuple[int, int]) -> bool:
        return bool(span[0] <= self._bounds[0] and self._bounds[1] <= span[1])

    def _result(self) -> bytes | memoryview | list[Any]:
        charge(WORKED_OUT_VALUE * self.count)
        return self._compute()


class Counting(Constant):
    """Evenly spaced whole numbers, which are never all in memory as Python's."""

    __slots__ = ("_numbers",)

    def __init__(self, dtype: str, numbers: range) -> None:
        self.dtype = dtype
        self.count = len(numbers)
        self._numbers = numbers

    def values(self) -> Sequence[Any]:
        charge(UNPACKED_VALUE * self.count)
        return self._numbers

    def raw(self) -> bytes | memoryview:
        charge(self.size)
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes | memoryview]:
        numbers = self.values()
        for start in range(0, self.count, _CHUNK_VALUES):
            yield packing.pack(self.dtype, numbers[start : start + _CHUNK_VALUES])

    def bounds(self) -> tuple[Any, Any]:
        ends = (self._numbers[0], self._numbers[-1]) if self.count else (0, 0)
        return min(ends), max(ends)


class Elided(Constant):
    """A constant whose values the file does not hold."""

    __slots__ = ()
    known = False

    def __init__(self, dtype: str, count: int) -> None:
        self.dtype = dtype
        self.count = count

    def values(self) -> Sequence[Any]:
        raise ValueError("the file does not hold this constant's values")
