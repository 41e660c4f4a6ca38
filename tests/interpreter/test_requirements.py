"""Each requirement on run-time values, with a node just inside it and one just outside."""

import json
import tomllib
from math import inf, nan
from pathlib import Path

import pytest

from tests.interpreter.nodes import INT32_MAX, INT32_MIN, c, dot, op, rescale, result
from tosa_validator.check.rule_index import find_rule
from tosa_validator.core.rules import declared_in
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.errors import UnpredictableError

SPEC = Path(__file__).parents[2] / "spec"
INT64_MAX = (1 << 63) - 1
ROWS = c("i8", [[[1], [2], [3]]])
ZERO = c("i32", [0])


def pair(name, dtype, first, **options):
    return lambda x: op(name, c(dtype, [first]), c(dtype, [x]), **options)


def sum_that_returns(count):
    """So many of the greatest products, and then enough negative ones for the total to fit."""
    return dot([127] * (count + 10), [127] * count + [-127] * 10)


def i4_weights(weight_zp):
    conv = dot([1], [1])
    conv.inputs = [conv.inputs[0], c("i4", [[[[1]]]]), *conv.inputs[2:4], c("i4", [weight_zp])]
    return conv


def table(step):
    return op("TABLE", c("i16", [-32768]), c("i16", [-1, *[step - 1] * 512]), out="i32")


def scatter(index):
    return op("SCATTER", ROWS, c("i32", [[0, index]]), c("i8", [[[7], [8]]]))


def row_gather(index=0, count=2):
    return op("ROW_GATHER", ROWS, c("i32", [[index]]), c("i32", [count]), shape=(1, 2, 1))


# The rule, a node for a value, the last value that is allowed, the first that is not, and what is then said.
CASES = [
    ("overflow", pair("ADD", "i32", INT32_MAX - 1), 1, 2, "2147483646 + 2 does not fit i32"),
    ("overflow", pair("ADD", "i64", -INT64_MAX), -1, -2, "does not fit i64"),
    ("overflow", pair("SUB", "i32", -2), INT32_MAX - 1, INT32_MAX, "-2 - 2147483647"),
    ("overflow", pair("INTDIV", "i32", INT32_MIN), 1, -1, "-2147483648 / -1"),
    ("overflow", lambda x: op("ABS", c("i32", [x])), -INT32_MAX, INT32_MIN, "-2147483648"),
    ("overflow", lambda x: op("NEGATE", c("i32", [x]), ZERO, ZERO), -INT32_MAX, INT32_MIN, "-2147483648"),
    ("overflow", lambda x: op("MUL", c("i32", [INT32_MAX]), c("i32", [x]), c("i8", [1])), 2, 3, "3221225471"),
    ("overflow", lambda x: op("REDUCE_SUM", c("i32", [INT32_MAX - 1, x, -9]), shape=(1,), axis=0), 1, 2, "+ 2"),
    ("overflow", sum_that_returns, 66311, 66312, "a partial sum is 2147514120"),
    ("overflow", lambda x: dot([-127], [x], INT32_MAX - 1), 1, 2, "with its bias is 2147483648"),
    ("overflow", lambda x: rescale(c("i48", [x]), 4, 2, scale32=False), INT32_MAX, 1 << 31, "2147483648"),
    ("overflow", lambda x: rescale(c("i32", [x]), 4, 2, "i8", (0, 1), scale32=False), INT32_MAX - 1, INT32_MAX, "_zp"),
    ("overflow", pair("ADD_SHAPE", "shape", INT64_MAX), 0, 1, "9223372036854775808"),
    ("overflow", lambda x: op("EXP2_SHAPE", c("shape", [x])), 62, 63, "power 63"),
    ("divisor", pair("INTDIV", "i32", 1), 1, 0, "a divisor is 0"),
    ("shift-range", pair("LOGICAL_LEFT_SHIFT", "i8", 1), 7, 8, "a shift is 8"),
    ("shift-range", pair("LOGICAL_RIGHT_SHIFT", "i64", 1), 63, 64, "a shift is 64"),
    ("shift-range", pair("ARITHMETIC_RIGHT_SHIFT", "i16", 1, round=True), 0, -1, "a shift is -1"),
    ("shift-range", lambda x: op("MUL", ZERO, ZERO, c("i8", [x])), 63, 64, "the shift is 64"),
    ("shift-range", lambda x: op("MUL", c("fp32", [1]), c("fp32", [1]), c("i8", [x])), 0, 1, "fp32 allows 0"),
    ("shift-range", lambda x: rescale(ZERO, 1, x), 2, 1, "a shift is 1"),
    ("shift-range", lambda x: rescale(ZERO, 1, x), 62, 63, "a shift is 63"),
    ("multiplier", lambda x: rescale(ZERO, x, 30), 0, -1, "a multiplier is -1"),
    (
        "scaled-range",
        lambda x: rescale(c("i32", [0, x]), 1, 10),
        511,
        512,
        "512 has more bits than its shift of 10, at [1]",
    ),
    ("scaled-range", lambda x: rescale(c("i8", [x]), 1, 8, "i8", (100, 0)), -28, -29, "-129"),
    ("table-slope", table, 32767, 32768, "differ by 32768"),
    ("index-range", lambda x: op("GATHER", ROWS, c("i32", [[x]]), shape=(1, 1, 1)), 0, -1, "an index is -1"),
    ("index-range", scatter, 2, 3, "an index is 3, and must be from 0 to 2, at [0, 1]"),
    ("index-range", row_gather, 1, 2, "must be from 0 to 1"),
    ("index-repeated", scatter, 1, 0, "the index 0 repeats in batch 0"),
    ("power-domain", pair("POW", "fp32", 0), 0.5, 0, "0.0 is raised to the power 0.0"),
    ("power-domain", lambda x: op("POW", c("fp32", [x]), c("fp32", [2])), -0.0, -1, "-1.0 is raised"),
    ("power-domain", pair("POW", "fp16", 1), 65504, inf, "power inf"),
    ("nan-to-integer", lambda x: op("CAST", c("bf16", [x]), out="i8"), inf, nan, "NaN"),
    ("shape-domain", pair("MOD_SHAPE", "shape", 5), 1, 0, "holds 0"),
    ("shape-domain", lambda x: op("LOG2_CEIL_SHAPE", c("shape", [x])), 1, 0, "holds 0"),
    ("operand-value", lambda x: op("NEGATE", ZERO, c("i32", [x]), ZERO), 0, 1, "input1_zp is 1"),
    ("operand-value", lambda x: rescale(c("i16", [0]), 1, 30, "i8", (x, 0), input_unsigned=True), -32768, 1, "is 1"),
    ("operand-value", i4_weights, 0, 1, "weight_zp is 1, which i4"),
    ("operand-value", lambda x: row_gather(count=x), 2, 1, "row_count is 1"),
]


@pytest.mark.parametrize(("rule", "make", "inside", "outside", "said"), CASES)
def test_a_requirement_fails_just_past_its_bound(rule, make, inside, outside, said):
    result(make(inside))
    node = make(outside)
    with pytest.raises(UnpredictableError) as caught:
        result(node)
    finding = caught.value.finding
    assert (finding.rule, finding.location.operator) == (f"run.{rule}", node.op)
    assert said in finding.detail


def test_every_rule_has_a_case():
    of_variables = {rules.VARIABLE_UNWRITTEN.id, rules.VARIABLE_REDECLARED.id}  # test_runner.py has these.
    assert {f"run.{case[0]}" for case in CASES} | of_variables == declared_in(rules).keys()


def test_the_claims_name_known_rules_and_statements():
    ledgers = [json.loads(path.read_text()) for path in SPEC.glob("*/ledger.json")]
    sources = [each for ledger in ledgers for part in ("operators", "library") for each in ledger[part].items()]
    statements = {f"{source}:{each}" for source, fingerprints in sources for each in fingerprints}
    for rule, claims in tomllib.loads((SPEC / "run-time.toml").read_text()).items():
        assert find_rule(rule) is declared_in(rules)[rule]
        assert set(claims) - statements == set()
