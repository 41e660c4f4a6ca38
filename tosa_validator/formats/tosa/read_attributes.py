"""An operator's attributes, under the specification's names."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.findings import Location
from tosa_validator.formats.flatbuffer import REFERENCE, Layout
from tosa_validator.formats.tosa import rules
from tosa_validator.formats.tosa.reading import Reading
from tosa_validator.formats.tosa.schema import ATTRIBUTES, ENUMS
from tosa_validator.formats.tosa.spelling import VALUE_NAMES, element_attributes
from tosa_validator.graph import packing
from tosa_validator.graph.nodes import Tensor

_CODES = {"bool": "?", "int32": "i"} | dict.fromkeys(ENUMS, "I")
_LAYOUTS = {
    op: Layout(f"{op} attribute", "".join(_CODES.get(kind, REFERENCE) for kind in kinds.values()))
    for op, kinds in ATTRIBUTES.items()
}
# The format cannot tell false from unset. This one counts as unset, because TOSA 1.0 has no such attribute.
_UNSET_WHEN_FALSE = ("CAST", "input_unsigned")


def read_attributes(
    reading: Reading, op: str, position: int, inputs: Sequence[Tensor], location: Location
) -> dict[str, object]:
    """The attributes that are set. Regions are still names. A flag or an axis that is left out is false or zero."""
    values = reading.buffer.table(position, _LAYOUTS[op])
    attributes = {}
    for (name, kind), stored in zip(ATTRIBUTES[op].items(), values, strict=True):
        if not stored and (kind not in ("bool", "int32") or (op, name) == _UNSET_WHEN_FALSE):
            continue
        if kind in ENUMS:
            value = _enum_value(reading, name, kind, stored, location)
        elif name in element_attributes(op):
            value = _element(reading, name, reading.buffer.blob(stored), inputs, location)
        else:
            value = _plain_value(reading, kind, stored)
        if value is not None:
            attributes[name] = value
    return attributes


def _plain_value(reading: Reading, kind: str, stored: int) -> object:
    if kind == "[int32]":
        return reading.buffer.vector(stored, "i")
    if kind == "string":
        return reading.string(stored)
    if kind == "[ubyte]":
        data = reading.buffer.blob(stored)
        reading.buffer.spend(len(data))
        return bytes(data)
    return stored


def _enum_value(reading: Reading, name: str, enum: str, number: int, location: Location) -> object:
    value = VALUE_NAMES[enum].get(number)
    if value is None:
        hint = f"The format has {', '.join(VALUE_NAMES[enum].values())}."
        reading.report(rules.UNKNOWN_ENUM, location, f"{name} is {number}, which names no value", hint)
    return value


def _element(reading: Reading, name: str, data: memoryview, inputs: Sequence[Tensor], location: Location) -> object:
    """One value of the input's type. With no such type it has no meaning, and that is the fault to report."""
    dtype = inputs[0].dtype if inputs else ""
    dtype = packing.BLOCK_SCALED.get(dtype, dtype)
    if not data or dtype not in packing.BITS:
        return None
    size = packing.byte_size(dtype, 1)
    if len(data) < size:
        detail = f"{name} takes {size} bytes as {dtype}, and the file holds {len(data)}"
        reading.report(rules.SHORT_DATA, location, detail)
        return None
    return packing.unpack(dtype, data, 1)[0]
