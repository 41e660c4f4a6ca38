"""Which graphs a target's suite has, and their bytes."""

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from tosa_rules import Target
from tosa_rules.tables import OperatorTable
from tosa_validator.core.rules import declared_in, operator_rules
from tosa_validator.devices.device import Device
from tosa_validator.engine import rules as graph_rules
from tosa_validator.suite import generator
from tosa_validator.suite.case import Boundary, Entry
from tosa_validator.suite.choices import is_level
from tosa_validator.suite.examples import USUAL_ELEMENTS, Example, Plan, elements, row_name, tensors_of
from tosa_validator.suite.structure import graph_boundaries
from tosa_validator.suite.variations import Variations

# Faults that a file's reader meets before there is a graph to judge, and so knows by another id.
IN_A_FILE = {"graph.constant": "tosa-file.short-data", "graph.recursion": "tosa-file.recursive-region"}


def operator_entries(table: OperatorTable, device: Device, seed: int, full: bool = True) -> Iterator[Entry]:
    """The cases of one operator alone. Without `full`, the only legal ones are those of its rows and its levels."""
    # An operator's files do not change when another operator does.
    random, target = Random(f"{seed} {table.name}"), device.target
    variations = Variations(table, device, random)
    of_rows = variations.of_rows()
    yield from _rows(table, target, random, of_rows)
    yield from _at_limits(table, target, random)
    best: dict[str, Entry] = {}
    for boundary in generator.boundaries(table, target, random, lambda rule: rule not in best or bool(best[rule].also)):
        for entry in _past(boundary, operator_rules(table)[boundary.rule].meaning):
            if entry.rule not in best or len(entry.also) < len(best[entry.rule].also):
                best[boundary.rule] = entry
    yield from (best[rule] for rule in operator_rules(table) if rule in best)
    if full:
        yield from variations.others()


def _rows(table: OperatorTable, target: Target, random: Random, examples: dict[str, Example]) -> Iterator[Entry]:
    rule = f"{table.name}.types"
    for row in generator.distinct_rows(table):
        name = f"{rule}.{row_name(row)}"
        needs = " or ".join(dict.fromkeys(" and ".join(sorted(together)) for together in row.needs))
        why = f"A row that needs {needs}."
        if example := examples.get(row_name(row)):
            yield example.entry(name, rule, why)
            continue
        labelled = generator.Sample(table, row, target, generator.new_seed(random)).labelled
        case = labelled.as_case(target, rule if labelled.broken else None)
        yield Entry(name, case.to_bytes(), rule, why, None if case.legal else "illegal", tuple(sorted(case.also)))


def _at_limits(table: OperatorTable, target: Target, random: Random) -> Iterable[Entry]:
    """The legal side of each limit, even where a file cannot hold the other."""
    entries: dict[str, Entry] = {}
    for sample in islice(generator.samples(table, target, random), 1):
        for probe in sample.probes:
            inside = sample.pinned(probe.inside) if is_level(probe.rule) and probe.rule not in entries else None
            if inside and not inside.broken and (data := inside.file()):
                rule, why = probe.rule, operator_rules(table)[probe.rule].meaning
                # The first row has the narrowest types, which keeps the arrays small.
                row = generator.enabled_rows(table, target)[0]
                plan = Plan(table, row, target, generator.new_seed(random), probe.inside)
                is_small = (draft := plan.draft()) and elements(tensors_of(draft)) <= 2 * USUAL_ELEMENTS
                example = plan.example(Device(target)) if is_small else None
                entries[rule] = example.entry(rule, rule, why) if example else Entry(rule, data, rule, why)
    return entries.values()


def _past(boundary: Boundary, meaning: str) -> Iterator[Entry]:
    if boundary.violates and (data := boundary.outside.file()):
        rule = IN_A_FILE.get(boundary.rule, boundary.rule)
        yield Entry(rule, data, rule, meaning, boundary.kind, tuple(sorted(boundary.outside.broken - {boundary.rule})))


def graph_entries(target: Target) -> Iterator[Entry]:
    for boundary in graph_boundaries(target):
        meaning = declared_in(graph_rules)[boundary.rule].meaning
        if is_level(boundary.rule) and (data := boundary.inside.file()):
            yield Entry(boundary.rule, data, boundary.rule, meaning)
        yield from _past(boundary, meaning)
