"""Judges one node by its operator's table. Nodes with the same outline share one NodeCall."""

from __future__ import annotations

import tosa_rules
from tosa_rules.language import UNKNOWN
from tosa_rules.tables import NO_TYPE
from tosa_validator.engine import attributes, tensors, type_rows
from tosa_validator.engine.requirements import as_words, missing_features, named
from tosa_validator.engine.values import ValueReader
from tosa_validator.graph import Node, Region, Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tosa_rules.tables import Argument, Needs, Operator
    from tosa_validator.engine.court import Court, Fault
    from tosa_validator.engine.type_rows import Slot

    # An argument, and the slice of the node's inputs and then outputs that it takes.
    Place = tuple[Argument, int, int]
    # A tensor with its argument, a label for messages, and its index among the inputs and then outputs.
    Operand = tuple[Argument, str, int, Tensor]
    # The faults and demands of a literal.
    Ruling = tuple[list[Fault], list[Needs]]


class NodeCall(ValueReader):
    """All that follows from a node's operator, attributes, and operands' types, shapes and sources.

    `run` adds what the operator's check makes of the dimensions and of the values of constants. `well_formed` is
    false if the operands cannot be told apart, in which case nothing else is asked of them. A call that
    `is_shared` says nothing of any dimension until it is run, so it serves every node of its outline.
    """

    __slots__ = (
        "operator", "places", "slots", "regions", "demands", "well_formed", "faults", "broken", "failed", "has_row",
        "table_demands", "literals", "is_shared",
    )  # fmt: skip

    def __init__(self, court: Court, operator: Operator, node: Node, sources: Sequence[int]) -> None:
        self.court, self.operator, self.node = court, operator, node
        self.shapes, self.given, self.types, self.numbers, self.constants = {}, {}, {}, {}, {}
        self.limits = court.tables.tightest
        self.places: list[Place] = []
        self.slots: list[Slot] = []
        self.regions: list[Region] = []
        self.demands: list[Needs] = []
        self.literals: dict[int, Ruling | None] = {}
        self.found, self.has_read, self.has_row = [], False, False
        self.failed: set[str] = set()
        self._place(operator.inputs, 0, len(node.inputs), "input")
        self._place(operator.outputs, len(node.inputs), len(node.outputs), "output")
        self.well_formed = self.is_shared = not self.failed
        operands = self._bind_operands() if self.well_formed else []
        self._bind_attributes()
        if self.well_formed:
            self._match_types()
            self._check_sources(operands, sources)
            self._check_tensors(operands, sources)
        if operator.unsettled:
            self.fail("unclaimed", f"the rules of this operator are incomplete: {operator.unsettled}")
        self.faults: list[Fault] = self.found
        self.broken = frozenset(self.failed)
        self.table_demands = self.demands

    def run(self, node: Node) -> list[Fault]:
        """Every fault of a node that this call serves. Afterwards, `demands` and `has_read` are that node's."""
        check = self.operator.check
        if check is None or not self.well_formed:
            return self.faults
        if self.is_shared and node is not self.node:
            self._take_shapes((*node.inputs, *node.outputs))
        self.node, self.found, self.failed = node, [*self.faults], {*self.broken}
        self.demands, self.has_read = self.table_demands, False
        check(self)
        return self.found

    def _take_shapes(self, operands: Sequence[Tensor]) -> None:
        shapes = self.shapes
        for argument, start, stop in self.places:
            if argument.is_list:
                shapes[argument.name] = tuple(map(tensors.known_shape, operands[start:stop]))
                self.given[argument.name] = tensors.typed_shapes(operands[start:stop])
            else:
                shapes[argument.name] = tuple(operands[start].shape)

    def passed(self, *rules: str) -> bool:
        return self.failed.isdisjoint(rules)

    def fail(self, rule: str, detail: str) -> None:
        self.failed.add(rule)
        self.found.append(self.court.fault(self.operator, rule, detail))

    def exceeds(self, rule: str, value: int) -> None:
        limit = next(limit for limit in self.operator.limits if limit.rule == rule)
        if not self.court.allows(lambda limits: value <= limits[limit.limit]):
            self._past_level(rule, f"{limit.value} is {value}", self.court.target.limits[limit.limit])

    def _past_level(self, rule: str, what: str, most: int) -> Fault:
        fault = self.court.fault(self.operator, rule, f"{what}, and {tensors.level_allows(self.court, most)}")
        fault.curable = True
        self.found.append(fault)
        return fault

    def fail_without(self, feature: str, rule: str, detail: str) -> None:
        self.demands = [*self.demands]
        self._demand((frozenset([feature]),), rule, detail)

    def _demand(self, needs: Needs, rule: str, what: str) -> None:
        if needs not in self.demands:
            self.demands.append(needs)
        if not self.court.target.meets(needs):
            missing = missing_features(needs, self.court.target)
            fault = self.court.fault(self.operator, rule, f"{what}, which needs {named(missing)}")
            fault.hint = f"{fault.hint} A target with {as_words(missing)} accepts it as it is."
            fault.curable = True
            self.found.append(fault)

    def _place(self, arguments: tuple[Argument, ...], start: int, count: int, category: str) -> None:
        single = len(arguments)
        for argument in arguments:
            single -= argument.is_list
        spare = count - single
        if spare < 0 or (spare and single == len(arguments)):
            names = f" ({', '.join(argument.name for argument in arguments)})" if arguments else ""
            wanted = f"{'' if single == len(arguments) else 'at least '}{single}{names}"
            self.fail("operands", f"the number of {category}s is {count}, and must be {wanted}")
            return
        for argument in arguments:
            stop = start + (spare if argument.is_list else 1)
            self.places.append((argument, start, stop))
            start = stop

    def _bind_operands(self) -> list[Operand]:
        every = (*self.node.inputs, *self.node.outputs)
        operands: list[Operand] = []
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

    def _bind_list(self, argument: Argument, members: list[Operand]) -> None:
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
            self.found += tensors.type_faults(self.court, dtype, label, self.demands)
        elif (argument.name, is_scale, dtype) not in self.slots:
            self.slots.append((argument.name, is_scale, dtype))
            self.types.setdefault(declared, dtype)

    def _ranked_shape(self, argument: Argument, label: str, tensor: Tensor) -> object:
        """The shape, or UNKNOWN if its rank is wrong, so that the rules about its dimensions stay quiet."""
        rank = len(tensor.shape)
        if not tensor.ranked or (argument.is_shape and rank != 1):
            self.is_shared = False
            return UNKNOWN
        if argument.is_shape:
            return tensors.known_shape(tensor)
        least, most = argument.rank_range(self.limits)
        if least <= rank <= most:
            return tensors.known_shape(tensor)
        follows_level = argument.rank_follows_level
        if rank < least or not follows_level:
            self.is_shared = False
            wanted = f"at least {least}" if follows_level else least if least == most else f"{least} to {most}"
            rule = argument.rule("value" if argument.category == "attribute" else "rank")
            self.fail(rule, f"{label} is {tensors.described(tensor)}, of rank {rank}, and its rank must be {wanted}")
            return UNKNOWN
        if not self.court.allows(lambda limits: rank <= argument.rank_range(limits)[1]):
            allowed = argument.rank_range(self.court.target.limits)[1]
            self._past_level("level-rank", f"{label} has rank {rank}", allowed).cause = frozenset(["rank"])
        return tensors.known_shape(tensor)

    def _bind_attributes(self) -> None:
        stated = self.node.attributes
        for argument in self.operator.attributes:
            name = argument.name
            self.given[name] = self.shapes[name] = self.numbers[name] = UNKNOWN
            value = stated.get(name, argument.default)
            if self.operator.is_value_of_constant(argument):
                continue
            if attributes.is_valid(self.operator, argument, value, self.types.get(argument.type, argument.type)):
                self._bind_attribute(argument, value)
            elif value is not None or not argument.optional:
                self._refuse_attribute(argument, value)
        # A flag that is off asks for nothing, even of a version that has no such flag.
        for name, value in stated.items():
            if value is not False and name not in self.operator.attribute_names:
                self.fail("attributes", f"TOSA {self.operator.version} gives it no attribute {attributes.quoted(name)}")

    def _refuse_attribute(self, argument: Argument, value: object) -> None:
        from tosa_rules.reference import expected

        found = "not set" if value is None else attributes.quoted(value)
        wanted = expected(self.operator, argument).replace(argument.type, self.types.get(argument.type, argument.type))
        self.fail(argument.rule("value"), f"{argument.name} is {found}, and must be {wanted}")
        self.found[-1].is_unset = value is None

    def _bind_attribute(self, argument: Argument, value: object) -> None:
        name = argument.name
        self.given[name] = value
        if isinstance(value, Region):
            self.regions.append(value)
            signatures = self.court.signatures
            if value not in signatures:
                signatures[value] = (tensors.typed_shapes(value.inputs), tensors.typed_shapes(value.outputs))
            self.given[name] = signatures[value]
        elif isinstance(value, Tensor):
            self.shapes[name] = self._ranked_shape(argument, name, value)
            self._bind_type(argument, name, value.dtype)
            self.found += filter(None, [tensors.data_fault(value)])
        elif isinstance(value, tuple | list):
            self.given[name], self.shapes[name] = tuple(value), (len(value),)
        elif argument.kind == "enum":
            member = self.court.tables.enums[argument.type][str(value)]
            self.numbers[name] = member.number
            if argument.column:
                self._bind_type(argument, name, member.dtype or str(value))
            if member.needs:
                self._demand(member.needs, argument.rule("extension"), f"{name} is {value}")

    def _match_types(self) -> None:
        match = type_rows.match(self.court, self.operator, tuple(self.slots))
        if match.fault:
            self.found.append(match.fault)
        self.has_row = match.row is not None
        if self.has_row:
            self.demands.append(match.needs)
        else:
            self.failed.add("types")
        for at, column in enumerate(self.operator.columns):
            dtype = match.row.types[at] if match.row else NO_TYPE
            self.types.setdefault(column, dtype)
            self.numbers[column] = int(dtype) if dtype.isdecimal() else UNKNOWN

    def _check_sources(self, operands: list[Operand], sources: Sequence[int]) -> None:
        for argument, label, place, tensor in operands:
            if argument.category == "output":
                if argument.constant_under:
                    self._note_constant(argument, tensor, ~(place - len(sources)))
            elif sources[place] in (tensors.CONSTANT, tensors.LITERAL):
                self._note_constant(argument, tensor, place)
                if sources[place] == tensors.LITERAL and self.has_row:
                    self._judge_literal(tensor, place)
            elif sources[place] != tensors.OPAQUE and self._must_be_constant(argument):
                self._want_constant(argument, f"{label} is not a compile-time constant")

    def _note_constant(self, argument: Argument, tensor: Tensor, place: int) -> None:
        typed = self.has_row or (argument.kind == "shape" and tensor.dtype == "shape")
        shaped = self.shapes[argument.name] is not UNKNOWN and not tensors.is_dynamic(tensor)
        if typed and shaped and not argument.is_list:
            self.constants[argument.name] = place

    def _must_be_constant(self, argument: Argument) -> bool:
        target = self.court.target
        if not argument.may_fail_to_be_constant:
            return False
        # A target that lacks the operator altogether is judged as the one that it would have to become.
        return any(map(target.has, argument.constant_under)) or not all(map(target.meets, self.demands))

    def _want_constant(self, argument: Argument, detail: str) -> None:
        if argument.freed_by:
            self._demand(tuple(frozenset([each]) for each in argument.freed_by), argument.rule("constant"), detail)
        else:
            self.fail(argument.rule("constant"), detail)

    def _judge_literal(self, tensor: Tensor, place: int) -> None:
        ruling = self.literals[place] = literal_ruling(self.court, tensor)
        if ruling:
            faults, demands = ruling
            if faults:
                # The rules for every tensor are asked of it as this node's operand.
                self.found += (fault for fault in faults if fault.operator)
            for needs in demands:
                if needs not in self.demands:
                    self.demands.append(needs)

    def _check_tensors(self, operands: list[Operand], sources: Sequence[int]) -> None:
        """A tensor is judged where it is computed, or failing that, where it is used."""
        is_ordinary = tensors.are_ordinary(self.court, (*self.node.inputs, *self.node.outputs))
        inherited = not is_ordinary and any(map(tensors.is_dynamic, self.node.inputs))
        self.is_shared &= is_ordinary
        for argument, label, place, tensor in operands:
            is_input = argument.category == "input"
            if is_input and sources[place] in (tensors.COMPUTED, tensors.CONSTANT):
                continue
            if not is_ordinary:
                self.found += tensors.size_faults(self.court, tensor, label)
                if tensors.is_dynamic(tensor) and (is_input or not inherited):
                    self.found.append(tensors.dynamic_fault(tensor, label))
            if tensor.dtype == "shape" and tensor.ranked and len(tensor.shape) != 1:
                self.fail("types", f"{label} is a shape of rank {len(tensor.shape)}, and a shape is a list")


def call_for(court: Court, operator: Operator, node: Node, sources: Sequence[int]) -> NodeCall:
    """A call that serves the node. Its outline is all that a call looks at before it is run, but for dimensions."""
    operands = (*node.inputs, *node.outputs)
    if not tensors.are_ordinary(court, operands):
        return NodeCall(court, operator, node, sources)
    parts: list[object] = [operator, *sources]
    for tensor in operands:
        parts += (tensor.dtype, len(tensor.shape))
    for name, value in node.attributes.items():
        # True equals 1 and 1.0, so the types are part of the outline.
        parts += (name, value, tuple(map(type, value)) if isinstance(value, tuple) else type(value))
    outline = tuple(parts)
    call = court.outlines.get(outline)
    if call is None or not _has_same_literals(call, node):
        call = NodeCall(court, operator, node, sources)
        if call.is_shared:
            court.outlines[outline] = call
    return call


def _has_same_literals(call: NodeCall, node: Node) -> bool:
    """A rule of CONST's may refuse a literal for its dimensions."""
    for place, ruling in call.literals.items():  # noqa: SIM110 (a generator takes twice as long)
        if literal_ruling(call.court, node.inputs[place]) != ruling:
            return False
    return True


def literal_ruling(court: Court, tensor: Tensor) -> Ruling | None:
    """A literal, judged as the CONST that it stands for by its type and shape alone: its values are never read."""
    key = (tensor.dtype, tuple(tensor.shape), tensor.ranked)
    ruling = court.literals.get(key)
    if ruling is None:
        operator = tosa_rules.operator(court.target.version, "CONST_SHAPE" if tensor.dtype == "shape" else "CONST")
        if operator is None:
            return None
        node = Node(operator.name, (), (Tensor(tensor.dtype, key[1], None, "", tensor.ranked),))
        call = call_for(court, operator, node, ())
        ruling = court.literals[key] = call.run(node), call.demands
    return ruling
