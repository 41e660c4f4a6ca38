"""Which node stands before or after another, for the limits that ask."""

from __future__ import annotations

from functools import cached_property

from tosa_validator.graph.nodes import Node, Region, Tensor

# These move no data, and a compiler removes them, so a limit looks past them unless it asks for them.
_RELABELLING = ("IDENTITY", "RESHAPE")
_LONGEST_RUN = 32


class LeftOpen(Exception):
    """What a limit asks about the graph around a node cannot be answered."""


class Neighbours:
    def __init__(self, region: Region) -> None:
        self._region = region

    @cached_property
    def results(self) -> set[Tensor]:
        return set(self._region.outputs)

    @cached_property
    def writers(self) -> dict[Tensor, Node]:
        return {tensor: node for node in self._region.nodes for tensor in node.outputs}

    @cached_property
    def _only_readers(self) -> dict[Tensor, Node | None]:
        readers: dict[Tensor, Node | None] = dict.fromkeys(self._region.outputs)
        for node in self._region.nodes:
            for tensor in node.inputs:
                readers[tensor] = None if tensor in readers else node
        return readers

    def before(self, tensor: Tensor, operator: str) -> Node | None:
        """The node that computes the tensor, if it is of that operator."""
        for _ in range(_LONGEST_RUN):
            node = self.writers.get(tensor)
            if node is None or node.op == operator or node.op not in _RELABELLING:
                return node if node and node.op == operator else None
            tensor = node.inputs[0]
        raise LeftOpen

    def after(self, tensor: Tensor, operator: str) -> Node | None:
        """The node that alone uses the tensor, if it is of that operator."""
        for _ in range(_LONGEST_RUN):
            node = self._only_readers.get(tensor)
            if node is None or node.op == operator or node.op not in _RELABELLING:
                return node if node and node.op == operator else None
            tensor = node.outputs[0]
        raise LeftOpen
