"""A model that a runtime refuses, or whose export computes something else, is never passed in silence."""

import random
from collections import Counter

from hypothesis import settings

from tests.changed.judging import Trial, difference_of, judge
from tests.changed.sampling import changed_model, valid_makers
from tosa_validator.formats.tflite.schema import KERNEL_VERSIONS
from tosa_validator.mapping.index import MODULE_OF
from tosa_validator.mapping.tflite_checks.micro_kernels import ROWS, micro_has_kernels
from tosa_validator.verify.interpreters import run_litert, run_micro
from tosa_validator.verify.made_inputs import mild_values
from tosa_validator.verify.runner_types import RunError

MODELS_PER_EXAMPLE = 20


def test_every_mapped_operator_that_litert_has_is_in_the_catalogue():
    assert {op for op, makers in valid_makers().items() if makers} >= MODULE_OF.keys() & KERNEL_VERSIONS.keys()


def test_no_changed_model_is_silent_or_falsely_blamed(worker):
    profile = settings()
    seed = 0 if profile.derandomize else random.randrange(1 << 32)
    kinds, wrong = Counter(), []
    for number in range(MODELS_PER_EXAMPLE * profile.max_examples):
        change, trial = changed_model(seed, number)
        outcome = judge(trial, worker)
        kinds[outcome.kind] += 1
        if outcome.is_wrong:
            wrong.append(f"seed {seed}, model {number}: {change}: {outcome.kind}: {outcome.detail}")
    assert not wrong, "\n".join(wrong)
    assert kinds["agrees"] > kinds.total() / 4
    assert kinds["rightly blamed on the runtimes"] and kinds["rightly warned of"]


def test_micro_has_no_kernel_that_its_table_lacks(worker):
    """Where it runs an operator that it has no row for, it must give something other than LiteRT does."""
    trials = (Trial(make()) for op, makers in valid_makers().items() if op in ROWS for make in makers)
    unlisted = [trial for trial in trials if not micro_has_kernels(trial.part.model)]
    assert unlisted
    for trial in unlisted:
        if not isinstance(micro := trial.run(worker, run_micro, [mild_values]), RunError):
            litert = trial.run(worker, run_litert, [mild_values])
            assert isinstance(litert, RunError) or difference_of(trial, micro.outputs, litert.outputs), (
                trial.part.model.operator_codes
            )
