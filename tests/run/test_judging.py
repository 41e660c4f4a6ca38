"""`expected_outputs` and `judge_outputs`."""

import ml_dtypes
import numpy as np
import pytest

from tests.interpreter.accuracy.cases import single
from tests.mapping import single as models
from tests.oracles import tosa_bytes
from tosa_validator import ConformanceError, UnpredictableError, UsageError, expected_outputs, judge_outputs

SUM, OPERANDS = single("ADD", "bf16", [[1.5], [2**-9]])
BITS = np.array([1.5], ml_dtypes.bfloat16)


@pytest.mark.parametrize(("target", "verdict"), [(None, "wrong"), ("TOSA-1.1+FP+bf16", "allowed")])
def test_the_rules_are_those_of_the_targets_version(target, verdict):
    expected = expected_outputs(tosa_bytes(SUM), OPERANDS, target)
    assert expected["out0"].reference.tolist() == [1.5 + 2**-9]
    assert judge_outputs(expected, [[1.5 + 2**-7]]).verdict == verdict


@pytest.mark.parametrize(
    ("dtype", "values", "is_allowed"),
    [
        *(("bf16", each, True) for each in (BITS, BITS.view("V2"), BITS.view("u2"), [1.501])),
        ("bf16", [[1.5]], False),
        ("bf16", ["1.5"], False),
        ("i32", [1], True),
        ("i32", [1 + (1 << 32)], False),
        ("i32", [1.0], False),
    ],
)
def test_the_forms_that_outputs_take(dtype, values, is_allowed):
    expected = expected_outputs(*single("ABS", dtype, [[-1.5]]))
    assert bool(judge_outputs(expected, {"out0": values})) == is_allowed


@pytest.mark.parametrize(
    ("arguments", "error", "said"),
    [
        ((SUM, OPERANDS, "TOSA-1.0+INT"), ConformanceError, "does not conform"),
        ((SUM, [[[1], [2]], [[3], [4]]]), UsageError, "hold 2 samples"),
        (single("ABS", "i32", [[-(1 << 31)]]), UnpredictableError, "run.overflow"),
        ((models.single("ABS", [models.Value("FLOAT32")], models.Value("FLOAT32")), [1]), UsageError, "export it"),
    ],
)
def test_what_has_no_bounds(arguments, error, said):
    with pytest.raises(error, match=said):
        expected_outputs(*arguments)


@pytest.mark.parametrize(
    ("outputs", "data_set", "said"),
    [({"y": BITS}, None, "each output: 'out0'"), ([], None, "each output"), ([BITS], 6, "from 0 to 5")],
)
def test_wrong_arguments(outputs, data_set, said):
    with pytest.raises(UsageError, match=said):
        judge_outputs(expected_outputs(SUM, OPERANDS), outputs, data_set=data_set)
