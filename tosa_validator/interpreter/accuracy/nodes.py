"""Finds a node's accuracy rule, and from it the float64 result and the bounds of each output."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tosa_rules import operator
from tosa_rules.accuracy import SPECIAL_INPUTS, AccuracyRule, Terms, accuracy_table
from tosa_rules.tables import OperatorTable
from tosa_validator.core.errors import RunError
from tosa_validator.graph.nodes import Node
from tosa_validator.interpreter.accuracy.bounds import FLUSHABLE_TYPES, Bounds, exactly, format_of, ulp, within
from tosa_validator.interpreter.accuracy.dot_products import dot_product_bounds, roundings, summed_sizes
from tosa_validator.interpreter.accuracy.expected import EXACT, Expected
from tosa_validator.interpreter.accuracy.terms import terms_of
from tosa_validator.interpreter.arithmetic import unsigned, zero_point
from tosa_validator.interpreter.arrays import FLOAT_TYPES, Array, real_values
from tosa_validator.interpreter.runner import evaluate

# A block's scale is a power of two, and may be the one on either side of the true one.
_SCALE_FACTORS = (1.0, 2.0, 0.5)


class _Reading(NamedTuple):
    """A node on one reading of its operands, with the true result of each output."""

    node: Node
    rule: AccuracyRule
    at: Terms
    operands: Sequence[Array]
    references: Sequence[Array]


def has_floats(node: Node) -> bool:
    return any(x.dtype in FLOAT_TYPES for x in (*node.inputs, *node.outputs))


def rule_of(node: Node, operands: Sequence[Array], version: str) -> AccuracyRule:
    """Returns the first rule that applies. Without floats, a node is exact unless it has a rule of the kind rescale."""
    rules = accuracy_table(version).rules.get(node.op, ())
    if rules := tuple(rule for rule in rules if rule.kind == "rescale" or has_floats(node)):
        at = terms_of(node, _table(node, version), operands)
    return next((rule for rule in rules if rule.when(at)), EXACT)


@np.errstate(all="ignore")
def expected_of(node: Node, operands: Sequence[Array], version: str, computed: Sequence[bool] = ()) -> list[Expected]:
    """Says what each output of a legal node may be. Raises UnpredictableError if the operands give it no result.

    `computed` marks the operands that an earlier node gave, whose zeros may have either sign.
    """
    rule, table, accuracy = rule_of(node, operands, version), _table(node, version), accuracy_table(version)
    values = evaluate(node, operands)
    readings = [_read(node, rule, table, operands)]
    for others in _other_operands(node, rule, operands, computed):
        try:
            readings.append(_read(node, rule, table, others))
        except RunError:
            reason = f"flushing the subnormal operands of {node.op} makes it unpredictable"
            return [Expected(x, value, reason=reason) for x, value in zip(node.outputs, values, strict=True)]
    expected = [Expected(x, value, rule) for x, value in zip(node.outputs, values, strict=True)]
    if rule.kind == "dot-product":
        at = readings[0].at
        at.ksb = roundings(accuracy.lengths[node.op](at), at)
        for position, sizes in enumerate(summed_sizes(node, table, operands, at)):
            found = [dot_product_bounds(each.references[position], sizes, rule, at) for each in readings]
            expected[position] = replace(expected[position], bounds=[each for each, _ in found], spread=found[0][1])
        return expected
    for position, each in enumerate(expected):
        bounds = [
            _with_special_values(bound, reading.at, accuracy.special.get(node.op, ()))
            for reading in readings
            for bound in _BOUNDS[rule.kind](reading, position)
        ]
        scales = node.outputs[-1] if rule.kind == "to-block" and each.tensor is not node.outputs[-1] else None
        expected[position] = replace(each, bounds=bounds, scales=scales)
    return expected


def _table(node: Node, version: str) -> OperatorTable:
    table = operator(version, node.op)
    if table is None:
        raise RunError(f"TOSA {version} has no {node.op}")
    return table


def _read(node: Node, rule: AccuracyRule, table: OperatorTable, operands: Sequence[Array]) -> _Reading:
    at, references = terms_of(node, table, operands), evaluate(node, operands, precise=True)
    at.ref = references[0] if references else None
    return _Reading(node, rule, at, operands, references)


def _other_operands(
    node: Node, rule: AccuracyRule, operands: Sequence[Array], computed: Sequence[bool]
) -> list[list[Array]]:
    """Returns the other ways in which an implementation may read the operands, where those change a value."""
    floats = {at: real_values(operands[at]) for at, x in enumerate(node.inputs) if x.dtype in FLOAT_TYPES}
    floats = {at: array for at, array in floats.items() if not operands[at].dtype.names}
    flushed = {
        at: np.where(np.abs(array) < format_of(node.inputs[at].dtype).tiny, np.copysign(0, array), array)
        for at, array in floats.items()
        if node.inputs[at].dtype in FLUSHABLE_TYPES
    }
    changes = [flushed, {at: np.where(x == 0, -x, x) for at, x in floats.items() if computed and computed[at]}]
    if rule.may_order_zeros:
        least = np.finfo(np.float64).smallest_subnormal
        changes += [
            {at: np.where((x == 0) & np.signbit(x), -least, x) for at, x in each.items()}
            for each in (floats, floats | flushed)
        ]
    return [
        [change.get(at, array) for at, array in enumerate(operands)]
        for change in changes
        if any(array.tobytes() != floats[at].tobytes() for at, array in change.items())
    ]


def _with_special_values(bounds: Bounds, at: Terms, results: Sequence[float]) -> Bounds:
    for value, result in zip(SPECIAL_INPUTS, results if at.float_out else (), strict=False):
        bounds = bounds.pinned((at.x == value) & (np.signbit(at.x) == np.signbit(value)), result)
    return bounds


def _exact(reading: _Reading, position: int) -> list[Bounds]:
    return [exactly(reading.references[position], reading.node.outputs[position].dtype)]


def _in_ulps(reading: _Reading, _: int) -> list[Bounds]:
    rule, at = reading.rule, reading.at
    unit, towards_zero = ulp(at.ref, at.out_t), rule.error_towards_zero or rule.error
    bounds = within(at.ref, at.out_t, rule.error(at) * unit, towards_zero(at) * unit)
    if rule.keeps_sign:
        is_negative = np.signbit(at.ref)
        low, high = np.where(is_negative, -np.inf, 0), np.where(is_negative, 0, np.inf)
        bounds = replace(bounds, low=np.maximum(bounds.low, low), high=np.minimum(bounds.high, high), signed=True)
    return [bounds]


def _absolute(reading: _Reading, _: int) -> list[Bounds]:
    return [within(reading.at.ref, reading.at.out_t, reading.rule.error(reading.at))]


def _rescaled(reading: _Reading, _: int) -> list[Bounds]:
    at = reading.at
    exact = unsigned(at.ref) if at.output_unsigned else at.ref
    value = real_values(unsigned(at.input) if at.input_unsigned else at.input)
    value = value - zero_point(at.input_zp, "input_zp", at.in_t, at.input_unsigned)
    at.output_zp = zero_point(at.output_zp, "output_zp", at.out_t, at.output_unsigned)
    at.ref = np.ldexp(value * at.multiplier, -at.shift).reshape(exact.shape) + at.output_zp
    error, ends = reading.rule.error(at), np.iinfo(exact.dtype)
    low, high = (np.clip(each, ends.min, ends.max) for each in (np.ceil(at.ref - error), np.floor(at.ref + error)))
    return [Bounds(exact, low.astype(exact.dtype), high.astype(exact.dtype))]


def _from_blocks(reading: _Reading, _: int) -> list[Bounds]:
    at, data = reading.at, reading.operands[0]
    scale = real_values(data["scale"]) if at.blocks_in else _for_each_value(at.y, at.ref)
    unit = np.maximum(ulp(at.ref / scale, at.out_t) * scale, at.tiny)
    error = np.where(np.isfinite(at.ref) & (at.ref != 0), reading.rule.error(at) * unit, 0)
    return [within(at.ref, at.out_t, error)]


def _to_blocks(reading: _Reading, position: int) -> list[Bounds]:
    at, last = reading.at, reading.references[-1]
    if position:
        low, high = last * min(_SCALE_FACTORS), last * max(_SCALE_FACTORS)
        return [Bounds(last, low, high).unbounded(np.isnan(last))]
    value, scale = (last["value"], last["scale"]) if at.blocks_out else (at.ref, _for_each_value(last, at.ref))
    bounds = []
    for factor in _SCALE_FACTORS:
        error = reading.rule.error(at) * ulp(value / factor, at.value_t)
        bounds.append(replace(within(value / factor, at.value_t, error), scale=scale * factor))
    return bounds


def _for_each_value(scales: Array, values: Array) -> Array:
    return np.repeat(scales, values.size // scales.size, -1)


_BOUNDS: dict[str, Callable[[_Reading, int], list[Bounds]]] = {
    "exact": _exact,
    "ulp": _in_ulps,
    "absolute": _absolute,
    "rescale": _rescaled,
    "from-block": _from_blocks,
    "to-block": _to_blocks,
}
