"""An operator's attribute table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tosa_validator.formats.tosa.schema import ATTRIBUTES
from tosa_validator.formats.tosa.spelling import VALUE_NUMBERS, element_attributes
from tosa_validator.formats.tosa.write_data import ALIGNMENT
from tosa_validator.formats.tosa.write_plan import Block, cannot_hold
from tosa_validator.formats.tosa.write_tables import Field, Tables
from tosa_validator.graph import operator_types, packing
from tosa_validator.graph.element_types import PackingError
from tosa_validator.graph.nodes import Node, Region

_INT32 = range(-(1 << 31), 1 << 31)


def attribute_table(tables: Tables, node: Node, blocks: Mapping[Region, Block]) -> int:
    kinds = ATTRIBUTES.get(node.op, {})
    if not kinds and not node.attributes:
        return tables.shared_table(())
    if unknown := node.attributes.keys() - kinds.keys():
        raise cannot_hold(f"{min(unknown)} as an attribute of {node.op}")
    fields: list[Field] = []
    for slot, (name, kind) in enumerate(kinds.items()):
        value = node.attributes[name] if name in node.attributes else _default(node.op, name)
        if isinstance(value, Region):
            value = blocks[value].name
        if value is None:
            # The format would read it back as zero, and the fault would be gone.
            if kind == "int32":
                raise cannot_hold(f"{node.op} without its {name}")
            continue
        if name in element_attributes(node.op):
            value = _element(node, name, value)
        fields.append((slot, *_stored(tables, kind, value, f"the {name} of {node.op}")))
    return tables.shared_table(tuple(fields))


def _default(op: str, name: str) -> object:
    """The specification's default for an enum. Arm's tools refuse a file that leaves one unset."""
    argument = operator_types.attribute(op, name)
    return argument.default if argument and argument.kind == "enum" else None


def _stored(tables: Tables, kind: str, value: Any, what: str) -> tuple[str, int]:
    if kind == "bool" and value in (False, True):
        return "?", bool(value)
    if kind == "int32" and isinstance(value, int) and value in _INT32:
        return "i", value
    if kind == "[int32]" and isinstance(value, tuple | list):
        return "@", tables.integers(value, what)
    if kind == "[ubyte]" and isinstance(value, bytes | str):
        return "@", tables.blob(value if isinstance(value, bytes) else value.encode(errors="backslashreplace"))
    if kind == "string" and isinstance(value, str):
        return "@", tables.string(value)
    if isinstance(value, str) and value in VALUE_NUMBERS.get(kind, ()):
        return "I", VALUE_NUMBERS[kind][value]
    raise cannot_hold(f"{value!r} as {what}")


def _element(node: Node, name: str, value: Any) -> bytes:
    """A bound in the type of the operator's data, padded as Arm's tools pad it."""
    dtype = next((tensor.dtype for tensor in (*node.inputs, *node.outputs)), "fp32")
    if dtype not in packing.BITS:
        raise cannot_hold(f"the {name} of {node.op} on a tensor of no known type")
    try:
        return packing.pack(packing.BLOCK_SCALED.get(dtype, dtype), [value]).ljust(ALIGNMENT, b"\0")
    except PackingError:
        raise cannot_hold(f"{value!r} as the {name} of {node.op} on {dtype}") from None
