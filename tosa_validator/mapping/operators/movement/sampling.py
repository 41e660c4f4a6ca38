"""Where a resize reads its input: as one RESIZE if the rules allow it, and otherwise with GATHER."""

from __future__ import annotations

from math import gcd

from tosa_rules import Target, specification, widest_target
from tosa_validator.engine.judge import judge
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.shared_steps.indexing import gather, index_table

HEIGHT, WIDTH = 1, 2


class Sampling:
    """Along one axis, output `o` of `count` lies at `(o * step + offset) / unit` among the input's `size`."""

    def __init__(self, size: int, count: int, unit: int, step: int, offset: int) -> None:
        if count == 1:
            # No step is taken, so it may as well be one that RESIZE allows.
            step = unit
        common = gcd(unit, step, offset)
        self.size = size
        self.count = count
        self.unit = unit // common
        self.step = step // common
        self.offset = offset // common

    def doubled(self) -> Sampling:
        """The same places in units of half the size, which makes every bilinear sum even."""
        finer = Sampling(self.size, self.count, self.unit, self.step, self.offset)
        finer.unit, finer.step, finer.offset = 2 * self.unit, 2 * self.step, 2 * self.offset
        return finer

    @property
    def is_identity(self) -> bool:
        return (self.count, self.step, self.offset) == (self.size, self.unit, 0)

    @property
    def border(self) -> int:
        """How far the last output lies past the last input."""
        return (self.count - 1) * self.step + self.offset - (self.size - 1) * self.unit

    def positions(self, shift: int = 0) -> list[int]:
        """The input at or before each output, once that is moved by `shift` parts of a unit."""
        first, last = self.offset + shift, self.size - 1
        return [min(max((first + o * self.step) // self.unit, 0), last) for o in range(self.count)]

    def remainders(self) -> list[int]:
        return [(self.offset + o * self.step) % self.unit for o in range(self.count)]

    def neighbours(self, g: Builder, x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
        """The inputs on either side of each output."""
        before = index_table(self.count, (0, self.size - 1), self.positions)
        after = index_table(self.count, (0, self.size - 1), lambda: self.positions(self.unit - 1))
        return gather(g, x, before, axis), gather(g, x, after, axis)


def one_resize(g: Builder, x: Tensor, rows: Sampling, columns: Sampling, mode: str, dtype: str) -> Tensor | None:
    """Add a RESIZE, unless it would break a rule or the strictest level, whatever the extensions."""
    settings = (
        g.shape_value((rows.unit, rows.step, columns.unit, columns.step)),
        g.shape_value((rows.offset, columns.offset)),
        g.shape_value((rows.border, columns.border)),
    )
    shape = replaced(replaced(x.shape, HEIGHT, rows.count), WIDTH, columns.count)
    image, resized = Tensor(x.dtype, x.shape), Tensor(dtype, shape)
    trial = Region("main", [image], [Node("RESIZE", (image, *settings), (resized,), {"mode": mode})], [resized])
    findings = judge(Graph([trial]), _strictest(g.target.version)).findings
    if any(finding.severity == "error" for finding in findings):
        return None
    return g.op("RESIZE", (x, *settings), dtype, shape, mode=mode)


def _strictest(version: str) -> Target:
    levels = specification(version).levels
    return Target(version, widest_target(version).features, min(levels, key=lambda name: levels[name]["MAX_SCALE"]))
