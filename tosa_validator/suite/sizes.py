"""The sizes at which an operator is tried, as pins. A back end works in blocks, and counts in narrow integers."""

from collections.abc import Iterator, Sequence
from itertools import cycle, product
from random import Random

from tosa_rules import Target
from tosa_rules.tables import OperatorTable, Row
from tosa_validator.interpreter.arrays import FLOAT_TYPES
from tosa_validator.suite import expressions, generator
from tosa_validator.suite.choices import VARIED, Pins
from tosa_validator.suite.data.operands import SPECIAL
from tosa_validator.suite.data.tensor import GREAT
from tosa_validator.suite.draft import size_pin
from tosa_validator.suite.examples import Plan
from tosa_validator.suite.recipes.elementwise import UNBROADCAST, broadcasts, stretch_pin

# Past 256, and a multiple of no vector's width.
LONG = 259
# An index has more than 16 bits.
VERY_LONG = (1 << 16) + 3
# Past 1,024, and a multiple of every vector's width.
_ALIGNED = 1280
# Sizes that are all a whole number of blocks, and that are all a block and a part.
_WHOLE_BLOCKS, _PART_BLOCKS = (32, 16), (19, 18, 17)
# Where shapes have named sizes, these leave room for each special value to have results of its own.
_SPECIAL_SIZES = {"N": 1, "C": 37, "H": 8, "W": 8, "IC": 4, "OC": 7, "steps y": 9, "steps x": 4}
_ROOM_FOR_LANDMARKS = (31, 30)
_HIGH_RANK = 5
_MANY_MEMBERS = 10
_PAIR = {"length(input1)": 2}
_TRIES = 8

Sized = Iterator[tuple[Row, Pins]]


class Sizes:
    """Knows the `names` of an operator's sizes. Either its table names each, or it has a shape of any rank."""

    def __init__(self, table: OperatorTable, target: Target, rows: Sequence[Row], random: Random) -> None:
        self._table = table
        tensors = [each for each in (*table.inputs, *table.outputs) if each.kind.startswith("tensor")]
        self._ranks = tensors[0].rank_range(target.limits) if tensors else (0, 0)
        plans = [Plan(table, row, target, generator.new_seed(random), VARIED) for row in list(rows[:1]) * _TRIES]
        pilot = next(filter(None, (plan.draft() for plan in plans)), None)
        self.rank_pin = next((each for each in pilot.symbols if each.startswith("rank(")), None) if pilot else None
        pilot = next(filter(None, (plan.pinned(self.of_rank(3)).draft() for plan in plans)), None)
        self.names = [name for name in dict.fromkeys(pilot.sizes if pilot else ()) if not name.startswith("length(")]
        shapes = [each.shape for each in table.arguments if each.category != "attribute"]
        last = {(expressions.dimensions(shape) or [size_pin(shape, -1)])[-1] for shape in shapes}
        self.innermost = [name for name in self.names if name in last]
        # With these pins no input is stepped over.
        self._unit_strides = _lists(table, stride=[1])
        self._unpadded = _lists(table, pad=[0], out_pad=[0])
        # Short enough for a case to stay small without any size being 1, which could hide another.
        self._short = {name: 1 if name.startswith("steps") else 2 for name in self.names} | self._unit_strides
        self._short |= {"N": 1} if self._unit_strides or table.group == "image" else {}
        self._short |= _lists(table, pad=[1, 0], out_pad=[0, -1], dilation=[1], scale=[3, 2], offset=[0], border=[-1])
        has_indices = any(each.name == "indices" for each in table.inputs)
        self._indexed = [each for each in ("K", "rows left") if has_indices and each in self.names]
        operands = [each.shape for each in table.inputs if each.shape.startswith("shape")]
        self._stretches = [stretch_pin(shape) for shape in operands] if broadcasts(table) else []
        self._has_axis = "axis" in table.attribute_names

    def of_rank(self, rank: int) -> dict[str, int]:
        return {self.rank_pin: min(max(rank, self._ranks[0]), self._ranks[1])} if self.rank_pin else {}

    def input_types(self, row: Row) -> tuple[str, ...]:
        types = dict(zip(self._table.columns, row.types, strict=True))
        return tuple(types.get(each.type, each.type) for each in self._table.inputs)

    def shaped(self, *sizes: int) -> dict[str, int]:
        """Pins a shape of any rank."""
        shape = (self.rank_pin or "").removeprefix("rank(").removesuffix(")")
        pins = {size_pin(shape, axis): size for axis, size in enumerate(sizes, -len(sizes))}
        return UNBROADCAST | self.of_rank(len(sizes)) | pins

    def for_special_values(self) -> Pins:
        """Many short rows or windows for special values to meet in."""
        return self._unit_strides | {"axis": 0} | (self.shaped(3, LONG) if self.rank_pin else _SPECIAL_SIZES)

    def spread(self, rows: Sequence[Row]) -> Sized:
        """Special values lie far along an axis, in a column that is broadcast against a row, or in the weights."""
        pins = SPECIAL | self.shaped(*_ROOM_FOR_LANDMARKS)
        if self._has_axis:
            yield from ((row, pins | {"axis": 1} | _PAIR) for row in rows)
        if self._stretches:
            yield from ((row, pins | {self._stretches[0]: 0b01, self._stretches[-1]: 0b10}) for row in rows)
        if {"pad", "weight"} <= {each.name for each in self._table.arguments}:
            floats = (row for row in rows if row.types[0] in FLOAT_TYPES)
            yield from ((row, SPECIAL | self._short | self._unpadded | {"IC": 4, "OC": 8, "C": 19}) for row in floats)

    def long(self, rows: Sequence[Row]) -> Sized:
        """Each size in turn is past 256."""
        if not self.rank_pin:
            # In the other rows, a size that is not innermost is long alone, which keeps the suite small.
            alone = self._short | self._unpadded | dict.fromkeys(self.names, 1)
            alone |= dict.fromkeys((*self.innermost[:1], *self._indexed), 2)
            for row, name in product(rows, self.names):
                if row is rows[0] or name in (*self.innermost, *self._indexed):
                    yield row, self._short | {name: LONG}
                elif row is next(each for each in rows if self.input_types(each) == self.input_types(row)):
                    yield row, alone | {name: LONG}
        elif self._has_axis:
            yield from ((row, self.shaped(LONG, 2) | {"axis": 0} | _PAIR) for row in rows)
            yield from ((row, self.shaped(1, 1, LONG, 2) | {"axis": 2} | _PAIR) for row in rows)
        else:
            # Other cases have a long first axis and a long last one.
            unchanged = {"padding[0]": 0, "padding[1]": 0, "padding[2]": 0, "padding[3]": 0, "multiples[0]": 1}
            yield from ((row, self.shaped(1, 1, LONG, 3) | unchanged) for row in rows)
            if not self._table.group.startswith("elementwise"):
                yield rows[0], self.shaped(2, LONG, 2, 2)

    def very_long(self, rows: Sequence[Row]) -> Sized:
        """An index, or a result that is one, needs more than 16 bits."""
        if self._indexed or self._table.name == "ARGMAX":
            pins = self.of_rank(3) | dict.fromkeys(self.names, 1) | {"W": 8, "axis": 2}
            yield rows[0], pins | {(self._indexed or self.names)[-1]: VERY_LONG}

    def in_blocks(self, rows: Sequence[Row]) -> Sized:
        """Sizes that leave no remainder, and several at once that are past one block."""
        for row in rows:
            if not self.rank_pin:
                matrix = self.innermost if self._unit_strides else [name for name in self.names if name != "N"]
                yield row, self._short | GREAT | dict(zip(self.innermost, cycle(_WHOLE_BLOCKS)))
                yield row, self._short | dict(zip(matrix[::-1], cycle(_PART_BLOCKS)))
            elif self._has_axis:
                yield row, self.shaped(2, _ALIGNED) | GREAT | {"axis": 1} | _PAIR
                yield row, self.shaped(*_PART_BLOCKS[:2]) | {"axis": 0}
            else:
                yield row, self.shaped(_ALIGNED) | {"multiples[0]": 2, "start[0]": 64, "per_channel": 1}

    def extreme(self, rows: Sequence[Row]) -> Sized:
        """Each operand is one value, each named size is 1, a list is long, or the rank is high."""
        for row in rows:
            if self._stretches:
                yield from ((row, self.shaped(3, 19) | {pin: 0b11}) for pin in self._stretches)
            elif not self.rank_pin and not self._unit_strides:
                yield from ((row, {name: 1}) for name in self.names if name != "N" and " " not in name)
            elif self.rank_pin and self._table.group in ("data-layout", "reduction", "tensor"):
                padding = {f"padding[{place}]": 1 - place % 2 for place in range(2 * _HIGH_RANK)}
                yield row, self.of_rank(_HIGH_RANK) | padding
        for each in self._table.inputs:
            if each.is_list and self._has_axis:
                yield rows[-1], self.of_rank(2) | {f"length({each.name})": _MANY_MEMBERS}


def _lists(table: OperatorTable, **values: Sequence[int]) -> dict[str, int]:
    """Pins the elements of each of these arguments that the operator has. Its values repeat to fill it."""
    named = (each for each in table.arguments if each.name in values)
    return {name: value for each in named for name, value in zip(each.elements, cycle(values[each.name]))}
