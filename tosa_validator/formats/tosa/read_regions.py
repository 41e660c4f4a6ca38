"""Joins control-flow operators to the regions that they name."""

from __future__ import annotations

from collections.abc import Iterator

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.tosa import rules
from tosa_validator.formats.tosa.reading import Reading
from tosa_validator.formats.tosa.spelling import region_attributes
from tosa_validator.graph.nodes import Node, Region

# An operator, and the attribute in which it holds a region.
_Use = tuple[Node, str]


def link_regions(reading: Reading, regions: list[Region], by_name: dict[str, Region]) -> list[Region]:
    """Put regions in place of their names, and return the entries: every region that no other holds."""
    uses = {region: list(_resolve(reading, region, by_name)) for region in regions}
    held = {node.attributes[attribute] for region in regions for node, attribute in uses[region]}
    depths: dict[Region, int] = {}
    entries = []
    # Regions that only hold each other come last. One of them becomes an entry, so that they too are checked.
    for region in sorted(regions, key=held.__contains__):
        if region not in depths:
            entries.append(region)
            _cut_cycles(reading, region, uses, depths)
    return entries


def _resolve(reading: Reading, region: Region, by_name: dict[str, Region]) -> Iterator[_Use]:
    for node in region.nodes:
        for attribute in [name for name in node.attributes if name in region_attributes(node.op)]:
            name = node.attributes.pop(attribute)
            if name in by_name:
                node.attributes[attribute] = by_name[name]
                yield node, attribute
            else:
                detail = f'{attribute} names "{name}", which is the name of no region, nor of exactly one block'
                reading.report(rules.MISSING_REGION, node.origin, detail)


def _cut_cycles(reading: Reading, entry: Region, uses: dict[Region, list[_Use]], depths: dict[Region, int]) -> None:
    """Visit all that an entry holds. `depths` gains the levels of nesting below each region."""
    path = {entry: iter(uses[entry])}
    while path:
        region = next(reversed(path))
        for node, attribute in path[region]:
            inner = node.attributes[attribute]
            if inner in path:
                del node.attributes[attribute]
                detail = f'{attribute} is "{inner.name}", a region that this operator is itself inside'
                reading.report(rules.RECURSIVE_REGION, node.origin, detail)
            elif inner not in depths:
                path[inner] = iter(uses[inner])
                break
        else:
            del path[region]
            below = (node.attributes[attribute] for node, attribute in uses[region] if attribute in node.attributes)
            depths[region] = max((depths[inner] + 1 for inner in below), default=0)
            if depths[region] > limits.MAX_NESTING:
                raise UnreadableError(f"past a limit: regions are nested more than {limits.MAX_NESTING} deep")
