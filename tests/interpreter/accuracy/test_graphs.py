"""What can be judged in a graph of several operators."""

import numpy as np
import pytest

from tests.interpreter.accuracy.cases import allows, expected, zero
from tosa_validator import Graph, Node, Region, Tensor, literal
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter, judge

TRUE = np.array([True])


def chain(dtype, *ops):
    """Applies each operator to the result before it. `OP:type` changes the type."""
    tensors, nodes = [Tensor(dtype, (1,))], []
    for each in ops:
        op, _, result = each.partition(":")
        x = tensors[-1]
        operands = {"ADD": [x, x], "MAXIMUM": [x, zero(x.dtype)]}.get(op, [x])
        tensors.append(Tensor(result or x.dtype, (1,), name=op))
        nodes.append(Node(op, operands, tensors[-1:]))
    return Region("main", tensors[:1], nodes, tensors[-1:])


@pytest.mark.parametrize(
    ("region", "value", "rule"),
    [
        (chain("i32", "ADD", "ABS", "ADD"), -3, "exact"),
        (chain("fp32", "ABS", "EXP"), -0.3, "exp"),
        (chain("fp32", "EXP", "ABS"), 0.3, None),
        (chain("fp32", "EXP", "CAST:i32", "ABS"), 0.3, None),
        (chain("i32", "CAST:fp16", "ADD", "CAST:i32"), 2048, "exact"),
        (chain("i32", "CAST:fp16", "ADD", "CAST:i32"), 2049, None),
        (chain("fp32", "ABS", "LOG"), 1e-40, None),
    ],
)
def test_an_output_is_judged_if_all_before_its_node_is_exact(region, value, rule):
    [output] = expected(Graph([region]), [np.array([value])])
    found = judge([output], [output.value])
    assert (found.outputs[0].rule, found.verdict, bool(found)) == (rule, "allowed" if rule else "unjudged", bool(rule))
    assert judge([output], [output.value + 1]).verdict == ("wrong" if rule else "unjudged")
    assert rule or f"the result of {region.nodes[0].op}(" in str(found)


@pytest.mark.parametrize(("ops", "either_sign"), [(["RECIPROCAL"], False), (["MAXIMUM", "RECIPROCAL"], True)])
def test_a_computed_zero_may_have_either_sign(ops, either_sign):
    [output] = expected(Graph([chain("fp32", *ops)]), [np.zeros(1)])
    assert (allows(output, [np.inf]), allows(output, [-np.inf])) == (True, either_sign)


def test_a_branch_is_judged_by_its_own_last_node():
    condition, x, y = Tensor("bool", (1,)), Tensor("fp32", (1,)), Tensor("fp32", (1,))
    branches = {"then_graph": chain("fp32", "EXP"), "else_graph": chain("fp32", "EXP", "ABS")}
    graph = Graph([Region("main", [condition, x], [Node("COND_IF", [condition, x], [y], branches)], [y])])
    interpreter = BoundingInterpreter(graph, "1.0")
    rules = [interpreter.run([each, np.ones(1)])[0].rule for each in (TRUE, ~TRUE, TRUE)]
    assert [rule and rule.name for rule in rules] == ["exp", None, "exp"]


@pytest.mark.parametrize(("op", "is_judged"), [("ADD", True), ("EXP", False)])
def test_a_loop_is_judged_if_every_turn_is_exact(op, is_judged):
    x, y, tested = (Tensor("fp32", (1,)) for _ in range(3))
    limit, goes_on = literal("fp32", (1,), [9]), Tensor("bool", (1,))
    test = Region("test", [tested], [Node("GREATER", [limit, tested], [goes_on])], [goes_on])
    loop = Node("WHILE_LOOP", [x], [y], {"cond_graph": test, "body_graph": chain("fp32", op)})
    [output] = expected(Graph([Region("main", [x], [loop], [y])]), [np.ones(1)])
    assert (output.rule is not None) == is_judged


@pytest.mark.parametrize(("op", "is_judged"), [("ABS", True), ("EXP", False)])
def test_a_variable_keeps_an_inexact_value_for_the_next_call(op, is_judged):
    region, read = chain("fp32", op), Tensor("fp32", (1,))
    write = Node("VARIABLE_WRITE", region.outputs, [], {"name": "v"})
    region.nodes, region.outputs = [Node("VARIABLE_READ", [], [read], {"name": "v"}), *region.nodes, write], [read]
    declared = Node("VARIABLE", [], [], {"name": "v", "var_shape": (1,), "type": "FP32", "initial_value": zero("fp32")})
    interpreter = BoundingInterpreter(Graph([region], [declared]), "1.0")
    assert [interpreter.run([np.ones(1)])[0].rule is not None for _ in range(2)] == [True, is_judged]
