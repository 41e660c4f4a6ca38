"""Holds our report on one model against what the runtimes and Arm's reference model do with it."""

import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tests.changed.changes import values_of
from tests.changed.runtimes import forked
from tests.checking import checked
from tests.micro import run_micro
from tests.reference_model import run_reference
from tosa_validator.core.errors import RunError
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.mapping import rules as mapping_rules
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernels
from tosa_validator.verify.differences import gap_between
from tosa_validator.verify.interpreters import run_litert
from tosa_validator.verify.made_inputs import EXTREMES, Maker, highest_values, mild_values, random_values

TARGET = "TOSA-1.1+INT+FP+int4+int16+int64+fft+variable+controlflow+doubleround+none"
# By bytes in an element.
_STEPS_ALLOWED = {1: 1, 2: 8}
_SHARE_ALLOWED = {2: 4e-3}
_USUAL_SHARE = 1e-3
_REFERENCE_RANK = 6
# Each is tried if the one before is refused.
_MAKERS = (random_values, mild_values, highest_values)
# What "differs slightly" may mean for floats. For integers it is a step.
_APPROXIMATE_SHARE = 4e-2

# The ways to go wrong, and the warnings that speak of each. No other warning excuses it.
_OF_RESULTS = (mapping_rules.KERNEL_FAULT, mapping_rules.OVERFLOW)
_EXCUSES = {
    "LiteRT refuses it": (rules.LITERT_REFUSES,),
    "LiteRT crashes": (rules.LITERT_REFUSES, mapping_rules.KERNEL_FAULT),
    "TFLite Micro refuses it": (rules.MICRO_REFUSES, mapping_rules.STORED_SHAPE),
    "TFLite Micro crashes": (rules.MICRO_REFUSES, mapping_rules.KERNEL_FAULT),
    "the reference model refuses the export": (mapping_rules.OVERFLOW,),
    "the export differs slightly": (*_OF_RESULTS, mapping_rules.APPROXIMATE),
    "the export differs": _OF_RESULTS,
    "TFLite Micro differs": (*_OF_RESULTS, mapping_rules.RUNTIMES_DISAGREE),
}


@dataclass(frozen=True)
class Outcome:
    """It is our fault if it is "silent", "hidden" behind a warning of something else, or a "false" alarm."""

    kind: str
    detail: str = ""

    @property
    def is_wrong(self):
        return self.kind.startswith(("silent", "hidden", "false"))


class Run(NamedTuple):
    make: Maker
    inputs: list
    outputs: list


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

    def calls(self, inputs):
        """State starts at zero, so what is done with it shows only at a second call."""
        return [inputs] * (2 if self.part.graph.variables else 1)

    def run(self, worker, runtime, makers=_MAKERS):
        """A Run, or the refusal. Some kernels refuse only some values, such as a divisor of 0."""
        for make in makers:
            inputs = self.inputs(make)
            try:
                return Run(make, inputs, worker.call(forked, runtime, self.model, self.calls(inputs))[-1])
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
        for runtime in runtimes if rule.id in findings else ():
            if not isinstance(trial.run(worker, runtime), RunError):
                return Outcome(f"false alarm: {runtime.__name__} works", findings[rule.id].message)
    if rules.KERNEL_SETUP.id in findings:
        return Outcome("rightly blamed on the runtimes")
    if any(finding.severity == "error" for finding in findings.values()):
        return Outcome("does not conform")
    return judge_results(trial, worker, findings.keys())


def judge_results(trial, worker, warnings=()):
    """The outcome if the model conformed with those warnings."""
    kind = "agrees, with a warning" if warnings else "agrees"
    if _highest_rank(trial) > _REFERENCE_RANK:
        kind = "runs, at a rank beyond the reference model"
    for problem, detail in _problems(trial, worker):
        if not any(rule.id in warnings for rule in _EXCUSES[problem]):
            return Outcome(f"{'hidden' if warnings else 'silent'}: {problem}", " ".join([detail, *warnings]))
        kind = "rightly warned of"
    return Outcome(kind)


def _problems(trial, worker):
    """On random inputs and one kind of extreme. Values that a runtime refuses are passed over, if it takes others."""
    has_micro = micro_has_kernels(trial.part.model)
    runtimes = {"LiteRT": run_litert} | ({"TFLite Micro": run_micro} if has_micro else {})
    running = []
    for name, runtime in runtimes.items():
        if isinstance(ran := trial.run(worker, runtime), RunError):
            yield f"{name} {'crashes' if str(ran).startswith('it crashed') else 'refuses it'}", str(ran)
        else:
            running.append((runtime, ran))
    if not running:
        return
    (oracle, first), *others = running
    export = graph_bytes(trial.part.graph) if _highest_rank(trial) <= _REFERENCE_RANK else None
    extreme = trial.run(worker, oracle, [random.Random(trial.model).choice(list(EXTREMES.values()))])
    for make, inputs, wanted in [first] if isinstance(extreme, RunError) else [first, extreme]:
        if export:
            for problem, detail in _problems_of_export(trial, export, inputs, wanted):
                if oracle is run_micro and problem == "the export differs":
                    problem = "TFLite Micro differs"
                yield problem, f"{detail}, on {make.__name__}"
        for runtime, ran in others:
            ran = ran if ran.make is make else trial.run(worker, runtime, [make])
            if not isinstance(ran, RunError) and (difference := difference_of(trial, ran.outputs, wanted)):
                yield "TFLite Micro differs", f"{difference}, on {make.__name__}"


def _problems_of_export(trial, export, inputs, wanted):
    try:
        got = run_reference(export, trial.calls(inputs))[-1]
    except RunError as error:
        yield "the reference model refuses the export", str(error)
        return
    if difference := difference_of(trial, got, wanted, roughly=True):
        yield "the export differs", difference
    elif difference := difference_of(trial, got, wanted):
        yield "the export differs slightly", difference


def _highest_rank(trial):
    region = trial.part.graph.entries[0]
    tensors = [*region.inputs, *(x for node in region.nodes for x in (*node.inputs, *node.outputs))]
    return max((len(x.shape) for x in tensors), default=0)


def difference_of(trial, got, wanted, roughly=False):
    for tensor, ours, theirs in zip(trial.draft.outputs, got, wanted, strict=True):
        if theirs.dtype.kind in "fc":
            allowed = _APPROXIMATE_SHARE if roughly else _SHARE_ALLOWED.get(theirs.itemsize, _USUAL_SHARE)
        else:
            allowed = 0 if tensor.scale is None else _STEPS_ALLOWED.get(theirs.itemsize, 0)
            allowed = max(allowed, int(roughly))
        gap = gap_between(ours, theirs)
        if gap.size > allowed:
            return f"by {gap.size:g}: {gap.detail}"
    return None
