"""Runs the file that --constraints names.

Only a flag can ask for this. Were it a setting, a check in someone else's checkout would run their code.
"""

import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from traceback import extract_tb

from tosa_validator.core.errors import UsageError, ValidatorError
from tosa_validator.devices.user_constraints import Constraint


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Turns a failure in the user's file into a UsageError, lest it end the process with a verdict's status."""
    try:
        yield
    except (KeyboardInterrupt, BrokenPipeError):
        raise
    except BaseException as error:
        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename == path]
        if not frames:
            raise
        cause = error if isinstance(error, ValidatorError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"{path}, line {frames[-1].lineno}: {cause}") from None


def load_constraints(path: str) -> tuple[Sequence[Constraint], list[str]]:
    """The constraints, and the files that they come from: this one, and the modules that it imports."""
    imported = set(sys.modules)
    try:
        with blaming(path):
            constraints = runpy.run_path(path).get("CONSTRAINTS")
    except (OSError, SyntaxError, ImportError) as error:
        raise UsageError(f"cannot run {path}: {error}") from None
    if not isinstance(constraints, list | tuple) or not constraints:
        raise UsageError(f"{path} must set CONSTRAINTS to a list of functions")
    files = (getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - imported)
    return constraints, [path, *(each for each in files if isinstance(each, str))]
