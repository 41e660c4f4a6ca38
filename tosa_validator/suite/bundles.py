"""Puts like nodes side by side in one case. Each case costs several blocks of a disk, and a start of the back end."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tosa_validator.suite import assembly, coverage
from tosa_validator.suite.case import Numbers
from tosa_validator.suite.examples import Example, Plan

_MOST_NODES = 16


class Variation(NamedTuple):
    """One node with its numbers. Its `kind` is a word for what it tries."""

    kind: str
    plan: Plan
    example: Example


def bundles(variations: Iterable[Variation]) -> Iterator[Sequence[Variation]]:
    groups: dict[Hashable, list[Variation]] = {}
    for number, each in enumerate(variations):
        groups.setdefault(_likeness(each) or number, []).append(each)
    for group in groups.values():
        yield from (group[start : start + _MOST_NODES] for start in range(0, len(group), _MOST_NODES))


def _likeness(variation: Variation) -> Hashable:
    """What the nodes of one case share, or None for a node that stands alone.

    A back end that lacks a row, a mode, or weights and indices that are not constant, still runs the other cases.
    """
    draft = variation.plan.draft()
    if not draft or draft.before or draft.after or draft.operator.group in ("control-flow", "variable"):
        return None
    # A mistaken axis or a short index makes other nodes illegal, and their refusal would hide the wrong number.
    if coverage.is_telling_square(draft) or variation.kind == "index":
        return None
    are_constant = [bool(draft.operands[name][0].data) for name in ("weight", "indices") if name in draft.operands]
    modes = coverage.telling_flags(draft) | set(coverage.single_constants(draft) if variation.kind == "special" else ())
    return variation.plan.row, frozenset(modes), *are_constant


def side_by_side(bundle: Sequence[Variation]) -> Example:
    """One graph of nodes that share nothing. Each tensor's name begins with its node's kind and number."""
    if len(bundle) == 1:
        return bundle[0].example
    nodes = [each.example.graph.entries[0].nodes[0] for each in bundle]
    for number, (each, node) in enumerate(zip(bundle, nodes, strict=True)):
        for tensor in (*node.inputs, *node.outputs):
            tensor.name = f"{each.kind}_{number}_{tensor.name}"
    inputs = [array for each in bundle for array in each.example.numbers.inputs]
    expected = [output for each in bundle for output in each.example.numbers.expected]
    return Example(assembly.graph_of(nodes, bundle[0].plan.target.version), Numbers(inputs, expected))
