"""A model that a runtime refuses, or whose export computes something else, is never passed in silence."""

import random
from collections import Counter
from functools import cache

import pytest
from hypothesis import settings

from tests.changed.judging import Trial, difference_of, judge
from tests.changed.sampling import changed_model, valid_makers
from tests.micro import run_micro
from tosa_validator.core.errors import RunError
from tosa_validator.formats.tflite.schema import KERNEL_VERSIONS
from tosa_validator.mapping.index import MODULE_OF
from tosa_validator.mapping.tflite_checks.micro_kernels import ROWS, micro_has_kernels
from tosa_validator.verify.interpreters import run_litert
from tosa_validator.verify.made_inputs import mild_values

MODELS_PER_BATCH = 20
BATCHES = range(settings().max_examples)
SEED = 0 if settings().derandomize else random.randrange(1 << 32)


def test_every_mapped_operator_that_litert_has_is_in_the_catalogue():
    assert {op for op, makers in valid_makers().items() if makers} >= MODULE_OF.keys() & KERNEL_VERSIONS.keys()


@cache
def outcomes_of(worker, batch):
    """The outcome of each model of a batch, by a description from which the model can be made again."""
    outcomes = {}
    for number in range(batch * MODELS_PER_BATCH, (batch + 1) * MODELS_PER_BATCH):
        change, trial = changed_model(SEED, number)
        outcomes[f"seed {SEED}, model {number}: {change}"] = judge(trial, worker)
    return outcomes


@pytest.mark.parametrize("batch", BATCHES)
def test_no_changed_model_is_silent_or_falsely_blamed(worker, batch):
    assert {model: outcome for model, outcome in outcomes_of(worker, batch).items() if outcome.is_wrong} == {}


def test_the_changes_give_every_kind_of_outcome(worker):
    kinds = Counter(outcome.kind for batch in BATCHES[:8] for outcome in outcomes_of(worker, batch).values())
    assert kinds["agrees"] > kinds.total() / 4
    assert kinds["rightly blamed on the runtimes"] and kinds["rightly warned of"]


@pytest.mark.parametrize("op", sorted(ROWS))
def test_micro_has_no_kernel_that_its_table_lacks(worker, op):
    """Where it runs an operator that it has no row for, it must give something other than LiteRT does."""
    trials = [Trial(make()) for make in valid_makers()[op]]
    assert trials
    for trial in (trial for trial in trials if not micro_has_kernels(trial.part.model)):
        if not isinstance(micro := trial.run(worker, run_micro, [mild_values]), RunError):
            litert = trial.run(worker, run_litert, [mild_values])
            assert isinstance(litert, RunError) or difference_of(trial, micro.outputs, litert.outputs), (
                trial.part.model.operator_codes
            )
