"""Limits on a graph as a whole. They are about no one operator, so the constraint language cannot state them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache

from tosa_validator.core.findings import Location
from tosa_validator.core.rules import Fault, Limit, Rule
from tosa_validator.devices.limit_kinds import id_prefix
from tosa_validator.devices.neighbours import LeftOpen, Neighbours
from tosa_validator.graph.constants import Constant, Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.graph.traversal import location_of, regions_within

_CONVOLUTIONS = ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D")


class GraphLimit(Limit):
    def __init__(self, device: str, name: str, meaning: str, hint: str) -> None:
        self.rule = Rule(f"{id_prefix(device)}.graph.{name}", "illegal", meaning, hint, acceptable=True)

    def faults(self, graph: Graph) -> Iterator[tuple[Fault, Location]]:
        raise NotImplementedError


class PassthroughLimit(GraphLimit):
    def __init__(self, device: str) -> None:
        meaning = "No input of the graph is also one of its results."
        super().__init__(device, "passthrough", meaning, "Pass it through an IDENTITY.")

    def faults(self, graph: Graph) -> Iterator[tuple[Fault, Location]]:
        fault = Fault(self.rule, "the graph returns this input as it is")
        for scope, entry in enumerate(graph.entries):
            inputs = set(entry.inputs)
            yield from ((fault, Location(tensor=each.name, scope=scope)) for each in entry.outputs if each in inputs)


class TiedWeightsLimit(GraphLimit):
    """Refuses convolutions with the same weights and scales but different biases.

    Some compilers store those three as one, and look that up by the weights and scales alone.
    """

    def __init__(self, device: str) -> None:
        meaning = "Convolutions that have equal weights and equal scales have equal biases too."
        super().__init__(device, "miscompiled-bias", meaning, "Add the bias afterwards, with ADD.")

    def faults(self, graph: Graph) -> Iterator[tuple[Fault, Location]]:
        fault = Fault(
            self.rule, "an earlier convolution has the same weights and scales, and its bias would be used here"
        )
        for scope, region in enumerate(regions_within(graph.entries)):
            refused = set(with_another_bias(region))
            for index, node in enumerate(region.nodes if refused else ()):
                if node in refused:
                    yield fault, node.origin or location_of(node, index, scope)


def with_another_bias(region: Region) -> Iterator[Node]:
    """Finds the convolutions that break the limit, comparing cheap keys first so that few weights are read."""
    neighbours, content = Neighbours(region), cache(_content)

    def values(tensors: Iterable[Tensor]) -> Hashable:
        return tuple(content(x.data) if x.data and x.data.known else x for x in tensors)

    def scales(node: Node) -> Hashable:
        try:
            rescale = neighbours.find(node.outputs[0], True, ("RESCALE",))
        except LeftOpen:
            return None
        return rescale and values(rescale.inputs[1:3])

    keys: list[Callable[[Node], Hashable]] = [
        lambda node: (node.op, node.inputs[0].dtype, tuple(node.inputs[1].shape)),
        scales,
        lambda node: values(node.inputs[1:2]),
    ]
    groups = [[node for node in region.nodes if node.op in _CONVOLUTIONS and _has_constants(node)]]
    for key in keys:
        groups = [part for group in groups for part in _split(group, key) if len(part) > 1]
    for first, *others in groups:
        yield from (node for node in others if values(node.inputs[2:3]) != values(first.inputs[2:3]))


def _has_constants(node: Node) -> bool:
    return len(node.inputs) > 2 and len(node.outputs) == 1 and all(x.data for x in node.inputs[1:3])


def _content(data: Constant) -> Hashable:
    """A key that is equal for equal values, made without expanding a repeated value."""
    if isinstance(data, Splat):
        return data.value
    raw = bytes(data.raw())
    first = raw[: max(len(raw) // max(data.count, 1), 1)]
    return data.values()[0] if raw and raw == first * data.count else hash(raw)


def _split(nodes: list[Node], key: Callable[[Node], Hashable]) -> Iterable[list[Node]]:
    parts: dict[Hashable, list[Node]] = {}
    for node in nodes:
        parts.setdefault(key(node), []).append(node)
    return parts.values()
