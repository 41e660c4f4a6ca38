"""The operators that stay on the CPU. A model with no command stream is run as any compiled file is."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from tests.npu.streams import planned
from tests.oracles import need_litert, worker
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.executor import Executor
from tosa_validator.verify.interpreters import run_litert


@pytest.fixture(autouse=True)
def litert():
    need_litert()


def doubling(m):
    """It doubles its input until that is 100 or more."""
    condition, body = m.subgraph(), m.subgraph()
    condition.op("LESS", [condition.input("INT32", ()), condition.constant(100)], [condition.output("BOOL", ())])
    body.op("MUL", [body.input("INT32", ()), body.constant(2)], [body.output("INT32", ())])
    indices = {"cond_subgraph_index": condition.index, "body_subgraph_index": body.index}
    m.op("WHILE", [m.input("INT32", ())], [m.output("INT32", ())], **indices)
    return [[3], [200]]


def branching(m):
    branches = m.subgraph(), m.subgraph()
    for branch, op in zip(branches, ("NEG", "SQUARE"), strict=True):
        branch.op(op, [branch.input("FLOAT32", (2,))], [branch.output("FLOAT32", (2,))])
    operands = m.input("BOOL", (1,)), m.input("FLOAT32", (2,))
    m.op("IF", operands, [m.output("FLOAT32", (2,))], then_subgraph_index=1, else_subgraph_index=2)
    return [[[True], [2, 3]], [[False], [2, 3]]]


def recurrent(m):
    weights, bias = m.constant([[0.5, 0.25], [1.0, -1.0]]), m.constant([0.0, 1.0])
    operands = m.input("FLOAT32", (1, 2)), weights, weights, bias, m.tensor("FLOAT32", (1, 2), variable=True)
    m.op("RNN", operands, [m.output("FLOAT32", (1, 2))])
    return [[[[1, 2]]]] * 3


def detection(m):
    """As in the converter's files, the results have no stored shape."""
    options = {"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 1, "nms_score_threshold": 0.1}
    options |= {"nms_iou_threshold": 0.5} | {f"{axis}_scale": 5.0 for axis in "yxhw"}
    anchors = m.constant([[0.5, 0.5, 1.0, 1.0], [9.0, 9.0, 1.0, 1.0]])
    operands = m.input("FLOAT32", (1, 2, 4)), m.input("FLOAT32", (1, 2, 2)), anchors
    results = [m.output("FLOAT32", ()) for _ in range(4)]
    m.custom("TFLite_Detection_PostProcess", operands, results, bytes(flexbuffers.Dumps(options)))
    return [[np.zeros((1, 2, 4)), [[[0, 0.5], [0, 0.9]]]]]


@pytest.mark.parametrize("build", [doubling, branching, recurrent, detection])
def test_the_results_are_those_of_the_whole_model_in_litert(build):
    calls = build(m := ModelBuilder())
    executor = Executor(m.build(), worker())
    np.testing.assert_equal([executor.invoke(call) for call in calls], worker().call(run_litert, m.build(), calls))


def test_a_call_of_a_subgraph_that_is_missing_is_a_fault():
    m = ModelBuilder()
    m.op("CALL_ONCE", [], [], init_subgraph_index=1)
    with pytest.raises(FaultyFile, match="calls subgraph 1"):
        Executor(m.build(), worker()).invoke([])


@pytest.mark.parametrize("shape", [(0, 2**30, 2**30, 2**30), (1,) * 40, (2**30,)])
def test_a_shape_that_no_array_can_have_is_refused(shape):
    m = ModelBuilder()
    m.output("INT8", shape)
    with pytest.raises(NotModelled, match="the shape of"):
        Executor(m.build(), worker())


def test_a_loop_that_never_ends_is_stopped():
    doubling(m := ModelBuilder())
    with pytest.raises(NotModelled, match="more work"):
        Executor(m.build(), worker(), most_work=10**6).invoke([0])


@pytest.mark.parametrize(("offsets", "result"), [([0, 16, 32, 48], 6), ([0, 16, 0, 48], 18)])
def test_a_tensor_that_the_plan_lays_over_a_live_one_spoils_it(offsets, result):
    m = ModelBuilder()
    x, negated, squared = m.input("FLOAT32", (1,)), m.tensor("FLOAT32", (1,)), m.tensor("FLOAT32", (1,))
    m.op("NEG", [x], [negated])
    m.op("SQUARE", [negated], [squared])
    m.op("ADD", [x, squared], [m.output("FLOAT32", (1,))])
    assert Executor(planned(m.build(), offsets), worker()).invoke([[-3]]) == [result]


def test_an_operator_may_not_write_over_its_own_input():
    m = ModelBuilder()
    m.op("REVERSE_V2", [m.input("FLOAT32", (8,)), m.constant([0])], [m.output("FLOAT32", (8,))])
    assert Executor(planned(m.build(), [0, -1, 32]), worker()).invoke([range(8)])[0][0] == 7
    with pytest.raises(FaultyFile, match="over its input"):
        Executor(planned(m.build(), [0, -1, 16]), worker()).invoke([range(8)])


def test_an_operator_that_litert_lacks_is_no_fault_but_one_that_it_refuses_is():
    lacked, refused = ModelBuilder(), ModelBuilder()
    lacked.custom("Mine", [lacked.input("FLOAT32", (1,))], [lacked.output("FLOAT32", (1,))])
    refused.op("ADD", [refused.input("FLOAT32", (1,))], [refused.output("FLOAT32", (1,))])
    with pytest.raises(NotModelled, match=r"#0 Mine: .*an operator for which LiteRT has no kernel"):
        Executor(lacked.build(), worker()).invoke([[1]])
    with pytest.raises(FaultyFile, match="#0 ADD: LiteRT refuses it"):
        Executor(refused.build(), worker()).invoke([[1]])
