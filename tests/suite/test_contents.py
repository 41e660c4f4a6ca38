"""What a suite holds, and that each file is what its line says."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from math import prod

import pytest

import tosa_rules
from tests.properties.judging import all_features
from tests.shared import SHARED, needs_shared
from tests.suite.conftest import TARGET
from tosa_rules import Target, parse_target
from tosa_validator.core.rules import operator_rules
from tosa_validator.devices.device import Device
from tosa_validator.engine.judge import judge
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.suite.choices import PLAIN
from tosa_validator.suite.contents import graph_entries, operator_entries
from tosa_validator.suite.examples import Plan, row_name
from tosa_validator.suite.generator import distinct_rows, enabled_rows, tables_of


def assert_as_labelled(data, target, rule, kind, also):
    errors = {each.rule: each.kind for each in judge(read_graph(data), target).findings if each.severity == "error"}
    assert errors.get(rule) == kind, f"{rule}: {errors}"
    assert errors.keys() <= {rule, *also}, f"{rule}: {errors}"


def test_each_file_is_what_its_line_says(suite, cases):
    for case in cases:
        assert case["expect"] == (["violates"] if "kind" in case else ["conforms"])
        data = (suite[0] / case["file"]).read_bytes()
        assert_as_labelled(data, parse_target(case["target"]), case["rule"], case.get("kind"), case.get("also", ()))


def test_the_files_are_those_listed_and_are_small(suite, cases):
    folder, written, _ = suite
    files = {path.relative_to(folder).as_posix(): path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    graphs = [name for name in files if name.count("/") == 1]
    assert sorted(graphs) == sorted(case["file"] for case in cases)
    assert {name for name in files if name.endswith("desc.json")} == {case["desc"] for case in cases if "desc" in case}
    assert len({name.lower() for name in files}) == len(files)
    sides = [sum(name.startswith(side) for name in graphs) for side in ("legal", "illegal")]
    assert [written.legal, written.illegal] == sides
    assert min(sides) >= 200
    assert sum(files.values()) < 30_000_000
    # On a disk of 4 KiB blocks, a runnable case also takes a block for its folder, and its graph is stored once.
    blocks = sum(-(-size // 4096) for name, size in files.items() if not name.endswith("/graph.tosa"))
    assert 4096 * (blocks + written.runnable) < 60_000_000


def test_progress_counts_the_operators(suite):
    assert suite[2] == [(done, 76) for done in range(1, 77)]


def test_each_row_has_a_graph_on_the_side_that_the_target_puts_it(cases):
    target = parse_target(TARGET)
    for table in tables_of("1.0"):
        files = (re.fullmatch(rf"(\w+)/{table.name}\.types\.[\w-]+\.tosa", case["file"]) for case in cases)
        sides = [file[1] for file in files if file]
        assert sides == ["legal" if target.meets(row.needs) else "illegal" for row in distinct_rows(table)]


def test_each_rule_that_a_file_can_break_has_an_illegal_graph(cases):
    target = parse_target(TARGET)
    rules = [
        rule for table in tables_of("1.0") if enabled_rows(table, target) for rule in operator_rules(table).values()
    ]
    broken = {case["rule"] for case in cases if "kind" in case}
    missing = {rule.id.partition(".")[2] for rule in rules if rule.kind != "warning" and rule.id not in broken}
    # The target has no int4. The format has no place for another attribute, and gives these a value if left out.
    always_valid = "axis nan-mode local-bound round scale32 per-channel input-unsigned output-unsigned"
    always_valid += " domain-name implementation-attrs"
    assert missing == {"attributes", "int4-range", *(f"{name}-value" for name in always_valid.split())}
    assert {"CAST.attributes", "graph.order", "graph.operator", "graph.dimension", "graph.type"} <= broken


def test_each_level_limit_has_both_sides(cases):
    target = parse_target(TARGET)
    rules = {rule for table in tables_of("1.0") if enabled_rows(table, target) for rule in operator_rules(table)}
    limits = {rule for rule in rules if ".level-" in rule}
    limits |= {f"graph.level-{name}" for name in ("rank", "tensor-size", "shape-value")}
    files = {case["file"] for case in cases}
    assert {f"{side}/{rule}.tosa" for rule in limits for side in ("legal", "illegal")} <= files


@pytest.mark.parametrize(
    ("name", "measure", "inside", "outside"),
    [
        ("CONV2D.level-stride-y", lambda node: node.attributes["stride"][0], 8192, 8193),
        ("CONV2D.level-dilation-x-kw", lambda n: n.attributes["dilation"][1] * n.inputs[1].shape[2], 8192, 8193),
        ("MAX_POOL2D.level-pad-top", lambda node: node.attributes["pad"][0], 8191, 8193),
        ("RESIZE.level-scale-y-n-d", lambda node: tuple(node.inputs[1].data.values()[:2]), (256, 1), (257, 1)),
        ("CONCAT.level-input1-length", lambda node: len(node.inputs), 64, 65),
        ("ADD.level-rank", lambda node: len(node.outputs[0].shape), 6, 7),
        ("graph.level-tensor-size", lambda node: prod(node.inputs[0].shape), 2**31 - 1, 2**31),
    ],
)
def test_the_two_sides_are_at_the_limit(suite, name, measure, inside, outside):
    graphs = [read_graph((suite[0] / side / f"{name}.tosa").read_bytes()) for side in ("legal", "illegal")]
    assert [measure(graph.entries[0].nodes[-1]) for graph in graphs] == [inside, outside]


@needs_shared
def test_the_score_is_full(suite, cases):
    environment = {**os.environ, "TOSA_VALIDATE": f"{shlex.quote(sys.executable)} -m tosa_validator"}
    command = [sys.executable, SHARED / "tools" / "score", suite[0] / "cases.jsonl"]
    scored = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert scored.stdout == f"cases {len(cases)}/{len(cases)}\n"


@pytest.mark.parametrize("level", ["8K", "none"])
def test_what_other_targets_add_is_as_labelled(level):
    """The draft, its extensions and the other level, on the operators that they bear on most."""
    target = Target("1.1", all_features("1.1") - {"EXT-DYNAMIC", "EXT-BF16"}, level)
    tables = [table for table in tables_of("1.1") if table.group in ("control-flow", "variable", "image")]
    names = ("CONST", "MAX_POOL2D_ADAPTIVE", "FFT2D", "RESHAPE_BLOCK_SCALED", "CONCAT_SHAPE", "ROW_GATHER")
    tables += [tosa_rules.operator("1.1", name) for name in names]
    for entry in (
        *graph_entries(target),
        *(each for table in tables for each in operator_entries(table, Device(target), 1)),
    ):
        assert_as_labelled(entry.data, target, entry.rule, entry.kind, entry.also)


@pytest.mark.parametrize(("channels", "fits"), [(32, True), (4, False)])
def test_a_graph_gives_a_block_scaled_operator_only_whole_blocks(channels, fits):
    table, target = tosa_rules.operator("1.1", "CONV2D_BLOCK_SCALED"), Target("1.1", all_features("1.1"), "8K")
    assert bool(Plan(table, table.rows[0], target, 0, PLAIN).draft((1, 1, 1, channels))) == fits


def digest(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in files}


def test_the_command_gives_the_same_bytes_in_another_process_and_needs_no_hypothesis(suite, tmp_path):
    script = "import runpy, sys; sys.modules['hypothesis'] = None; runpy.run_module('tosa_validator', {}, '__main__')"
    command = [sys.executable, "-c", script, "suite", "--target", TARGET, "-o", tmp_path / "new" / "suite"]
    subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": "12345"}, check=True, capture_output=True)
    assert digest(tmp_path / "new" / "suite") == digest(suite[0])


def test_another_seed_gives_other_graphs_of_the_same_names():
    table, target = tosa_rules.operator("1.0", "CONV2D"), parse_target(TARGET)
    first, second = (
        {each.name: each.data for each in operator_entries(table, Device(target), seed, full=False)} for seed in (0, 1)
    )
    assert first.keys() == second.keys()
    assert first != second


def test_a_long_table_has_a_case_for_every_row_and_sizes_for_every_type():
    target = parse_target("TOSA-1.1+FP+bf16+fp8e4m3+fp8e5m2+mx-common+mx-fp4e2m1+mx-int8+8k")
    table = tosa_rules.operator("1.1", "CONV2D")
    rows = {row_name(row): row for row in distinct_rows(table) if target.meets(row.needs)}
    entries = [each for each in operator_entries(table, Device(target), 0) if each.kind is None]
    tried = {each.name.split(".")[2] for each in entries if each.name.startswith("CONV2D.types.")}
    sized = {each.name.split(".")[2] for each in entries if "One size is past 256" in each.why}
    assert len(sized) < len(rows) and tried == rows.keys()
    assert {rows[name].types[0] for name in sized} == {row.types[0] for row in rows.values()}
