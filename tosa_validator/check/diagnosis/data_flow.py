"""Which operators of a subgraph depend on which."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from tosa_validator.check.diagnosis.macs import does_macs
from tosa_validator.check.edges import Flow
from tosa_validator.formats.tflite.model import Model, Operator, callees

T = TypeVar("T")


def upstream(flow: Flow, operators: Iterable[Operator]) -> set[Operator]:
    """These operators, and all that they depend on."""
    return reached(operators, lambda op: (flow.writer[each] for each in op.inputs if each and each in flow.writer))


def downstream(flow: Flow, operators: Iterable[Operator]) -> set[Operator]:
    """These operators, and all that depend on them."""
    return reached(operators, lambda op: (reader for each in op.outputs for reader in flow.readers[each]))


def lie_at_the_ends(flows: Sequence[Flow], operators: Sequence[Operator]) -> bool:
    """Whether the model has a body that does most of the work, with none of these operators in its midst."""
    flow, chosen = flows[0], set(operators)
    body = [op for op in flow.subgraph.operators if does_macs(op) and op not in chosen]
    if len(flows) > 1 or len(body) <= sum(map(does_macs, operators)):
        return False
    return chosen.isdisjoint(upstream(flow, body) & downstream(flow, body))


def subgraphs_run_by(model: Model, operators: Iterable[Operator]) -> set[int]:
    def called(callers: Iterable[Operator]) -> list[int]:
        return [index for op in callers for _, index in callees(op) if 0 <= index < len(model.subgraphs)]

    return reached(called(operators), lambda index: called(model.subgraphs[index].operators))


def reached(start: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> set[T]:
    found = set(start)
    pending = list(found)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found
