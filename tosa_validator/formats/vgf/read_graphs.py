"""Reads one graph of a module, from OpGraphARM to OpGraphEndARM, into a region."""

from __future__ import annotations

from collections.abc import Iterator

from tosa_rules import operator
from tosa_rules.tables import OperatorTable
from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding, Location, SourceFrame
from tosa_validator.core.rules import FaultError
from tosa_validator.formats.frames import source_frame
from tosa_validator.formats.vgf import rules
from tosa_validator.formats.vgf.declarations import unsigned
from tosa_validator.formats.vgf.definitions import Definitions, GraphType, InstructionSet, Struct, TensorType
from tosa_validator.formats.vgf.instructions import OPERATORS, TOSA_SET, TOSA_VERSION
from tosa_validator.formats.vgf.interface import Interface
from tosa_validator.formats.vgf.read_constants import Constants, tensor_of
from tosa_validator.formats.vgf.words import Instruction
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Node, Region, Tensor


class GraphReader:
    """Reads one graph. `origins` has each operator's place by its result's id, and `notes` the debug information."""

    def __init__(self, ids: Definitions, constants: Constants, findings: list[Finding], scope: int) -> None:
        self._ids = ids
        self._constants = constants
        self._findings = findings
        self._scope = scope
        # The results of this graph's instructions: no other graph may use them.
        self._values: dict[int, Tensor | list[Tensor]] = {}
        self._nodes: list[Node] = []
        self._count = 0
        self._line: SourceFrame | None = None
        self.origins: dict[int, Location] = {}
        self.notes: list[Instruction] = []

    def read(self, start: Instruction, stream: Iterator[Instruction]) -> tuple[Region, Interface]:
        ids = self._ids
        kind = ids.get(start.operands[0], GraphType, "a graph type", start)
        interface = Interface(kind, ids, self._findings, self._scope)
        input_ids = set()
        for instruction in stream:
            ids.define(instruction, None)
            name, operands = instruction.name, instruction.operands
            if name == "OpExtInst":
                self._extended(instruction)
            elif name == "OpGraphInputARM":
                read = tensor_of(ids.get(operands[0], TensorType, "a tensor type", instruction), f"%{operands[1]}")
                self._values[operands[1]] = interface.read(self._indices(instruction, 2), read)
                input_ids.add(operands[1])
            elif name == "OpGraphSetOutputARM":
                value = self._tensor(operands[0], instruction, Location(scope=self._scope))
                interface.set(self._indices(instruction, 1), self._copy(value) if operands[0] in input_ids else value)
            elif name == "OpCompositeExtract":
                self._extract(instruction)
            elif name == "OpLine":
                self._line = source_frame(ids.get(operands[0], str, "a string", instruction), operands[1])
            elif name == "OpNoLine":
                self._line = None
            elif name == "OpGraphEndARM":
                inputs, outputs = interface.finish()
                return Region(f"%{start.result}", inputs, self._nodes, outputs), interface
            elif name != "OpNop":
                raise instruction.damaged("cannot stand in a graph")
        raise UnreadableError(f"truncated: the graph at byte {start.position:,} of the SPIR-V module has no end")

    def _indices(self, instruction: Instruction, start: int) -> tuple[int, ...]:
        return tuple(unsigned(self._ids, each, instruction) for each in instruction.operands[start:])

    def _tensor(self, number: int, user: Instruction, origin: Location) -> Tensor:
        value = self._values.get(number) or self._constants.tensor(number, origin)
        if not isinstance(value, Tensor):
            raise self._ids.not_a("a tensor of its graph", number, user)
        self._ids.spend(len(value.shape))
        return value

    def _next_origin(self, op: str, result: str) -> Location:
        if self._count >= limits.MAX_OPERATORS:
            raise UnreadableError(f"past a limit: the graph has more than {limits.MAX_OPERATORS:,} operators")
        self._count += 1
        return Location(self._count - 1, op, result, self._scope, source=self._line)

    def _copy(self, value: Tensor) -> Tensor:
        """Adds an IDENTITY for an output that is set to an input, since the instruction set has none."""
        copy = Tensor(value.dtype, value.shape, None, f"copy of {value.name}", value.ranked)
        self._nodes.append(Node("IDENTITY", [value], [copy], None, self._next_origin("IDENTITY", copy.name)))
        return copy

    def _extract(self, instruction: Instruction) -> None:
        type_id, result, whole, *indices = instruction.operands
        members = self._values.get(whole)
        if not isinstance(members, list) or len(indices) != 1 or indices[0] >= len(members):
            raise instruction.damaged("does not name one of an operator's results")
        member = self._values[result] = members[indices[0]]
        stated = tensor_of(self._ids.get(type_id, TensorType, "a tensor type", instruction), "")
        if (stated.dtype, stated.shape) != (member.dtype, member.shape):
            raise instruction.damaged(f"gives {member.name} another type than it has")

    def _extended(self, instruction: Instruction) -> None:
        _, result, set_id, number, *operands = instruction.operands
        instruction_set = self._ids.get(set_id, InstructionSet, "an instruction set", instruction).name
        if instruction_set.startswith("NonSemantic."):
            self.notes.append(instruction)
            return
        if instruction_set != TOSA_SET and instruction_set.startswith("TOSA."):
            raise UnreadableError(f"a graph in the instruction set {instruction_set!r}, and we read only {TOSA_SET}")
        op = OPERATORS.get(number) if instruction_set == TOSA_SET else None
        name = op or f"{instruction_set}.{number}"
        origin = self.origins[result] = self._next_origin(name, f"%{result}")
        node = Node(name, [], self._results(instruction), None, origin)
        if table := operator(TOSA_VERSION, op) if op else None:
            self._bind(node, table, instruction, origin)
        else:
            self._ids.spend(len(name))
            detail = f"this instruction of {instruction_set} is not an operator of TOSA"
            self._findings.append(rules.OTHER_INSTRUCTION.finding(origin, detail))
            node.inputs = [value for each in operands if isinstance(value := self._values.get(each), Tensor)]
        self._nodes += _with_scalar_result(node) if op == "ARGMAX" else [node]

    def _results(self, instruction: Instruction) -> list[Tensor]:
        """Makes an operator's result tensors. Several come as a struct."""
        type_id, result = instruction.operands[:2]
        kind = self._ids.peek(type_id)
        several = isinstance(kind, Struct)
        tensors = [
            tensor_of(self._ids.get(each, TensorType, "a tensor type", instruction), f"%{result}" + several * f"#{at}")
            for at, each in enumerate(kind.members if isinstance(kind, Struct) else [type_id])
        ]
        self._ids.spend(sum(16 + len(each.shape) for each in tensors))
        self._values[result] = tensors if several else tensors[0]
        return tensors

    def _bind(self, node: Node, table: OperatorTable, instruction: Instruction, origin: Location) -> None:
        operands = instruction.operands[4:]
        if instruction.result in operands:
            raise instruction.damaged("takes its own result")
        inputs = [self._tensor(each, instruction, origin) for each in operands[len(table.attributes) :]]
        for at, argument in enumerate(table.inputs[: len(inputs)]):
            if argument.is_shape:
                inputs[at] = self._constants.as_shape(inputs[at])
        node.inputs = inputs
        for argument, number in zip(table.attributes, operands, strict=False):
            dtype = "bool" if argument.type == "bool" else "i32"
            if argument.type in table.columns and inputs:
                dtype = inputs[0].dtype
            try:
                node.attributes[argument.name] = self._constants.attribute(argument, number, dtype, origin)
            except FaultError as error:
                self._findings.append(error.fault.at(origin))


def _with_scalar_result(node: Node) -> list[Node]:
    """SPIR-V has no tensors of rank 0, so the ARGMAX of a list gives [1]. In TOSA, that of a row does.

    The input is reshaped rather than the result, whose type would ask for the integer profile.
    """
    ranks = [len(each.shape) for each in (*node.inputs, *node.outputs)]
    if ranks != [1, 1] or len(node.inputs) != 1 or node.attributes.get("axis") != 0:
        return [node]
    (values,) = node.inputs
    if values.shape == (UNKNOWN_DIMENSION,):  # No constant can give the row's shape, so the result is reshaped.
        (result,) = node.outputs
        node.outputs = [Tensor(result.dtype, (), None, result.name)]
        return [node, _reshape(node.outputs[0], (1,), result, node)]
    row = Tensor(values.dtype, (1, *values.shape), None, values.name)
    node.inputs, node.attributes["axis"] = [row], 1  # It stays the last axis, which is all that some devices take.
    return [_reshape(values, row.shape, row, node), node]


def _reshape(source: Tensor, shape: tuple[int, ...], result: Tensor, beside: Node) -> Node:
    operand = Tensor("shape", (len(shape),), Listed("shape", shape))
    return Node("RESHAPE", [source, operand], [result], None, beside.origin)
