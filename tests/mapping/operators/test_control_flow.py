import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.test_variables import handle, initializer
from tests.oracles import assert_witnessed, run_litert, run_micro, run_reference, tosa_opt_accepts
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder


def witnessed(m, target=None, **options):
    part = assert_witnessed(m.build(), target, **options)
    assert tosa_opt_accepts(part.graph, part.requires)
    return part


def computed(graph, op, inputs, type="FLOAT32", shape=(2,), **options):
    result = graph.tensor(type, shape)
    graph.op(op, inputs, [result], **options)
    return result


def scaling(m, factor):
    branch = m.subgraph()
    branch.outputs.append(computed(branch, "MUL", [branch.input("FLOAT32", (2,)), branch.constant(factor)]))
    return branch.index


def add_if(m, then, otherwise, condition=None):
    operands = [condition or m.input("BOOL", ()), m.input("FLOAT32", (2,))]
    m.op("IF", operands, [m.output("FLOAT32", (2,))], then_subgraph_index=then, else_subgraph_index=otherwise)


def counted_loop(m, turns, others, fill_body, counter="INT32", op="WHILE"):
    """A loop whose body makes the next `others` with `fill_body(body, i, *others)`. `turns` None is an input."""
    cond, body = m.subgraph("cond"), m.subgraph("body")
    limit = m.input(counter, ()) if turns is None else m.constant(turns, counter)
    operands = [m.constant(0, counter), limit, *others]
    for graph in (cond, body):
        for like in operands:
            graph.input(like.type, like.shape)
    cond.outputs.append(computed(cond, "LESS", cond.inputs[:2], "BOOL", ()))
    i, n, *rest = body.inputs
    body.outputs += [computed(body, "ADD", [i, body.constant(1, counter)], counter, ()), n, *fill_body(body, i, *rest)]
    results = [m.tensor(like.type, ()) for like in operands]
    m.op(op, operands, results, cond_subgraph_index=cond.index, body_subgraph_index=body.index)
    return results[2:]


def doubling(turns, **options):
    m = ModelBuilder()
    x = m.input("FLOAT32", (2,))
    m.outputs += counted_loop(m, turns, [x], lambda body, i, x: [computed(body, "ADD", [x, x])], **options)
    return m


def growing(turns):
    m = ModelBuilder()

    def fill_body(body, i, x):
        return [computed(body, "CONCATENATION", [x, body.constant([1.0])], shape=())]

    m.outputs += counted_loop(m, turns, [m.input("FLOAT32", (2,))], fill_body)
    return m


@pytest.mark.parametrize("condition", [True, False])
def test_if(condition):
    m = ModelBuilder()
    add_if(m, scaling(m, 2.0), scaling(m, -3.0))
    assert str(witnessed(m, inputs=[condition, None]).requires) == "TOSA-1.0+FP+controlflow+8k"


@pytest.mark.parametrize("condition", [True, False])
def test_a_constant_condition_needs_no_control_flow(condition):
    m = ModelBuilder()
    add_if(m, scaling(m, 2.0), scaling(m, -3.0), m.constant(condition))
    witnessed(m, "TOSA-1.0+FP+8k")


def test_branches_must_agree_on_a_shape():
    m = ModelBuilder()
    longer = m.subgraph()
    longer.outputs.append(computed(longer, "CONCATENATION", [longer.input("FLOAT32", (2,))] * 2, shape=(4,)))
    add_if(m, scaling(m, 2.0), longer.index)
    [finding] = validate(m.build()).findings
    assert (finding.rule, finding.location.operator) == ("mapping.beyond-tosa", "IF")
    assert "both [2] and [4]" in finding.detail


def test_a_branch_may_do_nothing_but_assign():
    m = ModelBuilder()
    m.op("CALL_ONCE", [], [], init_subgraph_index=initializer(m, [5.0, 6.0]).index)
    then, otherwise = m.subgraph(), m.subgraph()
    for branch in (then, otherwise):
        branch.input("RESOURCE", ())
        branch.input("FLOAT32", (2,))
    then.op("ASSIGN_VARIABLE", then.inputs, [])
    operands = [m.input("BOOL", ()), handle(m), m.input("FLOAT32", (2,))]
    m.op("IF", operands, [], then_subgraph_index=then.index, else_subgraph_index=otherwise.index)
    m.op("READ_VARIABLE", [operands[1]], [m.output("FLOAT32", (2,))])
    conditions = iter([False, True, False])
    witnessed(m, inputs=lambda rng: [next(conditions), None], steps=3)


def case_of(count):
    m = ModelBuilder()
    branches = [scaling(m, float(number + 1)) for number in range(count)]
    operands = [m.input("INT32", ()), m.input("FLOAT32", (2,))]
    m.op("STABLEHLO_CASE", operands, [m.output("FLOAT32", (2,))], branch_subgraph_indices=branches)
    return m


def test_case_takes_the_last_branch_for_an_index_out_of_range():
    indices = iter(range(-1, 6))
    witnessed(case_of(5), inputs=lambda rng: [next(indices), None], steps=7)


def test_many_cases_stay_within_the_nesting_limit():
    assert validate(case_of(64).build(), "TOSA-1.0+INT+FP+controlflow+8k").verdict == "conforms"


@pytest.mark.parametrize("turns", [0, 1, 4])
def test_while(turns):
    assert "controlflow" in str(witnessed(doubling(None), inputs=[None, turns]).requires)


def test_stablehlo_while():
    [[result]] = run_reference(checked(doubling(3, op="STABLEHLO_WHILE").build()).graph, [[np.float32([1, 2])]])
    assert result.tolist() == [8, 16]


def test_a_loop_of_constant_length_is_unrolled_only_if_the_target_needs_it():
    assert "WHILE_LOOP" in [node.op for node in witnessed(doubling(3)).graph.entries[0].nodes]
    witnessed(doubling(3), "TOSA-1.0+INT+FP+8k")
    witnessed(doubling(3), "TOSA-1.0+FP+controlflow+8k")
    witnessed(doubling(3, counter="INT64"), "TOSA-1.0+INT+FP+controlflow+8k")


@pytest.mark.parametrize("turns", [None, 1 << 30])
def test_any_other_loop_needs_control_flow(turns):
    report = validate(doubling(turns).build(), "TOSA-1.0+INT+FP+8k")
    assert (report.verdict, str(report.requires)) == ("violates", "TOSA-1.0+INT+FP+controlflow+8k")


def test_an_int64_counter_keeps_one_width():
    witnessed(doubling(None, counter="INT64"), "TOSA-1.1+INT+FP+int64+controlflow+8k")
    witnessed(doubling(3, counter="INT64"), "TOSA-1.1+INT+FP+int64+controlflow+8k")


def test_a_value_may_grow_only_in_a_loop_of_constant_length():
    witnessed(growing(3))
    [finding] = validate(growing(None).build()).findings
    assert (finding.rule, finding.location.operator) == ("mapping.beyond-tosa", "WHILE")
    assert "both [2] and [3]" in finding.detail


def test_a_shape_may_depend_on_the_counter_of_a_loop_of_constant_length():
    m = ModelBuilder()

    def fill_body(body, i, x):
        count = computed(body, "ADD", [i, body.constant([1])], "INT32", (1,))
        head = computed(body, "SLICE", [x, body.constant([0]), count], shape=())
        return [computed(body, "ADD", [x, computed(body, "SUM", [head, body.constant([0])], shape=())], shape=(4,))]

    m.outputs += counted_loop(m, 3, [m.input("FLOAT32", (4,))], fill_body)
    assert not witnessed(m).findings


def test_a_tensor_that_changes_shape_in_a_loop_is_wrong_in_micro():
    m = ModelBuilder()

    def fill_body(body, i, x):
        start = computed(body, "ADD", [i, body.constant([1])], "INT32", (1,))
        head, tail = (body.tensor("FLOAT32", (1,), signature=(-1,)) for _ in range(2))
        body.op("SLICE", [x, body.constant([0]), start], [head])
        body.op("SLICE", [x, start, body.constant([-1])], [tail])
        return [computed(body, "CONCATENATION", [tail, head], shape=(4,))]

    m.outputs += counted_loop(m, 2, [m.input("FLOAT32", (4,))], fill_body)
    m.outputs[0].shape = (4,)
    [finding] = witnessed(m).findings
    assert (finding.rule, finding.location.operator) == ("mapping.runtimes-disagree", "SLICE")
    calls = [[np.float32([1, 2, 3, 4])]]
    assert run_micro(m.build(), calls)[0][0].tolist() != run_litert(m.build(), calls)[0][0].tolist()


def test_a_constant_that_is_only_handed_on_can_give_a_shape():
    m = ModelBuilder()

    def fill_body(body, i, x, order):
        return [computed(body, "TRANSPOSE", [x, order], shape=(2, 2)), order]

    m.outputs += counted_loop(m, None, [m.input("FLOAT32", (2, 2)), m.constant([1, 0])], fill_body)
    witnessed(m, inputs=[None, 3])


def test_a_loop_reads_and_writes_a_variable():
    m = ModelBuilder()
    m.op("CALL_ONCE", [], [], init_subgraph_index=initializer(m, [5.0, 6.0]).index)

    def fill_body(body, i, state, x):
        body.op("ASSIGN_VARIABLE", [state, computed(body, "ADD", [computed(body, "READ_VARIABLE", [state]), x])], [])
        return [state, x]

    counted_loop(m, None, [handle(m), m.input("FLOAT32", (2,))], fill_body)
    m.op("READ_VARIABLE", [handle(m)], [m.output("FLOAT32", (2,))])
    witnessed(m, steps=3)


def test_an_unmappable_operator_in_a_loop_is_reported_once_and_where_it_is():
    m = ModelBuilder()

    def fill_body(body, i, x):
        result = body.tensor("FLOAT32", (2,))
        body.custom("Mystery", [x], [result])
        return [computed(body, "ADD", [result, x])]

    m.outputs += counted_loop(m, 3, [m.input("FLOAT32", (2,))], fill_body)
    for target in (None, "TOSA-1.0+INT+FP"):
        [finding] = validate(m.build(), target).findings
        assert (finding.rule, finding.location.scope, finding.location.index) == ("mapping.custom-operator", 2, 1)


def test_a_composite_is_its_decomposition():
    m = ModelBuilder()
    x, index = m.input("FLOAT32", (2,)), scaling(m, 3.0)
    for _ in range(2):
        x = computed(
            m,
            "STABLEHLO_COMPOSITE",
            [x],
            name="test.triple",
            composite_attributes=[0, 0, 1],
            decomposition_subgraph_index=index,
        )
    m.outputs.append(x)
    witnessed(m, "TOSA-1.0+FP+8k")


def test_a_subgraph_that_calls_itself_is_refused():
    m = ModelBuilder()
    x = m.input("FLOAT32", (2,))
    m.op(
        "STABLEHLO_COMPOSITE",
        [x],
        [m.output("FLOAT32", (2,))],
        name="again",
        composite_attributes=[],
        decomposition_subgraph_index=0,
    )
    assert [finding.rule for finding in validate(m.build()).findings] == ["tflite.recursion"]


def test_a_loop_may_carry_nothing_but_a_resource():
    m = ModelBuilder()
    cond, body = m.subgraph(), m.subgraph()
    cond_value, body_value = (computed(g, "READ_VARIABLE", [g.input("RESOURCE", ())], shape=()) for g in (cond, body))
    cond.outputs.append(computed(cond, "LESS", [cond_value, cond.constant(10.0)], "BOOL", ()))
    body.op("ASSIGN_VARIABLE", [*body.inputs, computed(body, "ADD", [body_value, body.constant(3.0)], shape=())], [])
    body.outputs += body.inputs
    state, after = handle(m), m.tensor("RESOURCE", ())
    m.op("ASSIGN_VARIABLE", [state, m.input("FLOAT32", ())], [])
    m.op("WHILE", [state], [after], cond_subgraph_index=cond.index, body_subgraph_index=body.index)
    m.op("READ_VARIABLE", [after], [m.output("FLOAT32", ())])
    witnessed(m, "TOSA-1.0+FP+controlflow+variable+8k")


def test_a_value_above_the_rank_limit_goes_round_a_loop_flat():
    m, shape = ModelBuilder(), (2, 1, 1, 1, 1, 1, 2)
    x = computed(m, "RESHAPE", [m.input("FLOAT32", (4,)), m.constant(shape)], shape=shape)
    [y] = counted_loop(m, None, [x], lambda body, i, x: [computed(body, "NEG", [x], shape=shape)])
    m.op("RESHAPE", [y, m.constant([4])], [m.output("FLOAT32", (4,))])
    witnessed(m, "TOSA-1.0+INT+FP+controlflow+8k", inputs=[None, 3])
