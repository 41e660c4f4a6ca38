"""A progress bar on standard error."""

import sys
import time

from tosa_validator.cli.output import is_terminal, to_stderr

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_WIDTH = 30
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """Call it with the steps done and their total. It shows on a terminal only, once a run proves long."""

    def __init__(self) -> None:
        self._wanted = is_terminal(sys.stderr)
        self._drawn = False
        self._due = time.monotonic() + _QUIET_SECONDS

    def __call__(self, done: int, total: int) -> None:
        if self._wanted and total and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            self._drawn = True
            to_stderr(f"{_ERASE_LINE}[{'#' * (_WIDTH * done // total):<{_WIDTH}}] {done:,}/{total:,}")

    def tell(self, step: str) -> None:
        """Shows a step of a run whose length is not known."""
        if self._wanted:
            self._drawn = True
            to_stderr(f"{_ERASE_LINE}{step}...")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._drawn:
            to_stderr(_ERASE_LINE)
