"""Turns a module's constants into the tensors, shapes and attributes that operators take."""

from __future__ import annotations

import math
from collections.abc import Mapping

from tosa_rules import specification
from tosa_rules.tables import Argument
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import FaultError
from tosa_validator.formats.vgf import rules
from tosa_validator.formats.vgf.definitions import Definitions, GraphConstant, Literal, Scalar, TensorType
from tosa_validator.formats.vgf.instructions import TOSA_VERSION
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant, Elided, Listed, Packed, Splat
from tosa_validator.graph.nodes import Tensor

# The bytes of each graph constant, by its number. None for a bare module, which has no way to hold them.
Weights = Mapping[int, memoryview] | None


def tensor_of(kind: TensorType, name: str) -> Tensor:
    return Tensor(kind.element.dtype, kind.shape or (), None, name, kind.shape is not None)


class Constants:
    """Reads each constant once, when an operator first uses it. `left_out` counts those with no values."""

    def __init__(self, ids: Definitions, weights: Weights, findings: list[Finding]) -> None:
        self._ids = ids
        self._weights = weights
        self._findings = findings
        self._tensors: dict[int, Tensor] = {}
        self._shapes: dict[Tensor, Tensor] = {}
        self.left_out = 0

    def tensor(self, number: int, user: Location) -> Tensor | None:
        """The constant tensor with this id, or None if the id is something else."""
        constant = self._ids.peek(number)
        if not isinstance(constant, Literal | GraphConstant) or not isinstance(constant.type, TensorType):
            return None
        if number not in self._tensors:
            tensor = self._tensors[number] = tensor_of(constant.type, f"%{number}")
            try:
                tensor.data = self._data(constant, tensor, constant.type.element.size)
            except FaultError as error:
                self._findings.append(error.fault.at(user))
                tensor.data = Elided(tensor.dtype, math.prod(tensor.shape))
        return self._tensors[number]

    def as_shape(self, tensor: Tensor) -> Tensor:
        """Turns a constant list of i32 into a shape. Any other tensor stays as it is, for the rules to refuse."""
        data = tensor.data
        if data is None or tensor.dtype != "i32" or len(tensor.shape) != 1:
            return tensor
        if tensor not in self._shapes:
            self._ids.spend(data.count)
            values = Listed("shape", data.values()) if data.known else Elided("shape", data.count)
            self._shapes[tensor] = Tensor("shape", tensor.shape, values, tensor.name)
        return self._shapes[tensor]

    def attribute(self, argument: Argument, number: int, dtype: str, user: Location) -> object:
        """Reads an attribute, which must be of type `dtype` or a list of that. Raises FaultError."""
        constant = self._ids.peek(number)
        if argument.kind == "tensor":
            tensor = self.tensor(number, user)
            if not (tensor and tensor.data and tensor.data.known and tensor.dtype == dtype and len(tensor.shape) == 1):
                raise FaultError(
                    rules.OPERAND, f"{argument.name} is %{number}, which is not a constant list of {dtype}"
                )
            self._ids.spend(tensor.data.count)
            return tuple(tensor.data.values())
        if not (isinstance(constant, Literal) and isinstance(constant.type, Scalar) and constant.type.dtype == dtype):
            raise FaultError(rules.OPERAND, f"{argument.name} is %{number}, which is not a constant of {dtype}")
        if dtype not in packing.BITS:
            raise FaultError(rules.OPERAND, f"{argument.name} is of {dtype}, which is not a type of TOSA")
        value = packing.unpack(dtype, constant.data, 1)[0]
        return _enum_value(argument, value) if argument.kind == "enum" else value

    def _data(self, constant: Literal | GraphConstant, tensor: Tensor, size: int) -> Constant:
        dtype, count = tensor.dtype, math.prod(tensor.shape)
        if dtype not in packing.BITS or not count:
            return Elided(dtype, count)
        data: bytes | memoryview
        if isinstance(constant, Literal):
            data = constant.data
        elif self._weights is None:
            self.left_out += 1
            return Elided(dtype, count)
        else:
            data = self._weights.get(constant.number, b"")
            if len(data) < count * size:
                what = f"graph constant {constant.number} ({tensor.name})"
                held = f"{len(data):,}" if constant.number in self._weights else "none"
                raise FaultError(rules.CONSTANT, f"{what} has too few bytes for its shape: the file holds {held}")
            self._ids.spend(count * size)  # A rule may read every value, and constants can overlap.
        stored = min(count, len(data) // size)
        if dtype == "i48":
            data = _narrowed(tensor, data, stored)
        return Packed(dtype, count, data) if stored == count else Splat(dtype, count, packing.unpack(dtype, data, 1)[0])


def _narrowed(tensor: Tensor, data: bytes | memoryview, count: int) -> bytes:
    values = packing.unpack("i64", data, count)
    low, high = packing.integer_range("i48")
    for value in (min(values), max(values)):
        if not low <= value <= high:
            raise FaultError(rules.WIDE_VALUE, f"{tensor.name} holds {value}, which does not fit i48")
    return packing.pack("i48", values)


def _enum_value(argument: Argument, number: int) -> str:
    names = {value.number: name for name, value in specification(TOSA_VERSION).enums[argument.type].items()}
    if number not in names:
        choices = ", ".join(f"{each} ({name})" for each, name in names.items())
        raise FaultError(rules.OPERAND, f"{argument.name} is {number}, which names no value", f"Use one of {choices}.")
    return names[number]
