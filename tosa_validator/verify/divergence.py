"""Finds the first operator at which an export differs from LiteRT, by making every operator's results into outputs."""

from bisect import bisect_left
from functools import cache

from tosa_validator.check.checked_part import check_part
from tosa_validator.core.errors import RunError, ValidatorError
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.verify.exports import Export
from tosa_validator.verify.narrow_types import COMPARED_TYPES
from tosa_validator.verify.result import Parting, amount, named
from tosa_validator.verify.runner_types import Results
from tosa_validator.verify.session import Session, Trial


def first_divergence(session: Session, trial: Trial, symptom: str) -> Parting:
    """Finds the first operator that differs. If none shows it, the result has only the `symptom` at the outputs."""
    operators = session.entry.subgraph.operators

    @cache
    def results_of_first(count: int) -> Results | None:
        try:
            return _run_first(session, trial, count)
        except RunError:
            return None

    try:
        sound = len(operators)
        if results_of_first(sound) is None:
            sound = bisect_left(range(1, sound), True, key=lambda count: results_of_first(count) is None)
        if parting := _first_difference(session, trial, sound, results_of_first(sound) or []):
            return parting
    except ValidatorError:
        return session.parting(trial, None, symptom)
    return session.parting(trial, operators[sound].location if sound < len(operators) else None, symptom)


def inner_divergence(session: Session, trial: Trial) -> Parting | None:
    """The first operator whose result differs, if any does. Raises ValidatorError if they cannot all be shown."""
    count = len(session.entry.subgraph.operators)
    actual = _run_first(session, trial, count)
    if len(actual[0]) != len(_shown(session.entry.subgraph, count)):
        raise RunError("some cannot be outputs of the export")
    return _first_difference(session, trial, count, actual)


def _shown(subgraph: tflite.Subgraph, count: int) -> dict[tflite.Tensor, tflite.Operator]:
    """The results of the first operators that can be outputs. An int64 is often an i32 until it is one."""
    return {
        tensor: operator
        for operator in subgraph.operators[:count]
        for tensor in operator.outputs
        if tensor.type in COMPARED_TYPES and 0 not in tensor.shape and operator.type != "VAR_HANDLE"
        if tensor.type != "INT64" or tensor in subgraph.outputs
    }


def _run_first(session: Session, trial: Trial, count: int) -> Results:
    model = read_model(session.data)
    subgraph = model.subgraphs[session.entry.subgraph.index]
    subgraph.operators, subgraph.outputs = subgraph.operators[:count], list(_shown(subgraph, count))
    for signature in model.signatures:
        signature.outputs = {}
    part = check_part(model, session.device, session.options)
    return Export(part, target_given=True).run(trial.calls)


def _first_difference(session: Session, trial: Trial, count: int, actual: Results) -> Parting | None:
    shown = _shown(session.entry.subgraph, count)
    if not actual or not shown or len(actual[0]) != len(shown):
        return None
    measures = session.tolerances.measures(session.model, session.entry, list(shown))
    began = None
    for gots, wants in zip(actual, session.run_litert(trial.calls, [x.index for x in shown]), strict=True):
        for operator, measure, got, want in zip(shown.values(), measures, gots, wants, strict=True):
            gap = measure.gap(got, want)
            if gap.size > measure.allowed:
                detail = f"Its result is off by {amount(gap.size, measure.in_steps)}: {gap.detail}."
                if began is not None:
                    detail += f" Smaller differences begin at {named(began.location)}."
                return session.parting(trial, operator.location, detail)
            if gap.size and measure.in_steps and began is None:
                began = operator
    return None
