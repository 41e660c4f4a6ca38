"""How far an array is from the one that LiteRT gives."""

from dataclasses import dataclass
from math import inf

import numpy as np

from tosa_validator.run.ports import carried
from tosa_validator.verify.runner_types import Array

# Floats are measured against the largest expected value, or this if all are smaller.
_LEAST_MAGNITUDE = 1e-3


@dataclass(frozen=True)
class Gap:
    """The largest difference: in steps for integers, and for floats as a share of the largest expected value.

    It is infinite where the shapes or types differ, or only one side is finite. `detail` gives the values.
    """

    size: float
    detail: str = ""


def gap_between(got: Array, want: Array, step: float | None = None) -> Gap:
    """NaN equals NaN. Floats that are multiples of a `step` are measured in those, as integers are."""
    got, want = (carried(each) if each.dtype.kind == "c" else each for each in (got, want))
    if got.shape != want.shape:
        return Gap(inf, f"the shape is {list(got.shape)}, and LiteRT's is {list(want.shape)}")
    if (got.dtype.kind == "f") != (want.dtype.kind == "f"):
        return Gap(inf, f"the type is {got.dtype}, and LiteRT's is {want.dtype}")
    if want.dtype.kind == "u":
        got = got.astype(want.dtype)
    gaps = _float_gaps(got, want, step) if want.dtype.kind == "f" else _integer_gaps(got, want)
    if not gaps.any():
        return Gap(0)
    worst = int(gaps.argmax())
    position = [int(index) for index in np.unravel_index(worst, want.shape)]
    values = f"at {position} it is {got.flat[worst]!s}, and LiteRT's is {want.flat[worst]!s}"
    return Gap(gaps[worst].item(), f"{np.count_nonzero(gaps):,} of {gaps.size:,} values differ; {values}")


def _integer_gaps(got: Array, want: Array) -> Array:
    # Unsigned subtraction wraps to the right distance, even between the ends of int64.
    gaps: Array = np.maximum(got, want).ravel().astype(np.uint64) - np.minimum(got, want).ravel().astype(np.uint64)
    return gaps


@np.errstate(invalid="ignore")
def _float_gaps(got: Array, want: Array, step: float | None) -> Array:
    # Many of LiteRT's kernels clamp an infinite result to the largest finite one.
    largest = np.finfo(want.dtype).max
    got, want = (np.where(abs(x) == largest, np.copysign(inf, x), x).ravel().astype(np.float64) for x in (got, want))
    unit = step or np.abs(want[np.isfinite(want)]).max(initial=_LEAST_MAGNITUDE)
    same = (got == want) | (np.isnan(got) & np.isnan(want))
    gaps: Array = np.where(same, 0, np.nan_to_num(np.abs(got - want) / unit, nan=inf, posinf=inf))
    return np.rint(gaps) if step else gaps
