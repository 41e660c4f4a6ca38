"""Bounds what any input can make of a model's outputs, to tell one that cannot vary from one that happened not to."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from tosa_validator.core.errors import RunError
from tosa_validator.formats.tflite.model import Operator, Tensor, callees
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.npu.arena import is_constant
from tosa_validator.npu.cpu import CpuOperator
from tosa_validator.run.ports import ARRAY_TYPES
from tosa_validator.verify.runner_types import Array
from tosa_validator.verify.session import Session, Trial

# No result of these falls when an operand rises, so the operands' bounds give the results'.
_RISING = frozenset(
    (
        "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "PAD", "PADV2", "MIRROR_PAD", "SLICE", "STRIDED_SLICE", "SPLIT", "SPLIT_V",
        "UNPACK", "PACK", "CONCATENATION", "TRANSPOSE", "TILE", "GATHER", "REVERSE_V2", "DEPTH_TO_SPACE",
        "SPACE_TO_DEPTH", "RESIZE_NEAREST_NEIGHBOR", "ADD", "MAXIMUM", "MINIMUM", "REDUCE_MAX", "REDUCE_MIN", "MEAN",
        "MAX_POOL_2D", "AVERAGE_POOL_2D", "RELU", "RELU6", "RELU_N1_TO_1", "LOGISTIC", "TANH", "QUANTIZE", "DEQUANTIZE",
    )
)  # fmt: skip
# Each result of these is at its least and its most where each operand is at an end, or at zero.
_BENT_AT_ZERO = frozenset(("MUL", "SUB", "ABS", "LEAKY_RELU"))
_UNREPEATABLE = frozenset(("CUSTOM", "RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL"))
_QUANTIZED = ("INT8", "UINT8", "INT16")


class Bounds(NamedTuple):
    """The least and the most that each element of a tensor can be."""

    low: Array
    high: Array


def output_bounds(session: Session, trial: Trial) -> list[Bounds | None]:
    """Returns bounds that hold for every input, or None for an output that has none. `trial` may be any."""
    graph, tables = session.entry.subgraph, read_tables(session.data)[0]
    results = [x for op in graph.operators for x in op.outputs if x.type in ARRAY_TYPES]
    try:
        [values] = session.run_litert(trial.calls[:1], [x.index for x in results])
    except RunError:
        return [None] * len(graph.outputs)
    seen = dict(zip(results, values, strict=True))
    known = {x: _of_type(x) for x in graph.inputs}
    known |= {x: Bounds(at, at) for x, at in zip(graph.outputs, trial.expected[0], strict=True) if is_constant(x)}
    for position, op in enumerate(graph.operators):
        # A stored shape can be a placeholder, and the operator would then be run at the wrong size.
        sized = [x for x in op.outputs if x in seen and seen[x].shape == x.shape]
        known |= {x: _of_type(x) for x in sized}
        reads = [x for x in dict.fromkeys(op.inputs) if x and not is_constant(x)]
        operands = {x: bounds for x in reads if (bounds := known.get(x))}
        if len(sized) < len(op.outputs) or len(operands) < len(reads):
            continue
        if _is_fixed(op, operands):
            known |= {x: Bounds(seen[x], seen[x]) for x in op.outputs}
        elif extremes := _extremes(op, operands):
            with suppress(RunError):
                alone = CpuOperator(tables, graph, position)
                runs = zip(*(alone.run(session.worker, list(each)) for each in extremes), strict=True)
                known |= {x: Bounds(np.min(run, 0), np.max(run, 0)) for x, run in zip(op.outputs, runs, strict=True)}
    return [known.get(x) for x in graph.outputs]


def _of_type(tensor: Tensor) -> Bounds | None:
    """Floats are left unbounded, and so are wider integers, which can wrap or be indices."""
    if tensor.type not in _QUANTIZED or not tensor.scales:
        return None
    ends = np.iinfo(tensor.type.lower())
    return Bounds(*(np.full(tensor.shape, end, ends.dtype) for end in (ends.min, ends.max)))


def _is_fixed(op: Operator, operands: Mapping[Tensor, Bounds]) -> bool:
    """Whether an operator gives the same results for all operands within these bounds."""
    if op.type in _UNREPEATABLE or any(callees(op)):
        return False
    is_cancelled = op.type == "SQUARED_DIFFERENCE" and op.inputs[0] is op.inputs[1]
    has_one_class = op.type == "SOFTMAX" and op.outputs[0].shape[-1:] == (1,)
    return is_cancelled or has_one_class or all(np.array_equal(*each) for each in operands.values())


def _extremes(op: Operator, operands: Mapping[Tensor, Bounds]) -> list[tuple[Array, ...]]:
    """Returns sets of operands among which each result has its least and its most, if any are known."""
    if op.type in _RISING:
        return list(zip(*operands.values(), strict=True))
    if op.type not in _BENT_AT_ZERO:
        return []
    zeros = {x: np.full_like(each.low, x.zero_points[0] if x.zero_points else 0) for x, each in operands.items()}
    return list(product(*((*each, np.clip(zeros[x], *each)) for x, each in operands.items())))
