"""A block's tensors and shapes, and the constants that they hold."""

from __future__ import annotations

import math
from operator import itemgetter
from typing import NamedTuple

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.formats.flatbuffer import Layout
from tosa_validator.formats.tosa import rules
from tosa_validator.formats.tosa.reading import Reading
from tosa_validator.formats.tosa.schema import TosaTensor
from tosa_validator.formats.tosa.spelling import DTYPES, UNKNOWN_DTYPE
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Computed, Constant, Elided, Packed
from tosa_validator.graph.nodes import Tensor

_TENSOR = Layout("TosaTensor", "@@I@??@QQI@IQQ")
_SHAPE = Layout("TosaShape", "@I@")
# In the work budget, each use of a tensor counts as this many bytes, and more for its dimensions.
_USE_COST = 16

_values_place = itemgetter(TosaTensor.DATA, TosaTensor.OFFSET, TosaTensor.SIZE)
_scales_place = itemgetter(TosaTensor.SCALE_DATA, TosaTensor.SCALE_OFFSET, TosaTensor.SCALE_SIZE)


class _Stored(NamedTuple):
    data: memoryview
    scales: memoryview
    place: tuple[int, ...]


_NOTHING = _Stored(memoryview(b""), memoryview(b""), ())


class Declarations:
    """The names that one block declares.

    Any tensor may have bytes in the file, but it is for the operators to say which are constants: see `constant`.
    """

    def __init__(self, reading: Reading, scope: int, tensors: int, shapes: int) -> None:
        self._reading = reading
        self._scope = scope
        self._by_name: dict[str, Tensor] = {}
        self._stored: dict[Tensor, _Stored] = {}
        self.variables: list[Tensor] = []
        self._variable_names: dict[Tensor, str] = {}
        for position in reading.counted(tensors, "tensors"):
            self._read_tensor(position)
        for position in reading.counted(shapes, "tensors"):
            self._read_shape(position)

    def find(self, names: list[str], user: Location) -> list[Tensor]:
        found = [self._by_name.get(name) or self._undeclared(name, user) for name in names]
        self._reading.buffer.spend(sum([_USE_COST + 2 * len(tensor.shape) for tensor in found]))
        return found

    def variable_name(self, tensor: Tensor) -> str:
        return self._variable_names.get(tensor, tensor.name)

    def has_bytes(self, tensor: Tensor) -> bool:
        return tensor in self._stored

    def constant(self, tensor: Tensor, user: Location) -> Constant:
        """The values that the file holds for a tensor. If it has too few, or none, that is reported."""
        dtype = tensor.dtype
        if not tensor.ranked or min(tensor.shape, default=0) < 0:
            return Elided(dtype, 0)
        count = math.prod(tensor.shape)
        if dtype == UNKNOWN_DTYPE:
            return Elided(dtype, count)
        stored = self._stored.get(tensor, _NOTHING)
        if not stored.place:
            return self._checked(tensor, count, stored, user)
        key = (stored.place, dtype, count)
        if key not in self._reading.constants:
            self._reading.constants[key] = self._checked(tensor, count, stored, user)
        return self._reading.constants[key]

    def _checked(self, tensor: Tensor, count: int, stored: _Stored, user: Location) -> Constant:
        dtype = tensor.dtype
        size = packing.byte_size(packing.BLOCK_SCALED.get(dtype, dtype), count)
        scale_size = packing.byte_size(dtype, count) - size
        for what, held, needed in (("values", len(stored.data), size), ("scales", len(stored.scales), scale_size)):
            if held < needed:
                detail = f'the {what} of "{tensor.name}" take {needed} bytes, and the file holds {held}'
                hint = "Write the file again, or correct the tensor's type and shape."
                self._reading.report(rules.SHORT_DATA, user, detail, hint)
                return Elided(dtype, count)
        self._reading.buffer.spend(size)  # a rule may read every value, and constants can overlap
        if scale_size:
            return Computed(dtype, count, lambda: b"".join((stored.data[:size], stored.scales[:scale_size])))
        return Packed(dtype, count, stored.data)

    def _read_tensor(self, position: int) -> None:
        reading = self._reading
        fields = reading.buffer.table(position, _TENSOR)
        name = reading.string(fields[TosaTensor.NAME])
        shape = reading.buffer.vector(fields[TosaTensor.SHAPE], "i")
        if len(shape) > limits.MAX_RANK:
            raise UnreadableError(f"past a limit: a tensor has rank {len(shape):,}, and we read {limits.MAX_RANK}")
        ranked = not fields[TosaTensor.IS_UNRANKED]
        tensor = Tensor(self._dtype(name, fields), shape if ranked else (), None, name, ranked)
        values, scales = _values_place(fields), _scales_place(fields)
        if not self._declare(tensor, _Stored(self._bytes(*values), self._bytes(*scales), values + scales)):
            return
        if fields[TosaTensor.VARIABLE]:
            self.variables.append(tensor)
        if variable_name := reading.string(fields[TosaTensor.VARIABLE_NAME]):
            self._variable_names[tensor] = variable_name

    def _read_shape(self, position: int) -> None:
        name, length, data = self._reading.buffer.table(position, _SHAPE)
        tensor = Tensor("shape", (length,), None, self._reading.string(name))
        self._declare(tensor, _Stored(self._reading.buffer.blob(data), _NOTHING.scales, (data,)))

    def _bytes(self, vector: int, offset: int, size: int) -> memoryview:
        if offset > 1:
            return self._reading.buffer.span(offset, size, "a constant's external data")
        return self._reading.buffer.blob(vector) if vector else _NOTHING.data

    def _dtype(self, name: str, fields: list[int]) -> str:
        number, scale, block = fields[TosaTensor.TYPE], fields[TosaTensor.SCALE_TYPE], fields[TosaTensor.BLOCK_SHAPE]
        dtype = DTYPES.get(number, f"type {number}")
        if scale or block:
            scale_type = DTYPES.get(scale, f"type {scale}")
            if (scaled := f"bs{block}_{scale_type}_{dtype}") in packing.BLOCK_SCALED:
                return scaled
            dtype += f" in blocks of {block} with scales of {scale_type}"
        elif dtype in packing.BITS:
            return dtype
        detail = f'"{name}" has elements of {dtype}, which TOSA does not define'
        self._reading.report(rules.UNKNOWN_TYPE, self._at(name), detail)
        return UNKNOWN_DTYPE

    def _declare(self, tensor: Tensor, stored: _Stored) -> bool:
        if self._by_name.setdefault(tensor.name, tensor) is not tensor:
            detail = f'"{tensor.name}" is declared twice in one block'
            self._reading.report(rules.DUPLICATE_NAME, self._at(tensor.name), detail)
            return False
        if stored.data or stored.scales:
            self._stored[tensor] = stored
        return True

    def _undeclared(self, name: str, user: Location) -> Tensor:
        detail = f'"{name}" is not among the tensors or shapes of this block'
        hint = "Declare it. A region sees a value from outside only as one of its own inputs."
        self._reading.report(rules.UNDECLARED_NAME, user, detail, hint)
        tensor = self._by_name[name] = Tensor(UNKNOWN_DTYPE, (), None, name, ranked=False)
        return tensor

    def _at(self, name: str) -> Location:
        return Location(tensor=name, scope=self._scope)
