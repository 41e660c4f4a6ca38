"""Shrinking keeps what a fault needs, and nothing else."""

import numpy as np
import pytest

from tests.devices.graphs import op, reshape, transpose
from tests.devices.miscompiled import curve, layer, scaled, sliced
from tests.engine.graphs import t
from tests.testing.cases import interpreter, write_case
from tosa_validator import Refusal, assert_passes, suite_cases
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.testing.backends import FunctionBackend
from tosa_validator.testing.running import run_case
from tosa_validator.testing.shrinking.search import shrink


def wrong_if(has_fault):
    def backend(file, inputs):
        nodes = [node for node in read_graph(file.read_bytes()).entries[0].nodes if node.inputs]
        return [~y if has_fault(nodes, inputs) else y for y in interpreter(file, inputs).values()]

    return backend


def feeds(first, second):
    return lambda nodes, _: any(
        a.op == first and b.op == second and a.outputs[0] in b.inputs for a in nodes for b in nodes
    )


def shrunk(tmp_path, result, function, inputs=None):
    backend = FunctionBackend(function)
    found = shrink(run_case(write_case(tmp_path / "case", result, inputs), backend), backend, tmp_path / "shrunk")
    [case] = suite_cases(found.folder)
    assert run_case(case, backend).failed
    assert_passes(case, interpreter)
    return found


def network():
    left = curve(layer(sliced(1, 9, 9, 6)))
    right = scaled(t("i32", *left.shape), "i8", 0.7)
    both = op("CONCAT", [left, right], None, (*left.shape[:3], 2 * left.shape[3]), axis=3)
    return curve(reshape(transpose(both, 0, 2, 1, 3), np.prod(both.shape).item()))


@pytest.mark.parametrize("pair", [("SLICE", "CONV2D"), ("RESCALE", "CONCAT"), ("TRANSPOSE", "RESHAPE")], ids="+".join)
def test_two_operators_of_many(tmp_path, pair):
    found = shrunk(tmp_path, network(), wrong_if(feeds(*pair)))
    assert found.operators == pair
    sizes = [x.shape for x in read_graph((found.folder / "graph.tosa").read_bytes()).entries[0].outputs]
    assert max(map(np.prod, sizes)) <= 2, found.lines


def test_an_operator_between_two_that_matter_is_bypassed(tmp_path):
    chain = op("CLZ", [op("BITWISE_NOT", [op("ABS", [t("i32", 4)])])])
    has_fault = wrong_if(lambda nodes, inputs: {"ABS", "CLZ"} <= {node.op for node in nodes} and len(inputs) == 1)
    assert shrunk(tmp_path, chain, has_fault).lines == ("#0 ABS(i32[1]) -> i32[1]", "#1 CLZ(i32[1]) -> i32[1], from #0")


def test_a_size_stops_at_the_fault_s_threshold(tmp_path):
    has_fault = wrong_if(lambda nodes, _: nodes[0].outputs[0].shape[1] > 256)
    found = shrunk(tmp_path, op("ADD", [t("i32", 3, 300), t("i32", 3, 300)]), has_fault)
    assert "-> i32[1,257]" in found.lines[0]


def test_a_slice_moves_to_the_start_so_that_its_input_can_shrink(tmp_path):
    found = shrunk(tmp_path, sliced(4, 5, 6), wrong_if(lambda *_: True))
    assert found.lines[0].startswith("#0 SLICE(i8[1,1,1],")


def test_the_value_that_fails_is_kept(tmp_path):
    has_fault = wrong_if(lambda _, inputs: any(27 in x for x in inputs.values()))
    found = shrunk(tmp_path, op("ABS", [t("i32", 40)]), has_fault, [np.arange(40, dtype=np.int32)])
    assert (found.lines, found.verdict.first_wrong.reference) == (("#0 ABS(i32[1]) -> i32[1]",), 27)


def test_one_refusal_does_not_turn_into_another(tmp_path):
    def backend(file, inputs):
        raise Refusal("too wide" if next(iter(inputs.values())).size > 5 else "too narrow")

    assert shrunk(tmp_path, op("ABS", [t("i32", 40)]), backend).lines == ("#0 ABS(i32[6]) -> i32[6]",)


def test_a_test_s_failure_shows_the_shrunk_graph(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(AssertionError, match=r"to 2 operators:\s+#0 RESCALE"):
        assert_passes(write_case(tmp_path / "case", network()), wrong_if(feeds("RESCALE", "TABLE")), shrink=True)
