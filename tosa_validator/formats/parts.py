"""What reading a file gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.formats.source import Window
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.nodes import Graph


class Part:
    """A model or a graph in a file. It has a `name` only in a format that can hold several.

    `findings` are what the file around it says about it. With no `content`, it is something that can be named but
    not checked, and those findings are all there is. `method` is the method of a program that it belongs to.

    `before_1_0` are the operators that are written as they were before that version of TOSA. `npus` are those
    that its delegates are already compiled for.
    """

    __slots__ = ("content", "name", "findings", "method", "before_1_0", "npus")

    def __init__(
        self,
        content: Model | Graph | None,
        name: str | None = None,
        findings: Sequence[Finding] = (),
        method: str | None = None,
        before_1_0: Sequence[Location] = (),
    ) -> None:
        self.content = content
        self.name = name
        self.findings = findings
        self.method = method
        self.before_1_0 = before_1_0
        self.npus: Sequence[str] = ()


@contextmanager
def within(part: str | None) -> Iterator[None]:
    """Puts the name of a part, if it has one, before the message of an error about it."""
    try:
        yield
    except (UnreadableError, UsageError) as error:
        if part is None:
            raise
        raise type(error)(f"in {part}: {error}") from None


@contextmanager
def blaming_transfer(data: Window) -> Iterator[None]:
    """If a binary file cannot be read because something took it for text, gives that as the cause."""
    try:
        yield
    except UnreadableError:
        from tosa_validator.formats.foreign import transfer_damage

        if cause := transfer_damage(data):
            raise UnreadableError(cause) from None
        raise
