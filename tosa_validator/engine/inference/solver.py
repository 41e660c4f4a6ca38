"""Finds the ranks and sizes that one node's rules leave no choice about."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tosa_validator.engine.graph_faults import GraphFault
from tosa_validator.engine.inference.shape_trials import Trials, least_size
from tosa_validator.engine.inference.sizes import OtherSize
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Tensor

# No level has a tensor this large, and larger numbers would only grow further.
_MOST_BITS = 128


class NoSizeError(Exception):
    """Raised when a rule fails whatever the unknown sizes are. `fault` is one such failure."""

    def __init__(self, fault: GraphFault) -> None:
        super().__init__(fault.detail)
        self.fault = fault


def solve(trials: Trials, may_go_on: Callable[[], bool]) -> None:
    """Fills in `trials.shapes`. Raises NoSizeError."""
    before = None
    while before != trials.shapes:
        before = dict(trials.shapes)
        if fault := trials.fault({}):
            raise NoSizeError(fault)
        for tensor in before:
            if tensor.data is not None:  # Its values were counted by the shape that it has.
                continue
            if before[tensor] is None and may_go_on():
                _choose(trials, tensor, ((UNKNOWN_DIMENSION,) * rank for rank in trials.ranks(tensor)))
            for axis, size in enumerate(trials.shapes[tensor] or ()):
                if size == UNKNOWN_DIMENSION and may_go_on():
                    _solve_size(trials, tensor, axis)


def _solve_size(trials: Trials, tensor: Tensor, axis: int) -> None:
    shape = trials.shapes[tensor] or ()

    def with_size(size: Any) -> tuple[Any, ...]:
        return (*shape[:axis], size, *shape[axis + 1 :])

    other = OtherSize(least_size(tensor))
    if not (fault := trials.fault({tensor: with_size(other)})):
        return
    if not other.compared:
        raise NoSizeError(fault)
    if max(other.compared).bit_length() <= _MOST_BITS:
        _choose(trials, tensor, map(with_size, other.compared))


def _choose(trials: Trials, tensor: Tensor, shapes: Iterable[tuple[int, ...]]) -> None:
    """Gives the tensor the one candidate shape that passes, if just one does. Raises NoSizeError if all fail."""
    passing, faults = [], []
    for shape in shapes:
        if fault := trials.fault({tensor: shape}):
            faults.append(fault)
        else:
            passing.append(shape)
        if len(passing) > 1:
            return
    if passing:
        trials.shapes[tensor] = passing[0]
    elif faults:
        raise NoSizeError(faults[0])
