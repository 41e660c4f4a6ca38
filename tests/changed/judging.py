"""Holds our report on one model against what the runtimes and Arm's reference model do with it."""

from dataclasses import dataclass

import numpy as np

from tests.changed.changes import values_of
from tests.changed.runtimes import forked
from tests.checking import checked
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernels
from tosa_validator.verify.comparison import gap_between
from tosa_validator.verify.interpreters import run_litert, run_micro
from tosa_validator.verify.made_inputs import highest_values, mild_values, random_values
from tosa_validator.verify.reference import run_reference, tosa_bytes
from tosa_validator.verify.runs import RunError

TARGET = "TOSA-1.1+INT+FP+int4+int16+int64+fft+variable+controlflow+doubleround+none"
# By bytes in an element.
_STEPS_ALLOWED = {1: 1, 2: 8}
_SHARE_ALLOWED = {2: 4e-3}
_USUAL_SHARE = 1e-3
_REFERENCE_RANK = 6
# Each is tried if the one before is refused.
_MAKERS = (random_values, mild_values, highest_values)


@dataclass(frozen=True)
class Outcome:
    """A `kind` that starts with "silent" or "false" is our fault."""

    kind: str
    detail: str = ""

    @property
    def is_wrong(self):
        return self.kind.startswith(("silent", "false"))


class Trial:
    """A draft, made into a file that states the shapes of its results as a converter's would, and our check of it."""

    def __init__(self, m):
        self.draft = m
        self.given = {tensor: values_of(tensor) for tensor in m.inputs if tensor.data is not None}
        for tensor in self.given:
            tensor.data = None
        self._check()
        values = self.part.graph.entries[0].outputs
        if len(values) == len(m.outputs):
            for tensor, value in zip(m.outputs, values, strict=True):
                tensor.shape = value.shape[:-1] if tensor.type == "COMPLEX64" else value.shape
            self._check()

    def _check(self):
        self.model = self.draft.build()
        self.part = checked(self.model, TARGET)

    def inputs(self, make):
        rng = np.random.default_rng(0)

        def made(x):
            dtype = np.dtype(x.type.lower())
            # Sums of wide integers from their whole range would overflow, which TOSA leaves unpredictable.
            return make(dtype, x.shape, x.scale is not None and dtype.itemsize < 4, rng)

        return [self.given[x] if x in self.given else made(x) for x in self.draft.inputs]

    def run(self, worker, runtime, makers=_MAKERS):
        """The inputs and outputs, or the refusal. Some kernels refuse only some values, such as a divisor of 0."""
        for make in makers:
            inputs = self.inputs(make)
            try:
                return inputs, worker.call(forked, runtime, self.model, [inputs])[0]
            except RunError as error:
                refusal = error
        return refusal


def judge(trial, worker):
    findings = {finding.rule: finding for finding in trial.part.findings}
    # Where TFLite Micro has no kernel, it often runs another and gives garbage.
    both = (run_litert, run_micro) if micro_has_kernels(trial.part.model) else (run_litert,)
    for rule, runtimes in (
        (rules.KERNEL_SETUP, both),
        (rules.LITERT_REFUSES, (run_litert,)),
        (rules.MICRO_REFUSES, (run_micro,)),
    ):
        if rule.id in findings:
            for runtime in runtimes:
                if not isinstance(trial.run(worker, runtime), RunError):
                    return Outcome(f"false alarm: {runtime.__name__} works", findings[rule.id].message)
            return Outcome("rightly blamed on a runtime")
    if findings:
        return Outcome("has another finding")
    return judge_results(trial, worker)


def judge_results(trial, worker):
    """What the outcome would be if we had no finding."""
    for make in _MAKERS:
        ran = trial.run(worker, run_litert, [make])
        if isinstance(ran, RunError):
            outcome = Outcome("silent: LiteRT refuses it", str(ran))
            continue
        inputs, wanted = ran
        if _highest_rank(trial.part.graph.entries[0]) > _REFERENCE_RANK:
            return _judge_micro(trial, worker, make, wanted, "runs, at a rank beyond the reference model")
        try:
            got = run_reference(tosa_bytes(trial.part.graph), [inputs])[0]
        except RunError as error:
            outcome = Outcome("silent: the reference model refuses the export", str(error))
            continue
        if difference := difference_of(trial, got, wanted):
            return Outcome("silent: the export differs", difference)
        return _judge_micro(trial, worker, make, wanted, "agrees")
    return outcome


def _highest_rank(region):
    tensors = [*region.inputs, *(x for node in region.nodes for x in (*node.inputs, *node.outputs))]
    return max((len(x.shape) for x in tensors), default=0)


def _judge_micro(trial, worker, make, wanted, otherwise):
    if micro_has_kernels(trial.part.model):
        ran = trial.run(worker, run_micro, [make])
        if isinstance(ran, RunError):
            if isinstance(trial.run(worker, run_micro, [mild_values]), RunError):
                return Outcome("silent: TFLite Micro refuses it", str(ran))
        elif difference := difference_of(trial, ran[1], wanted):
            return Outcome("silent: TFLite Micro differs", difference)
    return Outcome(otherwise)


def difference_of(trial, got, wanted):
    for tensor, ours, theirs in zip(trial.draft.outputs, got, wanted, strict=True):
        if theirs.dtype.kind in "fc":
            allowed = _SHARE_ALLOWED.get(theirs.itemsize, _USUAL_SHARE)
        else:
            allowed = 0 if tensor.scale is None else _STEPS_ALLOWED.get(theirs.itemsize, 0)
        gap = gap_between(ours, theirs)
        if gap.size > allowed:
            return f"by {gap.size:g}: {gap.detail}"
    return None
