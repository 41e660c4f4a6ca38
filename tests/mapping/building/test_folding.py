"""Nodes whose operands are all constant."""

from math import isnan, nan

import numpy as np
import pytest

from tests.mapping.single import INT64, Value, single
from tests.oracles import assert_witnessed
from tosa_rules import widest_target
from tosa_validator import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.constant_results import for_every_input

LEAST, MOST = -(1 << 31), (1 << 31) - 1


def test_a_node_that_ignores_nan_is_not_folded_as_one_that_propagates_it():
    g = Builder(widest_target("1.0"), None, 10)
    x = g.const("fp32", (1,), [nan])
    assert isnan(g.binary("MAXIMUM", x, 1).data.values()[0])
    assert g.binary("MAXIMUM", x, 1, nan_mode="IGNORE").data is None
    assert [node.op for node in g.nodes] == ["MAXIMUM"]


@pytest.mark.parametrize(
    ("op", "operands", "type"),
    [
        ("ADD", [[MOST], [1]], "INT32"),
        ("SUB", [[LEAST], [1]], "INT32"),
        ("NEG", [[LEAST]], "INT32"),
        ("ADD", [[MOST], [1]], "INT64"),
        ("FLOOR_MOD", [[LEAST], [-1]], "INT64"),
    ],
)
def test_constants_wrap_only_where_tflite_does(op, operands, type):
    assert_witnessed(single(op, [np.array(each, type.lower()) for each in operands], Value(type, (1,))), INT64)


def test_a_quotient_that_overflows_is_left_for_the_rules_to_see():
    g = Builder(widest_target("1.0"), None, 10)
    assert g.binary("INTDIV", g.const("i32", (1,), [LEAST + 1]), -1).data.values() == [MOST]
    assert g.binary("INTDIV", g.const("i32", (1,), [LEAST]), -1).data is None


def test_a_table_entry_that_has_no_result_takes_that_of_the_nearest_input():
    g, x = Builder(widest_target("1.0"), None, 10), Tensor("i8", (2, 3))
    g.cast(g.sub(g.add(g.cast(x, "i32"), MOST - 100), MOST - 100), "i8")
    assert for_every_input(x, g.nodes) == [min(value, 100) for value in range(-128, 128)]
