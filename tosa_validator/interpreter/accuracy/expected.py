"""What one output may be, and the verdict on what another implementation gave for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tosa_rules.accuracy import AccuracyRule
from tosa_validator.graph.nodes import Tensor
from tosa_validator.interpreter.accuracy.bounds import Bounds, exactly
from tosa_validator.interpreter.accuracy.dot_products import Spread
from tosa_validator.interpreter.arrays import DTYPES, Array

EXACT = AccuracyRule("exact", "exact", "The result is exact.")


@dataclass(frozen=True)
class WrongElement:
    """An element whose `value` is not allowed. The true result is `reference`, with the bounds `low` and `high`."""

    index: tuple[int, ...]
    value: float
    reference: float
    low: float
    high: float

    def __str__(self) -> str:
        allowed = f"from {self.low} to {self.high}" if self.low < self.high else self.low
        return f"at {list(self.index)} it is {self.value}, and must be {allowed}"


@dataclass(frozen=True)
class OutputAccuracy:
    """The verdict on one output. `rule` names the accuracy rule, and `detail` says why it is wrong or unjudged."""

    name: str
    verdict: Literal["allowed", "wrong", "unjudged"]
    rule: str | None
    detail: str = ""
    wrong_count: int = 0
    first_wrong: WrongElement | None = None

    def __str__(self) -> str:
        return f'"{self.name}" is {self.verdict}' + (f": {self.detail}" if self.detail else "")


@dataclass(frozen=True)
class Expected:
    """One output: our own `value` for it, and its bounds under a `rule`. Without a rule, `reason` says why it has none.

    There are `bounds` for each way in which the operands may be read, such as with subnormals flushed, and an element
    may meet any of them. The first are for the operands as they are. `scales` is the output that scales this one.
    A verdict calls it by `name`, or else by its tensor's.
    """

    tensor: Tensor
    value: Array
    rule: AccuracyRule | None = None
    bounds: Sequence[Bounds] = ()
    spread: Spread | None = None
    scales: Tensor | None = None
    reason: str = ""
    name: str = ""

    @classmethod
    def exact(cls, tensor: Tensor, value: Array) -> Expected:
        return cls(tensor, value, EXACT, [exactly(value, tensor.dtype)])

    @property
    def reference(self) -> Array | None:
        """The true result, in float64 unless it is an integer."""
        return self.bounds[0].reference if self.bounds else None

    @property
    def low(self) -> Array | None:
        return self.bounds[0].low if self.bounds else None

    @property
    def high(self) -> Array | None:
        return self.bounds[0].high if self.bounds else None

    @np.errstate(all="ignore")
    def judge(self, values: Array, data_set: int | None = None) -> OutputAccuracy:
        """Judges another implementation's result, which has the type that `arrays.DTYPES` gives.

        If the inputs are one of the specification's six data sets for dot products, `data_set` is its number.
        """
        name, held = self.name or self.tensor.name, DTYPES[self.tensor.dtype]
        rule = self.rule.name if self.rule else None
        if values.shape != self.value.shape:
            detail = f"its shape is {list(values.shape)}, and must be {list(self.value.shape)}"
            return OutputAccuracy(name, "wrong", rule, detail)
        if values.dtype != held and not (self.scales and values.dtype.names):
            return OutputAccuracy(name, "wrong", rule, f"it holds {values.dtype} values, and must hold {held}")
        if self.rule is None:
            return OutputAccuracy(name, "unjudged", None, self.reason)
        is_wrong = self.wrong_elements(values)
        if count := int(np.count_nonzero(is_wrong)):
            first = self._element(values, tuple(map(int, np.unravel_index(is_wrong.argmax(), values.shape))))
            detail = f"{count:,} of {values.size:,} values break the rule {rule}; {first}"
            return OutputAccuracy(name, "wrong", rule, detail, count, first)
        fault = self.spread.fault(values, data_set) if self.spread and data_set is not None else None
        return OutputAccuracy(name, "wrong" if fault else "allowed", rule, fault or "")

    def wrong_elements(self, values: Array) -> Array:
        """Marks the elements that meet none of the bounds."""
        return np.asarray(~np.logical_or.reduce([each.allows(values) for each in self.bounds]))

    def _element(self, values: Array, index: tuple[int, ...]) -> WrongElement:
        bounds = self.bounds[0]
        numbers = [
            np.asarray(each)[index].item()
            for each in (bounds.numbers(values), bounds.reference, bounds.low, bounds.high)
        ]
        if bounds.scale is not None and values.dtype.names:
            numbers = [
                numbers[0] * values["scale"][index].item(),
                *(each * bounds.scale[index].item() for each in numbers[1:]),
            ]
        return WrongElement(index, *numbers)
