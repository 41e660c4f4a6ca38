"""Every row of every operator, at the least that it needs and with each part of that taken away."""

import pytest

import tosa_rules
from tests.properties.judging import is_whole, misjudgement, reported, without
from tosa_rules import Target
from tosa_rules.tables import Argument, Limit, OperatorTable
from tosa_validator.core.rules import operator_rules
from tosa_validator.suite import generator


def least_targets(row, version):
    """For each way to have the row, those features, with a profile if they lack one."""
    for together in dict.fromkeys(row.needs):
        profiles = [set(), *({each} for each in tosa_rules.specification(version).profiles)]
        yield next(filter(is_whole, (Target(version, together | each, "8K") for each in profiles)))


def lesser_targets(target):
    """A target cannot lose its last profile, so it gets another in its place."""
    for feature in sorted(target.features):
        lesser = without(target, feature)
        others = {*tosa_rules.specification(target.version).profiles} - {feature}
        yield lesser if lesser.features else Target(target.version, others, target.level)


@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_a_row_passes_at_its_requirement_and_fails_with_any_part_taken_away(version):
    for table in generator.tables_of(version):
        for seed, row in enumerate(generator.distinct_rows(table)):
            for target in least_targets(row, version):
                labelled = generator.Sample(table, row, target, seed).labelled
                assert not labelled.broken, f"{table.name} {row.types} at {target}"
                assert not misjudgement(labelled, reported(labelled.graph, target)), f"{table.name} {row.types}"
                for lesser in lesser_targets(target):
                    refused = f"{table.name}.types" in reported(labelled.graph, lesser)
                    assert refused != lesser.meets(row.needs), f"{table.name} {row.types} at {lesser}"


def test_a_new_operator_needs_only_its_table():
    table = OperatorTable(
        "OUTER",
        "1.0",
        "tensor",
        arguments=(
            Argument("left", "input", "tensor", "in_t", "[N,H]", (2, 2)),
            Argument("right", "input", "tensor", "in_t", "[N,W]", (2, 2)),
            Argument("repeats", "attribute", "tensor", "i32", "[1]", (1, 1), elements=("R",)),
            Argument("output", "output", "tensor", "out_t", "[N,H*R,W]", (3, 3)),
        ),
        columns=("in_t", "out_t"),
        row_text="i8 i32 | 1.0 | PRO-INT",
        limits=(Limit("level-r", "repeats", "R", "MAX_KERNEL"),),
        shaped=("right", "repeats", "output"),
    )
    sample = generator.Sample(table, table.rows[0], tosa_rules.parse_target("TOSA-1.0+INT+8k"), 0)
    (node,) = sample.labelled.graph.entries[0].nodes
    (batch, height), (same_batch, width) = (tensor.shape for tensor in node.inputs)
    assert [tensor.dtype for tensor in (*node.inputs, *node.outputs)] == ["i8", "i8", "i32"]
    assert (same_batch, node.outputs[0].shape) == (batch, (batch, height * node.attributes["repeats"][0], width))
    boundaries = {each.rule: each for each in map(sample.boundary, sample.probes) if each}
    assert boundaries.keys() == operator_rules(table).keys()
    sides = boundaries["OUTER.level-r"].inside, boundaries["OUTER.level-r"].outside
    assert [side.graph.entries[0].nodes[0].attributes["repeats"] for side in sides] == [(8192,), (8193,)]
