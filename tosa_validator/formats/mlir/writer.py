"""Write a graph as MLIR text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, BinaryIO

from tosa_rules import VERSIONS, operator, parse_target, widest_target
from tosa_rules.tables import Argument
from tosa_validator.core.errors import OutputError
from tosa_validator.core.findings import Location
from tosa_validator.core.limits import MAX_OPERATORS
from tosa_validator.formats.mlir import printing, spelling, target_env
from tosa_validator.formats.mlir.printing import Block, Function, Module, Operation, Text, Value
from tosa_validator.formats.mlir.recursion import Nested, run
from tosa_validator.formats.mlir.write_constants import constant_text, element_text
from tosa_validator.formats.pages import releasing_pages
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant, Listed
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Graph, Node, Region, Tensor


def write_graph(graph: Graph, file: BinaryIO) -> None:
    """Writes a module whose `@main` is the first entry. It states `graph.target`, or all that its version has."""
    builder = ModuleBuilder(graph)
    module = builder.module(graph.entries[:1])
    for piece in releasing_pages(printing.module_text(module), builder.constants):
        file.write(piece.encode())


class ModuleBuilder:
    """Makes one module. The values of a constant with more than `longest_constant` elements are left out."""

    def __init__(self, graph: Graph, longest_constant: int | None = None) -> None:
        self.constants: list[Constant] = []
        self._graph = graph
        self._target = parse_target(graph.target) if graph.target else widest_target(graph.version or VERSIONS[0])
        self._longest_constant = longest_constant
        self._variables: list[Operation] = []
        self._types: dict[tuple[str, tuple[int, ...], bool], str] = {}
        self._count = 0

    def module(self, entries: Sequence[Region]) -> Module:
        for node in self._graph.variables:
            self._declare(node)
        functions = [self._function(region, region.name if index else "main") for index, region in enumerate(entries)]
        return Module(target_env.stating(self._target), self._variables, functions)

    def _declare(self, node: Node) -> None:
        attributes = self._attributes(node)
        attributes["sym_name"] = attributes.pop("name")
        self._variables.append(Operation("tosa.variable", [], [], attributes, node.origin))

    def _function(self, region: Region, name: str) -> Function:
        body, returned = run(self._block(region))
        printing.number_values(body)
        return Function(name, body, returned, _tensor_names(region.inputs), _tensor_names(region.outputs))

    def _block(self, region: Region) -> Nested[tuple[Block, list[Value]]]:
        """The region's operations, but for the terminator, and the values that it gives."""
        self._count += 1 + len(region.nodes)
        if self._count > MAX_OPERATORS:
            raise OutputError(f"past a limit: over {MAX_OPERATORS:,} operators, once shared regions are repeated")
        block = Block([self._value(tensor) for tensor in region.inputs])
        values = dict(zip(region.inputs, block.arguments, strict=True))

        def operand(tensor: Tensor, user: Location | None) -> Value:
            if tensor not in values:
                block.operations.append(self._constant(tensor, user))
                values[tensor] = block.operations[-1].results[0]
            return values[tensor]

        for node in region.nodes:
            if node.op == "VARIABLE":
                self._declare(node)
                continue
            op = self._operation(node, [operand(tensor, node.origin) for tensor in node.inputs])
            branches = []
            for inner in self._regions(node):
                branch, yielded = yield self._block(inner)
                branch.operations.append(Operation("tosa.yield", yielded, [], origin=node.origin))
                branches.append(branch)
            op.regions = branches
            block.operations.append(op)
            values.update(zip(node.outputs, op.results, strict=True))
        return block, [operand(tensor, None) for tensor in region.outputs]

    def _value(self, tensor: Tensor) -> Value:
        key = (tensor.dtype, tensor.shape, tensor.ranked)
        if key not in self._types:
            self._types[key] = spelling.type_text(*key)
        return Value(self._types[key])

    def _constant(self, tensor: Tensor, origin: Location | None) -> Operation:
        if tensor.data is None:
            raise OutputError(f"MLIR cannot hold a use of {tensor.name!r}, which nothing in its region defines")
        name = "tosa.const_shape" if tensor.dtype == "shape" else "tosa.const"
        self.constants.append(tensor.data)
        values = constant_text(tensor.data, tensor.shape, self._longest_constant)
        return Operation(name, [], [self._value(tensor)], {"values": values}, origin)

    def _operation(self, node: Node, operands: list[Value]) -> Operation:
        if node.op in CONSTANT_OPERATORS:
            if len(node.outputs) != 1:
                raise OutputError(f"MLIR cannot hold a {node.op} with {len(node.outputs)} results")
            return self._constant(node.outputs[0], node.origin)
        results = [self._value(tensor) for tensor in node.outputs]
        return Operation(spelling.operator_name(node.op), operands, results, self._attributes(node), node.origin)

    def _arguments(self, node: Node) -> Sequence[Argument]:
        """The operator's attributes, from another version if need be, as for a graph that does not conform."""
        for version in (self._target.version, *VERSIONS):
            if table := operator(version, node.op):
                return table.attributes
        raise OutputError(f"MLIR cannot hold {node.op}, which is not an operator of TOSA")

    def _regions(self, node: Node) -> list[Region]:
        names = [argument.name for argument in self._arguments(node) if argument.kind == "graph"]
        for name in names:
            if not isinstance(node.attributes.get(name), Region):
                raise OutputError(f"MLIR cannot hold a {node.op} that has no {name}")
        return [node.attributes[name] for name in names]

    def _attributes(self, node: Node) -> dict[str, Text]:
        texts = {}
        for argument in self._arguments(node):
            value = node.attributes.get(argument.name, argument.default)
            if value is not None and argument.kind != "graph":
                texts[argument.name] = self._attribute(node, argument, value)
        return texts

    def _attribute(self, node: Node, argument: Argument, value: Any) -> Text:
        if isinstance(value, Tensor):
            return self._constant(value, None).attributes["values"]
        if argument.name == "var_shape":
            return constant_text(Listed("shape", value), (len(value),))
        if argument.kind == "scalar":
            return _scalar_text(argument.type if argument.type in packing.BITS else node.inputs[0].dtype, value)
        if argument.kind == "string":
            return spelling.quote(value)
        if argument.kind == "enum" and argument.column:
            return spelling.enum_type(value)
        if argument.kind == "enum":
            return f"#tosa.{spelling.ENUMS[argument.type]}<{value}>"
        width = spelling.array_type(argument.name)
        return f"array<{width}: {', '.join(map(str, value))}>" if value else f"array<{width}>"


def _scalar_text(dtype: str, value: float) -> str:
    dtype = packing.BLOCK_SCALED.get(dtype, dtype)
    return element_text(dtype, value) + ("" if dtype == "bool" else f" : {spelling.ELEMENT_TYPES[dtype]}")


def _tensor_names(tensors: Sequence[Tensor]) -> list[dict[str, str]]:
    return [{"tosa.tensor_name": spelling.quote(tensor.name)} if tensor.name else {} for tensor in tensors]
