"""What reading a file gives."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Model
from tosa_validator.graph.nodes import Graph


class Part:
    """A model or a graph in a file. It has a `name` only in a format that can hold several.

    `findings` are what the file around it says about it. With no `content`, it is something that can be named but
    not checked, and those findings are all there is.
    """

    __slots__ = ("content", "name", "findings")

    def __init__(
        self, content: Model | Graph | None, name: str | None = None, findings: Sequence[Finding] = ()
    ) -> None:
        self.content = content
        self.name = name
        self.findings = findings
