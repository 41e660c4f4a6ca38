"""The types and errors that the runners share. A run is a list of calls, through which state is carried.

A call is given an array for each input, and gives one for each output.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy.typing as npt

from tosa_validator.core.errors import RunError

Array: TypeAlias = npt.NDArray[Any]
Calls: TypeAlias = Sequence[Sequence[npt.ArrayLike]]
Results: TypeAlias = list[list[Array]]

_QUOTED_CHARACTERS = 400


class OutOfTime(RunError):
    """A runtime ran out of time, so other inputs are not worth trying."""


def one_line(said: str) -> str:
    """The start of what a runtime printed, which is where it names the cause, less its remarks."""
    causes = (line for line in said.splitlines() if not line.startswith(("INFO:", "WARNING:")))
    line = " ".join(" ".join(causes).split())
    return line if len(line) <= _QUOTED_CHARACTERS else line[:_QUOTED_CHARACTERS] + "..."
