"""Judges one node by its operator's table. Nodes that look alike share one NodeCall."""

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
    from collections.abc import Iterator, Sequence

    from tosa_rules.tables import Argument, Needs, Operator
    from tosa_validator.engine.court import Court, Fault
    from tosa_validator.engine.type_rows import Slot


class NodeCall(ValueReader):
    """All that follows from a node's operator, attributes, and operands' types, shapes and sources.

    `run` adds what follows from the values of its constants. `well_formed` is false if the operands cannot be
    told apart, in which case nothing else is asked of them.
    """

    __slots__ = (
        "operator", "places", "slots", "regions", "demands", "well_formed", "faults", "broken", "failed", "has_row",
    )  # fmt: skip

    def __init__(self, court: Court, operator: Operator, node: Node, sources: Sequence[int]) -> None:
        self.court, self.operator, self.node = court, operator, node
        self.shapes, self.given, self.types, self.numbers, self.constants = {}, {}, {}, {}, {}
        self.limits = court.tables.tightest
        self.places: dict[str, range] = {}
        self.slots: list[Slot] = []
        self.regions: list[Region] = []
        self.demands: list[Needs] = []
        self.found, self.most_read, self.has_row = [], -1, False
        self.failed: set[str] = set()
        self.well_formed = self._place(operator.inputs, node.inputs, "input")
        self.well_formed &= self._place(operator.outputs, node.outputs, "output")
        if self.well_formed:
            self._bind_operands()
        self._bind_attributes()
        if self.well_formed:
            self._match_types()
            self._check_sources(sources)
            self._check_tensors(sources)
        if operator.unsettled:
            self.fail("unclaimed", f"the rules of this operator are incomplete: {operator.unsettled}")
        self.faults: list[Fault] = self.found
        self.broken = frozenset(self.failed)

    def run(self, node: Node) -> list[Fault]:
        """Every fault of `node`, which looks like the node that this call was made for."""
        if not self.well_formed or self.operator.check is None:
            return self.faults
        self.node, self.found, self.failed = node, [*self.faults], set(self.broken)
        self.operator.check(self)
        return self.found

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

    def _place(self, arguments: tuple[Argument, ...], operands: Sequence[Tensor], category: str) -> bool:
        single = sum(not argument.is_list for argument in arguments)
        spare = len(operands) - single
        if spare < 0 or (spare and single == len(arguments)):
            names = f" ({', '.join(argument.name for argument in arguments)})" if arguments else ""
            wanted = f"{'' if single == len(arguments) else 'at least '}{single}{names}"
            self.fail("operands", f"the number of {category}s is {len(operands)}, and must be {wanted}")
            return False
        start = 0
        for argument in arguments:
            self.places[argument.name] = range(start, start + (spare if argument.is_list else 1))
            start = self.places[argument.name].stop
        return True

    def _operands(self, arguments: tuple[Argument, ...]) -> Iterator[tuple[Argument, str, int, Tensor]]:
        """Each tensor with its argument, a label for messages, and its index among the inputs or outputs."""
        for argument in arguments:
            operands = self.node.inputs if argument.category == "input" else self.node.outputs
            for number, place in enumerate(self.places[argument.name]):
                label = f"{argument.name}[{number}]" if argument.is_list else argument.name
                yield argument, label, place, operands[place]

    def _bind_operands(self) -> None:
        for argument in (*self.operator.inputs, *self.operator.outputs):
            members = [(label, tensor) for _, label, _, tensor in self._operands((argument,))]
            shapes = tuple(self._ranked_shape(argument, label, tensor) for label, tensor in members)
            self.shapes[argument.name] = shapes if argument.is_list else shapes[0]
            if argument.is_list:
                self.given[argument.name] = tensors.typed_shapes(tensor for _, tensor in members)
            for number, (label, tensor) in enumerate(members):
                self._bind_type(argument, label, tensor.dtype, bool(argument.scale_type and number))
            if argument.scale_type and len(members) == 1:
                self._bind_type(argument, argument.name, NO_TYPE, True)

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
        if not tensor.ranked:
            return UNKNOWN
        if argument.kind.startswith("shape"):
            return tensors.known_shape(tensor) if rank == 1 else UNKNOWN
        least, most = argument.rank_range(self.limits)
        follows_level = argument.rank_follows_level
        if rank < least or (rank > most and not follows_level):
            wanted = f"at least {least}" if follows_level else least if least == most else f"{least} to {most}"
            rule = argument.rule("value" if argument.category == "attribute" else "rank")
            self.fail(rule, f"{label} is {tensors.described(tensor)}, of rank {rank}, and its rank must be {wanted}")
            return UNKNOWN
        if rank > most and not self.court.allows(lambda limits: rank <= argument.rank_range(limits)[1]):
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
        defined = [argument.name for argument in self.operator.attributes]
        # A flag that is off asks for nothing, even of a version that has no such flag.
        for name in stated:
            if name not in defined and stated[name] is not False:
                self.fail("attributes", f"TOSA {self.operator.version} gives it no attribute {attributes.quoted(name)}")

    def _refuse_attribute(self, argument: Argument, value: object) -> None:
        from tosa_rules.reference import expected

        found = "not set" if value is None else attributes.quoted(value)
        wanted = expected(self.operator, argument).replace(argument.type, self.types.get(argument.type, argument.type))
        self.fail(argument.rule("value"), f"{argument.name} is {found}, and must be {wanted}")

    def _bind_attribute(self, argument: Argument, value: object) -> None:
        name = argument.name
        self.given[name] = value
        if isinstance(value, Region):
            self.regions.append(value)
            self.given[name] = (tensors.typed_shapes(value.inputs), tensors.typed_shapes(value.outputs))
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
        self.found += filter(None, [match.fault])
        self.has_row = match.row is not None
        if self.has_row:
            self.demands.append(match.needs)
        else:
            self.failed.add("types")
        row = match.row.types if match.row else [NO_TYPE] * len(self.operator.columns)
        for column, dtype in zip(self.operator.columns, row, strict=True):
            self.types.setdefault(column, dtype)
            self.numbers[column] = int(dtype) if dtype.isdecimal() else UNKNOWN

    def _check_sources(self, sources: Sequence[int]) -> None:
        for argument, label, place, tensor in self._operands(self.operator.inputs):
            if sources[place] in (tensors.CONSTANT, tensors.LITERAL):
                self._note_constant(argument, tensor, place)
            elif sources[place] != tensors.OPAQUE and self._must_be_constant(argument):
                self._want_constant(argument, f"{label} is not a compile-time constant")
            if sources[place] == tensors.LITERAL and self.has_row:
                self._judge_literal(tensor)
        for argument, _, place, tensor in self._operands(self.operator.outputs):
            if argument.constant_under:
                self._note_constant(argument, tensor, ~place)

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

    def _judge_literal(self, tensor: Tensor) -> None:
        call = literal_call(self.court, tensor)
        if call:
            # The rules for every tensor are asked of it as this node's operand.
            self.found += (fault for fault in call.faults if fault.operator)
            self.demands += (needs for needs in call.demands if needs not in self.demands)

    def _check_tensors(self, sources: Sequence[int]) -> None:
        """A tensor is judged where it is computed, or failing that, where it is used."""
        operands = list(self._operands((*self.operator.inputs, *self.operator.outputs)))
        inherited = any(map(tensors.is_dynamic, self.node.inputs))
        for argument, label, place, tensor in operands:
            is_input = argument.category == "input"
            if is_input and sources[place] in (tensors.COMPUTED, tensors.CONSTANT):
                continue
            self.found += tensors.size_faults(self.court, tensor, label)
            if tensors.is_dynamic(tensor) and (is_input or not inherited):
                self.found.append(tensors.dynamic_fault(tensor, label))
            if tensor.dtype == "shape" and tensor.ranked and len(tensor.shape) != 1:
                self.fail("types", f"{label} is a shape of rank {len(tensor.shape)}, and a shape is a list")


def literal_call(court: Court, tensor: Tensor) -> NodeCall | None:
    """A literal, judged as the CONST that it stands for by its type and shape alone: its values are never read."""
    operator = tosa_rules.operator(court.target.version, "CONST_SHAPE" if tensor.dtype == "shape" else "CONST")
    if operator is None:
        return None
    key = (tensor.dtype, tuple(tensor.shape), tensor.ranked)
    if key not in court.literals:
        node = Node(operator.name, (), (Tensor(tensor.dtype, key[1], ranked=tensor.ranked),))
        call = court.literals[key] = NodeCall(court, operator, node, ())
        call.faults = call.run(node)
    return court.literals[key]
