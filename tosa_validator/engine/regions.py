"""The walk over a graph: each region once, each tensor defined once and before use, each node by its table."""

from __future__ import annotations

import tosa_rules
from tosa_validator.engine import tensors, type_rows
from tosa_validator.engine.calls import NodeCall, call_for, literal_ruling
from tosa_validator.engine.court import Fault
from tosa_validator.engine.tensors import COMPUTED, CONSTANT, INPUT, LITERAL, OPAQUE
from tosa_validator.findings import Location
from tosa_validator.graph import Region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from tosa_rules.tables import Needs, Operator
    from tosa_validator.engine.court import Court
    from tosa_validator.graph import Graph, Node, Tensor

    # The nodes of a region that use a variable or hold regions, in order, each with its origin and those regions.
    Events = dict[Region, list[tuple[Node, Location, list[Region]]]]


class _Kind:
    """Nodes that look alike: their call, their faults unless a constant's value bears on them, and what they give."""

    __slots__ = ("call", "faults", "by_constants", "demands", "source", "is_special")

    def __init__(self, call: NodeCall | None, faults: list[Fault] | None) -> None:
        self.call = call
        self.faults = faults
        self.by_constants: dict[tuple[Tensor, ...], list[Fault]] = {}
        self.demands: list[Needs] = call.table_demands if call else []
        self.source = OPAQUE
        self.is_special = False
        if call:
            operator = call.operator
            if call.well_formed:
                self.source = CONSTANT if operator.is_constant or operator.gives_shape else COMPUTED
            self.is_special = bool(call.regions) or operator.group in ("variable", "custom")


class Walk:
    def __init__(self, court: Court) -> None:
        self.court = court
        self.kinds: dict[tuple[object, ...], _Kind] = {}
        self.events: Events = {}
        self.queue: list[Region] = []
        # Tensors with data that an outer region defines, which an inner one may not take for literals.
        self.outer: set[Tensor] = set()
        # Of the region at hand: each tensor's source, and who first used each that had none.
        self.sources: dict[Tensor, int] = {}
        self.undefined: dict[Tensor, Location] = {}

    def judge(self, graph: Graph) -> None:
        if not graph.entries and not self.court.damaged:
            self.court.report(None, "graph.empty", "illegal", "the graph has no region", "Give it an entry point.")
        declarations = Region("", [], graph.variables, [])
        self.events[declarations] = []
        self._region(declarations, 0)
        self._enqueue(graph.entries)
        for scope, region in enumerate(self.queue):
            self._region(region, scope)
        if any(self.events.values()):
            from tosa_validator.engine import nesting, variables

            nesting.check(self.court, self.events)
            variables.check(self.court, declarations, graph.entries, self.events)

    def _enqueue(self, regions: Sequence[Region]) -> None:
        for region in regions:
            if region not in self.events:
                self.events[region] = []
                self.queue.append(region)

    def _region(self, region: Region, scope: int) -> None:
        self.sources, self.undefined = {}, {}
        for tensor in region.inputs:
            if tensor in self.sources:
                self._redefined(tensor, Location(tensor=tensor.name, scope=scope))
            self.sources[tensor] = OPAQUE if tensor.dtype == "shape" else INPUT
        self._nodes(region, scope)
        self._signature(region, scope)
        if self.events[region]:
            self.outer.update(each for each, source in self.sources.items() if each.data and source != LITERAL)
        for tensor, origin in self.undefined.items():
            if not (self.court.damaged and type_rows.is_foreign(tensor.dtype)):
                detail = f"{_name(tensor)} is neither an input of its region nor computed there"
                hint = "Compute it first. A branch or loop sees only what is passed to it as an input."
                self.court.report(origin, "graph.undefined", "illegal", detail, hint)

    def _nodes(self, region: Region, scope: int) -> None:
        """The hot loop. A node's key holds all that its table's rules look at, but for the values of constants."""
        court, sources, kinds = self.court, self.sources, self.kinds
        for index, node in enumerate(region.nodes):
            origin = node.origin or Location(index, node.op, node.outputs[0].name if node.outputs else None, scope)
            key: list[object] = []
            for tensor in node.inputs:
                source = sources.get(tensor) or self._first_use(tensor, origin)
                key += (source, tensor.dtype, tensor.shape if tensor.ranked else None)
            key.append(node.op)
            for tensor in node.outputs:
                key += (tensor.dtype, tensor.shape if tensor.ranked else None)
            if node.attributes:
                # True equals 1 and 1.0, so the types are part of the key.
                key += (*node.attributes.items(), *map(type, node.attributes.values()))
            try:
                kind = kinds.get(tuple(key))
            except TypeError:  # Something in a graph that was built by hand cannot be hashed.
                kind = self._kind(node, NodeCall)
            if kind is None:
                kind = kinds[tuple(key)] = self._kind(node, call_for)
            faults = kind.faults
            if faults is None:
                faults = self._run(kind, node)
            if faults:
                court.faults.append((origin, faults))
            court.demands.append(kind.demands)
            court.demanders.append(origin)
            source = self._constant_source(kind, node, origin, faults) if kind.source == CONSTANT else kind.source
            for tensor in node.outputs:
                if tensor in sources:
                    self._redefined(tensor, origin)
                sources[tensor] = source
            if kind.is_special:
                self._special(kind, node, origin, region)

    def _kind(self, node: Node, make_call: Callable[[Court, Operator, Node, list[int]], NodeCall]) -> _Kind:
        target = self.court.target
        operator = tosa_rules.operator(target.version, node.op)
        if operator:
            return _Kind(make_call(self.court, operator, node, [self.sources[each] for each in node.inputs]), None)
        # A reader keeps another dialect's operator under its dotted name, and has reported it.
        if "." in node.op and self.court.damaged:
            return _Kind(None, [])
        later = type_rows.later_tables(node.op, target)
        hint = f"Target TOSA-{later[0].version}, which has it." if later else "Express it with TOSA's operators."
        return _Kind(None, [Fault("graph.operator", "illegal", f"TOSA {target.version} has no {node.op}", hint)])

    def _run(self, kind: _Kind, node: Node) -> list[Fault]:
        """However many nodes of a kind share their constants, those are read once."""
        constants = tuple([each for each in (*node.inputs, *node.outputs) if each.data or each.dtype == "shape"])
        faults = kind.by_constants.get(constants)
        if faults is None:
            call = kind.call
            assert call
            faults = call.run(node)
            if call.demands is not call.table_demands:
                kind.demands = [*dict.fromkeys([*kind.demands, *call.demands])]
            if call.has_read or kind.by_constants:
                kind.by_constants[constants] = faults
            else:
                kind.faults = faults
        return faults

    def _first_use(self, tensor: Tensor, origin: Location) -> int:
        source = OPAQUE
        if tensor.data is None or tensor in self.outer:
            self.undefined[tensor] = origin
        elif self._is_sound_constant(tensor, origin):
            source = LITERAL
        self.sources[tensor] = source
        return source

    def _is_sound_constant(self, tensor: Tensor, origin: Location) -> bool:
        if fault := tensors.data_fault(tensor):
            self.court.faults.append((origin, [fault]))
            return False
        if tensor.dtype == "shape" and tensor.data and (faults := tensors.shape_value_faults(self.court, tensor.data)):
            self.court.faults.append((origin, faults))
        return True

    def _constant_source(self, kind: _Kind, node: Node, origin: Location, faults: list[Fault]) -> int:
        assert kind.call
        if kind.call.operator.is_constant:
            return CONSTANT if all(self._is_sound_constant(each, origin) for each in node.outputs) else OPAQUE
        if not kind.call.has_row or any(fault.is_fatal for fault in faults):
            return OPAQUE
        from tosa_validator.engine import shape_values

        data = shape_values.compute(self.court, node, self.sources)
        if data is None:
            return OPAQUE
        self.court.computed[node.outputs[0]] = data
        if too_large := tensors.shape_value_faults(self.court, data):
            self.court.faults.append((origin, too_large))
        return CONSTANT if self.court.levels else OPAQUE

    def _redefined(self, tensor: Tensor, origin: Location) -> None:
        if self.undefined.pop(tensor, None) or self.sources[tensor] == LITERAL:
            detail = f"{_name(tensor)} is used before this operator computes it"
            hint = "Put each operator after those that it reads from. A cycle needs a WHILE_LOOP or a variable."
            self.court.report(origin, "graph.order", "illegal", detail, hint)
        else:
            detail = f"{_name(tensor)} is defined more than once"
            self.court.report(origin, "graph.redefined", "illegal", detail, "Give each result a tensor of its own.")

    def _special(self, kind: _Kind, node: Node, origin: Location, region: Region) -> None:
        assert kind.call
        if kind.call.operator.group == "custom":
            names = (node.attributes.get(key) for key in ("domain_name", "operator_name"))
            name = ".".join(each for each in names if each and isinstance(each, str))
            detail = f"TOSA does not define what the custom operator {name!r} does"
            self.court.report(origin, "graph.custom-operator", "warning", detail, "Make sure that the device has it.")
        else:
            self.events[region].append((node, origin, kind.call.regions))
            self._enqueue(kind.call.regions)

    def _signature(self, region: Region, scope: int) -> None:
        unused = _unused_inputs(region)
        for role, members in (("input", region.inputs), ("output", region.outputs)):
            for number, tensor in enumerate(members):
                origin = Location(tensor=tensor.name, scope=scope)
                label = f"{role} {number} of {region.name!r}"
                source = self.sources.get(tensor) or self._first_use(tensor, origin)
                demands: list[Needs] = []
                faults = []
                if tensor.dtype == "shape":
                    hint = "Shapes are compile-time constants: give this one with a CONST_SHAPE where it is used."
                    faults = [Fault("graph.shape-in-signature", "illegal", f"{label} is a shape, not a tensor", hint)]
                elif source == LITERAL and (ruling := literal_ruling(self.court, tensor)):
                    faults, demands = ruling
                elif role == "input" and tensor in unused:
                    # No operator computes with it, so its type must exist but needs no profile.
                    faults = tensors.existence_faults(self.court, tensor.dtype, label)
                    faults += tensors.lone_faults(self.court, tensor, label)
                self.court.faults += [(origin, faults)] if faults else []
                self.court.demands.append(demands)
                self.court.demanders.append(origin)


def _unused_inputs(region: Region) -> set[Tensor]:
    unused = set(region.inputs)
    for node in region.nodes:
        if not unused:
            break
        unused.difference_update(node.inputs)
    return unused


def _name(tensor: Tensor) -> str:
    return repr(tensor.name) if tensor.name else f"a tensor {tensors.described(tensor)}"
