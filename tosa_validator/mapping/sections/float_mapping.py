"""Maps the float sections that `float_search.py` finds, with integers alone."""

from __future__ import annotations

from math import prod
from typing import Any

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder, broadcast_shape
from tosa_validator.mapping.dispatch import bind_results, map_operator, results_of
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.sections.float_search import FloatSections, data_operands
from tosa_validator.mapping.shared_steps.lookups import look_up
from tosa_validator.mapping.walk import Plan, Walk

# The way out of a section: the float tensors that enter each join and then a QUANTIZE, and last, its result.
Route = tuple[tflite.Tensor, ...]
# Until they are joined, elements are carried by the integers that were dequantized. One table cannot serve the
# parts of a join, so each takes its table first, and they are then carried as they will leave, by each route.
_AS_STORED: Route = ()
_QUICK_ENTRIES = 256


def plan_float_sections(walk: Walk) -> Plan:
    mapper = _Mapper(walk)
    return dict.fromkeys(mapper.covered, mapper.map) if mapper.needs_no_more() else {}


def _has_gather(g: Builder) -> bool:
    table, index = g.full("i8", (1, 512, 1), 0), Tensor("i32", (1, 1))
    return g.device.takes([Node("GATHER", (table, index), (Tensor("i8", (1, 1, 1)),))])


class _Mapper:
    """Maps a subgraph's float sections. An operator whose result is also read outside one is mapped both ways."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self.g = walk.g
        self.sections = FloatSections(walk.subgraph, walk.context.broken, _has_gather(walk.g))
        self.covered: set[tflite.Operator] = set()
        self._also_in_float: set[tflite.Operator] = set()
        self._routes: dict[tflite.Tensor, dict[Route, None]] = {}
        self._carriers: dict[tflite.Tensor | None, dict[Route, Tensor]] = {}
        self._costly: set[tflite.Operator] = set()
        self._trace_back()

    def _trace_back(self) -> None:
        roles = self.sections.roles
        read_as_float: set[tflite.Tensor | None] = set(self.walk.subgraph.outputs)
        operators = self.walk.subgraph.operators
        for op in reversed(operators):
            role = roles.get(op)
            if role == "leave":
                self._want(data_operands(op)[0], (op.outputs[0],))
            elif role and any(result in self._routes for result in op.outputs):
                read_as_float.update(self._pass_back(op, role))
                if not read_as_float.isdisjoint(op.outputs):
                    self._also_in_float.add(op)
                    read_as_float.update(op.inputs)
            elif role != "measure":
                read_as_float.update(op.inputs)
                continue
            self.covered.add(op)

    def _pass_back(self, op: tflite.Operator, role: str) -> list[tflite.Tensor | None]:
        """Pass the routes of an operator's results on to its operands. Returns the operands that must stay floats."""
        routes = self._routes_of(op)
        self.g.spend(len(routes) * len(op.inputs))
        operands = [tensor for tensor in op.inputs if tensor] if role == "compute" else data_operands(op)
        carried = [tensor for tensor in operands if tensor in self.sections.carried]
        for tensor in carried:
            for route in routes:
                if role == "join":
                    self._want(tensor, route)
                else:
                    self._routes.setdefault(tensor, {})[route] = None
        return list(set(op.inputs).difference(carried))

    def _routes_of(self, op: tflite.Operator) -> list[Route]:
        return list({route: None for result in op.outputs for route in self._routes.get(result, ())})

    def _want(self, tensor: tflite.Tensor, onward: Route) -> None:
        route = (tensor, *onward) if self.sections.carried[tensor].joined else _AS_STORED
        self.g.spend(len(route))
        self._routes.setdefault(tensor, {})[route] = None

    def needs_no_more(self) -> bool:
        """Whether tables add no profile to the model's needs, as they would to one that only imitates quantization."""
        if not self.g.target.offers("MUL", "fp32"):
            return True
        others = [op for op in self.walk.subgraph.operators if op not in self.covered or op in self._also_in_float]
        types = {result.type for op in others if op.type != "QUANTIZE" for result in op.outputs}
        return "FLOAT32" not in types or not types.isdisjoint(("INT8", "UINT8", "INT16"))

    def map(self, walk: Walk, op: tflite.Operator) -> None:
        role = self.sections.roles[op]
        if any(tensor in walk.unmapped for tensor in op.inputs if tensor in self.sections.carried):
            # An operator of the section was refused, so the rest is checked on stand-ins.
            walk.unmapped.update(tensor for tensor in (*op.inputs, *op.outputs) if tensor in self.sections.carried)
            map_operator(walk, op)
        elif role == "leave":
            bind_results(walk, op, [self._as_leaving(data_operands(op)[0], (op.outputs[0],))])
        elif role == "measure":
            carriers = self._carriers.get(op.inputs[0], {}).values()
            bind_results(walk, op, results_of(walk, op, dict(zip(data_operands(op), carriers, strict=False))))
        else:
            for route in self._routes_of(op):
                for result, value in zip(op.outputs, self._carry(op, role, route), strict=True):
                    self._carriers.setdefault(result, {})[route] = value
            if op in self._also_in_float:
                map_operator(walk, op)
            elif walk.mapping_unsure:
                walk.unsure.update(op.outputs)

    def _carry(self, op: tflite.Operator, role: str, route: Route) -> list[Tensor]:
        walk, operands = self.walk, data_operands(op)
        if role == "enter":
            return [walk.operand(operands[0]).value]
        if role == "move":
            return results_of(walk, op, {operands[0]: self._carriers[operands[0]][route]})
        if role == "compute":
            carriers = [self._carriers[tensor][route] for tensor in op.inputs if tensor in self.sections.carried]
            constants = [walk.operand(each).shape for each in op.inputs if each and each not in self.sections.carried]
            shape = broadcast_shape([carrier.shape for carrier in carriers] + constants)
            return [self.g.broadcast_to(carriers[0], shape)]
        parts = {part: self._as_leaving(part, route) for part in operands}
        if op.type in ("PAD", "PADV2") and len(op.inputs) < 3:
            zero = Operand(op.outputs[0], self._constant_as_leaving(self.g.scalar("fp32", 0), route))
            return results_of(walk, op, parts, [zero])
        return results_of(walk, op, parts)

    def _as_leaving(self, tensor: tflite.Tensor, onward: Route) -> Tensor:
        """The integers that the elements of a tensor become at the end of a route."""
        g, carried, route = self.g, self.sections.carried.get(tensor), (tensor, *onward)
        if carried is None:
            return self._constant_as_leaving(self.walk.operand(tensor).value, onward)
        if carried.joined:
            return self._carriers[tensor][route]
        stored, output = self._carriers[tensor][_AS_STORED], Result(route[-1])
        if 0 in stored.shape:
            return g.const(output.dtype, stored.shape, ())
        if self._changes_nothing(route):
            return stored
        size, count = 1 << BITS[stored.dtype], prod(carried.tables)
        if (stored.dtype, output.dtype, count) == ("i8", "i8", 1):
            return g.table(stored, g.computed("i8", (size,), lambda: self._evaluated(route, None)))
        if g.device.fast and size * count > _QUICK_ENTRIES:
            self._warn_of_gather(tensor, size * count, prod(stored.shape))
        middles = g.const("i32", carried.tables, range(size // 2, size * count, size))
        index = g.add(g.cast(stored, "i32"), middles)
        return look_up(g, index, output.dtype, size * count, lambda: self._evaluated(route, None))

    def _warn_of_gather(self, tensor: tflite.Tensor, entries: int, elements: int) -> None:
        """Warn of a slow GATHER, at the first operator with per-channel constants or else at the tensor's producer."""
        carried, op = self.sections.carried, self.sections.producers[tensor]
        while earlier := [each for each in op.inputs if each and each in carried and carried[each].tables]:
            self.g.spend(1)
            op = self.sections.producers[earlier[0]]
        if op not in self._costly:
            self._costly.add(op)
            detail = f"in floating point, it becomes {elements:,} slow look-ups in a table of {entries:,} entries"
            self.g.findings.append(rules.COSTLY_LOOK_UP.finding(op.location, detail))

    def _constant_as_leaving(self, constant: Tensor, route: Route) -> Tensor:
        return self.g.computed(Result(route[-1]).dtype, constant.shape, lambda: self._evaluated(route, constant))

    def _changes_nothing(self, route: Route) -> bool:
        """Whether the route only moves elements, and quantizes them as they were."""
        roles, producers = self.sections.roles, self.sections.producers
        for tensor in reversed(route[:-1]):
            while roles[op := producers[tensor]] == "move":
                self.g.spend(1)
                tensor = data_operands(op)[0]
            if roles[op] == "compute":
                return False
        before, after = Result(data_operands(op)[0]), Result(route[-1])
        return (before.dtype, before.scale, before.zero_point) == (after.dtype, after.scale, after.zero_point)

    def _evaluated(self, route: Route, constant: Tensor | None) -> list[Any]:
        from tosa_validator.mapping.sections.float_values import at_end_of  # Imports numpy.

        return at_end_of(route, constant, self.sections, self.walk)
