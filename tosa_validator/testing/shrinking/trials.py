"""A graph with its inputs, in a form that is easy to cut down, and its writing as a case."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

from tosa_rules import parse_target
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Graph, Node, Region, Tensor, signature_of
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.runner import Interpreter
from tosa_validator.suite.case import Numbers
from tosa_validator.suite.layout import runnable_files, signature
from tosa_validator.testing.answers import checked_program
from tosa_validator.testing.jobs import write_files


@dataclass(frozen=True)
class Trial:
    """Computing `nodes` whose constants are literals, with an array for each input. `original` has their variables."""

    original: Graph
    nodes: Sequence[Node]
    inputs: Mapping[Tensor, Array]
    outputs: Sequence[Tensor]

    @classmethod
    def of(cls, graph: Graph, inputs: Sequence[Array]) -> Trial:
        entry = graph.entries[0]
        # Each node gets shapes of its own, so that one can change without another.
        nodes = [
            Node(x.op, [replace(t) if t.data and t.dtype == "shape" else t for t in x.inputs], x.outputs, x.attributes)
            for x in entry.nodes
            if x.op not in CONSTANT_OPERATORS
        ]
        return cls(graph, nodes, dict(zip(entry.inputs, inputs, strict=True)), entry.outputs)

    @property
    def graph(self) -> Graph:
        entry = Region("main", list(self.inputs), list(self.nodes), list(self.outputs))
        return Graph([entry], self.original.variables, self.original.version)

    @property
    def size(self) -> tuple[int, ...]:
        """What shrinking makes less: the operators, the outputs, the elements, and then the values of shapes."""
        tensors = [x for node in self.nodes for x in (*node.inputs, *node.outputs)]
        shapes = sum(sum(x.data.values()) for x in tensors if x.data and x.dtype == "shape")
        return len(self.nodes), len(self.outputs), sum(prod(x.shape) for x in tensors), shapes

    def values(self) -> dict[Tensor, Array]:
        """Returns the array of each tensor that is not a constant."""
        values = dict(self.inputs)
        Interpreter(self.graph).run(
            list(self.inputs.values()),
            observe=lambda node, _, results: values.update(zip(node.outputs, results, strict=True)),
        )
        return values

    def lines(self) -> tuple[str, ...]:
        """Describes each node, with the earlier ones that it reads."""
        makers = {x: f"#{at}" for at, node in enumerate(self.nodes) for x in node.outputs}
        read = [", ".join(dict.fromkeys(makers[x] for x in node.inputs if x in makers)) for node in self.nodes]
        return tuple(
            f"#{at} {signature_of(node)}" + (f", from {read[at]}" if read[at] else "")
            for at, node in enumerate(self.nodes)
        )

    def write(self, folder: Path, target: str | None, with_mlir: bool = False) -> Path:
        """Writes it as a case, and returns the desc.json. Raises ValidatorError if it is illegal or unpredictable."""
        graphs = {"tosa": graph_bytes(self.graph, "tosa")}
        program, arrays = checked_program(graphs["tosa"], target), list(self.inputs.values())
        graph, stated = program.interpreter.graph, str(program.report.target)
        if with_mlir:
            graphs["mlir"] = graph_bytes(Graph(graph.entries, graph.variables, graph.version, stated), "mlir")
        numbers = Numbers(arrays, BoundingInterpreter(graph, parse_target(stated).version).run(arrays))
        return write_files(folder, runnable_files({"target": target or stated, **signature(graph)}, graphs, numbers))
