"""The table of operand types, held against LiteRT itself."""

import pytest

from tests.formats.tflite.litert import outcomes
from tests.formats.tflite.models import rules_of
from tests.formats.tflite.samples import SAMPLES, sample_model
from tosa_validator.formats.tflite.model import BITS
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, TENSOR_TYPES
from tosa_validator.mapping.tflite_checks.kernel_types import ROWS, TYPE_OF_WORD
from tosa_validator.mapping.tflite_checks.type_matching import operand_fault

QUANTIZED = ("INT4", "INT8", "UINT8", "INT16")


def test_the_table_names_real_operators_and_every_type():
    assert set(ROWS) <= set(BUILTIN_OPERATORS)
    assert sorted(TYPE_OF_WORD.values()) == sorted(TENSOR_TYPES)


@pytest.mark.parametrize("builtin", ROWS)
def test_every_row_parses_and_counts_its_operands(builtin):
    fault = operand_fault(builtin, (None,) * 50, (None,) * 50)
    assert fault.rule.id == "tflite.operand-count"


@pytest.fixture(scope="module")
def running_samples():
    """The samples that LiteRT runs, in any type. One process tries them all, since it is slow to start."""
    cases = [(builtin, type, False) for builtin in SAMPLES for type in (*BITS, "STRING")]
    cases += [(builtin, type, True) for builtin in SAMPLES for type in QUANTIZED]
    models = [sample_model(*case) for case in cases]
    return {case: model for case, model, said in zip(cases, models, outcomes(models), strict=True) if said == "runs"}


@pytest.mark.parametrize("builtin", SAMPLES)
def test_whatever_litert_runs_is_accepted(running_samples, builtin):
    running = {case: model for case, model in running_samples.items() if case[0] == builtin}
    assert running
    # Some kernels never notice a missing scale, and divide by zero.
    refused = {case: rules for case, model in running.items() if (rules := rules_of(model))}
    assert not {case: rules for case, rules in refused.items() if case[2] or rules != ["tflite.quantization-missing"]}
