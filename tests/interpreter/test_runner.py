"""Whole graphs: control flow, variables, and the limits of a run."""

import weakref

import numpy as np
import pytest

from tests.engine.graphs import add, const, dims, nested, node, region, t, zeros
from tosa_validator.graph.nodes import Graph, Region
from tosa_validator.interpreter.errors import LimitError, UnpredictableError
from tosa_validator.interpreter.limits import Limits
from tosa_validator.interpreter.runner import Interpreter


def counting_loop(step, *in_body):
    """Adds `step` to its input until that is 10 or more."""
    test = region(node("GREATER", [const("i32", [10]), t("i32", 1)], [t("bool", 1)]))
    body = region(*in_body, add(t("i32", 1), const("i32", [step]), t("i32", 1)))
    return Graph([region(node("WHILE_LOOP", [t("i32", 1)], [t("i32", 1)], cond_graph=test, body_graph=body))])


def declaration(**initial):
    return node("VARIABLE", [], [], name="v", var_shape=(1,), type="INT8", **initial)


def delay(**initial):
    """Gives 100 divided by its input, and the input of the call before."""
    x, before, wide, quotient = t("i8", 1), t("i8", 1), t("i32", 1), t("i32", 1)
    nodes = [
        node("VARIABLE_READ", [], [before], name="v"),
        node("VARIABLE_WRITE", [x], [], name="v"),
        node("CAST", [x], [wide]),
        node("INTDIV", [const("i32", [100]), wide], [quotient]),
    ]
    return Graph([Region("main", [x], nodes, [quotient, before])], [declaration(**initial)])


def chain(length, size):
    tensors = [t("i8", size) for _ in range(length + 1)]
    return Graph([region(*(node("BITWISE_NOT", [tensors[at]], [tensors[at + 1]]) for at in range(length)))])


@pytest.mark.parametrize(("start", "end"), [(0, 12), (10, 10)])
def test_a_loop_runs_until_its_condition_fails(start, end):
    assert Interpreter(counting_loop(3)).run([np.int32([start])])[0].tolist() == [end]


def test_an_endless_loop_meets_the_time_limit():
    with pytest.raises(LimitError, match=r"time limit of 0\.05 s"):
        Interpreter(counting_loop(0), Limits(seconds=0.05)).run([np.int32([0])])


def test_the_deepest_nesting_of_any_level_runs():
    assert Interpreter(nested(256)).run([np.array(True)])[0].item() is True


def test_variables_last_between_calls_and_survive_a_failed_one():
    interpreter, x = Interpreter(delay(initial_value=const("i8", [7]))), np.int8([1])
    assert interpreter.run([x])[1].tolist() == [7]
    x[0] = 0
    with pytest.raises(UnpredictableError, match="divisor"):
        interpreter.run([x])
    assert interpreter.run([np.int8([2])])[1].tolist() == [1]


@pytest.mark.parametrize(
    ("graph", "rule"),
    [(delay(), "run.variable-unwritten"), (counting_loop(5, declaration()), "run.variable-redeclared")],
)
def test_a_misused_variable_is_unpredictable(graph, rule):
    with pytest.raises(UnpredictableError, match=rule):
        Interpreter(graph).run([np.int8([1])])


def test_a_tensor_is_freed_after_its_last_reader():
    made, alive = [], []

    def observe(_node, _inputs, outputs):
        made.append(weakref.ref(outputs[0]))
        alive.append(sum(each() is not None for each in made))

    # The limit is less than all the tensors together.
    Interpreter(chain(100, 1000), Limits(memory=40_000)).run([np.zeros(1000, np.int8)], observe=observe)
    assert (len(alive), max(alive)) == (100, 2)


@pytest.mark.parametrize(
    "graph",
    [
        Graph([region(node("TILE", [const("i8", [1]), dims(1 << 50)], [t("i8", 1 << 50)]))]),
        Graph([Region("main", [], [], [zeros("i8", 1 << 50)])]),
    ],
)
def test_a_huge_tensor_is_refused_before_it_is_made(graph):
    with pytest.raises(LimitError, match=r"past the memory limit of 4,096\.0 MiB"):
        Interpreter(graph).run([])
