"""Faults of the tables through which LiteRT interpolates the functions of an int16."""

from __future__ import annotations

import numpy as np

from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.hazards import hazard
from tosa_validator.mapping.hazards.micro import warn_of_disagreement
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps import curves
from tosa_validator.mapping.shared_steps.quantized import INT16_SEGMENT_BITS

_LEAST, _MOST = integer_range("i16")
# Working out a table costs about as much as this many nodes.
_TABLE_COST = 256


@hazard("EXP", "GELU", "LOG", "RSQRT", results=["INT16"])
def broken_table(op: Call, g: Builder) -> None:
    x, output = op.operand(0), op.output
    entries = _entries(op, g)
    # What lies below zero is no input of these two.
    first = (x.zero_point - _LEAST) >> INT16_SEGMENT_BITS if op.type in ("LOG", "RSQRT") else 0
    rises = np.diff(entries)
    steep = np.flatnonzero((rises > _MOST) | (rises < _LEAST))
    if op.type == "EXP" and (_MOST - x.zero_point) * x.scale > np.log(float(np.finfo(np.float32).max) * output.scale):
        detail = "its largest inputs overflow float32 as LiteRT makes its table, which then gives the lowest value"
        g.warn(rules.KERNEL_FAULT, f"{detail} where the graph gives the highest", "Clamp the input to a smaller range.")
    elif len(steep := steep[steep >= first]):
        start = (int(steep[0] << INT16_SEGMENT_BITS) + _LEAST - x.zero_point) * x.scale
        detail = f"its table is too steep for 16 bits just above {start:.4g}, where LiteRT wraps around"
        g.warn(rules.KERNEL_FAULT, detail, "Give the input a smaller range, or the result a wider one.")


@hazard("RSQRT", results=["INT16"])
def coarse_rsqrt(op: Call, g: Builder) -> None:
    """TFLite Micro has no table here: it works each root out in Q11.20."""
    x, output = op.operand(0), op.output
    if not x.scale > 0 or x.zero_point >= _MOST:
        return
    entries = _entries(op, g)
    steps = np.arange(1, _MOST - x.zero_point + 1)
    in_litert = np.interp(steps + x.zero_point - _LEAST, np.arange(len(entries)) << INT16_SEGMENT_BITS, entries)
    roots = np.rint(2**20 / np.sqrt(steps)) / 2**20
    in_micro = np.minimum(roots / (np.sqrt(x.scale) * output.scale) + output.zero_point, _MOST)
    gaps = np.abs(np.rint(in_litert) - np.rint(in_micro))
    if gaps.max() > 1:
        bound = steps[gaps > 1][-1] * x.scale
        detail = f"for inputs up to {bound:.3g}, LiteRT's table is as much as {gaps.max():,.0f} steps from TFLite Micro"
        warn_of_disagreement(op, g, detail)


def _entries(op: Call, g: Builder) -> list[int]:
    g.spend(_TABLE_COST)
    return curves.table("GELU_BY_TANH" if op.options.get("approximate") else op.type, op.operand(0), op.output)
