"""One-operator graphs for any row and target: legal ones, and pairs on either side of each rule.

Nothing here asks the engine. What a graph breaks is known from its choices and from the tables.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import TypeVar

from tosa_language.errors import suggestion
from tosa_rules import Target, operator, operator_names
from tosa_rules.tables import OperatorTable, Row
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.core.rules import operator_rules
from tosa_validator.suite import assembly, faults
from tosa_validator.suite.case import Boundary, LabelledGraph
from tosa_validator.suite.choices import Pins, Probe, Unbuildable
from tosa_validator.suite.draft import Draft
from tosa_validator.suite.recipes import follow_recipe

Item = TypeVar("Item")

# Some probes need the luck of an earlier choice, such as a rank of 0. This many nodes meet them all.
_NODES_TO_PROBE = 64
# A probe that comes to nothing on so many nodes is given up.
_VAIN_TRIES = 12


def tables_of(version: str) -> list[OperatorTable]:
    return [table for name in operator_names(version) if (table := operator(version, name))]


def tables_named(version: str, names: Sequence[str]) -> list[OperatorTable]:
    """The tables of these operators, or with no names, of all."""
    for name in names:
        require_type(name, str, "an operator is a string")
        if name not in operator_names(version):
            raise UsageError(f"TOSA {version} has no operator {name!r}{suggestion(name, operator_names(version))}")
    return [table for table in tables_of(version) if not names or table.name in names]


def new_seed(random: Random) -> int:
    return int(random.random() * (1 << 53))


def enabled_rows(table: OperatorTable, target: Target) -> list[Row]:
    return [row for row in table.rows if target.meets(row.needs)]


class Sample:
    """One random node of a row, which is legal if the target has all that it needs, and its variations."""

    def __init__(self, table: OperatorTable, row: Row, target: Target, seed: int) -> None:
        self._recipe = (table, row, target, seed)
        self._rules = operator_rules(table)
        draft, self.labelled = self._build({})
        self.needs = draft.needs
        self.probes = [probe for probe in draft.probes if probe.rule in self._rules]

    def _build(self, pins: Pins) -> tuple[Draft, LabelledGraph]:
        draft = Draft(*self._recipe, pins)
        faults.choose_row(draft)
        follow_recipe(draft)
        assembly.complete(draft)
        faults.alter_arguments(draft)
        assembly.judge_constants(draft)
        node = assembly.node_of(draft)
        faults.alter_node(draft, node)
        for rule, others in draft.entails.items():
            if draft.id_of(rule) in draft.broken:
                draft.broken.update(map(draft.id_of, others))
        graph = assembly.graph_of([*draft.before, node, *draft.after], draft.target.version)
        return draft, LabelledGraph(graph, frozenset(draft.broken), draft.in_memory_only)

    def pinned(self, pins: Pins) -> LabelledGraph | None:
        try:
            return self._build(pins)[1]
        except Unbuildable:
            return None

    def boundary(self, probe: Probe) -> Boundary | None:
        """None if the probe comes to nothing here, as when the target lifts the rule."""
        outside = self.pinned(probe.outside)
        if outside is None or probe.rule not in outside.broken:
            return None
        inside = self.pinned(probe.inside) if probe.inside else self.labelled
        if inside is None or probe.rule in inside.broken:
            return None
        return Boundary(probe.rule, self._rules[probe.rule].kind, inside, outside)


def one_of(items: Sequence[Item], random: Random) -> Item:
    return items[int(random.random() * len(items))]


def shuffled(items: Iterable[Item], random: Random) -> list[Item]:
    return sorted(items, key=lambda _: random.random())


def distinct_rows(table: OperatorTable) -> list[Row]:
    """The rows that a graph can tell apart, each with all the ways in which a target can have it."""
    rows: dict[tuple[str, ...], Row] = {}
    for row in table.rows:
        types = assembly.visible_types(table, dict(zip(table.columns, row.types, strict=True)))
        rows.setdefault(types, Row(row.types, row.since, assembly.needs_by_types(table)[types]))
    return list(rows.values())


def samples(table: OperatorTable, target: Target, random: Random) -> Iterator[Sample]:
    """Legal nodes that are enough to meet every probe: of each row in random order, and then round again."""
    rows = shuffled(enabled_rows(table, target), random)
    for number in range(max(len(rows), _NODES_TO_PROBE) if rows else 0):
        sample = Sample(table, rows[number % len(rows)], target, new_seed(random))
        if not sample.labelled.broken:
            yield sample


def boundaries(
    table: OperatorTable, target: Target, random: Random, wanted: Callable[[str], bool], repeats: int = 2
) -> Iterator[Boundary]:
    """Each way to break each rule that is still `wanted`, for at most `repeats` nodes each."""
    found: Counter[object] = Counter()
    tried: Counter[object] = Counter()
    for sample in samples(table, target, random):
        for probe in shuffled((each for each in sample.probes if wanted(each.rule)), random):
            way = probe.way()
            tried[way] += 1
            is_due = wanted(probe.rule) and found[way] < repeats and tried[way] <= repeats + _VAIN_TRIES
            if is_due and (boundary := sample.boundary(probe)):
                found[way] += 1
                yield boundary
