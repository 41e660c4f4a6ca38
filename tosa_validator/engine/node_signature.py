"""Holds a node against its operator's table: all that can be said without its dimensions and its constants' values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tosa_rules import specification
from tosa_rules.language import UNKNOWN, fits, is_integer
from tosa_rules.reference import expected
from tosa_rules.tables import NO_TYPE, Argument, OperatorTable
from tosa_validator.engine import tensors, type_rows
from tosa_validator.engine.context import Context
from tosa_validator.engine.node_faults import NodeFaults
from tosa_validator.engine.type_rows import Slot
from tosa_validator.graph.nodes import Node, Region, Tensor, is_dynamic

# An argument, and the slice of the node's inputs and then outputs that it takes.
_Place = tuple[Argument, int, int]
# A tensor with its argument, a label for messages, and its index among the inputs and then outputs.
_Operand = tuple[Argument, str, int, Tensor]
Shapes = tuple[dict[str, Any], dict[str, Any]]


class NodeSignature:
    """What follows from a node's operator, its attributes, and its operands' types, ranks and sources.

    It does not change once it is made. `shapes`, `given`, `types` and `numbers` are those of `tosa_rules`' Call.
    `constants` has the place of each operand whose values can be read, and `literals` those that no node gives.
    `well_formed` is false if the operands cannot be told apart, in which case nothing else is asked of them.
    A signature that `is_shared` says nothing of any dimension, so it serves nodes that differ only in those.
    """

    def __init__(self, context: Context, operator: OperatorTable, node: Node, sources: Sequence[int]) -> None:
        self._context = context
        self._slots: list[Slot] = []
        self.operator = operator
        self.found = NodeFaults(context, operator)
        self.shapes: dict[str, Any] = {}
        self.given: dict[str, Any] = {}
        self.types: dict[str, str] = {}
        self.numbers: dict[str, Any] = {}
        self.constants: dict[str, int] = {}
        self.literals: list[int] = []
        self.regions: list[Region] = []
        self.places: list[_Place] = []
        # The place of each argument that is one tensor.
        self.place_of: dict[str, int] = {}
        self.has_row = False
        self._place(operator.inputs, 0, len(node.inputs), "input")
        self._place(operator.outputs, len(node.inputs), len(node.outputs), "output")
        self.well_formed = self.is_shared = not self.found.failed
        operands = self._bind_operands(node) if self.well_formed else []
        self._bind_attributes(node)
        if self.well_formed:
            self._match_types()
            self._check_sources(operands, sources)
            self._check_tensors(node, operands, sources)
        if operator.unsettled:
            self.found.fail("unclaimed", f"the rules of this operator are incomplete: {operator.unsettled}")

    def shapes_of(self, node: Node) -> Shapes:
        """Returns `shapes` and `given` with the dimensions of one of the nodes that share this signature."""
        if not self.is_shared:
            return self.shapes, self.given
        shapes, given, operands = {**self.shapes}, self.given, (*node.inputs, *node.outputs)
        for name, place in self.place_of.items():
            shapes[name] = tuple(operands[place].shape)
        for argument, start, stop in self.places if len(self.place_of) < len(self.places) else ():
            if argument.is_list:
                shapes[argument.name] = tuple(map(tensors.known_shape, operands[start:stop]))
                given = {**given, argument.name: tensors.typed_shapes(operands[start:stop])}
        return shapes, given

    def _place(self, arguments: tuple[Argument, ...], start: int, count: int, category: str) -> None:
        single = len(arguments)
        for argument in arguments:
            single -= argument.is_list
        spare = count - single
        if spare < 0 or (spare and single == len(arguments)):
            names = f" ({', '.join(argument.name for argument in arguments)})" if arguments else ""
            wanted = f"{'' if single == len(arguments) else 'at least '}{single}{names}"
            self.found.fail("operands", f"the number of {category}s is {count}, and must be {wanted}")
            return
        for argument in arguments:
            stop = start + (spare if argument.is_list else 1)
            self.places.append((argument, start, stop))
            if not argument.is_list:
                self.place_of[argument.name] = start
            start = stop

    def _bind_operands(self, node: Node) -> list[_Operand]:
        every = (*node.inputs, *node.outputs)
        operands: list[_Operand] = []
        for argument, start, stop in self.places:
            name = argument.name
            if argument.is_list:
                members = [(argument, f"{name}[{at - start}]", at, every[at]) for at in range(start, stop)]
                self._bind_list(argument, members)
                operands += members
            else:
                tensor = every[start]
                self.shapes[name] = self._ranked_shape(argument, name, tensor)
                self._bind_type(argument, name, tensor.dtype)
                operands.append((argument, name, start, tensor))
        return operands

    def _bind_list(self, argument: Argument, members: list[_Operand]) -> None:
        name = argument.name
        self.shapes[name] = tuple([self._ranked_shape(argument, label, tensor) for _, label, _, tensor in members])
        self.given[name] = tensors.typed_shapes([tensor for _, _, _, tensor in members])
        for number, (_, label, _, tensor) in enumerate(members):
            self._bind_type(argument, label, tensor.dtype, bool(argument.scale_type and number))
        if argument.scale_type and len(members) == 1:
            self._bind_type(argument, name, NO_TYPE, True)

    def _bind_type(self, argument: Argument, label: str, dtype: str, is_scale: bool = False) -> None:
        declared = type_rows.declared_type(argument, is_scale)
        if not declared:
            self.found.faults += tensors.type_faults(self._context, dtype, label, self.found.demands)
        elif (argument.name, is_scale, dtype) not in self._slots:
            self._slots.append((argument.name, is_scale, dtype))
            self.types.setdefault(declared, dtype)

    def _ranked_shape(self, argument: Argument, label: str, tensor: Tensor) -> object:
        """The shape, or UNKNOWN if its rank is wrong, so that the rules about its dimensions stay quiet."""
        rank = len(tensor.shape)
        if not tensor.ranked or (argument.is_shape and rank != 1):
            self.is_shared = False
            return UNKNOWN
        if argument.is_shape:
            return tensors.known_shape(tensor)
        least, most = argument.rank_range(self._context.tables.tightest)
        if least <= rank <= most:
            return tensors.known_shape(tensor)
        follows_level = argument.rank_follows_level
        if rank < least or not follows_level:
            self.is_shared = False
            wanted = f"at least {least}" if follows_level else least if least == most else f"{least} to {most}"
            rule = argument.rule("value" if argument.category == "attribute" else "rank")
            self.found.fail(
                rule, f"{label} is {tensors.described(tensor)}, of rank {rank}, and its rank must be {wanted}"
            )
            return UNKNOWN
        if not self._context.levels.allow(lambda limits: rank <= argument.rank_range(limits)[1]):
            allowed = argument.rank_range(self._context.target.limits)[1]
            self.found.past_level("level-rank", f"{label} has rank {rank}", allowed, frozenset(["rank"]))
        return tensors.known_shape(tensor)

    def _bind_attributes(self, node: Node) -> None:
        stated = node.attributes
        for argument in self.operator.attributes:
            name = argument.name
            self.given[name] = self.shapes[name] = self.numbers[name] = UNKNOWN
            value = stated.get(name, argument.default)
            if self.operator.is_value_of_constant(argument):
                continue
            if _is_valid_attribute(self.operator, argument, value, self.types.get(argument.type, argument.type)):
                self._bind_attribute(argument, value)
            elif value is not None or not argument.optional:
                self._refuse_attribute(argument, value)
        # A flag that is off asks for nothing, even of a version that has no such flag.
        for name, value in stated.items():
            if value is not False and name not in self.operator.attribute_names:
                self.found.fail("attributes", f"TOSA {self.operator.version} gives it no attribute {_quoted(name)}")

    def _refuse_attribute(self, argument: Argument, value: object) -> None:
        found = "not set" if value is None else _quoted(value)
        wanted = expected(self.operator, argument).replace(argument.type, self.types.get(argument.type, argument.type))
        self.found.fail(
            argument.rule("value"), f"{argument.name} is {found}, and must be {wanted}", is_unset=value is None
        )

    def _bind_attribute(self, argument: Argument, value: object) -> None:
        name = argument.name
        self.given[name] = value
        if isinstance(value, Region):
            self.regions.append(value)
            signatures = self._context.region_signatures
            if value not in signatures:
                signatures[value] = (tensors.typed_shapes(value.inputs), tensors.typed_shapes(value.outputs))
            self.given[name] = signatures[value]
        elif isinstance(value, Tensor):
            self.shapes[name] = self._ranked_shape(argument, name, value)
            self._bind_type(argument, name, value.dtype)
            self.found.faults += filter(None, [tensors.data_fault(value)])
        elif isinstance(value, tuple | list):
            self.given[name], self.shapes[name] = tuple(value), (len(value),)
        elif argument.kind == "enum":
            member = self._context.tables.enums[argument.type][str(value)]
            self.numbers[name] = member.number
            if argument.column:
                self._bind_type(argument, name, member.dtype or str(value))
            if member.needs:
                self.found.demand(member.needs, argument.rule("extension"), f"{name} is {value}")

    def _match_types(self) -> None:
        match = type_rows.match(self.operator, tuple(self._slots), self._context.target, self._context.damaged)
        if match.fault:
            self.found.faults.append(match.fault)
        self.has_row = match.row is not None
        if self.has_row:
            self.found.demands.append(match.needs)
        else:
            self.found.failed.add("types")
        for at, column in enumerate(self.operator.columns):
            dtype = match.row.types[at] if match.row else NO_TYPE
            self.types.setdefault(column, dtype)
            self.numbers[column] = int(dtype) if dtype.isdecimal() else UNKNOWN

    def _check_sources(self, operands: list[_Operand], sources: Sequence[int]) -> None:
        for argument, label, place, tensor in operands:
            if argument.category == "output":
                if argument.constant_under:
                    self._note_constant(argument, tensor, place)
            elif sources[place] in (tensors.CONSTANT, tensors.LITERAL):
                self._note_constant(argument, tensor, place)
                if sources[place] == tensors.LITERAL and self.has_row:
                    self.literals.append(place)
            elif sources[place] != tensors.OPAQUE and self._must_be_constant(argument):
                self._want_constant(argument, f"{label} is not a compile-time constant")

    def _note_constant(self, argument: Argument, tensor: Tensor, place: int) -> None:
        typed = self.has_row or (argument.kind == "shape" and tensor.dtype == "shape")
        shaped = self.shapes[argument.name] is not UNKNOWN and not is_dynamic(tensor)
        if typed and shaped and not argument.is_list:
            self.constants[argument.name] = place

    def _must_be_constant(self, argument: Argument) -> bool:
        target = self._context.target
        if not argument.may_fail_to_be_constant:
            return False
        # A target that lacks the operator altogether is judged as the one that it would have to become.
        return any(map(target.has, argument.constant_under)) or not all(map(target.meets, self.found.demands))

    def _want_constant(self, argument: Argument, detail: str) -> None:
        if argument.freed_by:
            self.found.demand(tuple(frozenset([each]) for each in argument.freed_by), argument.rule("constant"), detail)
        else:
            self.found.fail(argument.rule("constant"), detail)

    def _check_tensors(self, node: Node, operands: list[_Operand], sources: Sequence[int]) -> None:
        """Applies the rules for every tensor to the node's results, and to the inputs that no node computes."""
        is_ordinary = tensors.are_ordinary(self._context, (*node.inputs, *node.outputs))
        inherited = not is_ordinary and any(map(is_dynamic, node.inputs))
        self.is_shared &= is_ordinary
        for argument, label, place, tensor in operands:
            is_input = argument.category == "input"
            if is_input and sources[place] in (tensors.COMPUTED, tensors.CONSTANT):
                continue
            if not is_ordinary:
                self.found.faults += tensors.size_faults(self._context, tensor, label)
                if is_dynamic(tensor) and (is_input or not inherited):
                    self.found.faults.append(tensors.dynamic_fault(tensor, label))
            if tensor.dtype == "shape" and tensor.ranked and len(tensor.shape) != 1:
                self.found.fail("types", f"{label} is a shape of rank {len(tensor.shape)}, and a shape is a list")


def _is_valid_attribute(operator: OperatorTable, argument: Argument, value: object, dtype: str) -> bool:
    """Whether a value suits an attribute. `dtype` is the attribute's type, with a type variable resolved."""
    if argument.kind == "enum":
        return isinstance(value, str) and value in specification(operator.version).enums[argument.type]
    if argument.kind == "string":
        return isinstance(value, str | bytes)
    if argument.kind == "graph":
        return isinstance(value, Region)
    if argument.kind == "scalar":
        return _is_scalar(value, dtype)
    if argument.type in operator.columns:
        return isinstance(value, Tensor) and value.data is not None
    return isinstance(value, tuple | list) and _are_integers(value, dtype if is_integer(dtype) else "i64")


def _are_integers(values: Sequence[Any], dtype: str) -> bool:
    for each in values:
        if isinstance(each, bool) or not isinstance(each, int):
            return False
    return not values or bool(fits(min(values), dtype) and fits(max(values), dtype))


def _is_scalar(value: object, dtype: str) -> bool:
    if isinstance(value, bool) or dtype == "bool":
        return isinstance(value, bool) and dtype == "bool"
    if is_integer(dtype):
        return isinstance(value, int) and bool(fits(value, dtype))
    return isinstance(value, int | float)


def _quoted(value: object) -> str:
    if isinstance(value, Region | Tensor):
        return f"a {type(value).__name__.lower()}"
    # Python refuses to print an integer of thousands of digits.
    members = value if isinstance(value, tuple | list) else [value]
    if any(isinstance(each, int) and each.bit_length() > 256 for each in members):
        return "a huge number"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
