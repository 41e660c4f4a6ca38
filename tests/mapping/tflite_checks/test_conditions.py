"""Each set-up condition has a model on either side of it, for each of its operators, and the runtimes confirm both."""

import pkgutil
from collections import Counter
from importlib import import_module

import pytest

from tests.changed.judging import TARGET, Trial, judge
from tests.checking import checked
from tests.mapping.tflite_checks.boundaries import PAIRS
from tests.mapping.tflite_checks.edits import edited, of_rank, plain, setting, weighted
from tests.micro import run_micro
from tosa_validator.core.errors import RunError
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, TENSOR_TYPES
from tosa_validator.mapping.tflite_checks import conditions, rules, setup
from tosa_validator.mapping.tflite_checks.conditions import LITERT, MICRO
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernels
from tosa_validator.verify.interpreters import run_litert

CASES = [
    pytest.param(condition, op, id=f"{condition.id}-{op}")
    for condition in setup.CONDITIONS
    for op in condition.operators
    if condition.id in PAIRS
]
# The runtimes read past the end of a shape that breaks these, and may or may not crash, so only the other side is run.
UNDEFINED = ("gather-index-vector", "sequence-lstm-input-rank")
_BLAMED = {rules.KERNEL_SETUP.id: LITERT | MICRO, rules.LITERT_REFUSES.id: LITERT, rules.MICRO_REFUSES.id: MICRO}


def blames(condition, findings):
    return [finding.message for finding in findings if _BLAMED.get(finding.rule, 0) & condition.runtimes]


def is_about_the_model(finding):
    return finding.rule.startswith(("tflite.", "mapping."))


def runtimes_of(condition, trial):
    """Without a kernel of its own, TFLite Micro often runs another, so it is asked only if it has them all."""
    runtimes = [run_litert] if condition.runtimes & LITERT else []
    return runtimes + ([run_micro] if condition.runtimes & MICRO and micro_has_kernels(trial.part.model) else [])


def test_every_condition_has_an_id_of_its_own_and_a_pair():
    assert Counter(condition.id for condition in setup.CONDITIONS) == Counter(PAIRS.keys())


@pytest.mark.parametrize("subject", [module.name for module in pkgutil.iter_modules(conditions.__path__)])
def test_every_subject_is_checked(subject):
    own = import_module(f"{conditions.__name__}.{subject}").conditions
    assert own
    assert all(condition in setup.CONDITIONS for condition in own)


def test_conditions_name_real_operators_and_types():
    assert {op for condition in setup.CONDITIONS for op in condition.operators} <= set(BUILTIN_OPERATORS)
    assert {condition.result_type for condition in setup.CONDITIONS} <= {None, *TENSOR_TYPES}


@pytest.mark.parametrize(("condition", "op"), CASES)
def test_the_condition_alone_tells_its_pair_apart(monkeypatch, condition, op):
    kept, broken = (Trial(make(op)) for make in PAIRS[condition.id])
    assert not [
        finding for finding in kept.part.findings if finding.severity == "error" and is_about_the_model(finding)
    ]
    assert not blames(condition, kept.part.findings)
    assert blames(condition, broken.part.findings), broken.part.findings
    conditions_of = setup.conditions_of
    monkeypatch.setattr(setup, "conditions_of", lambda op: [each for each in conditions_of(op) if each != condition])
    assert blames(condition, checked(broken.model, TARGET).findings) != blames(condition, broken.part.findings)


@pytest.mark.parametrize(("condition", "op"), CASES)
def test_the_runtimes_run_one_side_and_refuse_the_other(worker, condition, op):
    kept, broken = (Trial(make(op)) for make in PAIRS[condition.id])
    assert runtimes_of(condition, kept)
    for runtime in runtimes_of(condition, kept):
        assert not isinstance(run := kept.run(worker, runtime), RunError), f"{runtime.__name__}: {run}"
    for runtime in () if condition.id in UNDEFINED else runtimes_of(condition, broken):
        assert isinstance(broken.run(worker, runtime), RunError), f"{runtime.__name__} runs it"


@pytest.mark.parametrize("type", ["FLOAT32", "INT32", "QINT8", "QUINT8", "QINT16"])
@pytest.mark.parametrize("op", ["ADD", "DIV", "MUL", "SUB"])
def test_leading_ones_are_refused_above_rank_8_only_where_litert_broadcasts_them(worker, op, type):
    trial = Trial(edited(plain(type), of_rank(0, 9))(op))
    run = trial.run(worker, run_litert)
    assert isinstance(run, RunError) == any(finding.rule in _BLAMED for finding in trial.part.findings)
    if not isinstance(run, RunError):
        assert (run.outputs[0] == Trial(plain(type)(op)).run(worker, run_litert).outputs[0]).all()


@pytest.mark.parametrize("scheme", ["int8-per-tensor", "int16"])
def test_both_runtimes_take_dense_weights_with_a_zero_point(worker, scheme):
    m = edited(weighted(scheme, bias=False), setting(1, scale=0.005, zero_point=-40))("FULLY_CONNECTED")
    assert judge(Trial(m), worker).kind.startswith("agrees")
