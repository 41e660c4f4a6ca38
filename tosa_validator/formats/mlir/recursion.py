"""Recursion that does not use Python's stack, since regions may nest more deeply than it allows."""

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

# A generator that calls another by yielding it, and is sent back that one's result.
Nested: TypeAlias = Generator["Nested[Any]", Any, T]


def run(outermost: Nested[T]) -> T:
    stack: list[Nested[Any]] = [outermost]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return result  # type: ignore[no-any-return]
