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
_LONGEST_RUN = 32


def separate_rescales(g: Builder, region: Region) -> None:
    # For each tensor, the node that computes it and the RESHAPEs since.
    runs: dict[Tensor, list[Node]] = {}
    for node in region.nodes:
        if not (node.inputs and node.outputs):
            continue
        run = [*runs.get(node.inputs[0], ()), node]
        if node.op == "RESHAPE":
            runs[node.outputs[0]] = run[-_LONGEST_RUN:]
            continue
        runs[node.outputs[0]] = [node]
        for rescale, other in (run[0], node), (node, run[0]):
            if other.op not in _ARITHMETIC and _has_scale_one(rescale) and not g.device.takes(run):
                exact = rescale.inputs
                rescale.inputs = (exact[0], g.scalar("i32", _ONE + 1), *exact[2:])
                if not g.device.takes(run):
                    rescale.inputs = exact


def _has_scale_one(node: Node) -> bool:
    if node.op != "RESCALE" or node.attributes["per_channel"] or node.inputs[0].dtype == node.outputs[0].dtype == "i32":
        return False
    return [list(each.data.values()) for each in node.inputs[1:3] if each.data] == [[_ONE], [_SHIFT]]
