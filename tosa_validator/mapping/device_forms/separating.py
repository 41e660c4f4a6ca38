"""Keeps a RESCALE of scale 1 apart from a neighbour, where a device refuses the two together.

A compiler joins only a scale of exactly 1 to its neighbour. The next scale up changes no result of up to 16 bits.
"""

from __future__ import annotations

from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.mapping.building.builder import Builder

_SHIFT = 30
_ONE = 1 << _SHIFT
# Most such RESCALEs are there to be joined to one of these, and asking about each would slow a check down.
_ARITHMETIC = frozenset({"ADD", "MAXIMUM", "MINIMUM", "MUL", "RESCALE", "SUB", "TABLE"})
_LONGEST_RUN = 12


def separate_rescales(g: Builder, region: Region) -> None:
    # For each tensor, the node that computes it and the RESHAPEs and RESCALEs since.
    runs: dict[Tensor, list[Node]] = {}
    for node in region.nodes:
        if node.inputs and node.outputs:
            run = [*runs.get(node.inputs[0], ()), node][-_LONGEST_RUN:]
            runs[node.outputs[0]] = run if node.op in ("RESHAPE", "RESCALE") else [node]
            if node.op != "RESHAPE" and not {run[0].op, node.op} <= _ARITHMETIC:
                _separate(g, run)


def _separate(g: Builder, run: list[Node]) -> None:
    rescales = list(filter(_has_scale_one, run))
    if not rescales or g.device.takes(run):
        return
    for rescale in rescales:
        exact = rescale.inputs
        rescale.inputs = (exact[0], g.scalar("i32", _ONE + 1), *exact[2:])
        if g.device.takes(run):
            return
        rescale.inputs = exact


def _has_scale_one(node: Node) -> bool:
    if node.op != "RESCALE" or node.attributes["per_channel"] or node.inputs[0].dtype == node.outputs[0].dtype == "i32":
        return False
    return [list(each.data.values()) for each in node.inputs[1:3] if each.data] == [[_ONE], [_SHIFT]]
