"""The form of the generated accuracy rules, which say how far from the true result an output may be."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from types import SimpleNamespace
from typing import Any, TypeAlias

from tosa_rules.loading import module

# The values of the names in a formula, which its caller supplies for one node.
Terms: TypeAlias = SimpleNamespace
Formula: TypeAlias = Callable[[Terms], Any]

SPECIAL_INPUTS = (float("-inf"), float("inf"), -0.0, 0.0)


@dataclass(frozen=True)
class AccuracyRule:
    """One rule of spec/accuracy.toml. Its `kind` says in what unit `error` is, and it applies `when` that holds."""

    name: str
    kind: str
    meaning: str
    _: KW_ONLY
    when: Formula = lambda at: True
    error: Formula = lambda at: 0
    error_towards_zero: Formula | None = None
    variance: Formula = lambda at: 0
    may_order_zeros: bool = False
    only_rounds: bool = False
    keeps_sign: bool = False


@dataclass(frozen=True)
class AccuracyTable:
    """By operator: the `rules` to try in turn, a dot product's length, and the results for `SPECIAL_INPUTS`."""

    rules: dict[str, tuple[AccuracyRule, ...]]
    lengths: dict[str, Formula]
    special: dict[str, tuple[float, ...]]


def accuracy_table(version: str) -> AccuracyTable:
    table: AccuracyTable = module(version, "_accuracy").ACCURACY
    return table
