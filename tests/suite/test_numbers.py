"""That the suite's numbers are right, and can tell a faulty implementation from a sound one."""

import json
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest

from tests.shared import SHARED, needs_shared
from tests.suite.conftest import TARGET
from tosa_rules import parse_target
from tosa_validator.formats.descriptions import read_description, read_stored
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.interpreter.arrays import constant_array
from tosa_validator.interpreter.runner import Interpreter, evaluate
from tosa_validator.suite.generator import enabled_rows, tables_of


@pytest.fixture(scope="module")
def runs(suite, cases):
    """The graph, the inputs and the expected outputs of each runnable case but those at a level, by its name."""
    found = {}
    for case in (each for each in cases if "desc" in each and ".level-" not in each["file"]):
        path = suite[0] / case["desc"]
        description, fields = read_description(path), json.loads(path.read_text())
        assert [name for name, _ in description.outputs] == [each["name"] for each in case["outputs"]]
        assert all(fields["accuracy_rule"])
        pairs = zip(description.inputs, case["inputs"], strict=True)
        inputs = [read_stored(file, tensor["type"]) for (_, file), tensor in pairs]
        expected = [np.load(path.parent / name) for name in fields["expected_result_file"]]
        found[path.parent.name] = read_graph(description.graph.read_bytes()), inputs, expected
    return found


@pytest.fixture(scope="module")
def nodes(runs):
    """Each operator's cases alone, as the node and the values of its operands."""
    found = defaultdict(list)
    for name, (graph, inputs, _) in runs.items():
        given = dict(zip(graph.entries[0].inputs, inputs, strict=True))
        for node in graph.entries[0].nodes:
            if name.startswith(f"{node.op}.") and node.inputs:
                found[node.op].append((node, [given[x] if x in given else constant_array(x) for x in node.inputs]))
    return found


def test_only_what_cannot_be_run_has_no_numbers(cases):
    bare = {case["file"].split("/")[1].split(".")[0] for case in cases if "desc" not in case and "kind" not in case}
    assert bare <= {"CUSTOM", "graph"}


def test_the_files_give_the_expected_outputs(runs):
    for name, (graph, inputs, expected) in runs.items():
        for result, stored in zip(Interpreter(graph).run(inputs), expected, strict=True):
            np.testing.assert_array_equal(result, stored, name, strict=True)


def test_every_operator_with_inputs_has_cases_of_each_rank_that_it_allows(nodes):
    target = parse_target(TARGET)
    for table in tables_of("1.0"):
        if table.inputs and enabled_rows(table, target) and table.name != "CUSTOM":
            least, most = table.inputs[0].rank_range(target.limits)
            assert {len(node.inputs[0].shape) for node, _ in nodes[table.name]} == {*range(least, most + 1)}, table.name


def with_tail_lost(array, axis):
    changed = array.copy()
    np.moveaxis(changed, axis, 0)[256:] = 0
    return changed


def differs(node, operands, place, changed):
    if np.array_equal(changed, operands[place]):
        return False
    (before, *_), (after, *_) = (
        evaluate(node, operands),
        evaluate(node, [*operands[:place], changed, *operands[place + 1 :]]),
    )
    return not np.allclose(before, after, rtol=0.01 * (before.dtype.kind == "f"), atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("operator", "place", "change"),
    [
        *((name, 0, lambda x: with_tail_lost(x, -1)) for name in ("CONV2D", "MATMUL", "REDUCE_MAX", "SELECT", "TILE")),
        *((name, 0, lambda x: with_tail_lost(x, 2)) for name in ("CONV2D", "AVG_POOL2D", "RESIZE")),
        ("CONV2D", 1, lambda x: x[:, :, ::-1]),
        ("CONV2D", 1, lambda x: x.swapaxes(1, 2) if x.shape[1:3] == (5, 5) else x),
        ("MATMUL", 0, lambda x: x * (x.shape[1] > 1)),
        ("MATMUL", 1, lambda x: x * (min(x.shape[1:]) <= 16)),
        ("SUB", 1, lambda x: x // 2 if x.size == 1 else x),
        ("ABS", 0, lambda x: x * (x.size % 256 > 0)),
        ("CONV2D", 2, lambda x: np.full_like(x, x[0])),
        ("GATHER", 1, lambda x: x & 255),
        ("RESCALE", 1, lambda x: x & ~63),
        ("EQUAL", 1, lambda x: (x.view(f"u{x.itemsize}") & ~np.ones(1, f"u{x.itemsize}")).view(x.dtype)),
        ("RECIPROCAL", 0, lambda x: x + 0),
        (
            "MAX_POOL2D",
            0,
            lambda x: np.where(x == (np.iinfo(x.dtype).min if x.dtype.kind == "i" else -np.inf), x.dtype.type(-9), x),
        ),
    ],
)
def test_a_fault_in_any_one_type_shows(nodes, operator, place, change):
    shown = defaultdict(bool)
    for node, operands in nodes[operator]:
        dtype = node.inputs[0].dtype
        if operands[place].ndim and not shown[dtype]:
            shown[dtype] = differs(node, operands, place, change(operands[place]))
    assert shown
    assert all(shown.values()), dict(shown)


def test_nodes_side_by_side_share_a_row_and_nothing_else(runs):
    graph, _, expected = runs["MAXIMUM.shapes.i32.1"]
    nodes = [node for node in graph.entries[0].nodes if node.inputs]
    operands = [tensor for node in nodes for tensor in node.inputs]
    assert {(node.op, node.inputs[0].dtype) for node in nodes} == {("MAXIMUM", "i32")}
    assert len(set(operands)) == len(operands) == 2 * len(expected) > 2


def test_graphs_have_branches_and_joins_and_results_that_vary(runs):
    graphs = {name: run for name, run in runs.items() if name.startswith("graph.")}
    forks = joins = 0
    for name, (graph, _, expected) in graphs.items():
        computing = [node for node in graph.entries[0].nodes if node.inputs]
        results = {node.outputs[0] for node in computing}
        reads = [each for node in computing for each in set(node.inputs) & results]
        forks += len(reads) > len(set(reads))
        joins += any(len(set(node.inputs) & results) > 1 for node in computing)
        assert len(computing) > 1, name
        assert all(len(np.unique(each)) > 1 or each.size == 1 for each in expected), name
    assert len(graphs) > 300
    assert min(forks, joins) > 30


@needs_shared
def test_the_planted_bugs_are_caught(suite):
    pytest.importorskip("tosa_tools")
    command = [sys.executable, SHARED / "tools" / "planted", suite[0]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
