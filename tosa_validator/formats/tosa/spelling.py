"""Where the format's names and the specification's differ."""

from __future__ import annotations

from functools import cache

from tosa_rules import VERSIONS
from tosa_validator.formats.tosa.schema import ATTRIBUTES, ENUMS
from tosa_validator.graph import operator_types

# The major and minor number of each version that has rules. Oldest first.
VERSION_NUMBERS = {version: tuple(map(int, version.split("."))) for version in VERSIONS}

_SPEC_NAME = {"NEAREST": "NEAREST_NEIGHBOR", "BOOL": "BOOLEAN"}

# By the format's enum: each value's name in the specification, and the reverse.
VALUE_NAMES = {
    enum: {number: _SPEC_NAME.get(name, name) for number, name in values.items()} for enum, values in ENUMS.items()
}
VALUE_NUMBERS = {enum: {name: number for number, name in names.items()} for enum, names in VALUE_NAMES.items()}

# A tensor's dtype by its DType number, and the reverse.
DTYPES = {
    number: "i" + name.removeprefix("INT") if name.startswith("INT") else name.lower()
    for number, name in ENUMS["DType"].items()
}
DTYPE_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}

# The dtype of a tensor that the file does not declare, or declares with a type that we do not know.
UNKNOWN_DTYPE = "unknown"

VARIABLE_ACCESSES = ("VARIABLE_READ", "VARIABLE_WRITE")


@cache
def region_attributes(op: str) -> frozenset[str]:
    """The attributes that the file stores as a region's name."""
    return _stored_as(op, "string", "graph")


@cache
def element_attributes(op: str) -> frozenset[str]:
    """The attributes that the file stores as one element of the input's type."""
    return _stored_as(op, "[ubyte]", "scalar")


def _stored_as(op: str, stored: str, kind: str) -> frozenset[str]:
    # The schema comes first, so that few operators need their table loaded.
    arguments = (operator_types.attribute(op, name) for name, each in ATTRIBUTES.get(op, {}).items() if each == stored)
    return frozenset(each.name for each in arguments if each and each.kind == kind)
