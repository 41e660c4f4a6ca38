"""Carries what each node's rules settle through a graph, forwards and backwards, until nothing more follows."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import tosa_rules
from tosa_rules import Target
from tosa_rules.tables import OperatorTable
from tosa_validator.core import limits
from tosa_validator.core.findings import Finding
from tosa_validator.core.rules import FaultError
from tosa_validator.engine import shape_values, tensors
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_faults import GraphFault
from tosa_validator.engine.inference.shape_trials import Shape, Trials, shape_of, tensors_of
from tosa_validator.engine.inference.solver import NoSizeError, solve
from tosa_validator.engine.node_signature import NodeSignature
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.input_keys import could_be
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor, is_dynamic
from tosa_validator.graph.open_shapes import OpenShape
from tosa_validator.graph.traversal import located_nodes, regions_within

# A padding has two values for each dimension.
_LONGEST_SHAPE = 2 * limits.MAX_RANK


@dataclass(frozen=True)
class Inference:
    """A graph with the sizes that were inferred, and findings about the nodes that no sizes would make legal."""

    graph: Graph
    findings: list[Finding]


@dataclass(frozen=True)
class _Solution:
    """The shapes inferred for a node's `tensors_of`. It `is_sound` if they break no rule as far as they are known."""

    shapes: tuple[Shape, ...] = ()
    is_sound: bool = False
    fault: GraphFault | None = None


def infer_shapes(
    graph: Graph, target: Target, given: Mapping[Tensor, tuple[int, ...]], excused: Collection[str] = ()
) -> Inference:
    """Infers the unknown sizes in a copy of the graph, from the shapes that are `given` for some inputs.

    Nothing is inferred from a malformed node, unless the rules that it breaks are `excused`, by their short names.
    """
    copy, tensor_in_copy = _with_own_dynamic_tensors(graph)
    for tensor, shape in given.items():
        if tensor in tensor_in_copy:
            _set_shape(tensor_in_copy[tensor], shape)
    _take_shapes_of_variables(copy)
    faults = _Propagation(copy, target, excused).run()
    return Inference(copy, [faults[node].finding(at) for node, at in located_nodes(copy) if node in faults])


class _Propagation:
    def __init__(self, graph: Graph, target: Target, excused: Collection[str]) -> None:
        self._excused = {"types", *excused}
        self._graph = graph
        self._context = Context(target, damaged=True)
        regions = list(regions_within(graph.entries))
        # An inner region comes first, so that it is finished before the nodes that follow the one that holds it.
        self._nodes = [node for region in reversed(regions) for node in region.nodes]
        self._inputs = {tensor for region in regions for tensor in region.inputs}
        self._waiting = list(range(len(self._nodes)))
        self._is_waiting = set(self._waiting)
        self._users: dict[Tensor, list[int]] = {}
        self._solutions: dict[tuple[object, ...], _Solution] = {}
        self._successors: dict[Finding, Finding | None] = {}
        self._work_left = limits.SPARE_INFERENCE_WORK + limits.MAX_INFERENCE_WORK_PER_NODE * len(self._nodes)

    def run(self) -> dict[Node, GraphFault]:
        faults: dict[Node, GraphFault] = {}
        while self._waiting and self._work_left > 0:
            index = heapq.heappop(self._waiting)
            node = self._nodes[index]
            table = tosa_rules.operator(self._context.target.version, node.op)
            if table and not table.is_constant and (fault := self._visit(index, node, table)):
                faults[node] = fault  # It stays among those that wait, so it is never visited again.
            else:
                self._is_waiting.remove(index)
        self._graph.findings = list(filter(None, (self._successors.get(each, each) for each in self._graph.findings)))
        return faults

    def _visit(self, index: int, node: Node, table: OperatorTable) -> GraphFault | None:
        self._close_shapes(node)
        involved = tensors_of(node)
        self._work_left -= len(involved)
        if not table.gives_shape and not any(map(is_dynamic, involved)):
            return None
        solution = self._solution(node, table, involved)
        for tensor, shape in zip(involved, solution.shapes, strict=False):
            if shape is not None and shape != shape_of(tensor):
                _set_shape(tensor, shape)
                self._wake_users(tensor)
        if table.gives_shape and solution.is_sound:
            self._compute_shape(node)
        self._close_shapes(node)
        for tensor in involved:
            if is_dynamic(tensor) or tensor.dtype == "shape":
                self._users.setdefault(tensor, []).append(index)
        return solution.fault

    def _wake_users(self, tensor: Tensor) -> None:
        for index in self._users.pop(tensor, ()):
            if index not in self._is_waiting:
                self._is_waiting.add(index)
                heapq.heappush(self._waiting, index)

    def _close_shapes(self, node: Node) -> None:
        for at, operand in enumerate(node.inputs):
            if isinstance(operand.data, OpenShape) and (closed := operand.data.close(node.inputs)):
                shape, self._successors[operand.data.finding] = closed
                node.inputs = [*node.inputs[:at], shape, *node.inputs[at + 1 :]]

    def _solution(self, node: Node, table: OperatorTable, involved: list[Tensor]) -> _Solution:
        """Solves a node, or reuses the solution of an identical one, as most in a large graph can."""
        constants = [self._constant(each) for each in node.inputs]
        first = {tensor: at for at, tensor in reversed(list(enumerate(involved)))}
        key = (
            node.op,
            *((name, tuple(each) if isinstance(each, list) else each) for name, each in node.attributes.items()),
            *((each.dtype, shape_of(each), first[each], each.data is None) for each in involved),
            *(each if each is None or isinstance(each, OpenShape) else tuple(each.values()) for each in constants),
        )
        try:
            solution = self._solutions.get(key)
        except TypeError:  # An attribute of a graph that was built by hand cannot be hashed, so it is not legal.
            return _Solution()
        if solution is None:
            sources = [tensors.CONSTANT if each else tensors.OPAQUE for each in constants]
            solution = self._solutions[key] = self._solved(
                node, NodeSignature(self._context, table, node, sources), involved
            )
        return solution

    def _solved(self, node: Node, signature: NodeSignature, involved: list[Tensor]) -> _Solution:
        if signature.found.failed - self._excused:
            return _Solution()
        trials = Trials(self._context, signature, node)
        cost = sum(1 + len(each.shape) // 4 for each in involved)
        try:
            solve(trials, lambda: trials.count * cost < self._work_left)
        except NoSizeError as error:
            return _Solution(fault=error.fault)
        finally:
            self._work_left -= trials.count * cost
        return _Solution(
            tuple(trials.shapes[each] for each in involved), signature.has_row and not trials.failed_already
        )

    def _constant(self, tensor: Tensor) -> Constant | None:
        """Returns a tensor's values if it is a shape or a single value, since no other constant bears on a size."""
        data = self._context.shape_values.get(tensor, tensor.data)
        if data is None or not data.known or tensor in self._inputs or tensor.shape != (data.count,):
            return None
        return data if data.count <= (_LONGEST_SHAPE if tensor.dtype == "shape" else 1) else None

    def _compute_shape(self, node: Node) -> None:
        (output,), context = node.outputs, self._context
        sources = {each: tensors.CONSTANT if self._constant(each) else tensors.OPAQUE for each in node.inputs}
        try:
            data = None if output in context.shape_values else shape_values.compute(context, node, sources)
        except FaultError:
            return  # The check that follows reports it.
        if data:
            # Past every level, this stops further values from being computed.
            tensors.shape_value_faults(context, data)
            context.shape_values[output] = data
            self._wake_users(output)


def _set_shape(tensor: Tensor, shape: tuple[int, ...]) -> None:
    tensor.shape, tensor.ranked = shape, True


def _take_shapes_of_variables(graph: Graph) -> None:
    """Gives each read and write the shape that its variable declares, which no operator's table does."""
    nodes = [node for region in regions_within(graph.entries) for node in region.nodes]
    declarations = (node for node in (*graph.variables, *nodes) if node.op == "VARIABLE")
    declared = {_variable_name(node): node.attributes.get("var_shape") for node in declarations}
    for node in nodes:
        shape = declared.get(_variable_name(node)) if node.op in ("VARIABLE_READ", "VARIABLE_WRITE") else None
        if not isinstance(shape, tuple | list) or not all(type(size) is int and size > 0 for size in shape):
            continue
        for tensor in (*node.inputs, *node.outputs):
            if tensor.data is None and is_dynamic(tensor) and could_be(tensor, tuple(shape)):
                _set_shape(tensor, tuple(shape))


def _variable_name(node: Node) -> str | bytes | None:
    name = node.attributes.get("name")
    return name if isinstance(name, str | bytes) else None


def _with_own_dynamic_tensors(graph: Graph) -> tuple[Graph, dict[Tensor, Tensor]]:
    """Copies a graph, and maps each tensor with an unknown dimension to its copy. The other tensors are shared."""
    copies: dict[Tensor, Tensor] = {}

    def own(tensors: Iterable[Tensor]) -> list[Tensor]:
        for each in tensors:
            if each not in copies and is_dynamic(each):
                copies[each] = Tensor(each.dtype, each.shape, each.data, each.name, each.ranked)
        return [copies.get(each, each) for each in tensors]

    regions = {
        each: Region(each.name, own(each.inputs), [], own(each.outputs)) for each in regions_within(graph.entries)
    }
    for original, region in regions.items():
        for node in original.nodes:
            attributes = {
                name: regions[each] if isinstance(each, Region) else each for name, each in node.attributes.items()
            }
            region.nodes.append(Node(node.op, own(node.inputs), own(node.outputs), attributes, node.origin))
    entries = [regions[each] for each in graph.entries]
    return Graph(entries, graph.variables, graph.version, graph.target, list(graph.findings)), copies
