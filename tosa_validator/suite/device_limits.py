"""Both sides of each of a device's limits, found by asking the device about many graphs.

A limit on one node is sought among the operator's variations, and by raising each number of a node that the device
takes until it no longer does. A limit on neighbours is sought among chains around the operator.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from random import Random

from tosa_rules.tables import OperatorTable
from tosa_validator.core.findings import Finding
from tosa_validator.core.rules import Limit, Rule
from tosa_validator.devices.device import Device
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite import generator
from tosa_validator.suite.case import Entry, written
from tosa_validator.suite.choices import PLAIN, THIN
from tosa_validator.suite.data import fill
from tosa_validator.suite.examples import Plan, elements, example_of, graph_of, tensors_of
from tosa_validator.suite.for_device import errors_of, refused
from tosa_validator.suite.graphs.builder import Builder
from tosa_validator.suite.graphs.patterns import Patterns, built
from tosa_validator.suite.variations import Variations

# The values to which a number is raised: the first that TOSA allows is tried.
_RAISED = (1 << 18, (1 << 16) + 1, 8192, 300, 40, 9)
_STARTS = 24
_CHAINS = 150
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
        self._found: dict[str, list[Entry]] = {}

    def entries(self) -> Iterator[Entry]:
        if self._wanted:
            plans = list(Variations(self._table, self._device, self._random).plans())
            taken = [plan for plan in plans if self._errors(plan) == []]
            self._raise_numbers(plans, taken)
            for plan in plans:
                if errors := self._news(self._errors(plan)):
                    inside = next(
                        (each for each in (*self._neighbours(plan), *taken) if self._errors(each) == []), None
                    )
                    self._keep_plans(errors, plan, inside)
            self._try_chains()
        return (entry for rule in self._wanted for entry in self._found.get(rule, ()))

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

    def _raise_numbers(self, plans: list[Plan], taken: list[Plan]) -> None:
        rows = dict.fromkeys(plan.row for plan in taken)
        least = [replace(plans[0], row=row, pins=PLAIN | THIN) for row in rows]
        for start in (*least, *islice(taken, _STARTS)):
            draft = start.draft()
            for name in dict.fromkeys(draft.free) if draft and self._errors(start) == [] else ():
                if draft and any(map(self._is_open, self._wanted)) and not name.startswith(("rank(", "length(")):
                    self._bisect(start, name, draft.symbols[name])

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
        if draft := plan.draft():
            for name in dict.fromkeys(draft.free):
                yield from (
                    plan.pinned({name: draft.symbols[name] + step})
                    for step in (-1, 1)
                    if draft.symbols[name] + step >= (name in draft.sizes)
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
        errors = errors_of(self._device.breaches(outside))
        if finding := next((each for each in errors if each.rule == rule), None):
            self._found[rule] = [
                refused(rule, written(outside), finding, errors),
                *_inside(self._wanted[rule], insides, self._device),
            ]

    def _try_chains(self) -> None:
        patterns = Patterns(self._device, self._random)
        for _ in range(_CHAINS if self._table.name in patterns.steps else 0):
            if not any(map(self._is_open, self._wanted)):
                return
            builder = built(patterns.near(self._table.name), self._device, self._random)
            if builder and (errors := self._news(errors_of(self._device.breaches(builder.graph())))):
                self._keep(errors[0].rule, *_pruned(builder, errors[0].rule, self._device))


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
        if not errors_of(device.breaches(graph)):
            example = example_of(graph, values, device.target.version) if values else None
            yield Entry(rule.id, written(graph), rule.id, rule.meaning, numbers=example.numbers if example else None)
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
            yield refused(rule.id, written(graph), errors[0], errors)
            yield from _inside(rule, [(builder.graph(builder.nodes[:1]), builder.values)], device)
