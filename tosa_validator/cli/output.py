"""Standard output and standard error. Everything is flushed at once, so that a failure is seen where it happens."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from tosa_validator.core.errors import OutputError
from tosa_validator.report.page import Page
from tosa_validator.report.wording import printable


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour() -> bool:
    """Whether standard output is a terminal, and the user has not said no."""
    return is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


def new_page() -> Page:
    return Page(wants_colour())


def show(page: Page) -> None:
    if text := page.text():
        emit(text + "\n")


def emit(text: str) -> None:
    with _standard_output() as stream:
        stream.write(text)


def emit_document(text: str) -> None:
    """Writes a format that is UTF-8 whatever the terminal's encoding is."""
    with _standard_output() as stream:
        stream.flush()
        stream.buffer.write(text.encode())


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    if sys.stdout is None:
        raise OutputError("standard output is closed")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write to standard output: {error.strerror}") from None


def warn(line: str) -> None:
    to_stderr(printable(line) + "\n")


def to_stderr(text: str) -> None:
    # If this fails there is nowhere left to say so, and the exit status still stands.
    with suppress(OSError):
        if sys.stderr is not None:
            sys.stderr.write(text)
            sys.stderr.flush()
