"""The suite's cases of several operators."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from tosa_validator.devices.device import Device
from tosa_validator.suite.case import Entry
from tosa_validator.suite.examples import Example, example_of
from tosa_validator.suite.graphs.control import control_graphs
from tosa_validator.suite.graphs.patterns import Pattern, Patterns, built

_TRIES = 6
# A quick suite has one pattern in so many.
_QUICK_STEP = 8
_WHY = "Several operators, which a compiler may fuse."


def several_entries(device: Device, seed: int, operators: Sequence[str], full: bool) -> Iterator[Entry]:
    """With `operators`, only the graphs that have one of them. A case is the same whichever others are left out."""
    for number, pattern in enumerate(Patterns(device, Random(f"{seed} graphs")).all()):
        names = [step.table.name for step in pattern.steps()]
        is_wanted = (full or number % _QUICK_STEP == 0) and (not operators or set(names) & set(operators))
        if is_wanted and (example := _taken(pattern, device, Random(f"{seed} graph {number}"))):
            yield example.entry(f"graph.{number}.{'-'.join(names)}", f"{names[0]}.types", _WHY)
    numbers: Counter[str] = Counter()
    for name, graph, values in control_graphs(device.target):
        numbers[name] += 1
        example = example_of(graph, values, device)
        if example and (not operators or name in operators):
            yield example.entry(f"graph.{name}.{numbers[name]}", f"{name}.types", _WHY)


def _taken(pattern: Pattern, device: Device, random: Random) -> Example | None:
    for _ in range(_TRIES):
        builder = built(pattern, device, random)
        if builder and (example := example_of(builder.graph(), builder.values, device)):
            return example
    return None
