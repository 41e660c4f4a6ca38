"""The process that runs native code on a file's bytes, since that code aborts or exits on some."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

_Result = TypeVar("_Result")


class ChildProcess(Protocol):
    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a module's function there. Raises ValidatorError if that fails, crashes, or takes too long."""
