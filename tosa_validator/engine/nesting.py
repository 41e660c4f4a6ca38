"""How deeply control flow nests. Regions may be shared, so this is a longest path rather than a descent."""

from __future__ import annotations

from tosa_validator.engine import rules
from tosa_validator.engine.context import Context, Events
from tosa_validator.engine.graph_faults import Findings, GraphFault
from tosa_validator.graph.nodes import Region


def check(context: Context, findings: Findings, events: Events) -> None:
    depths = _depths(events)
    deepest = max(depths.values(), default=0)
    if not context.levels.allow(lambda limits: deepest <= limits["MAX_NESTING"]):
        most = context.target.limits["MAX_NESTING"]
        detail = f"control flow is nested {deepest} deep, and {context.levels.at_most(most)}"
        fault = GraphFault(rules.LEVEL_NESTING, detail, curable=True)
        first_too_deep = (region for region, depth in depths.items() if depth == most)
        for holder in (origin for region in first_too_deep for _, origin, held in events[region] if held):
            findings.add(holder, [fault])
    in_cycles = (origin for region in events if region not in depths for _, origin, held in events[region] if held)
    if origin := next(in_cycles, None):
        detail = "a region holds itself, directly or through others, so the nesting has no end"
        findings.report(rules.RECURSION, origin, detail)


def _depths(events: Events) -> dict[Region, int]:
    """The most control-flow operators around each region. One that is in or under a cycle is left out."""
    held = {region: [each for _, _, regions in nodes for each in regions] for region, nodes in events.items()}
    holders = dict.fromkeys(events, 0)
    for regions in held.values():
        for region in regions:
            holders[region] += 1
    depths = dict.fromkeys(events, 0)
    settled = [region for region, count in holders.items() if not count]
    for outer in settled:
        for inner in held[outer]:
            depths[inner] = max(depths[inner], depths[outer] + 1)
            holders[inner] -= 1
            if not holders[inner]:
                settled.append(inner)
    return {region: depths[region] for region in settled}
