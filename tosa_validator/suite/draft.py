"""A node in the making. A recipe settles what the operator's table cannot say, and the table gives the rest."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice
from math import prod
from typing import Any

from tosa_rules import Target, operator, specification
from tosa_rules.language import block, is_integer
from tosa_rules.tables import OperatorTable, Row
from tosa_validator.core.rules import operator_rules
from tosa_validator.graph.constants import Listed, Splat
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.suite import expressions
from tosa_validator.suite.choices import PLAIN, Choices, Pins, Unbuildable

Needs = tuple[frozenset[str], ...]
Shape = tuple[int, ...]

_USUAL_RANK = 4
MOST_LISTED = 1 << 12


def constant(dtype: str, shape: Shape, values: Sequence[float]) -> Tensor:
    """A literal that repeats `values` until it is full. A large one repeats the first."""
    kind = bool if dtype == "bool" else int if is_integer(dtype) or dtype == "shape" else float
    if prod(shape) > MOST_LISTED:
        return Tensor(dtype, shape, Splat(dtype, prod(shape), kind(values[0] if values else 1)))
    return Tensor(dtype, shape, Listed(dtype, [kind(each) for each in islice(cycle(values or [1]), prod(shape))]))


def size_pin(shape: str, axis: int) -> str:
    """The pin for one size of a named shape. Axes count back from the last, which is -1."""
    return f"{shape} size {axis}"


@cache
def constant_types(target: Target) -> list[str]:
    """The types of which the target has constants of any shape."""
    table = operator(target.version, "CONST")
    rows = table.rows if table else ()
    return list(dict.fromkeys(row.types[0] for row in rows if target.meets(row.needs) and block(row.types[0]) == 1))


class Draft(Choices):
    """`shapes` go by the table's names for them, and the other mappings by argument.

    An operand with `values` is a constant. `before` and `after` are nodes that this one needs beside it.
    """

    def __init__(self, table: OperatorTable, row: Row, target: Target, seed: int, pins: Pins) -> None:
        super().__init__(table, target, seed, pins)
        self.arguments = {argument.name: argument for argument in table.arguments}
        self.types = dict(zip(table.columns, row.types, strict=True))
        self.symbols.update({column: int(cell) for column, cell in self.types.items() if cell.isdecimal()})
        self.shapes: dict[str, Shape] = {}
        self.values: dict[str, Sequence[float]] = {}
        self.operands: dict[str, list[Tensor]] = {}
        self.attributes: dict[str, Any] = {}
        self.before: list[Node] = []
        self.after: list[Node] = []
        self.needs: list[tuple[str, Needs]] = []
        self.in_memory_only = False
        # The rules that a fault against one rule takes with it.
        self.entails: dict[str, Sequence[str]] = {}

    def take(self, shape: Shape) -> None:
        """Before the recipe: the first input has this shape."""
        name = self.operator.inputs[0].shape
        if names := expressions.dimensions(name):
            if len(names) != len(shape):
                raise Unbuildable
            self.symbols.update(zip(names, shape, strict=True))
        else:
            least, most = self.operator.inputs[0].rank_range(self.target.limits)
            if not least <= len(shape) <= most:
                raise Unbuildable
            self.shapes[name] = shape

    def need(self, rule: str, needs: Needs) -> None:
        self.needs.append((self.id_of(rule), needs))
        self.require(rule, self.target.meets(needs))

    def dtype(self, name: str) -> str:
        argument = self.arguments[name]
        return "shape" if argument.kind.startswith("shape") else self.types.get(argument.type, argument.type)

    def enum(self, name: str, but: str = "") -> str:
        """A value that the target has, if there is one."""
        argument = self.arguments[name]
        members = specification(self.target.version).enums[argument.type]
        names = [each for each in members if each != but]
        had = [each for each in names if not members[each].needs or self.target.meets(members[each].needs)]
        for place, each in enumerate(names):
            if had and each not in had:
                self.probe(argument.rule("extension"), {name: names.index(had[0])}, {name: place})
        usual = self.one_of(had or names)
        value = self.attributes[name] = names[self.pins[name]] if name in self.pins else usual
        return value

    def symbol(self, name: str) -> int:
        """The value of a name in the table's expressions, chosen now if it has none."""
        function, _, subject = name.removesuffix(")").partition("(")
        if function == "rank":
            return len(self.shape(subject))
        if name not in self.symbols:
            unit = self.unit(name)
            self.symbols[name] = self._blocks(name, unit) if unit > 1 else self.size(name)
        return self.symbols[name]

    def rank(self, name: str, least: int = 0) -> int:
        """The rank of a named shape, probed at both ends of its range."""
        owners = [each for each in self.operator.arguments if name in each.shape.strip("()").split(", ")]
        argument = owners[0] if owners else self.arguments[name]
        lowest, highest = argument.rank_range(self.target.limits)
        pin = f"rank({name})"
        if argument.rank_follows_level:
            self.probe("level-rank", {**PLAIN, pin: highest}, {**PLAIN, pin: highest + 1})
        if self.unit(name) > 1 and not lowest:
            self._probe_blocks(PLAIN | {pin: 1}, PLAIN | {pin: 0})
        least = max(least, lowest)
        return self.pick(pin, least, max(least, min(highest, _USUAL_RANK)))

    def shape(self, name: str, least_rank: int = 0) -> Shape:
        """A named shape, chosen now if it has no value. Its last dimension holds whole blocks."""
        if name not in self.shapes:
            unit = self.unit(name)
            rank = self.rank(name, max(least_rank, unit > 1))
            high = 2 if self.varied and rank > _USUAL_RANK else 4
            sizes = [self.size(size_pin(name, axis - rank), 1, high) for axis in range(rank)]
            self.shapes[name] = (*sizes[:-1], self._blocks(name, unit)) if unit > 1 and sizes else tuple(sizes)
        return self.shapes[name]

    def unit(self, name: str) -> int:
        """The block size of the tensors that have this shape, or this symbol as their last dimension."""
        shapes = ((each, expressions.dimensions(each.shape) or (each.shape,)) for each in self.operator.arguments)
        return max((block(self.dtype(each.name)) for each, sizes in shapes if sizes[-1] == name), default=1)

    def _blocks(self, name: str, unit: int) -> int:
        pin = f"ragged {name}"
        self._probe_blocks({}, {pin: 1})
        return unit * self.between(1, 2) + self.pins.get(pin, 0)

    def _probe_blocks(self, inside: Pins, outside: Pins) -> None:
        """Which of the rules a part of a block breaks is settled once the tensors are made."""
        for rule in operator_rules(self.operator):
            if rule.endswith("-blocks"):
                self.probe(rule, inside, outside)

    def result(self, sizes: Sequence[int], rule: str = "output-shape", name: str = "shape") -> None:
        """Set the output's shape, which follows from the earlier choices."""
        self.shapes[name] = self.exact_shape(name, sizes, rule, self.unit(name))

    def exact_shape(self, name: str, sizes: Sequence[int], rule: str, unit: int = 1) -> Shape:
        """`sizes`, probed along each axis but for a last one that holds blocks."""
        free = len(sizes) - (unit > 1)
        return tuple(
            self.exactly(f"{name}[{axis}]", size, rule) if axis < free else size for axis, size in enumerate(sizes)
        )

    def same_rank(self, *names: str) -> None:
        """Probe the rule that these shapes have the rank of the others."""
        for name in names:
            if self.breaks("same-rank", name):
                self.shapes[name] = (1, *self.shapes[name])

    def axis(self, rank: int) -> int:
        """Sets `axis`, and returns the nearest axis that there is."""
        axis = self.pick("axis", 0, rank - 1, least=(0, "axis-range"), most=(rank - 1, "axis-range"))
        self.attributes["axis"] = axis
        return min(max(axis, 0), rank - 1)
