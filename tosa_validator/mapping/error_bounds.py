"""Whether a small error in an operator's result is still small at the model's outputs.

A layer with weights adds up the errors of its inputs, and a deep network makes one step into dozens. So errors are
followed only through operators whose effect on them is known.
"""

from __future__ import annotations

from math import ceil

from tosa_validator.formats.tflite.model import Operator, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import OPERATORS_PER_NODE
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.sections.float_search import DATA_MOVEMENT
from tosa_validator.mapping.shared_steps.quantized import reach_of

_STEPS_ALLOWED = {"INT8": 1, "UINT8": 1, "INT16": 8}
_SAME_ERROR = DATA_MOVEMENT | {"DEQUANTIZE", "MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN"}


def errors_if_off(op: Call, g: Builder, steps: int) -> dict[Tensor, int] | None:
    """How many steps each tensor could be off, if this result were off by `steps`. None if any would be too far."""
    walk = op.walk
    if len(walk.context.stack) > 1:
        return None
    errors = walk.errors | {op.output.tensor: steps}
    later = walk.subgraph.operators[(op.source.location.index or 0) + 1 :]
    g.spend((len(later) + len(errors)) // OPERATORS_PER_NODE)
    for reader in later:
        if reader.type != "SHAPE" and not errors.keys().isdisjoint(reader.inputs):
            error = None if reader in walk.context.broken else _error_of_results(reader, errors)
            if error is None:
                return None
            errors.update(dict.fromkeys(reader.outputs, error))
    return errors if all(error <= _STEPS_ALLOWED.get(x.type, error) for x, error in errors.items()) else None


def _error_of_results(reader: Operator, errors: dict[Tensor, int]) -> int | None:
    """The most steps by which the reader's results can be off."""
    operands = [tensor for tensor in reader.inputs if tensor]
    if reader.type in _SAME_ERROR:
        return max(errors.get(tensor, 0) for tensor in operands)
    tensors = (*operands, *reader.outputs)
    if reader.type not in ("QUANTIZE", "MUL") or not all(x.type in _STEPS_ALLOWED and x.scales for x in tensors):
        return None
    a, *others, result = map(Result, tensors)
    real = errors.get(a.tensor, 0) * a.scale
    for b in others:
        real = (real * reach_of(b) + errors.get(b.tensor, 0) * a.scale * reach_of(a)) * b.scale
    return ceil(min(real / result.scale, 1 << 16)) if result.scale > 0 else None
