"""What the generator gives: graphs whose verdict is known from the way that they were made."""

from dataclasses import dataclass
from io import BytesIO

from tosa_rules import Target
from tosa_validator.core.errors import OutputError
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.graph.nodes import Graph


def _written(graph: Graph) -> bytes:
    file = BytesIO()
    write_graph(graph, file)
    return file.getvalue()


@dataclass(frozen=True)
class Case:
    """A graph and its standing at `target`.

    `rule` is the id of the rule that it breaks, or None if it is legal. A few rules cannot be broken alone, as when
    a padding past the level needs a kernel past it too: `also` has the others that a validator may then report.
    """

    graph: Graph
    target: str
    rule: str | None = None
    also: frozenset[str] = frozenset()

    @property
    def legal(self) -> bool:
        return self.rule is None

    def to_bytes(self) -> bytes:
        """The graph as a .tosa file."""
        return _written(self.graph)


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
            return None if self.in_memory_only else _written(self.graph)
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
