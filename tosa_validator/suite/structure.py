"""Pairs of graphs on either side of each rule about a graph as a whole.

Each function makes the legal graph of its pair, or if `past` the illegal one. It raises Unbuildable for a target
that lacks what it needs.
"""

from collections.abc import Callable, Iterator

from tosa_rules import Target, operator
from tosa_validator.formats.tosa.spelling import DTYPE_NUMBERS
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.suite.assembly import graph_of
from tosa_validator.suite.case import Boundary, LabelledGraph
from tosa_validator.suite.choices import Unbuildable
from tosa_validator.suite.draft import Shape, constant, constant_types
from tosa_validator.suite.generator import enabled_rows
from tosa_validator.suite.recipes.control import declaration

_GREATEST_DIMENSION = (1 << 31) - 1


def _flags(shape: Shape = (2, 3)) -> Tensor:
    """Every profile has bool, and an element of it takes one byte."""
    return Tensor("bool", shape)


def copying(target: Target, source: Tensor) -> Graph:
    return graph_of([Node("IDENTITY", [source], [Tensor(source.dtype, source.shape)])], target.version)


def _first_row(target: Target, name: str) -> tuple[str, ...]:
    table = operator(target.version, name)
    rows = enabled_rows(table, target) if table else []
    if not rows:
        raise Unbuildable
    return rows[0].types


def _empty(target: Target, past: bool) -> Graph:
    return Graph([], version=target.version) if past else copying(target, _flags())


def _operator(target: Target, past: bool) -> Graph:
    # The file format has ARGMIN ahead of the specification.
    if operator(target.version, "ARGMIN"):
        raise Unbuildable
    (dtype, *_), name = _first_row(target, "ARGMAX"), "ARGMIN" if past else "ARGMAX"
    return graph_of([Node(name, [Tensor(dtype, (2, 3))], [Tensor("i32", (3,))], {"axis": 0})], target.version)


def _undefined(target: Target, past: bool) -> Graph:
    graph = copying(target, _flags())
    if past:
        graph.entries[0].inputs.clear()
    return graph


def _order(target: Target, past: bool) -> Graph:
    between = _flags()
    nodes = [Node("IDENTITY", [_flags()], [between]), Node("LOGICAL_NOT", [between], [_flags()])]
    return graph_of(nodes[::-1] if past else nodes, target.version)


def _redefined(target: Target, past: bool) -> Graph:
    source, result = _flags(), _flags()
    nodes = [Node("IDENTITY", [source], [result]), Node("LOGICAL_NOT", [source], [result if past else _flags()])]
    return graph_of(nodes, target.version)


def _shape_in_signature(target: Target, past: bool) -> Graph:
    shape = Tensor("shape", (1,)) if past else constant("shape", (1,), [6])
    return graph_of([Node("RESHAPE", [_flags(), shape], [_flags((6,))])], target.version)


def _type(target: Target, past: bool) -> Graph:
    _first_row(target, "CUSTOM")
    lacking = [dtype for dtype in DTYPE_NUMBERS if dtype not in (*constant_types(target), "shape")]
    if not lacking:
        raise Unbuildable
    result = Tensor(lacking[0], (2,)) if past else _flags()
    return graph_of([Node("CUSTOM", [_flags()], [result], {"operator_name": "any"})], target.version)


def _constant(target: Target, past: bool) -> Graph:
    return copying(target, Tensor("i32", (3,), Listed("i32", [1] * (3 - past))))


def _dimension(target: Target, past: bool) -> Graph:
    return copying(target, _flags((2, 1 - past)))


def _level_rank(target: Target, past: bool) -> Graph:
    graph = copying(target, _flags())
    graph.entries[0].inputs.append(_flags((1,) * (target.limits["MAX_RANK"] + past)))
    return graph


def _level_tensor_size(target: Target, past: bool) -> Graph:
    size = (1 << target.limits["MAX_LOG2_SIZE"]) - 1 + past
    shape, factor = [1], 2
    while size > _GREATEST_DIMENSION:
        if size % factor:
            factor += 1
        elif shape[-1] * factor > _GREATEST_DIMENSION:
            shape.append(1)
        else:
            shape[-1] *= factor
            size //= factor
    return copying(target, _flags((*shape, size)))


def _level_shape_value(target: Target, past: bool) -> Graph:
    value = constant("shape", (1,), [(1 << target.limits["MAX_LOG2_SIZE"]) - 1 + past])
    return graph_of([Node("CONST_SHAPE", [], [value])], target.version)


def branching(name: str, then: Region) -> Region:
    """A region that runs `then` if its input is true, and otherwise gives that input back."""
    condition, result = _flags(()), _flags(())
    branches = {"then_graph": then, "else_graph": negating(f"else_of_{name}")}
    return Region(name, [condition], [Node("COND_IF", [condition, condition], [result], branches)], [result])


def negating(name: str) -> Region:
    source, result = _flags(()), _flags(())
    return Region(name, [source], [Node("LOGICAL_NOT", [source], [result])], [result])


def _level_nesting(target: Target, past: bool) -> Graph:
    _first_row(target, "COND_IF")
    region = negating("innermost")
    for depth in reversed(range(target.limits["MAX_NESTING"] + past)):
        region = branching(f"depth_{depth}", region)
    return Graph([region], version=target.version)


def _recursion(target: Target, past: bool) -> Graph:
    _first_row(target, "COND_IF")
    inner = branching("inner", negating("innermost"))
    if past:
        inner.nodes[0].attributes["then_graph"] = inner
    return Graph([branching("main", inner)], version=target.version)


def variable_nodes(target: Target) -> tuple[Node, Node, Node]:
    """A declaration, a write and a read."""
    (dtype,) = _first_row(target, "VARIABLE")
    return (
        declaration(target, constant(dtype, (2,), [1])),
        Node("VARIABLE_WRITE", [Tensor(dtype, (2,))], [], {"name": "state"}),
        Node("VARIABLE_READ", [], [Tensor(dtype, (2,))], {"name": "state"}),
    )


def _variable_undeclared(target: Target, past: bool) -> Graph:
    return graph_of(list(variable_nodes(target)[past:]), target.version)


def _variable_redeclared(target: Target, past: bool) -> Graph:
    again = variable_nodes(target)[0]
    again.attributes["name"] = "state" if past else "other"
    return graph_of([again, *variable_nodes(target)], target.version)


def _variable_mismatch(target: Target, past: bool) -> Graph:
    declaring, write, read = variable_nodes(target)
    write.inputs[0].shape = (2 + past,)
    return graph_of([declaring, write, read], target.version)


def _variable_unwritten(target: Target, past: bool) -> Graph:
    declaring, write, read = variable_nodes(target)
    del declaring.attributes["initial_value"]
    return graph_of([declaring, read, write] if past else [declaring, write, read], target.version)


_PAIRS: dict[str, tuple[str, Callable[[Target, bool], Graph]]] = {
    "graph.empty": ("illegal", _empty),
    "graph.operator": ("illegal", _operator),
    "graph.undefined": ("illegal", _undefined),
    "graph.order": ("illegal", _order),
    "graph.redefined": ("illegal", _redefined),
    "graph.recursion": ("illegal", _recursion),
    "graph.shape-in-signature": ("illegal", _shape_in_signature),
    "graph.type": ("illegal", _type),
    "graph.constant": ("illegal", _constant),
    "graph.dimension": ("unpredictable", _dimension),
    "graph.level-rank": ("unpredictable", _level_rank),
    "graph.level-tensor-size": ("unpredictable", _level_tensor_size),
    "graph.level-shape-value": ("unpredictable", _level_shape_value),
    "graph.level-nesting": ("illegal", _level_nesting),
    "graph.variable-undeclared": ("unpredictable", _variable_undeclared),
    "graph.variable-redeclared": ("unpredictable", _variable_redeclared),
    "graph.variable-mismatch": ("unpredictable", _variable_mismatch),
    "graph.variable-unwritten": ("unpredictable", _variable_unwritten),
}


def graph_boundaries(target: Target) -> Iterator[Boundary]:
    for rule, (kind, make) in _PAIRS.items():
        try:
            inside, outside = make(target, False), make(target, True)
        except Unbuildable:
            continue
        yield Boundary(rule, kind, LabelledGraph(inside), LabelledGraph(outside, frozenset([rule])))
