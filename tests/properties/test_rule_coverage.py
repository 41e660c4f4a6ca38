import pytest
from hypothesis import settings

import tosa_rules
from tests.properties.judging import strictest
from tests.properties.rule_coverage import Coverage, measure, operator_trials
from tosa_validator.core.rules import operator_rules
from tosa_validator.engine.judge import judge


@pytest.mark.parametrize("version", tosa_rules.VERSIONS)
def test_every_rule_fires_and_passes_at_its_boundary(version, request):
    coverage = measure(version, repeats=1 + settings().max_examples // 100)
    request.node.user_properties.append(("summary", coverage.summary()))
    assert coverage.faults == []
    assert coverage.gaps() == []


def test_a_rule_that_is_not_checked_is_a_gap(monkeypatch):
    table = tosa_rules.operator("1.0", "REVERSE")
    monkeypatch.setattr(table, "check", None)
    coverage = Coverage("1.0", list(operator_rules(table)))
    for trial in operator_trials(table):
        coverage.record(trial)
    assert sorted(coverage.gaps()) == ["REVERSE.axis-range", "REVERSE.output-shape"]
    assert "REVERSE.axis-range: NEVER FIRED" in coverage.summary()
    assert any(fault.startswith("REVERSE.axis-range") for fault in coverage.faults)


def test_a_shape_operand_of_the_wrong_length_is_told_by_its_own_length():
    trials = operator_trials(tosa_rules.operator("1.0", "RESHAPE"))
    graph = next(each.boundary.outside.graph for each in trials if each.boundary.rule == "RESHAPE.shape-shape")
    (node,) = graph.entries[0].nodes
    (finding,) = judge(graph, strictest("1.0")).findings
    assert finding.detail == f"shape has {node.inputs[1].shape[0]} values, and must have {len(node.outputs[0].shape)}"
