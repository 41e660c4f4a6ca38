"""Runs the file that --constraints names.

Only a flag can ask for this. Were it a setting, a check in someone else's checkout would run their code.
"""

import runpy
from collections.abc import Sequence
from traceback import extract_tb
from types import TracebackType

from tosa_validator.errors import UsageError, ValidatorError
from tosa_validator.user_constraints import Constraint


class Blame:
    """A `with` block around the user's code. Left alone, its failure would end the process with a verdict's status."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        frames = [frame for frame in extract_tb(traceback) if frame.filename == self._path]
        if error and frames and not isinstance(error, KeyboardInterrupt | BrokenPipeError):
            cause = error if isinstance(error, ValidatorError) else f"{type(error).__name__}: {error}"
            raise UsageError(f"{self._path}, line {frames[-1].lineno}: {cause}") from None


def load_constraints(path: str) -> Sequence[Constraint]:
    try:
        with Blame(path):
            constraints = runpy.run_path(path).get("CONSTRAINTS")
    except (OSError, SyntaxError, ImportError) as error:
        raise UsageError(f"cannot run {path}: {error}") from None
    if not isinstance(constraints, list | tuple) or not constraints:
        raise UsageError(f"{path} must set CONSTRAINTS to a list of functions")
    return constraints
