"""Standard output and standard error. Everything is flushed at once, so that a failure is seen where it happens."""

from __future__ import annotations

import os
import sys

from tosa_validator.errors import OutputError
from tosa_validator.render.terminal import Page
from tosa_validator.render.wording import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def new_page() -> Page:
    """A page for standard output, in colour if that is a terminal and the user has not said no."""
    return Page(colour=is_terminal(sys.stdout) and not os.environ.get("NO_COLOR"))


def show(page: Page) -> None:
    if text := page.text():
        emit(text + "\n")


def emit(text: str, encoding: str | None = None) -> None:
    """Write to standard output, in its own encoding unless the format has one."""
    if sys.stdout is None:
        raise OutputError("standard output is closed")
    try:
        sys.stdout.flush()
        pending = memoryview(text.encode(encoding or sys.stdout.encoding, "backslashreplace"))
        while pending:  # An unbuffered stream may take a part only.
            pending = pending[sys.stdout.buffer.write(pending) or 0 :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write to standard output: {error.strerror}") from None


def warn(line: str) -> None:
    to_stderr(printable(line) + "\n")


def to_stderr(text: str) -> None:
    try:
        if sys.stderr is not None:
            sys.stderr.write(text)
            sys.stderr.flush()
    except OSError:
        pass  # There is nowhere left to say so, and the exit status still stands.
