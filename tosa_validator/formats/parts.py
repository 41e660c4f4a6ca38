"""The parts, each a model or a graph, that reading a file gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.limits import MAX_NAME_LENGTH
from tosa_validator.formats.foreign import transfer_damage
from tosa_validator.formats.source import Window
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.nodes import Graph


@dataclass(eq=False)
class Part:
    """A model or a graph in a file. It has a `name` only in a format that can hold several.

    `findings` are what the file around it says about it. With no `content`, it is something that can be named but
    not checked, and those findings are all there is. `method` is the method of a program that it belongs to.

    `before_1_0` are the operators that are written as they were before that version of TOSA. `npus` are those
    that its delegates are already compiled for. `data` is the .tflite file of a model in a bundle.
    """

    content: Model | Graph | None
    name: str | None = None
    findings: Sequence[Finding] = ()
    method: str | None = None
    before_1_0: Sequence[Location] = ()
    npus: Sequence[str] = ()
    data: Window | None = None


class PartList:
    """The parts of one file, each under a name of its own. At most `limit` of them may be models or graphs."""

    def __init__(self, limit: int, what: str) -> None:
        self.parts: list[Part] = []
        self._limit = limit
        self._what = what
        self._contents = 0
        self._uses: Counter[str] = Counter()

    def new_name(self, wanted: str) -> str:
        """Makes a name unique by adding a number, since findings and `--part` tell parts apart by name."""
        name = wanted = wanted[:MAX_NAME_LENGTH] or "unnamed"
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}#{self._uses[wanted]}"
        self._uses[name] = 1
        return name

    def add(
        self, name: str, content: Model | Graph | None, findings: Sequence[Finding] = (), method: str | None = None
    ) -> None:
        self._contents += content is not None
        if self._contents > self._limit:
            raise UnreadableError(f"past a limit: the file holds more than {self._limit:,} {self._what}")
        self.parts.append(Part(content, name, findings, method))

    def add_model(self, name: str, model: Model, data: Window) -> None:
        self.add(name, model)
        self.parts[-1].data = data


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
        if cause := transfer_damage(data):
            raise UnreadableError(cause) from None
        raise
