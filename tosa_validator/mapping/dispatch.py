"""Hands one operator to its mapping, and binds the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import registry
from tosa_validator.mapping.carriers import PLAIN_TYPES, SUB_BYTE_BITS, refusal_of_type
from tosa_validator.mapping.device_forms.choosing import best_form
from tosa_validator.mapping.hazards import warn_of_hazards
from tosa_validator.mapping.int64_narrowing import same_width
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.tflite_checks.setup import check_setup
from tosa_validator.mapping.unmappable import refusal_for
from tosa_validator.mapping.walk import Walk


def map_operator(walk: Walk, operator: tflite.Operator) -> None:
    """Raises a Refusal if it cannot."""
    bind_results(walk, operator, results_of(walk, operator, {}))


def results_of(
    walk: Walk, operator: tflite.Operator, given: Mapping[tflite.Tensor, Tensor], added: Sequence[Operand] = ()
) -> list[Tensor]:
    """What an operator's mapping gives, with the `given` values for some of its operands, and `added` after them."""
    mapping = registry.find(operator.type)
    if mapping is None:
        raise refusal_for(operator)
    has_int64 = False
    for tensor in (*operator.inputs, *operator.outputs):
        if tensor is None:
            continue
        if tensor.type == "INT64":
            has_int64 = True
        elif not (tensor.type in PLAIN_TYPES or tensor.type in mapping.also or _is_widened(walk, tensor)):
            raise refusal_of_type(tensor)
    inputs = [(Operand(x, given[x]) if x in given else walk.operand(x)) if x else None for x in operator.inputs]
    inputs += added
    if has_int64:
        inputs = same_width(walk.g, inputs, mapping.narrow)
    g, call, first_node = walk.g, Call(operator, inputs, walk), len(walk.g.nodes)
    results = mapping.function(call, g)
    if isinstance(results, Tensor) and not g.device.is_plain:
        results = best_form(call, g, results, first_node)
    values = [results] if isinstance(results, Tensor) else list(results)
    if len(values) != len(operator.outputs):
        raise Invalid(f"it has {len(operator.outputs)} results, but gives {len(values)}")
    check_setup(call)
    warn_of_hazards(call, g)
    return values


def bind_results(walk: Walk, operator: tflite.Operator, values: Sequence[Tensor]) -> None:
    if walk.mapping_unsure:
        walk.unsure.update(operator.outputs)
    for position, tensor in enumerate(operator.outputs):
        walk.bind_result(tensor, values[position])


def _is_widened(walk: Walk, tensor: tflite.Tensor) -> bool:
    return tensor.type in SUB_BYTE_BITS and (tensor.data is not None or tensor in walk.operands)
