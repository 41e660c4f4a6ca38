"""The special values, the readings of operands, and the rules that differ in the 1.1 draft."""

from math import inf, nan

import numpy as np
import pytest

from tests.interpreter.accuracy.cases import allows, constant, expected, single, sizes, zero
from tosa_rules import VERSIONS
from tosa_rules.accuracy import SPECIAL_INPUTS, accuracy_table
from tosa_validator.interpreter.accuracy.graphs import judge
from tosa_validator.interpreter.arrays import block_scaled, converted

SUBNORMAL = 2.0**-130
BLOCKS = "bs32_fp8ue8m0_fp8e5m2"


@pytest.mark.parametrize(
    ("op", "operands", "allowed", "refused"),
    [
        ("ABS", [-0.0], [0.0], [-0.0]),
        ("RECIPROCAL", [-inf], [-0.0], [0.0]),
        ("SIGMOID", [inf], [1], [1 - 2**-24]),
        ("TANH", [0.0], [0.0], [1e-9, -0.0]),
        ("LOG", [-1], [nan], [0, -inf]),
        ("LOG", [SUBNORMAL], [-inf, -130 * np.log(2)], [-88]),
        ("ADD", [1, -1], [0.0, -0.0], [2.0**-149]),
        ("ADD", [inf, -inf], [nan], [inf, 0]),
        ("ADD", [3e38, 3e38], [inf], [3.4028234e38, -inf, nan]),
        ("SUB", [2.0**-125, 1.5 * 2.0**-126], [2.0**-127, 0], [2.0**-126]),
        ("POW", [3, 0], [1], [1 + 2**-23]),
        ("EXP", [1000], [inf, 0, nan], []),
    ],
)
def test_special_values(op, operands, allowed, refused):
    [output] = expected(*single(op, "fp32", [[each] for each in operands]))
    assert [allows(output, [each]) for each in allowed + refused] == [True] * len(allowed) + [False] * len(refused)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_interpreter_gives_each_special_value(version):
    for op in accuracy_table(version).special:
        operands = [[*SPECIAL_INPUTS, nan], *[zero("fp16")] * 2 * (op == "NEGATE")]
        [output] = expected(*single(op, "fp16", operands), version)
        assert allows(output, output.value), op


def test_a_type_without_infinity_overflows_to_nan_and_keeps_its_subnormals():
    [output] = expected(*single("CAST", "fp32", [[1000, 2**-7]], [("fp8e4m3", (2,))]))
    assert [allows(output, each) for each in ([nan, 2**-7], [448, 2**-7], [nan, 0])] == [True, False, False]


def test_a_wrong_result_is_named_with_its_first_element_and_bounds():
    [output] = expected(*single("RECIPROCAL", "fp16", [[[1, 2], [4, 8]]]))
    found = output.judge(np.float16([[1, 0.5], [0.3, 0.2]]))
    first = found.first_wrong
    assert (found.rule, found.wrong_count, first.index, first.reference) == ("reciprocal", 2, (1, 0), 0.25)
    assert (first.low, first.high) == (0.25 - 2**-12, 0.25 + 2**-12)
    assert "its shape is [4]" in output.judge(output.value.ravel()).detail
    assert "holds float32" in output.judge(output.value.astype(np.float32)).detail


def test_integers_are_exact_to_the_last_bit():
    [output] = expected(*single("ADD", "i64", [[1 << 60], [1]]), "1.1")
    assert str(output.judge(np.int64([1 << 60])).first_wrong).endswith(f"must be {(1 << 60) + 1}")


@pytest.mark.parametrize(
    ("case", "values"),
    [
        (single("ADD", "bf16", [[1.5], [2**-9]]), [1.5 + 2**-7]),
        (single("GREATER", "fp32", [[0.0], [-0.0]], [("bool", (1,))]), [True]),
        (single("MATMUL", "fp32", [[[[1]]], [[[1]]], zero("fp32"), zero("fp32")]), [[[1 + 3 * 2**-23]]]),
        (single("MATMUL", "fp8e5m2", [[[[1]]], [[[1]]], *[zero("fp8e5m2")] * 2], [("fp32", (1, 1, 1))]), [[[1.0001]]]),
    ],
)
def test_what_only_the_draft_allows(case, values):
    assert [allows(expected(*case, version)[0], values) for version in ("1.0", "1.1")] == [False, True]


def test_padding_may_be_multiplied_by_an_infinite_weight():
    weight = np.ones((2, 1, 2, 1))
    weight[0, 0, 0, 0] = inf
    window = {"pad": (0, 0, 1, 0), "stride": (1, 1), "dilation": (1, 1), "acc_type": "FP32"}
    operands = [[[[[3]]]], weight, [0], zero("fp32"), zero("fp32")]
    [output] = expected(*single("CONV2D", "fp32", operands, [("fp32", (1, 1, 1, 2))], **window))
    assert [allows(output, [[[each]]]) for each in ([3, 3], [nan, 3], [3, nan])] == [True, True, False]


@pytest.mark.parametrize(
    ("value", "scale", "is_allowed"),
    [(40960, 1, True), (49152, 1, True), (57344, 1, False), (20480, 2, True), (40960, 2, False), (10240, 4, False)],
)
def test_a_block_may_have_a_neighbouring_scale(value, scale, is_allowed):
    block, values, scales = [np.full(32, 40960)], np.full(32, value, np.float32), np.float32([scale])
    joined = expected(*single("CAST", "fp32", block, [(BLOCKS, (32,))]), "1.1")
    assert bool(judge(joined, [block_scaled(values, scales)])) == is_allowed
    results = [("fp8e5m2", (32,)), ("fp8ue8m0", (1,))]
    apart = expected(*single("CAST_TO_BLOCK_SCALED", "fp32", block, results, block_size="BLOCK_SIZE_32"), "1.1")
    assert bool(judge(apart, [converted(values, "fp8e5m2"), converted(scales, "fp8ue8m0")])) == is_allowed


def test_a_value_from_a_block_is_within_one_ulp():
    block = block_scaled(np.full(32, 1.5, np.float32), np.float32([4]))
    [output] = expected(*single("CAST", BLOCKS, [block], [("bf16", (32,))]), "1.1")
    assert [allows(output, np.full(32, 6 + steps / 32)) for steps in (-2, -1, 1, 2)] == [False, True, True, False]


def test_a_cast_between_floats_keeps_the_sign_of_what_it_rounds_to_zero():
    [output] = expected(*single("CAST", "fp32", [[-1e-30, 1e-30]], [("fp16", (2,))]))
    tried = [-0.0, 0.0], [0.0, 0.0], [-0.0, -0.0], [-0.0, -(2**-24)]
    assert [allows(output, each) for each in tried] == [True, False, False, False]


@pytest.mark.parametrize(
    ("dtype", "roundings"), [("fp32", 6 * 32), ("fp16", 2 * 32), ("fp8e5m2", 2 * 32), (BLOCKS, 2 * 32)]
)
def test_a_product_of_fp32_has_its_looser_bound_only_if_both_factors_are_fp32(dtype, roundings):
    a = b = np.ones((1, 1, 32), np.float32)
    operands = [a, constant(dtype, block_scaled(b, b) if dtype == BLOCKS else b), zero("fp32"), zero("fp32")]
    [output] = expected(*single("MATMUL_T", "fp32", operands, [("fp32", (1, 1, 1))]), "1.1")
    assert output.high.item() == 32 + roundings * 32 * 2**-24


def test_a_zero_in_a_block_does_not_widen_the_bound_by_its_scale():
    # One product is 4 * 4. The fp4 zeros beside it are not raised to fp4's least normal number, which is 1.
    data, scale = np.eye(1, 32).reshape(1, 1, 1, 32), constant("fp8ue8m0", np.full((1, 1, 1, 1), 4))
    operands = [data, scale, data, scale, zero("fp32"), sizes(0, 0, 0, 0), sizes(1, 1), sizes(1, 1)]
    attributes = {"block_size": "BLOCK_SIZE_32", "local_bound": True}
    case = single("CONV2D_BLOCK_SCALED", "fp4e2m1", operands, [("fp32", (1, 1, 1, 1))], **attributes)
    [output] = expected(*case, "1.1")
    assert (output.rule.name, output.high.item()) == ("narrow-dot-product", 16 + 2 * 32 * 2**10 * 16 * 2**-24)
