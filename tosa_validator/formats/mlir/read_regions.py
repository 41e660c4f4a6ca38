"""A block of operations as a region of nodes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from tosa_validator.core.findings import Location
from tosa_validator.core.rules import FaultError
from tosa_validator.formats.frames import lend_frames_to_constants
from tosa_validator.formats.mlir import conventions, rules
from tosa_validator.formats.mlir.open_sizes import settle_sizes
from tosa_validator.formats.mlir.read_attributes import AttributeReader, attribute_arguments
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.recursion import Nested
from tosa_validator.formats.mlir.scanner import excerpt
from tosa_validator.formats.mlir.syntax import SIGNED, Block, Elements, Operation, Type
from tosa_validator.formats.mlir.values import UNKNOWN_TYPE, Scope, Value, new_value
from tosa_validator.formats.mlir.variables import VARIABLE_OPERATORS
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Node, Region, Tensor

# Signs of the dialect as it was before TOSA 1.0, which moved many attributes into operands.
_CONVOLUTIONS = ("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d")
_OLD_OPERAND_COUNTS = {
    **dict.fromkeys(("tosa.avg_pool2d", "tosa.negate", "tosa.rescale", "tosa.reshape"), 1),
    **dict.fromkeys(("tosa.resize", "tosa.slice", "tosa.tile"), 1),
    **dict.fromkeys(("tosa.matmul", "tosa.mul", "tosa.pad", "tosa.transpose"), 2),
    **dict.fromkeys((f"tosa.{name}" for name in _CONVOLUTIONS), 3),
    "tosa.fully_connected": 3,
    "tosa.div": 2,
}
_OLD_ATTRIBUTES = {"tosa.const": "value", "tosa.const_shape": "value", "tosa.clamp": "min_int"}


RETURN = "func.return"
YIELD = "tosa.yield"
_TOSA_NAME = re.compile(r"tosa\.[a-z0-9_]{1,80}")
_STRUCTURE = (RETURN, YIELD, "func.func", "builtin.module")
_REMEDIES = {
    "func.call": "Inline the call, for example with mlir-opt --inline.",
    "builtin.unrealized_conversion_cast": "Remove it, for example with mlir-opt --reconcile-unrealized-casts.",
}


class RegionReader:
    """Reads one region. `returned` are the types of its outputs, or None if it has no terminator."""

    def __init__(self, reading: Reading, name: str, outer: Scope | None = None) -> None:
        self.region = Region(name, [], [], [])
        self.number = reading.next_scope()
        self.returned: list[Type] | None = None
        self._reading = reading
        self._scope = Scope(reading, self.region, outer)
        self._count = 0
        # The operation is kept, so that no other attributes can come to have the same id.
        self._sound: dict[tuple[object, ...], tuple[Operation, dict[str, object]]] = {}

    def read(self, blocks: Sequence[Block], terminator: str, owner: Location) -> Nested[Region]:
        """Reads the region of `owner`, a function or an operator."""
        for name, type in blocks[0].arguments:
            value = new_value(name, type)
            self._scope.define(name, [value], owner)
            self.region.inputs.append(value[0])
        operations = blocks[0].operations
        last = operations.pop() if operations and operations[-1].name == terminator else None
        # Each is let go once it is a node, so that the text's tree and the graph are never both whole.
        operations.reverse()
        while operations:
            yield from self.add(operations.pop())
        if last:
            self._end(last)
        if self._reading.has_frames:
            lend_frames_to_constants(self.region.nodes)
        self._reading.spend([*self.region.inputs, *self.region.outputs])
        if len(blocks) > 1:
            detail = f"a region has {len(blocks)} blocks, of which only the first was checked"
            self._reading.report(rules.STRUCTURE, owner, detail)
        elif last is None and terminator == RETURN:
            self._reading.report(rules.STRUCTURE, owner, "the function does not end in a return", "Add one.")
        self._scope.close()
        return self.region

    def _end(self, op: Operation) -> None:
        at = Location(None, op.name, None, self.number, op.line, op.column, None, self._reading.frame(op))
        values = self._scope.resolve(op.operands, op.operand_types, at)
        self.region.outputs = [tensor for tensor, _ in values]
        self.returned = [type for _, type in values]

    def add(self, op: Operation) -> Nested[None]:
        is_tosa, name = _node_name(op.name)
        results = _results(op)
        # Any number of findings may repeat this name.
        result = (results[0][0].name if len(results) == 1 else excerpt(op.results[0][0])) if op.results else None
        at = Location(self._count, name, result, self.number, op.line, op.column)
        if op.location:
            at.source = self._reading.frame(op)
        self._count += 1
        operands = self._scope.resolve(op.operands, op.operand_types, at)
        outputs = [tensor for tensor, _ in results]
        node = Node(name if is_tosa else op.name, [tensor for tensor, _ in operands], outputs, origin=at)
        self._reading.spend((*node.inputs, *outputs))
        if is_tosa:
            if _is_before_1_0(op):
                self._reading.before_1_0.append(at)
            try:
                types = [type for _, type in operands]
                self._complete(node, op, types, at)
                if op.regions:
                    yield from self._nest(node, op, types, at)
            except FaultError as error:
                self._reading.findings.append(error.fault.at(at))
                # Under its dotted name the engine passes over it, as over another dialect's operator.
                node.op, node.attributes = op.name, {}
        else:
            self._refuse(op, at)
        self.region.nodes.append(node)
        self._define(op, results, outputs, at)

    def _complete(self, node: Node, op: Operation, operands: list[Type], at: Location) -> None:
        reading, results = self._reading, op.result_types or []
        if node.op == "CONST" and (values := _plain_values(op)):
            node.outputs[0].data = reading.constant(values)
        elif node.op in CONSTANT_OPERATORS or op.regions:
            self._read_attributes(node, op, operands, at)
        else:
            # The parser gives lines that are alike the same attributes, which need reading only once.
            key = (node.op, id(op.attributes), *operands, *results)
            if key in self._sound:
                node.attributes = self._sound[key][1]
            else:
                before = len(reading.findings)
                self._read_attributes(node, op, operands, at)
                if len(reading.findings) == before:
                    self._sound[key] = op, node.attributes
        settle_sizes(reading, node, at)

    def _read_attributes(self, node: Node, op: Operation, operands: list[Type], at: Location) -> None:
        results = op.result_types or []
        check_types([*operands, *results])
        reader = AttributeReader(self._reading, node.op, operands, at)
        if node.op in CONSTANT_OPERATORS and len(results) == 1:
            node.outputs[0].data = reader.values(op.attributes, results[0])
        node.attributes = reader.read(op.attributes)
        if node.op in VARIABLE_OPERATORS:
            self._reading.findings += self._reading.variables.settle(node, op)
        conventions.check_variants(self._reading, node, operands, results, at)

    def _nest(self, node: Node, op: Operation, operands: list[Type], at: Location) -> Nested[None]:
        names = [name for name, each in (attribute_arguments(node.op) or {}).items() if each.kind == "graph"]
        if len(op.regions) != len(names):
            detail = f"the operator has {len(op.regions)} regions, and takes {len(names)}"
            raise FaultError(rules.STRUCTURE, detail, "Only COND_IF and WHILE_LOOP have regions, two each.")
        signatures = []
        for name, blocks in zip(names, op.regions, strict=True):
            inner = RegionReader(self._reading, f"{name} at line {op.line}", self._scope)
            node.attributes[name] = yield inner.read(blocks or [Block([], [])], YIELD, at)
            signatures.append(([type for _, type in blocks[0].arguments] if blocks else [], inner.returned or []))
        conventions.check_carried(self._reading, node.op, (operands, op.result_types or []), signatures, at)

    def _refuse(self, op: Operation, at: Location) -> None:
        if op.name in _STRUCTURE:
            hint = "A function ends in one return, and a branch or a loop in one yield. Neither holds a function."
            self._reading.report(rules.STRUCTURE, at, "it cannot stand here", hint)
        else:
            detail = "this is not a TOSA operator: the compiler that wrote the file left it in another dialect"
            hint = _REMEDIES.get(op.name, "Lower it to TOSA, or run this part of the graph elsewhere.")
            self._reading.report(rules.OTHER_DIALECT, at, detail, hint)

    def _define(self, op: Operation, results: list[Value], outputs: list[Tensor], at: Location) -> None:
        if len(op.results) == len(results) == 1:
            self._scope.define(op.results[0][0], results, at)
            return
        start = 0
        for name, count in op.results:
            if op.result_types is None:
                self._scope.define_untyped(name, count, outputs, at)
            else:
                self._scope.define(name, results[start : start + count], at)
                start += count


@lru_cache(maxsize=256)
def _node_name(name: str) -> tuple[bool, str]:
    """Whether it is one of TOSA's operators, and what findings call it."""
    is_tosa = name != YIELD and bool(_TOSA_NAME.fullmatch(name))
    return is_tosa, name.removeprefix("tosa.").upper() if is_tosa else excerpt(name)


def check_types(types: Sequence[Type]) -> None:
    for type in types:
        if not type.is_tosa and type != UNKNOWN_TYPE:
            hint = "TOSA's values are tensors." if type.bare else "Convert it to one of TOSA's element types."
            raise FaultError(rules.TYPE, f"{type} is not a type of TOSA", hint)
        if type.variant == SIGNED:
            raise FaultError(rules.TYPE, f"{type} is not a type of the TOSA dialect", f"Write {type.dtype} instead.")


def _plain_values(op: Operation) -> Elements | None:
    """The values of a constant with no other attribute and a result of just their type. Most are like that."""
    values = op.attributes.get("values")
    if not isinstance(values, Elements) or len(op.attributes) > 1 or op.operands or op.result_types != [values.type]:
        return None
    return values if values.type.is_tosa and not values.type.scales and values.type.variant != SIGNED else None


def _results(op: Operation) -> list[Value]:
    if op.result_types is None:
        return []
    if len(op.results) == len(op.result_types) == 1:
        return [new_value(excerpt(op.results[0][0]), op.result_types[0])]
    groups = [(excerpt(name), count) for name, count in op.results]
    names = [f"{name}#{index}" if count > 1 else name for name, count in groups for index in range(count)]
    return [new_value(names[index] if names else "", type) for index, type in enumerate(op.result_types)]


def _is_before_1_0(op: Operation) -> bool:
    return _OLD_OPERAND_COUNTS.get(op.name) == len(op.operands) or _OLD_ATTRIBUTES.get(op.name) in op.attributes
