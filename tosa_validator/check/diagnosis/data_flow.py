"""Which operators of a subgraph depend on which."""

from collections.abc import Callable, Iterable

from tosa_validator.check.edges import Flow
from tosa_validator.formats.tflite.model import Operator


def upstream(flow: Flow, operators: Iterable[Operator]) -> set[Operator]:
    """These operators, and all that they depend on."""
    return reached(operators, lambda op: (flow.writer[each] for each in op.inputs if each and each in flow.writer))


def downstream(flow: Flow, operators: Iterable[Operator]) -> set[Operator]:
    """These operators, and all that depend on them."""
    return reached(operators, lambda op: (reader for each in op.outputs for reader in flow.readers[each]))


def reached(start: Iterable[Operator], neighbours: Callable[[Operator], Iterable[Operator]]) -> set[Operator]:
    found = set(start)
    pending = list(found)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found
