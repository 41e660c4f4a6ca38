"""What generated checks run on: the call that they examine, and the functions of the constraint language.

A check asks "does this rule certainly fail?", using only `and` and `or` over comparisons. Whatever is computed
from an Unknown is unknown and counts as false, so a rule never fails on a guess and the others still report.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import isfinite, isnan, prod
from typing import Any

_MOST_SHOWN = 12
_LISTS = (tuple, list, range)


class Unknown:
    """A dimension, shape or value that is not to be had. `on_use` is called when a rule turns on it."""

    __slots__ = ("_on_use",)

    def __init__(self, on_use: Callable[[], None] | None = None) -> None:
        self._on_use = on_use

    def __bool__(self) -> bool:
        if self._on_use:
            self._on_use()
        return False

    def _itself(self, other: object, /) -> Any:
        return self

    def __neg__(self) -> Any:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __floordiv__ = __rfloordiv__ = _itself
    __mod__ = __rmod__ = __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __getitem__ = _itself
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _itself

    def __iter__(self) -> Iterator[Any]:
        yield self

    def __repr__(self) -> str:
        return "?"


UNKNOWN: Any = Unknown()


class Call:
    """One use of an operator, by the names of its arguments. The engine supplies it.

    `shapes` has each tensor's shape, or a list's shapes. `given` has attributes, each list as (type, shape) pairs,
    and each graph as two such lists. `types` has the type variables, and `numbers` the numeric enums and columns.
    `limits` are those of the strictest level.
    """

    __slots__ = ("shapes", "given", "types", "numbers", "limits")
    shapes: dict[str, Any]
    given: dict[str, Any]
    types: dict[str, str]
    numbers: dict[str, Any]
    limits: Mapping[str, int]

    def is_constant(self, name: str) -> bool:
        raise NotImplementedError

    def value(self, name: str) -> Any:
        """The value of an operand that has one element."""
        raise NotImplementedError

    def values(self, name: str) -> Any:
        """An operand's values, in order."""
        raise NotImplementedError

    def elements(self, name: str, count: int) -> Sequence[Any]:
        """The `count` values of a short operand or attribute."""
        raise NotImplementedError

    def bounds(self, name: str) -> Any:
        """An operand's least and greatest value."""
        raise NotImplementedError

    def within(self, name: str, least: Any, greatest: Any) -> Any:
        """Whether all of an operand's values lie in a range."""
        low, high = (bounds := self.bounds(name))[0], bounds[1]
        if low < least or high > greatest:
            return False
        return (low >= least and high <= greatest) or UNKNOWN

    def members(self, name: str) -> Any:
        """Each value that an operand holds, at least once."""
        raise NotImplementedError

    def pairs(self, first: str, second: str) -> Iterable[tuple[Any, Any]]:
        """Each pair of values that broadcasting brings together, if both operands are constants."""
        raise NotImplementedError

    def passed(self, *rules: str) -> bool:
        raise NotImplementedError

    def fail(self, rule: str, detail: str) -> None:
        raise NotImplementedError

    def exceeds(self, rule: str, value: int) -> None:
        """Reports a value that is past the strictest level's limit, and perhaps the target's."""
        raise NotImplementedError

    def fail_without(self, feature: str, rule: str, detail: str) -> None:
        raise NotImplementedError


def _is_unknown(value: object) -> bool:
    # Taking the truth value tells the Unknown that it was needed.
    return isinstance(value, Unknown) and not value


def length(items: Any) -> Any:
    return items if isinstance(items, Unknown) else len(items)


def at(items: Any, index: Any) -> Any:
    """Indexes a list. An element that is missing is unknown, since another rule reports that."""
    if isinstance(items, Unknown):
        return items
    return items[index] if not _is_unknown(index) and -len(items) <= index < len(items) else UNKNOWN


def sliced(items: Any, start: Any, stop: Any) -> Any:
    return UNKNOWN if any(map(_is_unknown, (items, start, stop))) else items[start:stop]


def spread(shape: Any, rank: int) -> Any:
    """The dimensions of a shape that should have this rank."""
    return (UNKNOWN,) * rank if isinstance(shape, Unknown) or len(shape) != rank else shape


def along(source: Any, items: list[Any]) -> Any:
    """A list that was made from `source`, or if that is unknown, nothing: not even its length is known."""
    return source if isinstance(source, Unknown) else tuple(items)


def positions(items: Any) -> Any:
    return items if isinstance(items, Unknown) else range(len(items))


def size(shape: Any) -> Any:
    """The number of elements."""
    return prod(shape)


def quotient(dividend: Any, divisor: Any) -> Any:
    """The tables' `/`. Dividing by zero is left to the rule that forbids it."""
    return UNKNOWN if divisor == 0 else dividend // divisor


def differ(first: Any, second: Any) -> bool:
    """Whether two values, which may be lists, are certain to differ."""
    if first == second:
        return False
    if not (isinstance(first, _LISTS) and isinstance(second, _LISTS)):
        return bool(first != second)
    return len(first) != len(second) or any(map(differ, first, second))


def same(first: Any, second: Any) -> bool:
    """Whether two values, which may be lists, are certain to be equal."""
    if isinstance(first, _LISTS) and isinstance(second, _LISTS):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second)


def among(value: Any, items: Any) -> Any:
    answer: Any = False
    for item in items:
        if equal := value == item:
            return True
        answer = answer if equal is False else equal
    return answer


def smaller(first: Any, second: Any) -> Any:
    return UNKNOWN if _is_unknown(first) or _is_unknown(second) else min(first, second)


def larger(first: Any, second: Any) -> Any:
    return UNKNOWN if _is_unknown(first) or _is_unknown(second) else max(first, second)


def magnitude(value: Any) -> Any:
    return UNKNOWN if _is_unknown(value) else abs(value)


def replaced(shape: Any, axis: Any, *dimensions: Any) -> Any:
    """The shape with its dimension at `axis` replaced by those given, or by none."""
    if _is_unknown(shape) or _is_unknown(axis) or not -len(shape) <= axis < len(shape):
        return UNKNOWN
    axis %= len(shape)
    return (*shape[:axis], *dimensions, *shape[axis + 1 :])


def broadcast(*shapes: Any) -> Any:
    """The shape that these stretch to, given that they can."""
    if _are_alike(shapes):
        return shapes[0]
    if any(map(_is_unknown, shapes)):
        return UNKNOWN
    return tuple(map(_stretched, zip(*shapes, strict=False)))


def _are_alike(shapes: tuple[Any, ...]) -> bool:
    return bool(shapes) and isinstance(shapes[0], tuple) and shapes.count(shapes[0]) == len(shapes)


def _stretched(dimensions: tuple[Any, ...]) -> Any:
    result = 1
    for dimension in dimensions:
        if isinstance(dimension, Unknown):
            result = UNKNOWN
        elif dimension != 1:
            return dimension
    return result


def broadcastable(*shapes: Any) -> bool:
    if _are_alike(shapes):
        return True
    for column in zip(*[shape for shape in shapes if not _is_unknown(shape)], strict=False):
        stretched = _stretched(column)
        for dimension in column:
            if dimension != 1 and dimension != stretched:
                return False
    return True


def distinct(values: Any, run: Any) -> Any:
    """Whether no value repeats within any run of `run` values."""
    if _is_unknown(values) or _is_unknown(run) or run < 1:
        return UNKNOWN
    runs = (values[start : start + run] for start in range(0, len(values), run))
    return all(len(set(each)) == len(each) for each in runs)


def power_of_two(value: Any) -> Any:
    return UNKNOWN if _is_unknown(value) else value > 0 and value & (value - 1) == 0


def is_nan(value: Any) -> Any:
    return UNKNOWN if _is_unknown(value) else isinstance(value, float) and isnan(value)


def is_finite(value: Any) -> Any:
    return UNKNOWN if _is_unknown(value) else not isinstance(value, float) or isfinite(value)


def is_integer(dtype: str) -> bool:
    return dtype[:1] == "i" and dtype[1:].isdecimal() and len(dtype) <= 3


def bits(dtype: str) -> Any:
    """The width of an integer type."""
    return int(dtype[1:]) if is_integer(dtype) else UNKNOWN


def fits(value: Any, dtype: str) -> Any:
    """Whether a signed integer type holds the value."""
    if not is_integer(dtype) or _is_unknown(value):
        return UNKNOWN
    half = 1 << (bits(dtype) - 1)
    return -half <= value < half


def block(dtype: str) -> int:
    """How many elements share a scale: 1 unless the type is block-scaled."""
    digits = dtype.partition("_")[0].removeprefix("bs")
    return int(digits) if dtype.startswith("bs") and digits.isdecimal() else 1


def show(value: Any) -> str:
    """A list as a message gives it: `[1, 8]`, or `[i8[1, 8], bool[]]`."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    if not isinstance(value, _LISTS):
        return str(value)
    if len(value) == 2 and isinstance(value[0], str):
        return value[0] + ("[*]" if isinstance(value[1], Unknown) else show(value[1]))
    rest = ", ..." if len(value) > _MOST_SHOWN else ""
    return f"[{', '.join(map(show, value[:_MOST_SHOWN]))}{rest}]"
