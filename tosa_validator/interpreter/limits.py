"""The time and the memory that one call of a graph may take."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf
from time import monotonic

from tosa_validator.interpreter.errors import LimitError

# When the call must end, and how many seconds it was given.
_deadline: ContextVar[tuple[float, float]] = ContextVar("deadline", default=(inf, inf))


@dataclass(frozen=True)
class Limits:
    """`memory` is in bytes. It covers the tensors that are still needed, and one operator's working space."""

    seconds: float = 60
    memory: int = 4 << 30


@contextmanager
def timed(seconds: float) -> Iterator[None]:
    """Sets the deadline that `check_time` holds to within the block."""
    token = _deadline.set((monotonic() + seconds, seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    """Raises LimitError after the deadline. Every loop whose length the graph chooses calls it."""
    deadline, seconds = _deadline.get()
    if monotonic() > deadline:
        raise LimitError(f"it did not finish within the time limit of {seconds:g} s")
