"""What every part of the engine may consult while one graph is judged."""

from __future__ import annotations

from tosa_rules import Target, specification
from tosa_validator.core.findings import Location
from tosa_validator.engine.budget import ReadingBudget
from tosa_validator.engine.levels import Levels
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import Node, Region, Tensor

# The nodes of each region that use a variable or hold regions, in order, each with its origin and those regions.
Events = dict[Region, list[tuple[Node, Location, list[Region]]]]


class Context:
    """`damaged` says that the graph came with faults, so that a type which is not TOSA's is reported already."""

    __slots__ = ("target", "tables", "damaged", "levels", "budget", "shape_values", "region_signatures")

    def __init__(self, target: Target, damaged: bool = False) -> None:
        self.target = target
        self.tables = specification(target.version)
        self.damaged = damaged
        self.levels = Levels(target)
        self.budget = ReadingBudget()
        # What the shape operators have computed so far.
        self.shape_values: dict[Tensor, Constant] = {}
        # The types and shapes of each region's inputs and outputs. Many nodes may hold one region.
        self.region_signatures: dict[Region, object] = {}
