"""The entries of the tables that TFLite's quantized kernels use, rounded at each step as theirs are.

Only an export needs these, so this module is imported late.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.shared_steps import scalar_kernels
from tosa_validator.mapping.shared_steps.quantized import INT16_SEGMENTS

Array = NDArray[Any]
Curve = Callable[[Array], Any]


def _rounded_once(function: Curve) -> Curve:
    """numpy's float32 functions are less accurate than C's, and vary with the processor."""
    return lambda x: function(x.astype(np.float64)).astype(x.dtype)


_exp, _expm1, _log, _tanh = map(_rounded_once, (np.exp, np.expm1, np.log, np.tanh))
_erfc = _rounded_once(np.vectorize(math.erfc))

CURVES: dict[str, Curve] = {
    "ELU": lambda x: np.where(x < 0, _expm1(x), x),
    "EXP": _exp,
    "GELU": lambda x: 0.5 * x * _erfc(x * -math.sqrt(0.5)),
    "GELU_BY_TANH": lambda x: 0.5 * x * (1 + _tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))),
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "LOG": _log,
    "LOGISTIC": lambda x: 1 / (1 + _exp(-x)),
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "SQRT": lambda x: np.sqrt(np.maximum(x, 0)),
    "TANH": _tanh,
}


def table(name: str, x: Result, output: Result) -> list[int]:
    """A curve's table. It has an entry for each value, but for int16 curves other than SQRT only the segments' ends."""
    if x.dtype == "i8" and name in scalar_kernels.INT8_KERNELS:
        kernel = scalar_kernels.INT8_KERNELS[name]
        centred = [kernel(value - x.zero_point, x.scale, output.scale) for value in range(-128, 128)]
        return _saturated(np.array(centred, np.float64) + output.zero_point, "i8")
    least, most = integer_range(x.dtype)
    with np.errstate(all="ignore"):
        in_scale, out_scale = np.float32(x.scale), np.float32(output.scale)
        curve = _made_total(name, out_scale * (least - output.zero_point), out_scale * (most - output.zero_point))
        if x.dtype == "i16" and name != "SQRT":
            steps = _segment_ends(curve, in_scale, x.zero_point, out_scale)
        else:
            values = curve(in_scale * (np.arange(least, most + 1, dtype=np.float32) - x.zero_point))
            steps = np.trunc(values / out_scale) if name == "SQRT" else _round_away(values * (1 / out_scale))
        return _saturated(steps + output.zero_point, x.dtype)


def softmax_exponentials() -> list[int]:
    """`exp(x)` for x from -10 to 0, in Q0.15."""
    return _saturated(_segment_ends(np.exp, np.float64(10 / 65535), 32767, np.float64(2 / 65535)), "i16")


def softmax_reciprocals() -> list[int]:
    """`1 / (1 + x)` for x from 0 to 1, in Q0.15."""
    return _saturated(_segment_ends(lambda x: 1 / (1 + x), np.float64(1 / 65535), -32768, np.float64(2 / 65535)), "i16")


def _made_total(name: str, lowest: Any, highest: Any) -> Curve:
    """The named curve, defined for all inputs: at and below a pole at zero it gives `lowest` or `highest`."""
    if name not in ("LOG", "RSQRT"):
        return CURVES[name]
    return lambda x: np.where(x > 0, CURVES[name](x), lowest if name == "LOG" else highest)


def _segment_ends(curve: Curve, in_scale: Any, in_zero: int, out_scale: Any) -> Any:
    """The ends of an int16 table's segments, each moved to halve the error at its middle, in the scales' precision."""
    least, most = integer_range("i16")
    first, last = in_scale * (least - in_zero), in_scale * (most - in_zero)
    width = (last - first) / INT16_SEGMENTS
    per_unit = 65536 / (out_scale * most - out_scale * least)
    ends = first + np.arange(INT16_SEGMENTS + 1, dtype=width.dtype) * width
    heights = curve(ends) * per_unit
    starts = _round_away(heights[:-1])
    error = _round_away((heights[1:] + starts) / 2) - _round_away(curve(ends[:-1] + width / 2) * per_unit)
    bias = np.nan_to_num(_round_away(error / 2), posinf=0, neginf=0)
    return np.append(starts - bias, _round_away(curve(np.array([last])) * per_unit))


def _round_away(values: Array) -> Any:
    return np.copysign(np.floor(np.abs(values.astype(np.float64)) + 0.5), values).astype(values.dtype)


def _saturated(steps: Array, dtype: str) -> list[int]:
    entries: list[int] = np.clip(np.nan_to_num(steps), *integer_range(dtype)).astype(np.int32).tolist()
    return entries
