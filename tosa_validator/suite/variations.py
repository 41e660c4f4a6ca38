"""The legal cases of one operator that are there to be run. What varies is read from its table and from its draft."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import cycle
from random import Random

from tosa_rules.tables import OperatorTable, Row
from tosa_validator.devices.device import Device
from tosa_validator.suite import coverage, expressions, generator
from tosa_validator.suite.case import Entry
from tosa_validator.suite.choices import SQUARE, THIN, VARIED, Pins, is_level
from tosa_validator.suite.data.operands import SPECIAL, ZERO_POINT
from tosa_validator.suite.draft import Draft, size_pin
from tosa_validator.suite.examples import USUAL_ELEMENTS, Example, Plan, elements, row_name, tensors_of
from tosa_validator.suite.for_device import errors_of
from tosa_validator.suite.recipes.elementwise import UNBROADCAST

# Past 256, and a multiple of no vector's width.
LONG = 259
# An index has more than 16 bits.
_VERY_LONG = (1 << 16) + 3
# A stride, a padding or a dilation that is past what hardware does in one step.
_FAR = 9
_MOST_RANK = 6
# Where shapes have named sizes, these leave room for each special value to have results of its own.
_SPECIAL_SIZES = {"N": 1, "C": 37, "H": 8, "W": 8, "IC": 4, "steps y": 9, "steps x": 4}
_ZERO_POINTS: tuple[dict[str, int], ...] = ({}, {ZERO_POINT: -128}, {ZERO_POINT: 127})
_PLANS, _PLANS_PER_ROW, _TRIES = 70, 12, 8

_WHY = {
    "shapes": "Ranks, shapes and attributes that the operator's other cases lack.",
    "values": "The ends of each range, ties and special values.",
    "long": "One size is past 256.",
    "far": "One attribute is large, or at the end of its range.",
}


class Variations:
    """Every example that it gives is one that the device takes."""

    def __init__(self, table: OperatorTable, device: Device, random: Random) -> None:
        self._table, self._device, self._random = table, device, Random(generator.new_seed(random))
        self._rows = [row for row in generator.distinct_rows(table) if device.target.meets(row.needs)]
        self._shapes: list[tuple[Plan, Example]] = []
        tensors = [each for each in (*table.inputs, *table.outputs) if each.kind.startswith("tensor")]
        self._has_results = any(each.category == "output" for each in tensors)
        self._ranks = tensors[0].rank_range(device.target.limits) if tensors else (0, 0)
        pilots = (self._plan(row, VARIED).draft() for row in self._rows * _TRIES)
        pilot = next(filter(None, pilots), None)
        self._rank_pin = next((each for each in pilot.symbols if each.startswith("rank(")), None) if pilot else None
        # With these pins no input is stepped over.
        self._unit_strides = {name: 1 for each in table.arguments if each.name == "stride" for name in each.elements}
        self._shape = (self._rank_pin or "").removeprefix("rank(").removesuffix(")")

    def _plan(self, row: Row, pins: Pins) -> Plan:
        return Plan(self._table, row, self._device.target, generator.new_seed(self._random), pins)

    def _of_rank(self, rank: int) -> dict[str, int]:
        return {self._rank_pin: min(max(rank, self._ranks[0]), self._ranks[1])} if self._rank_pin else {}

    def _made(self, plan: Plan, most_elements: int = 2 * USUAL_ELEMENTS) -> Example | None:
        example = plan.example(most_elements)
        return example if example and not errors_of(self._device.breaches(example.graph)) else None

    def plans(self) -> Iterator[Plan]:
        """Random plans of each row in turn, over every rank and style."""
        random, innermost = self._random, self._innermost()
        for number in range(max(_PLANS, _PLANS_PER_ROW * len(self._rows)) if self._rows else 0):
            row, chance = self._rows[number % len(self._rows)], random.random()
            pins = THIN if chance < 0.25 else SQUARE if chance < 0.4 else VARIED
            pins = pins | self._of_rank(3 if pins is SQUARE else int(random.random() * (_MOST_RANK + 1)))
            if innermost and chance >= 0.4 and random.random() < 0.5:
                pins[generator.one_of(innermost, random)] = generator.one_of(coverage.WIDTHS, random)
            yield self._plan(row, pins)

    def _innermost(self) -> list[str]:
        """The pins of the sizes that are the last of some operand."""
        shapes = [each.shape for each in self._table.arguments if each.category != "attribute"]
        last = {(expressions.dimensions(shape) or [size_pin(shape, -1)])[-1] for shape in shapes}
        return [name for name in self._sizes(self._rows[0]) if name in last] if self._rows else []

    def _sizes(self, row: Row) -> list[str]:
        drafts = (self._plan(row, VARIED | self._of_rank(3)).draft() for _ in range(_TRIES))
        draft = next(filter(None, drafts), None)
        return [name for name in dict.fromkeys(draft.sizes) if not name.startswith("length(")] if draft else []

    def of_rows(self) -> dict[str, Example]:
        """The best example of each row, by the row's name. It has to be called first."""
        candidates = [(plan, coverage.features(draft)) for plan, draft in _drafted(self.plans(), USUAL_ELEMENTS // 2)]
        best: dict[str, Example] = {}
        for plan, example in coverage.cover(candidates, self._made):
            if best.setdefault(row_name(plan.row), example) is not example:
                self._shapes.append((plan, example))
        self._rows = [row for row in self._rows if row_name(row) in best]
        return best

    def others(self) -> Iterator[Entry]:
        if not (self._has_results and self._rows):
            return
        numbers: Counter[str] = Counter()
        kinds = {"shapes": self._shapes, "values": self._special(), "long": self._long(), "far": self._far()}
        for kind, made in kinds.items():
            for plan, example in made:
                name = f"{self._table.name}.{kind}.{row_name(plan.row)}"
                numbers[name] += 1
                yield example.entry(f"{name}.{numbers[name]}", f"{self._table.name}.types", _WHY[kind])

    def _special(self) -> Iterator[tuple[Plan, Example]]:
        """Each row in each mode, with many short rows or windows for the special values to meet in."""
        pins = VARIED | SPECIAL | UNBROADCAST | self._unit_strides | self._of_rank(2) | {"axis": 0}
        pins |= {size_pin(self._shape, -1): LONG, size_pin(self._shape, -2): 3} if self._rank_pin else _SPECIAL_SIZES
        for row in self._rows:
            plans = (self._plan(row, pins | _ZERO_POINTS[number % 3]) for number in range(3 * _TRIES))
            drafted = _drafted(plans, USUAL_ELEMENTS)
            yield from coverage.cover(
                [(plan, {row_name(row), *_telling_modes(draft)}) for plan, draft in drafted], self._made
            )

    def _long(self) -> Iterator[tuple[Plan, Example]]:
        pins, sizes = VARIED | UNBROADCAST | self._of_rank(3), self._sizes(self._rows[0])
        has_indices = any(each.name == "indices" for each in self._table.inputs)
        indexed: list[str] = [each for each in ("K", "rows left") if has_indices and each in sizes]
        for row, long in self._long_axes(sizes) if self._rank_pin else self._long_sizes(sizes, indexed):
            yield from self._smallest(row, pins | long)
        if indexed or self._table.name == "ARGMAX":
            very_long = dict.fromkeys(sizes, 1) | {"W": 8, "axis": 2, (indexed or sizes)[-1]: _VERY_LONG}
            yield from self._smallest(self._rows[0], pins | very_long, 3 * _VERY_LONG)

    def _long_sizes(self, sizes: list[str], indexed: list[str]) -> Iterator[tuple[Row, dict[str, int]]]:
        """Each named size in the first and the last row, and in every row those that are innermost or `indexed`."""
        ends, always = (self._rows[0], self._rows[-1]), (*self._innermost(), *indexed)
        # The other sizes are short enough for a case to stay small without any being 1, which could hide the long one.
        short = {name: 2 for name in sizes if not name.startswith("steps")}
        return (
            (row, short | self._unit_strides | {name: LONG})
            for row in self._rows
            for name in sizes
            if row in ends or name in always
        )

    def _long_axes(self, sizes: list[str]) -> Iterator[tuple[Row, dict[str, int]]]:
        """The axes of a shape of any rank. The cases of special values have a long last one, but no work along it."""
        if "axis" in self._table.attribute_names:
            pairs = [*zip(cycle(self._rows), sizes), *zip(self._rows[len(sizes) :], cycle(sizes[::-1]))]
            yield from ((row, {name: LONG, "axis": sizes.index(name)}) for row, name in pairs)
        else:
            yield from ((row, self._of_rank(2) | {size_pin(self._shape, -2): LONG}) for row in self._rows)
            if len(self._rows) == 1 or not self._table.group.startswith("elementwise"):
                yield self._rows[0], self._of_rank(4) | {size_pin(self._shape, -3): LONG}

    def _far(self) -> Iterator[tuple[Plan, Example]]:
        named = [name for each in self._table.arguments for name in each.elements]
        sample = next(generator.samples(self._table, self._device.target, self._random), None)
        ends = [probe.inside for probe in (sample.probes if sample else ()) if not is_level(probe.rule)]
        ends = [pins for pins in ends if pins.keys() & named and set(pins.values()) - {0, 1, 2}]
        for number, pins in enumerate([*({name: _FAR} for name in named), *ends]):
            yield from self._smallest(self._rows[number % len(self._rows)], {**VARIED, **pins})
        # A start, a padding or a multiple for each axis is tried past 256 on one axis alone.
        line = VARIED | self._of_rank(1) | {size_pin(self._shape, -1): LONG}
        draft = self._plan(self._rows[0], line).draft() if self._rank_pin else None
        for name in draft.free if draft else ():
            if name.endswith("]"):
                yield from self._smallest(self._rows[0], line | {"start[0]": 1, name: LONG - 2}, 2 * LONG**2)

    def _smallest(
        self, row: Row, pins: Pins, most_elements: int = 2 * USUAL_ELEMENTS
    ) -> Iterator[tuple[Plan, Example]]:
        """The least of a few nodes with these pins, if any can be made. A device may take only a thin one."""
        for style in (VARIED, THIN):
            plans = (self._plan(row, {**pins, **style}) for _ in range(_TRIES // 2))
            for plan, _ in sorted(_drafted(plans, most_elements), key=lambda each: elements(tensors_of(each[1]))):
                if example := self._made(plan, most_elements):
                    yield plan, example
                    return


def _drafted(plans: Iterable[Plan], most_elements: int) -> Iterator[tuple[Plan, Draft]]:
    for plan in plans:
        if (draft := plan.draft()) and elements(tensors_of(draft)) <= most_elements:
            yield plan, draft


def _telling_modes(draft: Draft) -> coverage.Features:
    """How NaN is treated means nothing to integers, and how tightly a sum is bounded changes no result."""
    has_floats = any(each.startswith(("fp", "bf")) for each in draft.types.values())
    idle = ("local_bound",) if has_floats else ("local_bound", "nan_mode")
    found = coverage.modes(draft) - {(name, draft.attributes.get(name)) for name in idle}
    if any(name.endswith("_zp") and draft.dtype(name) == "i8" for name in draft.operands):
        found.add((ZERO_POINT, draft.pins.get(ZERO_POINT)))
    return found
