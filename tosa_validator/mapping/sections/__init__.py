"""Mappings that cover several operators at once, and the search of a subgraph for them."""

from __future__ import annotations

from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.walk import Plan, Walk


def plan_sections(walk: Walk) -> Plan:
    """The operators that are mapped together. A kind of section is loaded only for a subgraph that could hold one."""
    plan: Plan = {}
    types = [operator.type for operator in walk.subgraph.operators]
    if _in_order(types, "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"):
        from tosa_validator.mapping.sections.dilations import plan_dilations

        plan |= plan_dilations(walk)
    if _in_order(types, "DEQUANTIZE", "QUANTIZE") and _has_tables(walk.g):
        from tosa_validator.mapping.sections.float_mapping import plan_float_sections

        plan |= plan_float_sections(walk)
    return plan


def _has_tables(g: Builder) -> bool:
    trial = Node("TABLE", (Tensor("i8", (1,)), g.full("i8", (256,), 0)), (Tensor("i8", (1,)),))
    return g.target.offers("TABLE", "i8") and g.device.takes([trial])


def _in_order(types: list[str], first: str, later: str) -> bool:
    return first in types and later in types[types.index(first) :]
