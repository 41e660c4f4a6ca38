"""Graphs in which a condition chooses the result, a loop goes round, and a variable is read after it is written."""

from collections.abc import Callable, Iterator

import numpy as np

from tosa_rules import Target, operator
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.interpreter.arrays import Array, converted
from tosa_validator.suite.assembly import graph_of
from tosa_validator.suite.draft import constant
from tosa_validator.suite.generator import enabled_rows
from tosa_validator.suite.recipes.control import declaration

_SHAPE = (2, 3)
_DATA = np.array([[3, -1, 4], [-15, 9, 26]])
Made = tuple[list[Node], dict[Tensor, Array]]


def _binary(name: str, a: Tensor, b: Tensor, result: str | None = None) -> Node:
    return Node(name, [a, b], [Tensor(result or a.dtype, a.shape)])


def _branch(dtype: str, condition: int) -> Made:
    branches = {}
    for side, name in (("then", "ADD"), ("else", "SUB")):
        node = _binary(name, Tensor(dtype, _SHAPE), Tensor(dtype, _SHAPE))
        branches[f"{side}_graph"] = Region(side, list(node.inputs), [node], list(node.outputs))
    values = {Tensor("bool", ()): np.array(condition), Tensor(dtype, _SHAPE): _DATA, Tensor(dtype, _SHAPE): _DATA[::-1]}
    return [Node("COND_IF", list(values), [Tensor(dtype, _SHAPE)], branches)], values


def _loop(dtype: str, rounds: int) -> Made:
    """Counts down, and takes the step from the total in each round."""

    def carried() -> list[Tensor]:
        return [Tensor(dtype, ()), Tensor(dtype, _SHAPE), Tensor(dtype, _SHAPE)]

    tested, (count, total, step) = carried(), carried()
    test = _binary("GREATER", tested[0], constant(dtype, (), [0]), "bool")
    nodes = [_binary("SUB", count, constant(dtype, (), [1])), _binary("SUB", total, step), _binary("ADD", step, total)]
    regions = {
        "cond_graph": Region("cond", tested, [test], list(test.outputs)),
        "body_graph": Region("body", [count, total, step], nodes, [node.outputs[0] for node in nodes]),
    }
    values = dict(zip(carried(), (np.array(rounds), _DATA, _DATA[::-1]), strict=True))
    return [Node("WHILE_LOOP", list(values), carried(), regions)], values


def _state(target: Target) -> Made:
    """Gives both the first value of a variable and the one that replaces it."""
    table = operator(target.version, "VARIABLE")
    (dtype,) = enabled_rows(table, target)[0].types if table else ("",)
    new = Tensor(dtype, _SHAPE)
    first, second = (Node("VARIABLE_READ", [], [Tensor(dtype, _SHAPE)], {"name": "state"}) for _ in range(2))
    write = Node("VARIABLE_WRITE", [new], [], {"name": "state"})
    return [declaration(target, constant(dtype, _SHAPE, _DATA.ravel().tolist())), first, write, second], {new: -_DATA}


def control_graphs(target: Target) -> Iterator[tuple[str, Graph, dict[Tensor, Array]]]:
    """Each graph that the target has the operators for, after the name of the one that it is about."""
    dtype = "i32" if target.has("PRO-INT") else "fp32"
    makers: dict[str, Callable[[], list[Made]]] = {
        "COND_IF": lambda: [_branch(dtype, condition) for condition in (0, 1)],
        "WHILE_LOOP": lambda: [_loop(dtype, rounds) for rounds in (0, 1, 5)],
        "VARIABLE_WRITE": lambda: [_state(target)],
    }
    for name, make in makers.items():
        table = operator(target.version, name)
        for nodes, values in make() if table and enabled_rows(table, target) else ():
            yield name, graph_of(nodes, target.version), {x: converted(array, x.dtype) for x, array in values.items()}
