"""What the generator gives: graphs whose verdict is known from the way that they were made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tosa_rules import Target
from tosa_validator.core.errors import OutputError
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.graph.nodes import Graph, Node, Region, signature_of
from tosa_validator.graph.traversal import regions_within

if TYPE_CHECKING:
    from tosa_validator.interpreter.accuracy.expected import Expected
    from tosa_validator.interpreter.arrays import Array

_SHOWN_VALUES = 8


def _node_text(node: Node) -> str:
    """The node's signature and attributes, and the first values of each constant."""
    words = [signature_of(node)]
    words += [f"{name}={each.name if isinstance(each, Region) else each}" for name, each in node.attributes.items()]
    for tensor in (*node.inputs, *node.outputs):
        if tensor.data:
            values = ", ".join(map(str, tensor.data.values()[:_SHOWN_VALUES]))
            words.append(f"{tensor.name or 'constant'}=[{values}{', ...' * (tensor.data.count > _SHOWN_VALUES)}]")
    return " ".join(words)


@dataclass(frozen=True, repr=False)
class Case:
    """A graph and its standing at `target`.

    `rule` is the id of the rule that it breaks, or None if it is legal. A few rules cannot be broken alone, as when
    a padding past the level needs a kernel past it too: `also` has the others that a validator may then report.
    """

    graph: Graph
    target: str
    rule: str | None = None
    also: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        """Shows the graph, since this is what hypothesis prints of a failing case."""
        standing = "legal" if self.legal else f"breaks {self.rule}"
        nodes = (
            *self.graph.variables,
            *(node for region in regions_within(self.graph.entries) for node in region.nodes),
        )
        return "\n    ".join([f"Case({self.target!r}, {standing}:", *map(_node_text, nodes)]) + ")"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Without this, hypothesis and IPython would list the fields."""
        printer.text(repr(self))

    @property
    def legal(self) -> bool:
        return self.rule is None

    def to_bytes(self) -> bytes:
        """The graph as a .tosa file."""
        return graph_bytes(self.graph)


@dataclass(frozen=True)
class LabelledGraph:
    """A graph, and the id of every rule that it may set off, warnings included.

    It is `in_memory_only` if its fault is one that a .tosa file would lose or turn into another.
    """

    graph: Graph
    broken: frozenset[str] = frozenset()
    in_memory_only: bool = False

    def file(self) -> bytes | None:
        """None if a .tosa file cannot hold it."""
        try:
            return None if self.in_memory_only else graph_bytes(self.graph)
        except OutputError:
            return None

    def as_case(self, target: Target, rule: str | None = None) -> Case:
        return Case(self.graph, str(target), rule, self.broken - {rule})


@dataclass(frozen=True)
class Boundary:
    """Two graphs that are one step apart: `inside` keeps `rule`, and `outside` breaks it."""

    rule: str
    kind: str
    inside: LabelledGraph
    outside: LabelledGraph

    @property
    def violates(self) -> bool:
        return self.kind in ("illegal", "unpredictable")


@dataclass(frozen=True)
class Numbers:
    """An array for each input of a graph, and what each output may then be."""

    inputs: Sequence[Array]
    expected: Sequence[Expected]


@dataclass(frozen=True)
class Entry:
    """A .tosa file. It is legal if it has no `kind`, and otherwise breaks `rule`, and perhaps those of `also`."""

    name: str
    data: bytes
    rule: str
    why: str
    kind: str | None = None
    also: tuple[str, ...] = ()
    numbers: Numbers | None = None
