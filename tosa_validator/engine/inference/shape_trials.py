"""Runs one node's generated check on shapes that its tensors might have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tosa_rules.language import UNKNOWN
from tosa_validator.engine import tensors
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_faults import GraphFault
from tosa_validator.engine.inference.sizes import Size
from tosa_validator.engine.node_call import NodeCall
from tosa_validator.engine.node_signature import NodeSignature
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Node, Region, Tensor
from tosa_validator.graph.traversal import held_regions

# None if the rank is unknown.
Shape = tuple[int, ...] | None


def shape_of(tensor: Tensor) -> Shape:
    return tuple(tensor.shape) if tensor.ranked else None


def least_size(tensor: Tensor) -> int:
    return 0 if tensor.dtype == "shape" else 1


def tensors_of(node: Node) -> list[Tensor]:
    """The node's operands and its regions' inputs and outputs, whose shapes its rules constrain."""
    inner = [tensor for region in held_regions(node) for tensor in (*region.inputs, *region.outputs)]
    return [*node.inputs, *node.outputs, *inner]


class _CallAtAnyLevel(NodeCall):
    __slots__ = ()

    def exceeds(self, rule: str, value: int) -> None:
        """Ignores level limits, which do not determine a size. The engine applies them to the result."""


class Trials:
    """Runs a node's check on candidate shapes. `shapes` has those known so far, and `count` the number of runs."""

    def __init__(self, context: Context, signature: NodeSignature, node: Node) -> None:
        self._context = context
        self._signature = signature
        self._node = node
        self.shapes = {tensor: shape_of(tensor) for tensor in tensors_of(node)}
        self.count = 0
        # What fails as the node stands is the engine's to report, and says nothing about the unknown sizes.
        as_it_stands = {tensor: tensors.known_shape(tensor) for tensor in self.shapes}
        self.failed_already = {fault.rule.id for fault in self._run(as_it_stands)}

    def fault(self, changed: Mapping[Tensor, Sequence[Any]]) -> GraphFault | None:
        """A rule that certainly fails if some tensors have these shapes."""
        shapes = {tensor: _symbolic(tensor, changed.get(tensor, shape)) for tensor, shape in self.shapes.items()}
        return next((fault for fault in self._run(shapes) if fault.rule.id not in self.failed_already), None)

    def ranks(self, tensor: Tensor) -> range:
        """The ranks that the operator's table allows the tensor at any level."""
        limits = self._context.tables.levels["none"]
        least, most = 0, limits["MAX_RANK"]
        operands = (*self._node.inputs, *self._node.outputs)
        for argument, start, stop in self._signature.places:
            if tensor in operands[start:stop]:
                low, high = (1, 1) if argument.is_shape else argument.rank_range(limits)
                least, most = max(least, low), min(most, high)
        return range(least, most + 1)

    def _run(self, of: Mapping[Tensor, Any]) -> list[GraphFault]:
        def typed(members: Sequence[Tensor]) -> tuple[tuple[str, Any], ...]:
            return tuple((each.dtype, of[each]) for each in members)

        self.count += 1
        node, signature = self._node, self._signature
        shapes, given, operands = {**signature.shapes}, {**signature.given}, (*node.inputs, *node.outputs)
        for argument, start, stop in signature.places:
            if argument.is_list:
                shapes[argument.name] = tuple(of[each] for each in operands[start:stop])
                given[argument.name] = typed(operands[start:stop])
            else:
                shapes[argument.name] = of[operands[start]]
        for name, value in node.attributes.items():
            if isinstance(value, Region):
                given[name] = (typed(value.inputs), typed(value.outputs))
        call = _CallAtAnyLevel(self._context, signature, (shapes, given), node)
        if signature.operator.check:
            signature.operator.check(call)
        return [fault for fault in call.found.faults if fault.is_fatal]


def _symbolic(tensor: Tensor, shape: Sequence[Any] | None) -> Any:
    if shape is None:
        return UNKNOWN
    return tuple([Size(least_size(tensor)) if _is_open(size) else size for size in shape])


def _is_open(size: object) -> bool:
    return isinstance(size, int) and size == UNKNOWN_DIMENSION
