"""The legal cases of one operator that are there to be run. What varies is read from its table and from its draft."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random

from tosa_rules.tables import OperatorTable, Row
from tosa_validator.devices.device import Device
from tosa_validator.suite import coverage, generator
from tosa_validator.suite.bundles import Variation, bundles, side_by_side
from tosa_validator.suite.case import Entry
from tosa_validator.suite.choices import SQUARE, THIN, VARIED, Pins, is_level
from tosa_validator.suite.data.operands import SPECIAL, ZERO_POINT
from tosa_validator.suite.draft import Draft
from tosa_validator.suite.examples import USUAL_ELEMENTS, Example, Plan, elements, row_name, tensors_of
from tosa_validator.suite.network_forms import network_forms
from tosa_validator.suite.sizes import LONG, Sized, Sizes

# A stride, a padding or a dilation that is past what hardware does in one step.
_FAR = 9
_MOST_RANK = 6
# The draft has hundreds of rows that mix the types of a convolution.
_MOST_SIZED_ROWS = 64
_ZERO_POINTS: tuple[dict[str, int], ...] = ({}, {ZERO_POINT: -128}, {ZERO_POINT: 127}, {ZERO_POINT: 0})
_PLANS, _PLANS_PER_ROW, _TRIES = 70, 12, 8
# These kinds have one input, since a constant needs no file. The other kinds leave that to chance.
_WITH_CONSTANTS = ("long", "extreme", "spread", "usual")
# Only a node with an index past 16 bits, or with many copies of a long row, has more than the usual elements.
_MOST_ELEMENTS = {"index": 10 * USUAL_ELEMENTS, "far": 7 * USUAL_ELEMENTS}

_WHY = {
    "varied": "Ranks, shapes and attributes that the operator's other cases lack.",
    "special": "The ends of each range, ties and special values.",
    "long": "One size is past 256.",
    "index": "An index is past 65,536.",
    "blocks": "Sizes are whole blocks, or several are past one block.",
    "extreme": "A size is 1, a list is long or the rank is high.",
    "spread": "Special values lie far along an axis, or are broadcast.",
    "far": "One attribute is large, or at the end of its range.",
    "usual": "A form that networks often have.",
}


class Variations:
    """Every example that it gives is one that the device takes."""

    def __init__(self, table: OperatorTable, device: Device, random: Random) -> None:
        self._table, self._device, self._random = table, device, Random(generator.new_seed(random))
        self._rows = [row for row in generator.distinct_rows(table) if device.target.meets(row.needs)]
        self._sizes = Sizes(table, device.target, self._rows, self._random)
        self._varied: list[Variation] = []

    def _plan(self, row: Row, pins: Pins) -> Plan:
        return Plan(self._table, row, self._device.target, generator.new_seed(self._random), pins)

    def _made(self, plan: Plan) -> Example | None:
        return plan.example(self._device)

    def plans(self) -> Iterator[Plan]:
        """Random plans of each row in turn, over every rank and style."""
        random, innermost = self._random, self._sizes.innermost
        # A shape of any rank is tried at a multiple of 256 in every row.
        widths = [width for width in coverage.WIDTHS if width % 256 or not self._sizes.rank_pin]
        for number in range(max(_PLANS, _PLANS_PER_ROW * len(self._rows)) if self._rows else 0):
            row, chance = self._rows[number % len(self._rows)], random.random()
            pins = THIN if chance < 0.25 else SQUARE if chance < 0.4 else VARIED
            pins = pins | self._sizes.of_rank(3 if pins is SQUARE else int(random.random() * (_MOST_RANK + 1)))
            if innermost and chance >= 0.4 and random.random() < 0.5:
                pins[generator.one_of(innermost, random)] = generator.one_of(widths, random)
            yield self._plan(row, pins)

    def of_rows(self) -> dict[str, Example]:
        """The best example of each row, by the row's name. It has to be called first."""
        candidates = [(plan, coverage.features(draft)) for plan, draft in _drafted(self.plans(), USUAL_ELEMENTS // 4)]
        best: dict[str, Example] = {}
        for plan, example in coverage.cover(candidates, self._made):
            if best.setdefault(row_name(plan.row), example) is not example:
                self._varied.append(Variation("varied", plan, example))
        self._rows = [row for row in self._rows if row_name(row) in best]
        return best

    def others(self) -> Iterator[Entry]:
        if not (self._rows and any(each.kind.startswith("tensor") for each in self._table.outputs)):
            return
        numbers: Counter[str] = Counter()
        for subject, variations in ("shapes", [*self._varied, *self._shapes()]), ("values", self._special()):
            for bundle in bundles(variations):
                name = f"{self._table.name}.{subject}.{row_name(bundle[0].plan.row)}"
                numbers[name] += 1
                why = " ".join(dict.fromkeys(_WHY[each.kind] for each in bundle))
                yield side_by_side(bundle).entry(f"{name}.{numbers[name]}", f"{self._table.name}.types", why)

    def _shapes(self) -> Iterator[Variation]:
        sizes, rows = self._sizes, _telling_rows(self._rows)
        kinds = {"long": sizes.long(rows), "index": sizes.very_long(rows), "blocks": sizes.in_blocks(rows)}
        kinds |= {
            "extreme": sizes.extreme(rows),
            "spread": sizes.spread(rows),
            "far": self._far(),
            "usual": self._usual(rows),
        }
        constants = {f"constant {each.name}": 1 for each in self._table.inputs[1:]}
        for kind, sized in kinds.items():
            for row, pins in sized:
                yield from self._smallest(kind, row, {**pins, **constants} if kind in _WITH_CONSTANTS else pins)

    def _special(self) -> Iterator[Variation]:
        """Each row in each mode, and with zero points of 0 and at each end."""
        pins = {**VARIED, **SPECIAL, **self._sizes.for_special_values()}
        for row in self._rows:
            plans = (self._plan(row, pins | ends) for ends in _ZERO_POINTS * _TRIES)
            drafted = _drafted(plans, USUAL_ELEMENTS)
            candidates = [(plan, {row_name(row), *coverage.telling_modes(draft)}) for plan, draft in drafted]
            yield from (Variation("special", *each) for each in coverage.cover(candidates, self._made))

    def _usual(self, every_row: list[Row]) -> Sized:
        """Rows that differ only in their accumulator or their result take turns."""
        by_input: dict[tuple[str, ...], list[Row]] = {}
        for row in every_row:
            by_input.setdefault(self._sizes.input_types(row), []).append(row)
        for inputs, rows in by_input.items():
            forms = network_forms(self._table, inputs[0]) if inputs else ()
            yield from ((rows[number % len(rows)], pins) for number, pins in enumerate(forms))

    def _far(self) -> Sized:
        named = [name for each in self._table.arguments for name in each.elements]
        sample = next(generator.samples(self._table, self._device.target, self._random), None)
        ends = [probe.inside for probe in (sample.probes if sample else ()) if not is_level(probe.rule)]
        ends = [pins for pins in ends if pins.keys() & named and set(pins.values()) - {0, 1, 2}]
        for number, pins in enumerate([*({name: _FAR} for name in named), *ends]):
            yield self._rows[number % len(self._rows)], {"N": 1, "C": 2, **pins}
        # A start, a padding or a multiple for each axis is tried past 256 on one axis alone.
        line = self._sizes.shaped(LONG)
        draft = self._plan(self._rows[0], VARIED | line).draft() if self._sizes.rank_pin else None
        for name in draft.free if draft else ():
            if name.endswith("]"):
                yield self._rows[0], line | {"start[0]": 1, name: LONG - 2}

    def _smallest(self, kind: str, row: Row, pins: Pins) -> list[Variation]:
        """The least of a few nodes with these pins, if any can be made. A device may take only a thin one."""
        in_each_mode = kind in ("extreme", "spread")
        for style in (VARIED, THIN):
            plans = (self._plan(row, {**pins, **style}) for _ in range(_TRIES if in_each_mode else _TRIES // 2))
            drafted = _drafted(plans, _MOST_ELEMENTS.get(kind, 2 * USUAL_ELEMENTS))
            candidates = [
                (plan, {row_name(row), *(coverage.coarse_modes(draft) if in_each_mode else ())})
                for plan, draft in sorted(drafted, key=lambda each: elements(tensors_of(each[1])))
            ]
            if made := [Variation(kind, *each) for each in coverage.cover(candidates, self._made)]:
                return made
        return []


def _telling_rows(rows: list[Row]) -> list[Row]:
    """Returns the rows to try at many sizes. Of a long table, those are the first with each type in each column."""
    if len(rows) <= _MOST_SIZED_ROWS:
        return rows
    first = {column: row for row in reversed(rows) for column in enumerate(row.types)}
    return [row for row in rows if row in first.values()]


def _drafted(plans: Iterable[Plan], most_elements: int) -> Iterator[tuple[Plan, Draft]]:
    for plan in plans:
        if (draft := plan.draft()) and elements(tensors_of(draft)) <= most_elements:
            yield plan, draft
