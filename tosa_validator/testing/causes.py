"""Guesses why a case failed, in words that cases with the same fault share."""

import re

import numpy as np

from tosa_validator.interpreter.accuracy.expected import Expected
from tosa_validator.interpreter.arrays import Array, real_values

_LONGEST_LINE = 200
_SLIGHT_ERROR = 0.02
_FEWEST_FOR_A_PATTERN = 4


def complaint_in(printed: str) -> tuple[str, str]:
    """Returns the line that best says why a back end gave up: first without its numbers, and then as it is."""
    lines = [line.strip() for line in printed.splitlines() if line.strip()] or [""]
    errors = [] if "Traceback (most" in printed else [line for line in lines if "error" in line.lower()]
    line = (errors[0] if errors else lines[-1])[:_LONGEST_LINE]
    return re.sub(r"(?<![A-Za-z\d])-?\d[\dx]*", "N", line), line


@np.errstate(all="ignore")
def likely_cause(expected: Expected, values: Array) -> str:
    """Describes the pattern of the errors in an output that is not allowed."""
    if values.shape != expected.value.shape:
        return "an output has the wrong shape"
    if values.dtype != expected.value.dtype:
        return "an output has the wrong type"
    is_wrong = expected.wrong_elements(values)
    if not is_wrong.any():
        return "each value is allowed, but their errors are too large together"
    ours, theirs = real_values(expected.value), real_values(values)
    if values.size >= _FEWEST_FOR_A_PATTERN and values.dtype != bool:
        if np.array_equal(np.sort(ours, None), np.sort(theirs, None), equal_nan=True) and (ours != theirs).any():
            return "the right values are in the wrong places"
        if np.ptp(theirs) == 0 and len(np.unique(ours)) >= _FEWEST_FOR_A_PATTERN:
            return "every value is the same"
    if cause := _by_value(ours[is_wrong], theirs[is_wrong], values.dtype):
        return cause
    if any(_is_only_at_the_end(np.moveaxis(is_wrong, axis, 0)) for axis in range(is_wrong.ndim)):
        return "only the end of an axis is wrong, as when a last block is mishandled"
    return "values are far off"


def _by_value(ours: Array, theirs: Array, dtype: np.dtype[np.generic]) -> str | None:
    """Takes the wrong elements only."""
    error = np.abs(ours - theirs)
    if dtype.kind == "b":
        return None
    if dtype.kind == "i":
        ends = np.iinfo(dtype.name)
        patterns = {
            "values are off by one, as from another rounding": error == 1,
            "values at the ends of the range are wrong, as when they wrap": np.isin(ours, (ends.min, ends.max)),
            "values are clipped that should not be": np.isin(theirs, (ends.min, ends.max)),
        }
    else:
        patterns = {
            "a zero has the wrong sign": error == 0,
            "a NaN is lost, or one appears": np.isnan(ours) | np.isnan(theirs),
            "an infinity is lost, or one appears": ~np.isfinite(ours) | ~np.isfinite(theirs),
            "values are less accurate than the rule allows": error <= _SLIGHT_ERROR * np.abs(ours),
        }
    return next((cause for cause, holds in patterns.items() if holds.all()), None)


def _is_only_at_the_end(is_wrong: Array) -> bool:
    """Whether the first half of the first axis is right, and most elements are wrong from the first error on."""
    start = int(is_wrong.reshape(len(is_wrong), -1).any(1).argmax())
    return len(is_wrong) >= _FEWEST_FOR_A_PATTERN and 2 * start >= len(is_wrong) and is_wrong[start:].mean() > 0.5
