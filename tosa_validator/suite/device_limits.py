"""Both sides of each of a device's limits, found by asking the device about many graphs.

A limit's own `example` is tried first. Otherwise one on a single node is sought among the operator's variations,
and by raising each number of a node that the device takes until it no longer does. A limit on neighbours is sought
among chains around the operator.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from random import Random

from tosa_language.examples import ExampleStep, example_steps
from tosa_rules.tables import OperatorTable
from tosa_validator.core.findings import Finding
from tosa_validator.core.rules import Limit, Rule
from tosa_validator.devices.device import Device
from tosa_validator.devices.limit_kinds import DescribedLimit, is_separable
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite import generator
from tosa_validator.suite.case import Entry
from tosa_validator.suite.choices import PLAIN, THIN
from tosa_validator.suite.data import fill
from tosa_validator.suite.examples import Plan, elements, example_of, graph_of, is_legal, is_taken, tensors_of
from tosa_validator.suite.for_device import errors_of, refused
from tosa_validator.suite.graphs.builder import Builder
from tosa_validator.suite.graphs.patterns import Patterns, built
from tosa_validator.suite.graphs.stated import lowered, stated_graph
from tosa_validator.suite.variations import Variations

# The values to which a number is raised: the first that TOSA allows is tried.
_RAISED = (1 << 18, (1 << 16) + 1, 8192, 300, 40, 9)
_STARTS = 12
_CHAINS = 300
_TRIES_AT_EXAMPLE = 40
# A case at a limit has numbers if its tensors have no more elements than this, and is left out if its constants do.
_MOST_ELEMENTS = 1 << 20


def breakable(device: Device) -> list[Limit]:
    """The limits that make a graph illegal. One that only warns has no illegal side."""
    return [each for each in device.limits if each.rule.kind in ("illegal", "unpredictable")]


class LimitSearch:
    """Finds the cases for the limits of one operator. Each limit gets a graph that breaks no other, if there is one."""

    def __init__(self, table: OperatorTable, device: Device, seed: int) -> None:
        self._table, self._device = table, device
        self._random = Random(f"{seed} limits of {table.name}")
        self._wanted = {each.rule.id: each.rule for each in breakable(device) if each.operator == table.name}
        # One that is separable is met by any node that has no neighbours.
        self._alone = [each.rule.id for each in device.limits_of(table.name) if not is_separable(each)]
        self._found: dict[str, list[Entry]] = {}

    def entries(self) -> Iterator[Entry]:
        for limit in self._device.limits_of(self._table.name):
            if isinstance(limit, DescribedLimit) and limit.table.example:
                self._try_example(limit.rule.id, example_steps(limit.table.example, self._table.name))
        if self._open(self._alone):
            self._try_nodes()
        if self._open(self._wanted):
            self._try_chains()
        return (entry for rule in self._wanted for entry in self._found.get(rule, ()))

    def _try_example(self, rule: str, example: list[ExampleStep]) -> None:
        for builder in self._stated(example, _TRIES_AT_EXAMPLE if self._is_open(rule) else 0):
            broken = {each.rule for each in errors_of(self._device.breaches(builder.graph()))}
            if rule in broken and self._is_open(rule, len(broken) - 1):
                outside, smaller = _pruned(builder, rule, self._device)
                nearest = (each for other in lowered(example) for each in self._stated(other, 2))
                self._keep(rule, outside, chain(((each.graph(), each.values) for each in nearest), smaller))
                if not self._is_open(rule):
                    return

    def _stated(self, example: list[ExampleStep], tries: int) -> Iterator[Builder]:
        return filter(None, (stated_graph(example, self._device.target, self._random) for _ in range(tries)))

    def _try_nodes(self) -> None:
        judged = [(plan, self._errors(plan)) for plan in Variations(self._table, self._device, self._random).plans()]
        taken = [plan for plan, errors in judged if errors == []]
        if taken:
            self._raise_numbers(taken)
        for plan, errors in judged:
            if errors := self._news(errors):
                nearest = (each for each in (*self._neighbours(plan), *taken) if self._errors(each) == [])
                self._keep_plans(errors, plan, next(nearest, None))

    def _open(self, rules: Iterable[str]) -> list[str]:
        return [each for each in rules if self._is_open(each)]

    def _errors(self, plan: Plan) -> list[Finding] | None:
        """None if it is not legal in TOSA. The data is chosen only where it is small, since few limits read it."""
        draft = plan.draft()
        if draft is None or elements(each for each in tensors_of(draft) if each.data) > _MOST_ELEMENTS:
            return None
        if elements(tensors_of(draft)) <= _MOST_ELEMENTS >> 8:
            fill(draft)
        return errors_of(self._device.breaches(graph_of(draft)))

    def _is_open(self, rule: str, others: int = 0) -> bool:
        """Whether a graph that breaks the limit, and so many others, would be the best so far."""
        return rule in self._wanted and (rule not in self._found or others < len(self._found[rule][0].also))

    def _news(self, errors: list[Finding] | None) -> list[Finding]:
        """The errors with an open limit first, or nothing if they have none."""
        rules = {each.rule for each in errors or ()}
        if not errors or any(each.kind == "undecided" for each in errors):
            return []
        ordered = sorted(errors, key=lambda each: not self._is_open(each.rule, len(rules) - 1))
        return ordered if self._is_open(ordered[0].rule, len(rules) - 1) else []

    def _raise_numbers(self, taken: list[Plan]) -> None:
        least = [replace(taken[0], row=row, pins=PLAIN | THIN) for row in dict.fromkeys(plan.row for plan in taken)]
        for start in (*least, *islice(taken, _STARTS)):
            for name, value in _numbers(start) if self._errors(start) == [] else ():
                if self._open(self._alone):
                    self._bisect(start, name, value)

    def _bisect(self, start: Plan, name: str, low: int) -> None:
        """Narrows a number down to two neighbouring values, of which the device takes only the lesser."""
        tries = ((value, self._errors(start.pinned({name: value}))) for value in _RAISED if value > low)
        high, errors = next(((value, errors) for value, errors in tries if errors is not None), (low, None))
        if not any(self._is_open(each.rule) for each in errors or ()):
            return
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._errors(start.pinned({name: middle})) == [] else (low, middle)
        if errors := self._news(self._errors(outside := start.pinned({name: high}))):
            self._keep_plans(errors, outside, start.pinned({name: low}))

    def _neighbours(self, plan: Plan) -> Iterator[Plan]:
        """The same plan with one thing changed."""
        for name, value in _numbers(plan):
            yield from (
                plan.pinned({name: each})
                for each in (value - 1, value + 1)
                if each > 0 or (each == 0 and name.startswith(("pad", "constant")))
            )
        yield from (replace(plan, row=row) for row in generator.enabled_rows(self._table, plan.target))

    def _keep_plans(self, errors: list[Finding], outside: Plan, inside: Plan | None) -> None:
        rule, sides = errors[0].rule, []
        for plan in filter(None, (outside, inside)):
            draft = plan.draft()
            if draft and elements(tensors_of(draft)) <= _MOST_ELEMENTS:
                values = fill(draft)
                sides.append((graph_of(draft), values))
            elif draft:
                sides.append((graph_of(draft), {}))
        self._keep(rule, sides[0][0], sides[1:])

    def _keep(self, rule: str, outside: Graph, insides: Iterable[tuple[Graph, dict[Tensor, Array]]]) -> None:
        errors = errors_of(self._device.breaches(outside)) if is_legal(outside, self._device.target) else []
        if finding := next((each for each in errors if each.rule == rule), None):
            self._found[rule] = [
                refused(rule, graph_bytes(outside), finding, errors),
                *_inside(self._wanted[rule], chain(insides, self._rescaled()), self._device),
            ]

    def _rescaled(self) -> Iterator[tuple[Graph, dict[Tensor, Array]]]:
        """The last resort for a legal side, since a device may take the operator only with a RESCALE after it."""
        for builder in self._stated(example_steps("this, RESCALE", self._table.name), _TRIES_AT_EXAMPLE):
            yield builder.graph(), builder.values

    def _try_chains(self) -> None:
        patterns = Patterns(self._device, self._random)
        for number in range(_CHAINS * len(self._open(self._wanted)) if self._table.name in patterns.steps else 0):
            if not (rules := self._open(self._wanted)):
                return
            # What a limit says of itself names the neighbours that it is about.
            likely = re.findall(r"\w+", self._wanted[rules[number % len(rules)]].meaning)
            builder = built(patterns.near(self._table.name, likely), self._device, self._random)
            if builder and (errors := self._news(errors_of(self._device.breaches(builder.graph())))):
                self._keep(errors[0].rule, *_pruned(builder, errors[0].rule, self._device))


def _numbers(plan: Plan) -> list[tuple[str, int]]:
    """The name and value of each number that can be changed by itself."""
    draft = plan.draft()
    return [(name, draft.symbols[name]) for name in dict.fromkeys(draft.free) if "(" not in name] if draft else []


def _pruned(builder: Builder, rule: str, device: Device) -> tuple[Graph, Iterator[tuple[Graph, dict[Tensor, Array]]]]:
    """The graph less every node that the fault does not need, and then that graph less one more."""
    nodes = list(builder.nodes)
    for node in builder.nodes:
        fewer = [each for each in nodes if each is not node]
        if fewer and any(each.rule == rule for each in device.breaches(builder.graph(fewer))):
            nodes = fewer
    parts = (
        [each for each in nodes if each is not node] for node in sorted(nodes, key=lambda each: f".{each.op}." in rule)
    )
    return builder.graph(nodes), ((builder.graph(part), builder.values) for part in parts if part)


def _inside(rule: Rule, graphs: Iterable[tuple[Graph, dict[Tensor, Array]]], device: Device) -> Iterator[Entry]:
    """The first of the graphs that the device takes, if any."""
    for graph, values in graphs:
        if is_taken(graph, device):
            example = example_of(graph, values, device) if values else None
            yield Entry(
                rule.id, graph_bytes(graph), rule.id, rule.meaning, numbers=example.numbers if example else None
            )
            return


def graph_limit_entries(device: Device, seed: int) -> Iterator[Entry]:
    """The limits that are about no one operator are tried on a graph that returns its input, and on tied weights."""
    random = Random(f"{seed} limits of graphs")
    wanted = {each.rule.id: each.rule for each in breakable(device) if each.operator is None}
    patterns = Patterns(device, random)
    copy = Builder(device.target, random)
    source = copy.input("i8" if device.target.has("PRO-INT") else "fp32", (2, 3))
    copy.nodes.append(Node("IDENTITY", [source], [Tensor(source.dtype, source.shape)]))
    pairs = [(Graph([Region("main", [source], [], [source])], version=device.target.version), copy)]
    tied = [each for name in patterns.steps for each in patterns.around(name) if each.tied]
    pairs += [(each.graph(), each) for each in (built(pattern, device, random) for pattern in tied * 3) if each]
    for graph, builder in pairs:
        errors = errors_of(device.breaches(graph))
        if len(errors) == 1 and (rule := wanted.pop(errors[0].rule, None)):
            yield refused(rule.id, graph_bytes(graph), errors[0], errors)
            yield from _inside(rule, [(builder.graph(builder.nodes[:1]), builder.values)], device)
