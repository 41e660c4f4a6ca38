"""Which node stands before or after another, for the limits that ask."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import dropwhile

from tosa_validator.graph.nodes import Node, Region, Tensor

_MOST_RELABELLINGS = 32
# How many of the operators that a limit names as `past` it looks beyond.
_MOST_PASSED = 10


class LeftOpen(Exception):
    """What a limit asks about the graph around a node cannot be answered."""


class Neighbours:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._counts: dict[Tensor, Counter[str | None]] = {}

    @cached_property
    def results(self) -> set[Tensor]:
        return set(self._region.outputs)

    @cached_property
    def writers(self) -> dict[Tensor, Node]:
        return {tensor: node for node in self._region.nodes for tensor in node.outputs}

    @cached_property
    def _uses(self) -> dict[Tensor, list[Node | None]]:
        """The readers of each tensor, once for each operand that it is. None stands for being a result."""
        uses: dict[Tensor, list[Node | None]] = {tensor: [None] for tensor in self._region.outputs}
        for node in self._region.nodes:
            for tensor in node.inputs:
                uses.setdefault(tensor, []).append(node)
        return uses

    def only_reader(self, tensor: Tensor) -> Node | None:
        uses = self._uses.get(tensor, ())
        return uses[0] if len(uses) == 1 else None

    def find(self, tensor: Tensor, forward: bool, operators: Container[str], past: Container[str] = ()) -> Node | None:
        """The node that computes the tensor, or `forward`, that alone uses it, if it is of one of the operators."""
        passed = 0
        for _ in range(_MOST_RELABELLINGS + _MOST_PASSED):
            node = self.only_reader(tensor) if forward else self.writers.get(tensor)
            if node is None or node.op in operators:
                return node
            onward = node.outputs if forward else node.inputs
            if not _relabels(node):
                passed += 1
                if node.op not in past or passed > _MOST_PASSED:
                    return None
            if not onward:
                return None
            tensor = onward[0]
        raise LeftOpen

    def _views(self, tensor: Tensor, forward: bool) -> Iterator[Tensor]:
        """The tensor, and then each relabelling of it on the way to its neighbour."""
        for _ in range(_MOST_RELABELLINGS):
            yield tensor
            node = self.only_reader(tensor) if forward else self.writers.get(tensor)
            if node is None or not _relabels(node) or not (node.inputs and node.outputs):
                return
            tensor = node.outputs[0] if forward else node.inputs[0]
        raise LeftOpen

    def is_shared(self, tensor: Tensor, forward: bool) -> bool:
        return any(view in self._uses and not self.only_reader(view) for view in self._views(tensor, forward))

    def is_reshaped(self, tensor: Tensor, forward: bool) -> bool:
        *_, farthest = self._views(tensor, forward)
        return _without_leading_ones(farthest) != _without_leading_ones(tensor)

    def readers(self, tensor: Tensor) -> set[str | None]:
        """The operators that use a tensor once it has been relabelled, with None if it is a result."""
        *_, farthest = self._views(tensor, forward=True)
        return set(self._operators_using(farthest))

    def other_readers(self, tensor: Tensor, reader: Node) -> set[str | None]:
        """The operators that use a reader's operand, or what was relabelled to give it, and do not lead to it."""
        found: set[str | None] = set()
        for view in self._views(tensor, forward=False):
            found.update(self._operators_using(view) - Counter([reader.op]))
            reader = self.writers.get(view, reader)
        return found

    def _operators_using(self, tensor: Tensor) -> Counter[str | None]:
        """Counts a tensor's readers by operator. It is cached, since each of many readers may ask."""
        if tensor not in self._counts:
            self._counts[tensor] = Counter(node.op if node else None for node in self._uses.get(tensor, ()))
        return self._counts[tensor]


def _relabels(node: Node) -> bool:
    """Whether a node moves no data. A compiler removes those, so a limit looks past them unless it asks for them."""
    if node.op != "TRANSPOSE":
        return node.op in ("IDENTITY", "RESHAPE")
    order = node.attributes.get("perms")
    if not (node.inputs and isinstance(order, tuple | list)):
        return False
    single = {axis for axis, size in enumerate(node.inputs[0].shape) if size == 1}
    moved = [axis for axis in order if axis not in single]
    return moved == sorted(moved)


def _without_leading_ones(tensor: Tensor) -> list[int]:
    return list(dropwhile(lambda size: size == 1, tensor.shape))
