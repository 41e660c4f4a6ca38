"""Bounds the time and memory that go into computing constants, for one check or one export.

A constant is computed whenever anything asks for its values: a mapping, a rule or a writer. So the constants
themselves charge, to a budget that is ambient, and no caller can forget to.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError

# Work is counted in bytes that are filled in bulk. A value costs more if it becomes a Python number, and more again
# if Python code works it out.
UNPACKED_VALUE = 4
WORKED_OUT_VALUE = 32

_left: ContextVar[int | None] = ContextVar("work_left", default=None)


@contextmanager
def budgeted(file_size: int | None) -> Iterator[None]:
    """Limits the work done within the block in proportion to a file's size. None sets no limit."""
    token = _left.set(None if file_size is None else limits.MAX_EXTRA_WORK + limits.MAX_WORK_PER_BYTE * file_size)
    try:
        yield
    finally:
        _left.reset(token)


def charge(work: int) -> None:
    """Counts work, best before it is done, and raises UnreadableError once the budget is spent."""
    left = _left.get()
    if left is None:
        return
    if work > left:
        raise UnreadableError(
            "past a limit: its constants expand to far more than the file holds. "
            "Make the largest that it generates, such as a RANGE or a FILL, smaller or an input"
        )
    _left.set(left - work)
