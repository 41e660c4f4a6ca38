"""Pairs for the graph rules that only warn or leave the verdict undecided, which no suite needs."""

from math import isqrt

from tosa_validator.core import limits
from tosa_validator.graph.constants import Elided, Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.suite.assembly import graph_of
from tosa_validator.suite.case import Boundary, LabelledGraph
from tosa_validator.suite.draft import constant
from tosa_validator.suite.structure import branching, copying, negating, variable_nodes


def _custom(target, past):
    graph = copying(target, Tensor("i8", (2,)))
    if past:
        node = graph.entries[0].nodes[0]
        node.op, node.attributes = "CUSTOM", {"operator_name": "copy"}
    return graph


def _unknown_dimension(target, past):
    return copying(target, Tensor("i8", (-1 if past else 1, 2)))


def _unknown_value(target, past):
    shape = Tensor("shape", (1,), Elided("shape", 1)) if past else constant("shape", (1,), [6])
    return graph_of([Node("RESHAPE", [Tensor("i8", (2, 3)), shape], [Tensor("i8", (6,))])], target.version)


def _too_many_values(target, past):
    """A row and a column make too many pairs to read, unless one of them is a single value repeated."""
    side = isqrt(limits.MAX_FOLDED_ELEMENTS) + 1
    row = constant("i32", (1, side), [1, 2]) if past else Tensor("i32", (1, side), Splat("i32", side, 1))
    node = Node("ADD", [row, constant("i32", (side, 1), [1, 2])], [Tensor("i32", (side, side))])
    return graph_of([node], target.version)


def _maybe_unwritten(target, past):
    """Only one branch writes the variable before it is read."""
    declaring, write, read = variable_nodes(target)
    write.inputs = [declaring.attributes.pop("initial_value") if past else declaring.attributes["initial_value"]]
    then = negating("then")
    then.nodes.append(write)
    main = branching("main", then)
    return Graph([Region("main", main.inputs, [*main.nodes, read], read.outputs)], [declaring], target.version)


def unsettled_boundaries(target):
    for rule, kind, make in (
        ("graph.custom-operator", "warning", _custom),
        ("graph.unknown-dimension", "undecided", _unknown_dimension),
        ("graph.unknown-value", "undecided", _unknown_value),
        ("graph.too-many-values", "undecided", _too_many_values),
        ("graph.variable-maybe-unwritten", "warning", _maybe_unwritten),
    ):
        yield Boundary(
            rule, kind, LabelledGraph(make(target, False)), LabelledGraph(make(target, True), frozenset([rule]))
        )
