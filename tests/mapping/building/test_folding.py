"""Nodes whose operands are all constant."""

from math import isnan, nan

from tosa_rules import widest_target
from tosa_validator.mapping.building.builder import Builder


def test_a_node_that_ignores_nan_is_not_folded_as_one_that_propagates_it():
    g = Builder(widest_target("1.0"), None, 10)
    x = g.const("fp32", (1,), [nan])
    assert isnan(g.binary("MAXIMUM", x, 1).data.values()[0])
    assert g.binary("MAXIMUM", x, 1, nan_mode="IGNORE").data is None
    assert [node.op for node in g.nodes] == ["MAXIMUM"]
