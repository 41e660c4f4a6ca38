"""Unknown sizes of which a little is known, for the generated checks to compute with."""

from __future__ import annotations

from math import gcd
from typing import Any

from tosa_rules.language import UNKNOWN, Unknown


class Size(Unknown):
    """One of `least`, `least + step`, `least + 2 * step` and so on.

    A comparison is true if it holds for them all, and otherwise unknown, so a rule fails only if no size would do.
    """

    __slots__ = ("least", "step")

    def __init__(self, least: int = 1, step: int = 1) -> None:
        super().__init__()
        self.least = least
        self.step = step

    def __add__(self, other: object) -> Any:
        least, step = _terms(other)
        return UNKNOWN if least is None else Size(self.least + least, gcd(self.step, step))

    def __sub__(self, other: object) -> Any:
        return self + -other if isinstance(other, int) else UNKNOWN

    def __mul__(self, other: object) -> Any:
        least, step = _terms(other)
        if least is None or least < 0 or (step and self.least < 0):
            return UNKNOWN
        if least == step == 0:
            return 0
        return Size(self.least * least, gcd(self.least * step, self.step * least, self.step * step))

    def __floordiv__(self, other: object) -> Any:
        if not isinstance(other, int) or other < 1:
            return UNKNOWN
        return Size(self.least // other, 1 if self.step % other else self.step // other)

    def __mod__(self, other: object) -> Any:
        return self.least % other if isinstance(other, int) and other > 0 and self.step % other == 0 else UNKNOWN

    def __ne__(self, other: object) -> Any:
        least, step = _terms(other)
        if least is None:
            return UNKNOWN
        return (not step and least < self.least) or (least - self.least) % gcd(self.step, step) != 0 or UNKNOWN

    def __gt__(self, other: object) -> Any:
        return (isinstance(other, int) and self.least > other) or UNKNOWN

    def __ge__(self, other: object) -> Any:
        return (isinstance(other, int) and self.least >= other) or UNKNOWN

    def __neg__(self) -> Any:
        return UNKNOWN

    def _unknown(self, other: object, /) -> Any:
        return UNKNOWN

    __radd__ = __add__
    __rmul__ = __mul__
    # An Unknown gives itself for these, which would claim too much here.
    __rsub__ = __rfloordiv__ = __rmod__ = __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _unknown
    __lt__ = __le__ = __eq__ = _unknown


class OtherSize(Size):
    """A size that differs from every number that it is compared with, and lists those in `compared`.

    If a rule fails on it, that rule fails on every size but those.
    """

    __slots__ = ("compared",)

    def __init__(self, least: int) -> None:
        super().__init__(least)
        self.compared: dict[int, None] = {}

    def __ne__(self, other: object) -> Any:
        if not isinstance(other, int):
            return UNKNOWN
        if other >= self.least:
            self.compared[other] = None
        return True


def _terms(value: object) -> tuple[int | None, int]:
    """The least and the step of a size or a number."""
    if isinstance(value, Size):
        return value.least, value.step
    return (value if isinstance(value, int) else None), 0
