"""Writes a Graph as a .tosa file, in the form that Arm's reference model and tosa-translate both load.

An illegal graph is written as it is. One that the format cannot express raises OutputError.
"""

from __future__ import annotations

from typing import BinaryIO

from tosa_rules import VERSIONS, specification
from tosa_validator.formats.frames import text_of_frame
from tosa_validator.formats.tosa import schema
from tosa_validator.formats.tosa.schema import TosaBasicBlock, TosaOperator, TosaShape, TosaTensor
from tosa_validator.formats.tosa.spelling import (
    DTYPE_NUMBERS,
    UNKNOWN_DTYPE,
    VALUE_NUMBERS,
    VARIABLE_ACCESSES,
    VERSION_NUMBERS,
    element_attributes,
)
from tosa_validator.formats.tosa.write_attributes import attribute_table
from tosa_validator.formats.tosa.write_data import DataSection
from tosa_validator.formats.tosa.write_plan import Block, Plan, cannot_hold, is_shape
from tosa_validator.formats.tosa.write_tables import Field, Tables
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.element_types import BLOCK_SIZE, SCALE_TYPE
from tosa_validator.graph.nodes import Graph, Node, Tensor

# The largest flatbuffer.
MAX_INLINE_BYTES = (1 << 31) - 1

_OPERATOR_NUMBERS = VALUE_NUMBERS["Op"]
# The slots for a vector, an offset and a size: those of the values, then those of the scales.
_DATA_SLOTS = (
    (TosaTensor.DATA, TosaTensor.OFFSET, TosaTensor.SIZE),
    (TosaTensor.SCALE_DATA, TosaTensor.SCALE_OFFSET, TosaTensor.SCALE_SIZE),
)


def write_graph(graph: Graph, file: BinaryIO, max_inline_bytes: int = MAX_INLINE_BYTES) -> None:
    """Write the first entry and the variables. A file larger than `max_inline_bytes` has external data."""
    version = graph.version or VERSIONS[0]
    if version not in VERSIONS:
        raise cannot_hold(f"a graph of TOSA {version}")
    plan = Plan(graph)
    data = DataSection(plan.tensor_data())
    inline = data.size <= max_inline_bytes
    structure = _Structure(plan, data, inline).build(version)
    if inline and len(structure) + data.size > max_inline_bytes:
        structure = _Structure(plan, data, inline=False).build(version)
    file.write(structure)
    data.write(file)


class _Structure:
    """All of the file but its data section. Arm's readers expect each list and name to be there, even if empty."""

    def __init__(self, plan: Plan, data: DataSection, inline: bool) -> None:
        self._plan = plan
        self._data = data
        self._inline = inline
        self._tables = Tables()
        self._attribute_tables: dict[tuple[str, int], int] = {}
        self._no_bytes = self._tables.blob(b"")

    def build(self, version: str) -> bytearray:
        tables = self._tables
        regions = tables.references([self._region(block) for block in self._plan.blocks.values()])
        numbers = (*VERSION_NUMBERS[version], 0, specification(version).draft)
        stated = tables.table([(slot, "iii?"[slot], value) for slot, value in enumerate(numbers)])
        root = tables.table([(schema.TosaGraph.VERSION, "@", stated), (schema.TosaGraph.REGIONS, "@", regions)])
        return tables.finish(root, b"TOSA")

    def _region(self, block: Block) -> int:
        tables, names = self._tables, block.tensor_names
        tensors = [self._variable(variable.name, variable.tensor, declared=True) for variable in block.variables]
        shapes = []
        for tensor, name in names.items():
            if is_shape(tensor):
                shapes.append(self._shape(name, tensor, block.constants.get(tensor)))
            else:
                tensors.append(tables.table(self._tensor_fields(name, tensor, block.constants.get(tensor))))
        operators = [self._operator(node, names, tensors) for node in block.nodes]
        name_field = tables.string(block.name)
        table = tables.table(
            [
                (TosaBasicBlock.NAME, "@", name_field),
                (TosaBasicBlock.OPERATORS, "@", tables.references(operators)),
                (TosaBasicBlock.TENSORS, "@", tables.references(tensors)),
                (TosaBasicBlock.INPUTS, "@", tables.strings(names[tensor] for tensor in block.region.inputs)),
                (TosaBasicBlock.OUTPUTS, "@", tables.strings(names[tensor] for tensor in block.region.outputs)),
                (TosaBasicBlock.SHAPES, "@", tables.references(shapes)),
            ]
        )
        blocks = tables.references([table])
        return tables.table([(schema.TosaRegion.NAME, "@", name_field), (schema.TosaRegion.BLOCKS, "@", blocks)])

    def _operator(self, node: Node, names: dict[Tensor, str], tensors: list[int]) -> int:
        if node.op not in _OPERATOR_NUMBERS:
            raise cannot_hold(f"the operator {node.op}")
        tables = self._tables
        number = table_number = _OPERATOR_NUMBERS[node.op]
        inputs, outputs = [names[tensor] for tensor in node.inputs], [names[tensor] for tensor in node.outputs]
        if node.op in VARIABLE_ACCESSES:
            # The reference model has no such operators, and tosa-translate knows them by the attribute table.
            number = _OPERATOR_NUMBERS["IDENTITY"]
            (inputs if node.op == "VARIABLE_READ" else outputs).insert(0, self._variable_tensor(node, tensors))
            attributes = tables.shared_table(())
        else:
            attributes = self._attributes(node)
        return tables.table(
            [
                (TosaOperator.OP, "I", number),
                (TosaOperator.ATTRIBUTE, "@", attributes),
                (TosaOperator.INPUTS, "@", tables.strings(inputs)),
                (TosaOperator.OUTPUTS, "@", tables.strings(outputs)),
                (TosaOperator.ATTRIBUTE_TYPE, "B", table_number),
                *self._location_fields(node),
            ]
        )

    def _attributes(self, node: Node) -> int:
        """Writes a node's attribute table, which nodes share unless it takes a type from their operands."""
        if element_attributes(node.op) or not node.attributes:
            return attribute_table(self._tables, node, self._plan.blocks)
        key = node.op, id(node.attributes)
        if key not in self._attribute_tables:
            self._attribute_tables[key] = attribute_table(self._tables, node, self._plan.blocks)
        return self._attribute_tables[key]

    def _location_fields(self, node: Node) -> list[Field]:
        if not (node.origin and node.origin.source):
            return []
        text = self._tables.string(text_of_frame(node.origin.source))
        return [(TosaOperator.LOCATION, "@", self._tables.shared_table(((schema.OpLocation.TEXT, "@", text),)))]

    def _variable_tensor(self, access: Node, tensors: list[int]) -> str:
        """The name of the tensor that a read or a write goes to. With no such variable, it is an ordinary tensor."""
        if access.attributes.keys() != {"name"}:
            raise cannot_hold(f"{access.op} with attributes other than its name")
        name = access.attributes["name"]
        if name in self._plan.variable_named:
            return self._plan.variable_named[name].tensor.name
        like = next(iter((*access.inputs, *access.outputs)), Tensor("fp32", ()))
        tensor = Tensor(like.dtype, like.shape, None, self._plan.names.unique(name or "variable"))
        tensors.append(self._variable(name, tensor, declared=False))
        return tensor.name

    def _variable(self, name: str, tensor: Tensor, declared: bool) -> int:
        fields = self._tensor_fields(tensor.name, tensor, tensor.data)
        fields += [(TosaTensor.VARIABLE_NAME, "@", self._tables.string(name)), (TosaTensor.VARIABLE, "?", declared)]
        return self._tables.table(fields)

    def _shape(self, name: str, tensor: Tensor, constant: Constant | None) -> int:
        tables = self._tables
        if tensor.shape[0] >> 32:
            raise cannot_hold(f"a shape of length {tensor.shape[0]}")
        data = tables.blob(bytes(constant.raw())) if constant and constant.known else self._no_bytes
        name_field = tables.string(name)
        return tables.table(
            [(TosaShape.NAME, "@", name_field), (TosaShape.RANK, "I", tensor.shape[0]), (TosaShape.DATA, "@", data)]
        )

    def _tensor_fields(self, name: str, tensor: Tensor, constant: Constant | None) -> list[Field]:
        fields = [
            (TosaTensor.NAME, "@", self._tables.string(name)),
            (TosaTensor.SHAPE, "@", self._tables.integers(tensor.shape, "the shape")),
            *_type_fields(tensor.dtype),
        ]
        spans = self._data.spans.get(constant, []) if constant else []
        for span, (vector, offset, size) in zip(spans, _DATA_SLOTS, strict=False):
            if self._inline:
                fields.append((vector, ">", span.start))
            else:
                fields += [(offset, "+", span.start), (size, "Q", span.size)]
        if not (spans and self._inline):
            fields.append((TosaTensor.DATA, "@", self._no_bytes))
        if not tensor.ranked:
            fields.append((TosaTensor.IS_UNRANKED, "?", True))
        return fields


def _type_fields(dtype: str) -> list[Field]:
    if dtype in DTYPE_NUMBERS:
        return [(TosaTensor.TYPE, "I", DTYPE_NUMBERS[dtype])]
    if dtype in packing.BLOCK_SCALED:
        return [
            (TosaTensor.TYPE, "I", DTYPE_NUMBERS[packing.BLOCK_SCALED[dtype]]),
            (TosaTensor.SCALE_TYPE, "I", DTYPE_NUMBERS[SCALE_TYPE]),
            (TosaTensor.BLOCK_SHAPE, "I", BLOCK_SIZE),
        ]
    if dtype == UNKNOWN_DTYPE:
        return []
    raise cannot_hold(f"a tensor of {dtype}")
