"""Runs a float section on every value that can enter it, rounding at each step as LiteRT's reference kernels do.

Only an export needs this, so the module is imported late.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.interpreter.arrays import Array, constant_array
from tosa_validator.mapping.building.emitter import finite_range
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.sections.float_search import FloatSections, data_operands
from tosa_validator.mapping.shared_steps.curves import CURVES
from tosa_validator.mapping.shared_steps.rescaling import ACTIVATION_RANGES
from tosa_validator.mapping.walk import Walk


def _in_double(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*(x.astype(np.float64) for x in operands)).astype(np.float32)


def _clipped(low: float, high: float) -> Callable[..., Any]:
    return lambda x: np.clip(x, low, high)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **CURVES,
    **{name: _clipped(*bounds) for name, bounds in ACTIVATION_RANGES.items()},
    "ABS": np.abs,
    "ADD": np.add,
    "ADD_N": lambda *terms: reduce(np.add, terms),
    "ATAN2": _in_double(np.arctan2),
    "CEIL": np.ceil,
    "COS": _in_double(np.cos),
    "DIV": np.divide,
    "EQUAL": np.equal,
    "FLOOR": np.floor,
    "FLOOR_DIV": _in_double(lambda a, b: np.floor(a / b)),
    "FLOOR_MOD": np.mod,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_NOT": np.logical_not,
    "LOGICAL_OR": np.logical_or,
    "LOGISTIC": lambda x: np.where(x < -9, CURVES["EXP"](x), CURVES["LOGISTIC"](x)),
    "MAXIMUM": lambda a, b: np.where(a > b, a, b),
    "MINIMUM": lambda a, b: np.where(a < b, a, b),
    "MUL": np.multiply,
    "NEG": np.negative,
    "NOT_EQUAL": np.not_equal,
    "POW": _in_double(np.power),
    "PRELU": lambda x, alpha: np.where(x >= 0, x, x * alpha),
    "RELU_0_TO_1": _clipped(0, 1),
    "ROUND": np.rint,
    "SELECT": np.where,
    "SELECT_V2": np.where,
    "SIGN": lambda x: np.sign(np.nan_to_num(x)),
    "SIN": _in_double(np.sin),
    "SQRT": np.sqrt,
    "SQUARE": np.square,
    "SQUARED_DIFFERENCE": lambda a, b: np.square(a - b),
    "SUB": np.subtract,
}


def at_end_of(
    route: Sequence[tflite.Tensor], constant: Tensor | None, sections: FloatSections, walk: Walk
) -> list[int]:
    """The integers that a route gives for a constant that enters a join, or without one, for every stored integer.

    Those integers run along a last axis, after the axes of any constants that the section computes with.
    """
    values = None if constant is None else constant_array(constant).reshape(-1)
    with np.errstate(all="ignore"):
        for tensor in route[:-1]:
            values = _values_of(tensor, values, sections, walk)
        return _quantized(np.asarray(values), Result(route[-1]))


def _values_of(wanted: tflite.Tensor, joined: Array | None, sections: FloatSections, walk: Walk) -> Any:
    """Compute a tensor's values, starting from a DEQUANTIZE or from a join whose result holds `joined`."""
    values: dict[tflite.Tensor, Any] = {}
    pending = [wanted]
    while pending:
        tensor = pending.pop()
        if tensor in values:
            continue
        op = sections.producers.get(tensor)
        if op is None or tensor not in sections.carried:
            values[tensor] = constant_array(walk.operand(tensor).value)[..., None]
        elif (role := sections.roles[op]) in ("enter", "join"):
            values[tensor] = joined if role == "join" else _every_real(Result(data_operands(op)[0]))
        else:
            operands = data_operands(op) if role == "move" else [each for each in op.inputs if each]
            if missing := [each for each in operands if each not in values]:
                pending += [tensor, *missing]
            else:
                values[tensor] = values[operands[0]] if role == "move" else _computed(op, [values[x] for x in operands])
    return values[wanted]


def _computed(op: tflite.Operator, operands: list[Array]) -> Any:
    x, options = operands[0], op.options
    if op.type == "CAST":
        return x.astype(bool if op.outputs[0].type == "BOOL" else np.float32)
    if op.type == "LEAKY_RELU":
        return np.where(x > 0, x, x * np.float32(options["alpha"]))
    result = _FUNCTIONS["GELU_BY_TANH" if options.get("approximate") else op.type](*operands)
    if "fused_activation_function" in options:
        return np.clip(_FUNCTIONS[options["fused_activation_function"]](result), *finite_range("fp32"))
    return result


def _every_real(x: Result) -> Any:
    least, most = integer_range(x.dtype)
    return np.float32(x.scale) * (np.arange(least, most + 1, dtype=np.float32) - x.zero_point)


def _quantized(values: Array, output: Result) -> list[int]:
    """Quantize as LiteRT does. Where C leaves the result open, a NaN gives the least value and the rest saturate."""
    steps = (values / np.float32(output.scale)).astype(np.float64)
    rounded = np.nan_to_num(np.copysign(np.floor(np.abs(steps) + 0.5), steps), nan=-np.inf)
    entries: list[int] = np.clip(rounded + output.zero_point, *integer_range(output.dtype)).astype(int).ravel().tolist()
    return entries
