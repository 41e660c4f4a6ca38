"""Which operators to put together. A compiler folds the movement of data, scales and activations into their
neighbours, so each operator that computes is tried beside each of those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from tosa_rules.language import is_integer
from tosa_validator.devices.device import Device
from tosa_validator.graph.packing import BITS
from tosa_validator.suite import generator
from tosa_validator.suite.choices import Unbuildable
from tosa_validator.suite.data.rescale import UNIT_SCALE
from tosa_validator.suite.draft import Shape
from tosa_validator.suite.graphs.builder import Builder, Step

_APART = ("data-node", "control-flow", "custom", "variable", "shape")
_JOINS = ("CONCAT", "PAD", "TILE")
_VIEWS = ("RESHAPE", "TRANSPOSE", "REVERSE")
_ACTIVATIONS = ("CLAMP", "TABLE")
_SAME_SHAPE = ("RESCALE", "RESCALE", "CLAMP", "TABLE", "REVERSE", "NEGATE", "ABS")
_MERGES = ("ADD", "SUB", "MUL", "MAXIMUM", "CONCAT", "CONCAT")
# RESCALE has the most forms, and stands between most pairs of operators in a quantized network.
_RESCALE_ROUNDS = 5
_BRANCHED = 72


@dataclass(frozen=True)
class Pattern:
    """A chain from one input, then `branches` from its result, then a `merge` of those. Loose ends are outputs.

    If it is `tied`, its last node is repeated with the same weights and another bias.
    """

    trunk: Sequence[Step]
    branches: Sequence[Sequence[Step]] = ()
    merge: Sequence[Step] = ()
    tied: bool = False

    def steps(self) -> list[Step]:
        return [*self.trunk, *(step for branch in self.branches for step in branch), *self.merge]

    def build(self, builder: Builder) -> None:
        """Raises Unbuildable if this try comes to nothing."""
        first = [*self.trunk, *(self.branches[0] if self.branches else ()), *self.merge]
        tensor = builder.start(first, _first_shape(self.steps(), builder))
        tensor = builder.chain(tensor, self.trunk) if self.trunk else tensor
        result = None
        for branch in self.branches:
            end = builder.chain(tensor, branch, result)
            result = end.dtype if self.merge else None
        if self.merge:
            builder.chain(end, self.merge)
        if self.tied:
            builder.repeat_last([each.name for each in self.trunk[-1].table.inputs].index("bias"))


def _first_shape(steps: Sequence[Step], builder: Builder) -> Shape:
    """Mostly one small image, unless an operator has another rank."""
    ranges = [step.table.inputs[0].rank_range(builder.target.limits) for step in steps]
    rank = next((least for least, most in ranges if least == most), generator.one_of((4, 4, 4, 3, 2), builder.random))
    sizes = [generator.one_of((3, 4, 5, 6), builder.random) for _ in range(rank - 1)]
    if rank > 3:
        sizes[0] = 1 + builder.chance(0.2)
    return (*sizes, generator.one_of((3, 4, 6, 8, 17), builder.random))[-rank:]


class Patterns:
    """Draws patterns from the operators that a device has."""

    def __init__(self, device: Device, random: Random) -> None:
        self._target, self._random = device.target, random
        self.steps = {
            table.name: Step(table)
            for table in generator.tables_of(device.target.version)
            if table.group not in _APART
            and not table.inputs[0].scale_type
            and generator.enabled_rows(table, device.target)
            and not any(limit.rule.id.endswith(".operator") for limit in device.limits_of(table.name))
        }
        self.movers = [name for name, step in self.steps.items() if step.table.group == "data-layout"]

    def any_of(self, names: Sequence[str]) -> list[Step]:
        """One of the operators, or nothing if the device has none. A third of the RESCALEs have a scale of 1."""
        had = [self.steps[name] for name in names if name in self.steps]
        step = generator.one_of(had, self._random) if had else None
        if step and step.table.name == "RESCALE" and self._random.random() < 1 / 3:
            step = Step(step.table, UNIT_SCALE)
        return [step] if step else []

    def layer(self, name: str) -> list[Step]:
        """The operator, often with the RESCALEs that it has in a network, where it widens or takes only wide types."""
        step = self.any_of([name])
        rows = [(a, b) for _, a, b in step[0].rows(self._target) if is_integer(a) and is_integer(b)]
        if rows and name not in ("RESCALE", "CAST") and self._random.random() < 0.6:
            if min(BITS[a] for a, _ in rows) > 16:
                return self.any_of(["RESCALE"]) + step + self.any_of(["RESCALE"])
            if any(BITS[b] > BITS[a] for a, b in rows):
                return step + self.any_of(["RESCALE"])
        return step

    def around(self, name: str) -> Iterator[Pattern]:
        """The operator between its likely neighbours. Nothing follows one that rounds, whose result may differ."""
        any_of, layer = self.any_of, self.layer
        if not any(dtype == "bool" or is_integer(dtype) for _, _, dtype in self.steps[name].rows(self._target)):
            yield Pattern(any_of(self.movers) + any_of(self.movers) + any_of([name]))
            return
        yield Pattern(any_of(["SLICE"]) + layer(name) + any_of(["CONCAT"]))
        yield Pattern(any_of(_JOINS) + layer(name) + any_of(["PAD", "CONCAT"]))
        yield Pattern(any_of(_VIEWS) + layer(name) + any_of([*_VIEWS, "SLICE"]))
        if "RESCALE" in self.steps and any(is_integer(dtype) for _, _, dtype in self.steps[name].rows(self._target)):
            retyped = [Step(self.steps["RESCALE"].table, UNIT_SCALE)]
            yield Pattern(any_of([name]) + retyped + (any_of(["RESCALE"]) if self._random.random() < 0.3 else []))
            yield Pattern(any_of(["RESCALE", *_ACTIVATIONS]) + layer(name) + any_of(_ACTIVATIONS))
        if any(each.name == "bias" for each in self.steps[name].table.inputs):
            yield Pattern([Step(self.steps[name].table, {"constant weight": 1, "constant bias": 1})], tied=True)

    def branched(self, name: str) -> Pattern:
        """A result with two readers, which either meet again or are both outputs."""
        any_of = self.any_of
        trunk = self.layer(name) + any_of([*self.movers, "RESCALE", "RESCALE"])
        if self._random.random() < 0.5:
            return Pattern(trunk, [any_of(_SAME_SHAPE), any_of(_SAME_SHAPE)], any_of(_MERGES))
        return Pattern(trunk, [any_of(self.movers) + any_of(_SAME_SHAPE), any_of(list(self.steps))])

    def near(self, name: str, likely: Sequence[str]) -> Pattern:
        """The operator with a few neighbours, mostly among the `likely` ones or those that a compiler folds."""
        folded = [*self.movers, *["RESCALE"] * 4, *_ACTIVATIONS]

        def side() -> list[Step]:
            count = generator.one_of((0, 1, 1, 1, 2), self._random)
            pools = (
                generator.one_of([likely, likely, likely, folded, folded, [*self.steps]], self._random)
                for _ in range(count)
            )
            return [step for pool in pools for step in self.any_of(pool) or self.any_of(folded)]

        subject, chance = self.any_of([name]), self._random.random()
        if chance < 0.2:
            return Pattern(side(), [subject, side()])
        if chance < 0.3:
            return Pattern(subject + side(), [self.any_of(_MERGES), self.any_of(_SAME_SHAPE)])
        return Pattern(side() + subject + side())

    def all(self) -> Iterator[Pattern]:
        computing = [name for name in self.steps if name not in self.movers]
        for name in computing:
            for _ in range(_RESCALE_ROUNDS if name == "RESCALE" else 1):
                yield from self.around(name)
        for first, second in product(self.movers, repeat=2):
            yield Pattern(self.any_of([first]) + self.any_of([second]))
        for name in self.movers:
            for ends in (_ACTIVATIONS, ["RESCALE"]):
                yield Pattern(self.any_of(ends) + self.any_of([name]) + self.any_of(ends))
        layers = [name for name in self.steps if self.steps[name].table.group in ("tensor", "data-layout")]
        for _ in range(_BRANCHED if layers else 0):
            yield self.branched(generator.one_of(layers, self._random))


def built(pattern: Pattern, device: Device, random: Random) -> Builder | None:
    """One try at a pattern. None if it does not come to several nodes."""
    builder = Builder(device.target, random)
    try:
        if pattern.steps() and all(pattern.branches):
            pattern.build(builder)
    except Unbuildable:
        return None
    return builder if len(builder.nodes) > 1 else None
