import numpy as np
import pytest

from tests.checking import checked
from tests.oracles import assert_witnessed, run_reference, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder


def handle(graph, name="state", type="RESOURCE"):
    resource = graph.tensor(type, ())
    graph.op("VAR_HANDLE", [], [resource], shared_name=name)
    return resource


def initializer(m, values, name="state"):
    init = m.subgraph("init")
    init.op("ASSIGN_VARIABLE", [handle(init, name), init.constant(values)], [])
    return init


def delay(graph, type, shape, **details):
    """Give the previous input."""
    x, y, state = graph.input(type, shape, name="x", **details), graph.output(type, shape, **details), handle(graph)
    graph.op("READ_VARIABLE", [state], [y])
    graph.op("ASSIGN_VARIABLE", [state, x], [])


def delay_line(initial, **details):
    m = ModelBuilder()
    m.op("CALL_ONCE", [], [], init_subgraph_index=initializer(m, initial).index)
    delay(m, initial.dtype.name.upper(), initial.shape, **details)
    return m.build()


def any_values(dtype, shape, rng):
    if np.dtype(dtype).kind in "iu":
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        values.flat[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
        return values
    return (rng.normal(size=shape) > 0 if dtype == "bool" else rng.normal(size=shape)).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "target"),
    [
        *((dtype, "TOSA-1.0+INT+variable+8k") for dtype in ("int8", "uint8", "int16", "int32", "bool")),
        *((dtype, "TOSA-1.0+FP+variable+8k") for dtype in ("float32", "complex64")),
        ("int64", "TOSA-1.1+INT+int64+variable+8k"),
    ],
)
def test_state_of_any_type_lasts_from_one_invocation_to_the_next(dtype, target):
    model = delay_line(any_values(dtype, (2, 3), np.random.default_rng(1)))
    part = assert_witnessed(model, target, inputs=lambda rng: [any_values(dtype, (2, 3), rng)], steps=3)
    assert tosa_opt_accepts(part.graph, part.requires)


def test_state_needs_the_extension():
    report = validate(delay_line(np.zeros(2, np.float32)), "TOSA-1.0+FP+8k")
    assert (report.verdict, str(report.requires)) == ("violates", "TOSA-1.0+FP+variable+8k")


def test_a_handle_may_be_an_integer():
    m = ModelBuilder()
    x, y = m.input("FLOAT32", (2,)), m.output("FLOAT32", (2,))
    first, second = handle(m, "first", "INT32"), handle(m, "second", "INT32")
    m.op("ASSIGN_VARIABLE", [second, x], [])
    m.op("ASSIGN_VARIABLE", [first, m.constant([1.0, 2.0])], [])
    m.op("READ_VARIABLE", [m.constant(1)], [y])
    assert_witnessed(m.build(), steps=2)


def test_containers_keep_variables_of_one_name_apart():
    m = ModelBuilder()
    handles = [m.tensor("RESOURCE", ()) for _ in range(2)]
    for container, resource in zip("ab", handles, strict=True):
        m.op("VAR_HANDLE", [], [resource], container=container, shared_name="state")
        m.op("ASSIGN_VARIABLE", [resource, m.input("FLOAT32", (2,))], [])
    for resource in handles:
        m.op("READ_VARIABLE", [resource], [m.output("FLOAT32", (2,))])
    assert_witnessed(m.build())


def test_an_initializer_that_computes_runs_only_once():
    m = ModelBuilder()
    init = m.subgraph("init")
    computed = init.tensor("FLOAT32", (2,))
    init.op("TANH", [init.constant([0.5, -1.0])], [computed])
    init.op("ASSIGN_VARIABLE", [handle(init), computed], [])
    m.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
    delay(m, "FLOAT32", (2,))
    part = assert_witnessed(m.build(), steps=3)
    assert tosa_opt_accepts(part.graph, part.requires)


def test_an_initializer_that_runs_after_an_assignment_overwrites_it():
    m = ModelBuilder()
    m.op("ASSIGN_VARIABLE", [handle(m), m.input("FLOAT32", (2,))], [])
    m.op("CALL_ONCE", [], [], init_subgraph_index=initializer(m, [5.0, 6.0]).index)
    m.op("READ_VARIABLE", [handle(m)], [m.output("FLOAT32", (2,))])
    assert_witnessed(m.build(), steps=2)


def test_signatures_share_a_variable_and_its_initial_value():
    m = ModelBuilder()
    init, other = initializer(m, [5.0, 6.0]), m.subgraph("other")
    for key, graph in (("first", m), ("second", other)):
        graph.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
        delay(graph, "FLOAT32", (2,))
        m.signature(key, graph)
    for signature in (None, "second"):
        part = checked(m.build(), signature=signature)
        [variable] = part.graph.variables
        assert list(variable.attributes["initial_value"].data.values()) == [5, 6]
        assert str(part.requires) == "TOSA-1.0+FP+variable+8k"


def test_state_that_nothing_initializes_starts_at_its_zero_point():
    m = ModelBuilder()
    delay(m, "INT8", (2,), scale=0.5, zero_point=-7)
    [[first], [second]] = run_reference(checked(m.build()).graph, [[np.int8([1, 2])], [np.int8([3, 4])]])
    assert (first.tolist(), second.tolist()) == ([-7, -7], [1, 2])


def test_a_variable_tensor_keeps_what_an_operator_writes_to_it():
    m = ModelBuilder()
    state, y = m.tensor("FLOAT32", (2,), variable=True), m.output("FLOAT32", (2,))
    m.op("ADD", [state, m.input("FLOAT32", (2,))], [y])
    m.op("NEG", [y], [state])
    assert_witnessed(m.build(), steps=3)


def test_a_variable_cannot_change_its_shape_to_follow_an_input():
    model = delay_line(np.zeros((1, 2), np.float32), signature=(-1, 2))
    report = validate(model, input_shapes={"x": (3, 2)})
    [finding] = report.findings
    assert (report.verdict, finding.location.operator) == ("unmappable", "ASSIGN_VARIABLE")
    assert "'state' is both [1, 2] and [3, 2]" in finding.detail


def test_a_variable_takes_the_shape_of_what_is_first_written():
    m = ModelBuilder()
    m.op("ASSIGN_VARIABLE", [handle(m), m.input("FLOAT32", (1, 2), name="x", signature=(-1, 2))], [])
    m.op("READ_VARIABLE", [handle(m)], [m.output("FLOAT32", ())])
    assert_witnessed(m.build(), input_shapes={"x": (3, 2)})


def test_a_variable_has_one_type():
    m = ModelBuilder()
    m.op("ASSIGN_VARIABLE", [handle(m), m.input("FLOAT32", (2,))], [])
    m.op("READ_VARIABLE", [handle(m)], [m.output("INT32", (2,))])
    assert [finding.rule for finding in validate(m.build()).findings] == ["tflite.operands"]


@pytest.mark.parametrize("details", [{"variable": True}, {"data": bytes(4)}])
def test_a_resource_must_come_from_a_handle(details):
    m = ModelBuilder()
    m.op("READ_VARIABLE", [m.tensor("RESOURCE", (), **details)], [m.output("FLOAT32", (2,))])
    assert [finding.rule for finding in validate(m.build()).findings] == ["mapping.not-mapped"]
