"""Chooses the inputs on which an entry point is compared, and has LiteRT run them."""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil, prod

import numpy as np

from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import OutOfTime
from tosa_validator.formats.tflite.model import Model, Subgraph, Tensor
from tosa_validator.verify.made_inputs import EXTREMES, Maker, mild_values, random_values
from tosa_validator.verify.narrow_types import value_type_of
from tosa_validator.verify.runner_types import Array, Calls
from tosa_validator.verify.search import affordable_tries, search
from tosa_validator.verify.session import Session, Trial
from tosa_validator.verify.variation import Variation, variation_of

# Enough for what one call stores to be read by the next, and for that to be read in turn.
FEW_CALLS = 3
_MOST_CALLS = 512


def made_trials(
    session: Session, shapes: Sequence[tuple[int, ...]], has_state: bool, seed: int, notes: list[str]
) -> tuple[list[Trial], list[Variation]]:
    """The trials, and how far they move each output.

    Inputs that LiteRT refuses, such as an index out of range, are left out. Raises RunError if it takes none.
    """
    rng = np.random.default_rng(seed)
    lengths = (calls_to_fill(session.model), FEW_CALLS) if has_state else (1, 1)
    trials = _fixed_kinds(session, shapes, lengths, rng, notes)
    measures = session.variation_measures()

    def variation(position: int) -> Variation:
        return variation_of(position, measures[position], [trial.expected for trial in trials])

    dull = [at for at in range(len(measures)) if shapes and not variation(at).is_lively]
    for position in dull:
        if not variation(position).is_lively:
            tries = max(affordable_tries(session, len(trials[0].calls)) // len(dull), 1)
            trials += search(session, trials[0], position, measures[position], tries, rng)
    return trials, [variation(position) for position in range(len(measures))]


def given_trials(
    session: Session, shapes: Sequence[tuple[int, ...]], calls: Calls, seed: int
) -> tuple[list[Trial], list[Variation]]:
    """Several samples must give different outputs. A single one must give others than some made input does."""
    trial = Trial("the given", calls, session.run_litert(calls))
    runs = [[outputs] for outputs in trial.expected]
    if len(calls) == 1:
        with suppress(RunError):
            runs += [each.expected for each in _fixed_kinds(session, shapes, (1, 1), np.random.default_rng(seed), [])]
    return [trial], [variation_of(at, measure, runs) for at, measure in enumerate(session.variation_measures())]


def _fixed_kinds(
    session: Session,
    shapes: Sequence[tuple[int, ...]],
    lengths: tuple[int, int],
    rng: np.random.Generator,
    notes: list[str],
) -> list[Trial]:
    """Runs random and extreme inputs. `lengths` are the numbers of calls of each of the two."""
    inputs = session.entry.subgraph.inputs
    refusals: dict[str, RunError] = {}

    def attempt(name: str, make: Maker, nonzero: bool = False) -> Trial | None:
        calls = [
            [make(value_type_of(x), shape, bool(x.scales), rng) for x, shape in zip(inputs, shapes, strict=True)]
            for _ in range(lengths[name in EXTREMES])
        ]
        if nonzero:
            calls = [[_without_zeros(x, values) for x, values in zip(inputs, call, strict=True)] for call in calls]
        try:
            return Trial(name, calls, session.run_litert(calls))
        except OutOfTime:
            raise
        except RunError as error:
            refusals[name] = error
            return None

    trials = [attempt("random", random_values)]
    if trials[0] is None:
        trials.append(attempt("random nonzero", random_values, nonzero=True))
    if trials[0] is None or not all(np.isfinite(output).all() for output in trials[0].expected[-1]):
        trials.append(attempt("small positive", mild_values))
    # Floats have no ends, and one value throughout would only magnify rounding in whatever normalizes it.
    has_integers = any(value_type_of(x).kind not in "fc" for x in inputs)
    extremes = EXTREMES if has_integers else {"mixed extreme": EXTREMES["mixed extreme"]} if inputs else {}
    trials += [attempt(name, make) for name, make in extremes.items()]
    if not any(trials):
        raise refusals["random"]
    if refusals:
        notes.append(f"LiteRT refuses the {', '.join(refusals)} inputs: {next(iter(refusals.values()))}")
    return list(filter(None, trials))


def _without_zeros(tensor: Tensor, values: Array) -> Array:
    """Replaces the values that stand for zero, since the input may be a quantized divisor."""
    if values.dtype.kind not in "iu" or not tensor.zero_points:
        return values
    return np.where(values == tensor.zero_points[0], values ^ 1, values)


def calls_to_fill(model: Model) -> int:
    """Counts the calls that fill a model's state. Streaming layers are taken to be in series."""
    return min(FEW_CALLS + sum(map(_delay, model.subgraphs)), _MOST_CALLS)


def _delay(subgraph: Subgraph) -> int:
    """Counts the calls that a subgraph's streaming layers take to replace all the frames that they keep."""
    kept = {x for x in subgraph.tensors if x.is_variable}
    delay = 0
    for op in subgraph.operators:
        operands = [x for x in op.inputs if x and x.data is None]
        old, new = [x for x in operands if x in kept], [x for x in operands if x not in kept]
        if op.type == "READ_VARIABLE" or (old and not new):
            kept.update(op.outputs)
        elif op.type == "CONCATENATION" and old:
            delay += ceil(_size(old) / max(_size(new), 1))
        elif op.type == "SVDF" and (time_weights := op.inputs[2]):
            delay += time_weights.shape[-1]
    return delay


def _size(tensors: list[Tensor]) -> int:
    return sum(prod(x.shape) for x in tensors)
