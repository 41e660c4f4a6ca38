"""Chooses the inputs on which an entry point is compared, and has LiteRT run them."""

from collections.abc import Iterator, Sequence

import numpy as np

from tosa_validator.formats.tflite.model import Tensor
from tosa_validator.verify.entries import dtype_of
from tosa_validator.verify.made_inputs import EXTREMES, Maker, mild_values, random_values
from tosa_validator.verify.runs import Array, OutOfTime, RunError
from tosa_validator.verify.session import Session, Trial

# Enough for what one call stores to be read by the next, and for that to be read in turn.
_CALLS_WITH_STATE = 3


def made_trials(
    session: Session, shapes: Sequence[tuple[int, ...]], has_state: bool, seed: int, notes: list[str]
) -> Iterator[Trial]:
    """Inputs that LiteRT refuses, such as an index out of range, are left out. Raises RunError if it takes none."""
    inputs, rng = session.entry.subgraph.inputs, np.random.default_rng(seed)
    refusals: dict[str, RunError] = {}

    def attempt(name: str, make: Maker, nonzero: bool = False) -> Trial | None:
        calls = [
            [make(dtype_of(x), shape, bool(x.scales), rng) for x, shape in zip(inputs, shapes, strict=True)]
            for _ in range(_CALLS_WITH_STATE if has_state else 1)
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
    has_integers = any(dtype_of(x).kind not in "fc" for x in inputs)
    extremes = EXTREMES if has_integers else {"mixed extreme": EXTREMES["mixed extreme"]} if inputs else {}
    trials += [attempt(name, make) for name, make in extremes.items()]
    if not any(trials):
        raise refusals["random"]
    if refusals:
        notes.append(f"LiteRT refuses the {', '.join(refusals)} inputs: {next(iter(refusals.values()))}")
    return filter(None, trials)


def _without_zeros(tensor: Tensor, values: Array) -> Array:
    """For a quantized divisor."""
    if values.dtype.kind not in "iu" or not tensor.zero_points:
        return values
    return np.where(values == tensor.zero_points[0], values ^ 1, values)
