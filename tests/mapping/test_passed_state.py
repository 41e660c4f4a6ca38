"""On a device with no variables, a model's state goes through its export's inputs and outputs."""

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.test_variables import any_values, delay, delay_line, handle, initializer
from tests.oracles import assert_witnessed, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

U85 = "ethos-u85"


def names(tensors):
    return [each.name for each in tensors]


def read(graph, name="state"):
    value = graph.tensor("INT32", (2,))
    graph.op("READ_VARIABLE", [handle(graph, name)], [value])
    return value


def accumulate(graph, x, name="state"):
    total = graph.tensor("INT32", (2,))
    graph.op("ADD", [read(graph, name), x], [total])
    graph.op("ASSIGN_VARIABLE", [handle(graph, name), total], [])


def primed():
    m = ModelBuilder()
    init = initializer(m, np.int32([5, -6]))
    init.op("ASSIGN_VARIABLE", [handle(init, "step"), init.constant(np.int32([100, 200]))], [])
    m.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
    return m


def give_state(m):
    m.op("READ_VARIABLE", [handle(m)], [m.output("INT32", (2,), name="y")])
    return m.build()


@pytest.mark.parametrize("device", ["ethos-u55", "ethos-u65", U85, "ethos-u55+variable"])
@pytest.mark.parametrize(("dtype", "carrier"), [("int8", "i8"), ("uint8", "i8"), ("int16", "i16"), ("int32", "i32")])
def test_state_follows_the_models_own_inputs_and_outputs(device, dtype, carrier):
    model = delay_line(any_values(dtype, (2, 3), np.random.default_rng(1)))
    part = assert_witnessed(model, device, inputs=lambda rng: [any_values(dtype, (2, 3), rng)], steps=3)
    [entry] = part.graph.entries
    assert (names(entry.inputs), names(entry.outputs)[1:], part.graph.variables) == (["x", "state"], ["state_next"], [])
    assert {(x.dtype, x.shape) for x in (entry.inputs[1], entry.outputs[1], *part.state)} == {(carrier, (2, 3))}
    assert "the application keeps the state (1 variable)" in part.assumptions[0]


def test_state_that_is_only_read_is_given_back():
    part = assert_witnessed(give_state(primed()), U85, steps=2)
    assert names(part.graph.entries[0].outputs) == ["y", "state_next"]


@pytest.mark.parametrize("is_constant", [False, True])
def test_state_that_is_only_written_is_still_taken(is_constant):
    m = ModelBuilder()
    x, y = m.input("INT32", (2,), name="x"), m.output("INT32", (2,), name="y")
    m.op("ADD", [x, x], [y])
    for name in "ab":
        m.op("ASSIGN_VARIABLE", [handle(m, name), m.constant(np.int32([1, 2])) if is_constant else y], [])
    [entry] = assert_witnessed(m.build(), U85, steps=2).graph.entries
    assert (names(entry.inputs), names(entry.outputs)) == (["x", "a", "b"], ["y", "a_next", "b_next"])


def test_a_variable_tensor_is_passed_too():
    m = ModelBuilder()
    state, y = m.tensor("INT32", (2,), name="held", variable=True), m.output("INT32", (2,))
    m.op("ADD", [state, m.input("INT32", (2,))], [y])
    m.op("ADD", [y, y], [state])
    assert names(assert_witnessed(m.build(), "ethos-u55", steps=3).state) == ["held"]


def test_a_branch_that_does_not_write_leaves_the_state_as_it_was():
    m = primed()
    then, otherwise = m.subgraph("then"), m.subgraph("else")
    for branch in (then, otherwise):
        x = branch.input("INT32", (2,))
        branch.op("ADD", [x, read(branch, "step")], [branch.output("INT32", (2,))])
        if branch is then:
            accumulate(branch, x)
    operands = [m.input("BOOL", (1,)), m.input("INT32", (2,))]
    m.op("IF", operands, [m.output("INT32", (2,))], then_subgraph_index=then.index, else_subgraph_index=otherwise.index)
    turns = iter([True, False, True, False])
    part = assert_witnessed(give_state(m), U85, inputs=lambda _: [[next(turns)], None], steps=4)
    assert tosa_opt_accepts(part.graph, part.requires)


def looping(writes_in_condition):
    m = primed()
    cond, body = m.subgraph("cond"), m.subgraph("body")
    cond.op("GREATER", [cond.input("INT32", (1,)), cond.constant(np.int32([0]))], [cond.output("BOOL", (1,))])
    body.op("SUB", [body.input("INT32", (1,)), body.constant(np.int32([1]))], [body.output("INT32", (1,))])
    writer = cond if writes_in_condition else body
    accumulate(writer, read(writer, "step"))
    ends = [m.input("INT32", (1,))], [m.output("INT32", (1,))]
    m.op("WHILE", *ends, cond_subgraph_index=cond.index, body_subgraph_index=body.index)
    return give_state(m)


def test_a_loop_carries_the_state():
    part = assert_witnessed(looping(writes_in_condition=False), U85, steps=3)
    assert tosa_opt_accepts(part.graph, part.requires)


def test_a_loops_condition_cannot_give_state_back():
    report = validate(looping(writes_in_condition=True), U85)
    assert [(each.rule, each.location.operator) for each in report.findings] == [("mapping.not-mapped", "WHILE")]


def test_an_initializer_that_runs_late_passes_its_flag():
    m = ModelBuilder()
    m.op("ASSIGN_VARIABLE", [handle(m), m.input("INT32", (2,))], [])
    m.op("CALL_ONCE", [], [], init_subgraph_index=initializer(m, np.int32([5, 6])).index)
    assert names(assert_witnessed(give_state(m), U85, steps=3).state) == ["state", "subgraph_1_has_run"]


def test_each_signature_takes_what_it_uses_under_the_same_name():
    m = ModelBuilder()
    init, other = initializer(m, np.int32([5, 6])), m.subgraph("other")
    for key, graph in (("first", m), ("second", other)):
        graph.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
        held = graph.tensor("INT32", (2,), name="held", variable=True)
        graph.op("ADD", [read(graph), held], [graph.output("INT32", (2,))])
        delay(graph, "INT32", (2,))
        m.signature(key, graph)
    whole, first, second = (checked(m.build(), U85, signature=key) for key in (None, "first", "second"))
    assert names(whole.state) == names(first.state) == ["state", "held"]
    assert names(second.state) == ["state", "held_2"]
    assert list(second.state[0].data.values()) == [5, 6]
    assert whole.findings == []
