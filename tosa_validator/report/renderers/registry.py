"""The formats that reports are shown in."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from tosa_validator.core import lazy
from tosa_validator.report.data import ReportData


class Renderer(NamedTuple):
    """A report format. `function` names a function from reports to text, which is imported on first use.

    `suffixes` choose it for an output file. Listing a file's operators takes time, so the command does that only
    for a renderer that `shows_operators`.
    """

    name: str
    suffixes: tuple[str, ...]
    function: str
    shows_operators: bool

    def render(self, reports: Sequence[ReportData], **view: object) -> str:
        text: str = lazy.load(self.function)(reports, **view)
        return text


# The one that is for people at a terminal, and takes a `view`.
TEXT = Renderer("text", (), "report.renderers.text_page:render", shows_operators=False)
RENDERERS = {
    each.name: each
    for each in (
        TEXT,
        Renderer("json", (".json",), "report.json_writer:render", shows_operators=True),
        Renderer("sarif", (".sarif",), "report.renderers.sarif:render", shows_operators=False),
        Renderer("junit", (".xml",), "report.renderers.junit:render", shows_operators=False),
        Renderer("html", (".html", ".htm"), "report.renderers.html:render", shows_operators=True),
    )
}


def renderer_for(output: str | None) -> Renderer:
    suffix = os.path.splitext(output or "")[1].lower()
    return next((each for each in RENDERERS.values() if suffix in each.suffixes), TEXT)
