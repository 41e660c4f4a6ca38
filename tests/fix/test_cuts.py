import numpy as np
import pytest

import tosa_validator as tv
from tests.fix.fixing import fixed, main_of, operators_of, quantized, then
from tests.oracles import run_litert
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model

ANCHORS = np.full(4096, 77, np.int8)


def detector():
    """#0 QUANTIZE, #1 ADD, #2 RELU "boxes", #3 MUL "scores", #4 Detect, and #5 ADD after it."""
    m = ModelBuilder()
    x = quantized(m, m.input("FLOAT32", (4,), name="image"))
    body = then(m, "ADD", [x, x], name="body")
    boxes, scores = then(m, "RELU", [body], name="boxes"), then(m, "MUL", [body, body], name="scores")
    found = m.tensor("INT32", (2,), "found")
    m.custom("Detect", [boxes, scores, m.constant(ANCHORS)], [found])
    m.outputs.append(then(m, "ADD", [found, found], name="doubled"))
    m.signature("serve", inputs={"x": m.inputs[0]}, outputs={"y": m.outputs[0]})
    return m


def ends_of(data):
    return [[tensor.name for tensor in ends] for ends in (main_of(data).inputs, main_of(data).outputs)]


@pytest.mark.parametrize(
    "cut", [{"keep_run": "largest"}, {"keep_run": 2}, {"cut_after": ["#2", 3]}, {"cut_after": ["boxes", "scores"]}]
)
def test_a_tail_is_cut_off(cut):
    data, changes = fixed(detector(), **cut)
    assert ends_of(data) == [["image"], ["boxes", "scores"]]
    (signature,) = read_model(data).signatures
    assert (list(signature.inputs), list(signature.outputs)) == (["x"], ["boxes", "scores"])
    assert changes[0].message == "The cut leaves 2 operators to the host: Detect #4, ADD #5."
    assert b"Detect" not in data
    assert ANCHORS.tobytes() not in data
    ((boxes, _),) = run_litert(data, [[np.array([-9, 3, 4, 50])]])
    assert boxes.tolist() == [3, 3, 5, 97]


def test_a_head_is_cut_off():
    data, _ = fixed(detector(), keep_run="doubled")
    assert (ends_of(data), operators_of(data)) == ([["found"], ["doubled"]], ["ADD"])


def test_weights_that_are_worked_out_go_with_their_readers():
    m = ModelBuilder()
    ours, theirs = (then(m, "ADD", [m.constant([step, 2])] * 2) for step in (1, 3))
    body = then(m, "ADD", [m.input("INT32", (2,), name="x"), ours], name="body")
    m.custom("Tail", [body, theirs, ours], [m.output("INT32", (2,))])
    data, _ = fixed(m, keep_run="largest")
    assert (ends_of(data), operators_of(data)) == ([["x"], ["body"]], ["ADD", "ADD"])


def test_nothing_is_cut_unasked():
    with pytest.raises(tv.ConformanceError) as raised:
        fixed(detector())
    report = raised.value.report
    errors = [each.location for each in report.findings if each.severity == "error"]
    assert [(at.index, at.operator) for at in errors] == [(4, "Detect")]
    assert "float-io" not in [cause.id for cause in report.causes]


def test_an_accepted_operator_goes_by_its_number_in_the_original():
    assert "Detect" in operators_of(fixed(detector(), accept_operator=[0, 4])[0])
    with pytest.raises(tv.ConformanceError):
        fixed(detector(), accept_operator=3)


def test_an_output_that_the_cut_does_not_touch_stays_first():
    m = detector()
    m.outputs.append(m.tensors[4])
    assert ends_of(fixed(m, cut_after="boxes")[0])[1] == ["scores", "boxes"]


@pytest.mark.parametrize(
    ("cut", "cause"),
    [
        ({"keep_run": 4}, '#4 Detect "found" is in no run'),
        ({"cut_after": [6]}, "none of the model's 6 operators has"),
        ({"cut_after": ["boxs"]}, "did you mean boxes"),
        ({"cut_after": [1], "keep_run": 1}, "not both"),
    ],
)
def test_a_cut_that_makes_no_sense(cut, cause):
    with pytest.raises(tv.UsageError, match=cause):
        fixed(detector(), **cut)


def test_a_subgraph_that_only_the_tail_called_is_emptied():
    m = ModelBuilder()
    body = m.subgraph()
    body.custom("Secret", [body.input("INT32", (2,))], [body.output("INT32", (2,))])
    x = m.input("INT32", (2,))
    call = {"name": "tail", "composite_attributes": [], "decomposition_subgraph_index": 1}
    m.op("STABLEHLO_COMPOSITE", [then(m, "ADD", [x, x])], [m.output("INT32", (2,))], **call)
    data, _ = fixed(m, keep_run="largest")
    assert b"Secret" not in data
    assert run_litert(data, [[np.array([1, 2])]])[0][0].tolist() == [2, 4]


def test_a_run_is_not_parted_from_what_writes_its_variable():
    m = ModelBuilder()
    handle, state, later = (
        m.tensor("RESOURCE", ()),
        m.tensor("INT8", (2,), scale=1.0),
        m.tensor("INT8", (2,), scale=1.0),
    )
    m.op("VAR_HANDLE", [], [handle], shared_name="state", container="")
    m.op("READ_VARIABLE", [handle], [state])
    m.outputs.append(then(m, "ADD", [state, m.input("INT8", (2,), scale=1.0)]))
    m.custom("Step", [m.outputs[0]], [later])
    m.op("ASSIGN_VARIABLE", [handle, later], [])
    with pytest.raises(tv.UsageError, match="uses variables"):
        fixed(m, keep_run=2)
