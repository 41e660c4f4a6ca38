"""An operation's attributes as those of a node. The operator's table says what kind of value each must be."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import NoReturn

from tosa_rules import VERSIONS, operator
from tosa_rules.tables import Argument
from tosa_validator.core.findings import Location
from tosa_validator.core.limits import MAX_RANK
from tosa_validator.core.rules import FaultError
from tosa_validator.formats.mlir import literals, rules, spelling
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.scanner import decode, excerpt
from tosa_validator.formats.mlir.syntax import Attribute, Elements, EnumValue, IntegerArray, Number, Type
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant, Listed
from tosa_validator.graph.nodes import Tensor

# TOSA 1.0 has no such attribute, so false counts as unset.
_UNSET_WHEN_FALSE = ("CAST", "input_unsigned")
_SPEC_NAMES = {"sym_name": "name"}
_I32 = Type("i32", bare=True)
_INT32 = range(-(1 << 31), 1 << 31)
_LONGEST_ARRAY = 2 * MAX_RANK
_LONGEST_NAME = 4096


@functools.lru_cache(maxsize=256)
def attribute_arguments(op: str) -> Mapping[str, Argument] | None:
    """An operator's attributes by name, from every version, or None if no version has the operator."""
    tables = [table for version in VERSIONS if (table := operator(version, op))]
    return {argument.name: argument for table in tables for argument in table.attributes} if tables else None


class AttributeReader:
    """Reads the attributes of one operation. Raises FaultError."""

    def __init__(self, reading: Reading, op: str, inputs: Sequence[Type], location: Location) -> None:
        self._reading = reading
        self._op = op
        self._inputs = inputs
        self._location = location

    def read(self, given: dict[str, Attribute]) -> dict[str, object]:
        """Converts the attributes. One that MLIR leaves unprinted stays absent, and so has its default."""
        arguments = attribute_arguments(self._op)
        if arguments is None:
            return {}
        attributes: dict[str, object] = {}
        for written, value in given.items():
            name = _SPEC_NAMES.get(written, written)
            if name not in arguments:
                self._note_unknown(written)
            elif name != "values" and not (value is False and (self._op, name) == _UNSET_WHEN_FALSE):
                attributes[name] = self._value(arguments[name], value)
        return attributes

    def values(self, given: dict[str, Attribute], result: Type) -> Constant:
        """The data of a CONST or a CONST_SHAPE."""
        value = given.get("values")
        if not isinstance(value, Elements):
            _refuse("values", "a constant tensor")
        if value.type is result and not result.scales:
            return self._reading.constant(value)
        stored = value.type._replace(scales=b"", unsigned=result.unsigned, variant=result.variant)
        if self._op == "CONST_SHAPE" and stored.dtype == "index":
            # MLIR lets an empty shape hold one value.
            if result == Type("shape", (0,)) and value.constant.count <= 1:
                return Listed("shape", ())
            stored = stored._replace(dtype="shape") if len(stored.shape) == 1 else stored
        if stored != result:
            detail = f"the values are {value.type}, and the result is {result}"
            raise FaultError(rules.TYPE_MISMATCH, detail)
        return self._reading.constant(value)

    def _note_unknown(self, name: str) -> None:
        if "." not in name and name != "sym_visibility":
            detail = f"the attribute {excerpt(name)!r} is not one of the operator's, and was ignored"
            hint = "Check its spelling, and that the text is for TOSA 1.0 or later."
            self._reading.report(rules.UNKNOWN_ATTRIBUTE, self._location, detail, hint)

    def _value(self, argument: Argument, value: Attribute) -> object:
        name = argument.name
        if name == "initial_value":
            return self._tensor(name, value)
        if name == "var_shape":
            return self._shape(name, value)
        if argument.kind == "scalar":
            return {"bool": _boolean, "i32": _integer}.get(argument.type, self._element)(name, value)
        if argument.kind == "graph":
            _refuse(name, "a region")
        if argument.kind == "enum" and argument.column:
            return _type_name(name, value)
        if argument.kind == "enum":
            return _word(name, value, spelling.ENUMS.get(argument.type))
        return (_string if argument.kind == "string" else _integers)(name, value)

    def _tensor(self, name: str, value: Attribute) -> Tensor:
        if not (isinstance(value, Elements) and value.type.is_tosa):
            _refuse(name, "a constant tensor of one of TOSA's types")
        return Tensor(value.type.dtype, value.type.shape, self._reading.constant(value))

    def _shape(self, name: str, value: Attribute) -> tuple[int, ...]:
        if isinstance(value, Elements) and value.type.dtype == "index" and value.constant.count <= MAX_RANK:
            constant = self._reading.constant(value)
            if constant.known:
                return tuple(constant.values())
        _refuse(name, f"a list of up to {MAX_RANK} sizes")

    def _element(self, name: str, value: Attribute) -> object:
        """One value of the first input's element type."""
        if not self._inputs or self._inputs[0].dtype not in packing.BITS:
            return 0
        dtype = packing.BLOCK_SCALED.get(self._inputs[0].dtype, self._inputs[0].dtype)
        wanted = f"a value of the input's type, {spelling.ELEMENT_TYPES.get(dtype, dtype)}"
        if isinstance(value, bool) and dtype == "bool":
            return value
        if not (isinstance(value, Number) and value.type and value.type.bare and value.type.dtype == dtype):
            _refuse(name, wanted)
        if self._inputs[0].signless and not value.type.signless:
            _refuse(name, wanted)
        try:
            return literals.decode(dtype, literals.encode(dtype, value.text))
        except LiteralError:
            _refuse(name, wanted)


def _refuse(name: str, wanted: str) -> NoReturn:
    raise FaultError(rules.ATTRIBUTE, f"{name} must be {wanted}")


def _boolean(name: str, value: Attribute) -> bool:
    if isinstance(value, Number) and value.type and value.type.dtype == "bool" and value.text in (b"0", b"1"):
        return value.text == b"1"
    return value if isinstance(value, bool) else _refuse(name, "true or false")


def _integer(name: str, value: Attribute) -> int:
    if isinstance(value, Number) and value.type and value.type != _I32:
        _refuse(name, f"of type i32, not {value.type}")
    return _number(name, value)


def _number(name: str, value: Attribute) -> int:
    number = literals.integer(value.text) if isinstance(value, Number) else None
    return number if number is not None and number in _INT32 else _refuse(name, "a 32-bit integer")


def _integers(name: str, value: Attribute) -> tuple[int, ...]:
    if isinstance(value, list) and len(value) <= _LONGEST_ARRAY:
        return tuple([_number(f"each of {name}", item) for item in value])
    if isinstance(value, IntegerArray) and value.type != spelling.array_type(name):
        _refuse(name, f"an array of {spelling.array_type(name)}, not of {excerpt(value.type)}")
    array = value.values if isinstance(value, IntegerArray) else None
    if array is not None and len(array) <= _LONGEST_ARRAY and all(item in _INT32 for item in array):
        return array
    _refuse(name, f"a list of up to {_LONGEST_ARRAY} 32-bit integers")


def _string(name: str, value: Attribute) -> str | bytes:
    if isinstance(value, bytes) and name == "implementation_attrs":
        return value
    if isinstance(value, bytes) and len(value) <= _LONGEST_NAME:
        return decode(value)
    _refuse(name, f"a string of up to {_LONGEST_NAME:,} bytes")


def _word(name: str, value: Attribute, enum: str | None) -> str:
    """Reads an enum's value, which older releases wrote as a string."""
    if isinstance(value, EnumValue):
        return excerpt(value.value) if value.enum == enum else _refuse(name, f"a value of #tosa.{enum}")
    return excerpt(value) if isinstance(value, str | bytes) else _refuse(name, "an enum's value")


def _type_name(name: str, value: Attribute) -> str:
    if isinstance(value, Type) and value.bare:
        if name == "acc_type" and not value.signless:
            _refuse(name, f"a signless type, not {value}")
        return spelling.enum_value(value.dtype)
    _refuse(name, "an element type")
