"""Builds the graph that a limit's `example` states. Whatever it leaves open is chosen by chance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod
from random import Random

from tosa_language.examples import ExampleStep, Value
from tosa_rules import Target, operator
from tosa_rules.tables import OperatorTable
from tosa_validator.graph.nodes import Tensor
from tosa_validator.suite import expressions, generator
from tosa_validator.suite.choices import PLAIN, THIN, VARIED, Pins, Unbuildable
from tosa_validator.suite.data.rescale import UNIT_SCALE
from tosa_validator.suite.draft import Draft, size_pin
from tosa_validator.suite.examples import Plan, elements, tensors_of
from tosa_validator.suite.graphs.builder import Builder, Step
from tosa_validator.suite.recipes.elementwise import UNBROADCAST

_DRAFTS, _RUNS = 150, 6
_MOST_ELEMENTS = 1 << 20
_STYLES = (VARIED, THIN, PLAIN | THIN, VARIED | UNBROADCAST, THIN | UNBROADCAST)


def stated_graph(example: Sequence[ExampleStep], target: Target, random: Random) -> Builder | None:
    """One try at an example. None if it comes to nothing."""
    builder = Builder(target, random, _MOST_ELEMENTS)
    try:
        steps = [_step(each, target) for each in example]
        results = [_input(builder, example[0].values, _chain_from(0, example, steps))]
        for place, each in enumerate(example):
            results.append(_applied(builder, results[each.reads], each.values, _chain_from(place, example, steps)))
            if each.returned:
                builder.returned.append(results[-1])
    except Unbuildable:
        return None
    return builder


def lowered(example: Sequence[ExampleStep]) -> Iterator[list[ExampleStep]]:
    """The example with each of its numbers in turn one less."""
    for place, step in enumerate(example):
        for name, value in step.values.items():
            if isinstance(value, int) and value > 0:
                yield [*example[:place], replace(step, values=step.values | {name: value - 1}), *example[place + 1 :]]


def _step(stated: ExampleStep, target: Target) -> Step:
    table = operator(target.version, stated.operator)
    if not (table and table.inputs and table.outputs):
        raise Unbuildable
    types = tuple((name, value) for name, value in stated.values.items() if name in table.columns)
    return Step(table, {**_pins(table, stated.values), **(UNIT_SCALE if stated.unit_scale else {})}, types)


def _pins(table: OperatorTable, values: Mapping[str, Value]) -> Pins:
    """A recipe knows a list as a shape, by the names of its elements, or by their places."""
    pins = {"constant weight": 1, "constant bias": 1}
    elements_of = {argument.name: argument.elements for argument in table.arguments}
    for name, value in values.items():
        if value == "computed":
            pins[f"constant {name}"] = 0
        elif isinstance(value, int):
            pins[name] = value
        elif isinstance(value, tuple):
            pins |= zip(elements_of.get(name, ()), value, strict=False)
            pins |= {f"{name}[{place}]": each for place, each in enumerate(value)}
            pins |= {size_pin(name, axis): each for axis, each in enumerate(value, -len(value))}
            pins[f"rank({name})"] = len(value)
    return pins


def _chain_from(place: int, example: Sequence[ExampleStep], steps: Sequence[Step]) -> list[Step]:
    """A step, and those after it that each read the one before. Their types have to fit together."""
    end = next((later for later in range(place + 1, len(steps)) if example[later].reads != later), len(steps))
    return list(steps[place:end])


def _drafts(builder: Builder, chain: Sequence[Step], first: Tensor | None) -> Iterator[Draft]:
    rows = [row for row, dtype, _ in builder.fitting(chain) if first is None or dtype == first.dtype]
    random, step = builder.random, chain[0]
    for _ in range(_DRAFTS if rows else 0):
        pins = {**generator.one_of(_STYLES, random), **step.pins}
        plan = Plan(step.table, generator.one_of(rows, random), builder.target, generator.new_seed(random), pins)
        draft = plan.draft(first.shape if first else None)
        if draft and all(size > 0 for each in tensors_of(draft) for size in each.shape if each.dtype != "shape"):
            yield from [draft] if elements(tensors_of(draft)) <= _MOST_ELEMENTS else ()


def _input(builder: Builder, values: Mapping[str, Value], chain: Sequence[Step]) -> Tensor:
    """Unless the first step says otherwise, it has the first rank that a later one needs, or is an image."""
    argument = chain[0].table.inputs[0]
    ranges = (step.table.inputs[0].rank_range(builder.target.limits) for step in chain)
    rank = next((least for least, most in ranges if least == most), 4)
    first = replace(chain[0], pins={f"rank({argument.shape})": rank, **chain[0].pins})
    for draft in _drafts(builder, [first, *chain[1:]], None):
        tensor = draft.operands[argument.name][0]
        names = expressions.dimensions(argument.shape)
        named = tuple(values.get(name, size) for name, size in zip(names, tensor.shape, strict=False))
        shape = values.get(argument.name) or values.get(argument.shape) or named or tensor.shape
        sizes = [size for size in shape if isinstance(size, int) and size > 0] if isinstance(shape, tuple) else [0]
        if 0 < prod(sizes) <= _MOST_ELEMENTS:
            return builder.input(tensor.dtype, tuple(sizes))
    raise Unbuildable


def _applied(builder: Builder, tensor: Tensor, values: Mapping[str, Value], chain: Sequence[Step]) -> Tensor:
    fitting = (draft for draft in _drafts(builder, chain, tensor) if _has(draft, values))
    for _, draft in zip(range(_RUNS), fitting, strict=False):
        for name, value in values.items():
            if isinstance(value, int) and name in draft.operands and draft.arguments[name].category == "input":
                draft.operands[name] = [builder.filled(draft.operands[name][0], value)]
        if result := builder.add(draft, tensor, chain[0]):
            return result
    raise Unbuildable


def _has(draft: Draft, values: Mapping[str, Value]) -> bool:
    """A pin is only a wish, and flags have none. The values of tensor operands are set afterwards."""
    facts: dict[str, object] = {}
    for name, (first, *_) in draft.operands.items():
        if first.dtype == "shape" and first.data:
            facts[name] = tuple(first.data.values())
        elif isinstance(values.get(name), tuple):
            facts[name] = first.shape
    facts |= draft.symbols | draft.attributes | draft.shapes
    return all(facts[name] == value for name, value in values.items() if name in facts and name not in draft.types)
