"""Says what the outputs of a whole graph may be.

The specification bounds one operator on given operands. So an output has bounds only if the operands of the node that
gives it are *settled*, which means that every implementation has the same values for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tosa_validator.graph.nodes import Graph, Node, Region, Tensor, signature_of
from tosa_validator.graph.traversal import regions_within
from tosa_validator.interpreter.accuracy.expected import Expected, OutputAccuracy
from tosa_validator.interpreter.accuracy.nodes import expected_of, has_floats, rule_of
from tosa_validator.interpreter.arrays import Array, block_scaled, real_values
from tosa_validator.interpreter.limits import Limits
from tosa_validator.interpreter.runner import Interpreter


@dataclass(frozen=True)
class Accuracy:
    """The verdict on each of a graph's outputs. It is true only if all of them were judged, and are allowed."""

    outputs: tuple[OutputAccuracy, ...]

    @property
    def verdict(self) -> str:
        """It is `wrong` if any output is, or else `unjudged` if any is, or else `allowed`."""
        verdicts = {each.verdict for each in self.outputs}
        return next((each for each in ("wrong", "unjudged") if each in verdicts), "allowed")

    def __bool__(self) -> bool:
        return self.verdict == "allowed"

    def __str__(self) -> str:
        return "\n".join(map(str, self.outputs))


def judge(expected: Sequence[Expected], outputs: Sequence[Array], data_set: int | None = None) -> Accuracy:
    """Judges an array for each output. `data_set` is as for `Expected.judge`."""
    given = {each.tensor: values for each, values in zip(expected, outputs, strict=True)}
    alone = {each.tensor: each.judge(given[each.tensor], data_set) for each in expected}
    verdicts = []
    for each, values in zip(expected, outputs, strict=True):
        if each.scales in alone and alone[each.scales].verdict == alone[each.tensor].verdict == "allowed":
            values = block_scaled(real_values(values), real_values(given[each.scales]))
        verdicts.append(alone[each.tensor] if values is given[each.tensor] else each.judge(values, data_set))
    return Accuracy(tuple(verdicts))


class BoundingInterpreter:
    """Runs a legal graph of one version of TOSA, and gives bounds with each output. Variables last between calls."""

    def __init__(self, graph: Graph, version: str, limits: Limits | None = None) -> None:
        self._interpreter = Interpreter(graph, limits)
        self._version = version
        self._region_outputs = {x for region in regions_within(graph.entries) for x in region.outputs}
        self._expected: dict[Tensor, Expected] = {}
        # Each tensor that is not settled, with the node at which implementations may begin to differ.
        self._unsettled: dict[Tensor, Node] = {}
        self._ever_unsettled: dict[Node, Node] = {}
        self._unsettled_state: Node | None = None
        self._given: set[Tensor] = set()

    def run(self, inputs: Sequence[Array], entry: Region | None = None) -> list[Expected]:
        """Calls an entry point as `Interpreter.run` does, and raises what that does."""
        entry = entry or self._interpreter.graph.entries[0]
        self._given = set(entry.inputs)
        self._ever_unsettled.clear()
        values = self._interpreter.run(inputs, entry, self._observe)
        return [self._expected_of(tensor, value) for tensor, value in zip(entry.outputs, values, strict=True)]

    def _expected_of(self, tensor: Tensor, value: Array) -> Expected:
        if tensor in self._expected:
            return replace(self._expected[tensor], tensor=tensor, value=value)
        if cause := self._unsettled.get(tensor):
            reason = f"it is computed from the result of {signature_of(cause)}, on which implementations may differ"
            return Expected(tensor, value, reason=reason)
        with np.errstate(all="ignore"):
            return Expected.exact(tensor, value)

    def _observe(self, node: Node, operands: Sequence[Array], results: Sequence[Array]) -> None:
        for tensor in node.outputs:
            self._expected.pop(tensor, None)
            self._unsettled.pop(tensor, None)
        cause = next(filter(None, map(self._unsettled.get, node.inputs)), None)
        regions = [each for each in node.attributes.values() if isinstance(each, Region)]
        if node.op == "VARIABLE_READ":
            cause = self._unsettled_state
        elif node.op == "COND_IF" and not cause:
            self._follow(node, node.attributes["then_graph" if operands[0].item() else "else_graph"])
        elif regions:
            inner = (each for region in regions_within(regions) for each in region.nodes)
            cause = cause or next(filter(None, map(self._ever_unsettled.get, inner)), None)
        elif not cause and node.inputs and node.outputs:
            cause = self._bound(node, operands)
        if cause:
            self._ever_unsettled[node] = cause
            self._unsettled.update(dict.fromkeys(node.outputs, cause))
            if regions or node.op == "VARIABLE_WRITE":
                self._unsettled_state = cause

    def _follow(self, node: Node, branch: Region) -> None:
        """Gives a COND_IF's outputs what is known of those of the branch that it took."""
        for inner, outer in zip(branch.outputs, node.outputs, strict=True):
            if inner in self._expected:
                self._expected[outer] = self._expected[inner]
            if inner in self._unsettled:
                self._unsettled[outer] = self._unsettled[inner]

    def _bound(self, node: Node, operands: Sequence[Array]) -> Node | None:
        """Keeps the bounds of a node whose operands are settled. Returns the node unless its results are too."""
        if not has_floats(node) and rule_of(node, operands, self._version).kind == "exact":
            return None
        computed = [x.data is None and x not in self._given for x in node.inputs]
        expected = expected_of(node, operands, self._version, computed)
        self._expected.update({each.tensor: each for each in expected if each.tensor in self._region_outputs})
        return None if all(map(_is_settled, expected)) else node


def _is_settled(expected: Expected) -> bool:
    """Whether a result is exact, or comes from an operator that only rounds and had nothing to round."""
    rule = expected.rule
    if rule is None or not (rule.kind in ("exact", "rescale") or rule.only_rounds):
        return False
    return all(
        np.array_equal(each.numbers(expected.value), end, equal_nan=True)
        for each in expected.bounds
        for end in ((each.low, each.high) if rule.kind == "rescale" else (each.reference,))
    )
