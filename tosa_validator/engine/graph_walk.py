"""The walk over a graph: each region once, each tensor defined once and before use, each node by its table."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.findings import Location
from tosa_validator.core.rules import FaultError
from tosa_validator.engine import nesting, rules, shape_values, tensors, type_rows, variables
from tosa_validator.engine.context import Context, Events
from tosa_validator.engine.graph_faults import Findings, GraphFault
from tosa_validator.engine.node_cache import NodeCache
from tosa_validator.engine.node_signature import NodeSignature
from tosa_validator.engine.requirements import Demands
from tosa_validator.engine.tensors import COMPUTED, CONSTANT, INPUT, LITERAL, OPAQUE
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.graph.traversal import location_of


class GraphWalk:
    def __init__(self, context: Context) -> None:
        self.findings = Findings()
        self.demands = Demands()
        self._context = context
        self._nodes = NodeCache(context)
        self._events: Events = {}
        self._queue: list[Region] = []
        # Tensors with data that an outer region defines, which an inner one may not take for literals.
        self._outer: set[Tensor] = set()
        # Of the region at hand: each tensor's source, and who first used each that had none.
        self._sources: dict[Tensor, int] = {}
        self._undefined: dict[Tensor, Location] = {}

    def run(self, graph: Graph) -> None:
        if not graph.entries and not self._context.damaged:
            self.findings.report(rules.EMPTY, None, "the graph has no region")
        declarations = Region("", [], graph.variables, [])
        self._events[declarations] = []
        self._region(declarations, 0)
        self._enqueue(graph.entries)
        for scope, region in enumerate(self._queue):
            self._region(region, scope)
        if any(self._events.values()):
            nesting.check(self._context, self.findings, self._events)
            variables.check(self._context, self.findings, [declarations, *graph.entries], self._events)

    def _enqueue(self, regions: Sequence[Region]) -> None:
        for region in regions:
            if region not in self._events:
                self._events[region] = []
                self._queue.append(region)

    def _region(self, region: Region, scope: int) -> None:
        self._sources, self._undefined = {}, {}
        for tensor in region.inputs:
            if tensor in self._sources:
                self._redefined(tensor, Location(tensor=tensor.name, scope=scope))
            self._sources[tensor] = OPAQUE if tensor.dtype == "shape" else INPUT
        for index, node in enumerate(region.nodes):
            self._node(node, node.origin or location_of(node, index, scope), region)
        self._signature(region, scope)
        if self._events[region]:
            self._outer.update(each for each, source in self._sources.items() if each.data and source != LITERAL)
        for tensor, origin in self._undefined.items():
            if not (self._context.damaged and type_rows.is_foreign(tensor.dtype)):
                detail = f"{_name(tensor)} is neither an input of its region nor computed there"
                self.findings.report(rules.UNDEFINED, origin, detail)

    def _node(self, node: Node, origin: Location, region: Region) -> None:
        sources = self._sources
        result = self._nodes.judge(node, [sources.get(each) or self._first_use(each, origin) for each in node.inputs])
        if result.faults:
            self.findings.add(origin, result.faults)
        self.demands.add(origin, result.demands)
        signature = result.signature
        if signature is None or not signature.well_formed:
            source = OPAQUE
        elif signature.operator.is_constant:
            source = CONSTANT if all(self._is_sound_constant(each, origin) for each in node.outputs) else OPAQUE
        elif signature.operator.gives_shape:
            is_sound = signature.has_row and not any(fault.is_fatal for fault in result.faults)
            source = CONSTANT if is_sound and self._compute_shape(node, origin) else OPAQUE
        else:
            source = COMPUTED
        for tensor in node.outputs:
            if tensor in sources:
                self._redefined(tensor, origin)
            sources[tensor] = source
        if signature and (signature.regions or signature.operator.group in ("variable", "custom")):
            self._note_event(signature, node, origin, region)

    def _first_use(self, tensor: Tensor, origin: Location) -> int:
        source = OPAQUE
        if tensor.data is None or tensor in self._outer:
            self._undefined[tensor] = origin
        elif self._is_sound_constant(tensor, origin):
            source = LITERAL
        self._sources[tensor] = source
        return source

    def _is_sound_constant(self, tensor: Tensor, origin: Location) -> bool:
        if fault := tensors.data_fault(tensor):
            self.findings.add(origin, [fault])
            return False
        if tensor.dtype == "shape" and tensor.data:
            self.findings.add(origin, tensors.shape_value_faults(self._context, tensor.data))
        return True

    def _compute_shape(self, node: Node, origin: Location) -> bool:
        """Computes a shape operator's result, and says whether the rules of later operators can use it."""
        try:
            data = shape_values.compute(self._context, node, self._sources)
        except FaultError as error:
            self._context.levels.allow(lambda _: False)
            self.findings.add(origin, [GraphFault(rules.LEVEL_SHAPE_VALUE, str(error), curable=True)])
            return False
        if data is None:
            return False
        self._context.shape_values[node.outputs[0]] = data
        self.findings.add(origin, tensors.shape_value_faults(self._context, data))
        return self._context.levels.any_fits

    def _redefined(self, tensor: Tensor, origin: Location) -> None:
        if self._undefined.pop(tensor, None) or self._sources[tensor] == LITERAL:
            self.findings.report(rules.ORDER, origin, f"{_name(tensor)} is used before this operator computes it")
        else:
            self.findings.report(rules.REDEFINED, origin, f"{_name(tensor)} is defined more than once")

    def _note_event(self, signature: NodeSignature, node: Node, origin: Location, region: Region) -> None:
        if signature.operator.group == "custom":
            names = (node.attributes.get(key) for key in ("domain_name", "operator_name"))
            name = ".".join(each for each in names if each and isinstance(each, str))
            detail = f"TOSA does not define what the custom operator {name!r} does"
            self.findings.report(rules.CUSTOM_OPERATOR, origin, detail)
        else:
            self._events[region].append((node, origin, signature.regions))
            self._enqueue(signature.regions)

    def _signature(self, region: Region, scope: int) -> None:
        unused = _unused_inputs(region)
        for role, members in (("input", region.inputs), ("output", region.outputs)):
            for number, tensor in enumerate(members):
                origin = Location(tensor=tensor.name, scope=scope)
                label = f"{role} {number} of {region.name!r}"
                source = self._sources.get(tensor) or self._first_use(tensor, origin)
                if tensor.dtype == "shape":
                    self.findings.report(rules.SHAPE_IN_SIGNATURE, origin, f"{label} is a shape, not a tensor")
                elif source == LITERAL:
                    literal = self._nodes.judge_literal(tensor)
                    self.findings.add(origin, literal.faults)
                    self.demands.add(origin, literal.demands)
                elif role == "input" and tensor in unused:
                    # No operator computes with it, so its type must exist but needs no profile.
                    self.findings.add(origin, tensors.existence_faults(self._context, tensor.dtype, label))
                    self.findings.add(origin, tensors.lone_faults(self._context, tensor, label))


def _unused_inputs(region: Region) -> set[Tensor]:
    unused = set(region.inputs)
    for node in region.nodes:
        if not unused:
            break
        unused.difference_update(node.inputs)
    return unused


def _name(tensor: Tensor) -> str:
    return repr(tensor.name) if tensor.name else f"a tensor {tensors.described(tensor)}"
