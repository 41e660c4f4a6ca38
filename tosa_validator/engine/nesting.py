"""How deeply control flow nests. Regions may be shared, so this is a longest path rather than a descent."""

from __future__ import annotations

from tosa_rules.tables import LEVEL_HINT
from tosa_validator.engine.court import Fault
from tosa_validator.engine.tensors import level_allows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tosa_validator.engine.court import Court
    from tosa_validator.engine.regions import Events
    from tosa_validator.graph import Region


def check(court: Court, events: Events) -> None:
    depths = _depths(events)
    deepest = max(depths.values(), default=0)
    if not court.allows(lambda limits: deepest <= limits["MAX_NESTING"]):
        most = court.target.limits["MAX_NESTING"]
        detail = f"control flow is nested {deepest} deep, and {level_allows(court, most)}"
        fault = Fault("graph.level-nesting", "illegal", detail, LEVEL_HINT, curable=True)
        first_too_deep = (region for region, depth in depths.items() if depth == most)
        court.faults += [(origin, [fault]) for region in first_too_deep for _, origin, held in events[region] if held]
    in_cycles = (origin for region in events if region not in depths for _, origin, held in events[region] if held)
    if origin := next(in_cycles, None):
        detail = "a region holds itself, directly or through others, so the nesting has no end"
        court.report(origin, "graph.recursion", "illegal", detail, "Use a WHILE_LOOP in place of recursion.")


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
