"""Bounds how many values of constants the rules read, since a small file can name a long constant many times."""

from __future__ import annotations

from tosa_validator.core import limits
from tosa_validator.graph.constants import Constant

# One node's rules may read a constant a few times. Past that, all the nodes of a graph share an allowance of values.
_FREE_READS = 8
_REREADING_ALLOWANCE = 8 * limits.MAX_FOLDED_ELEMENTS


class ReadingBudget:
    def __init__(self) -> None:
        self._reads: dict[Constant, int] = {}
        self._allowance = _REREADING_ALLOWANCE

    def may_read(self, data: Constant, cost_of_a_value: int) -> bool:
        self._reads[data] = self._reads.get(data, 0) + 1
        return self._reads[data] <= _FREE_READS or self.may_spend(cost_of_a_value * data.count)

    def may_spend(self, values: int) -> bool:
        self._allowance -= values
        return self._allowance >= 0
