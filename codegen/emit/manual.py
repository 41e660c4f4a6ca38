"""Fills in the tables of the manual that only restate code. The rest of each page is written by hand."""

from __future__ import annotations

import re

from codegen.emit.validator_copy import output_of
from codegen.project import Project
from tosa_language.errors import SpecError

_PLACE = re.compile(r"(?P<start><!-- generated: (?P<name>[^>]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def generate(project: Project, earlier: dict[str, str]) -> dict[str, str]:
    tables = output_of("codegen.emit.manual_tables", project, earlier)
    paths = sorted((project.root / "docs").glob("*.md"))
    pages = {f"docs/{path.name}": text for path in paths if _PLACE.search(text := path.read_text("utf-8"))}
    placed = {place["name"] for text in pages.values() for place in _PLACE.finditer(text)}
    if unmatched := sorted(placed ^ tables.keys()):
        raise SpecError(f"a table and its `<!-- generated: NAME -->` in docs/ must both exist: {', '.join(unmatched)}")
    return {
        name: _PLACE.sub(lambda place: f"{place['start']}\n{tables[place['name']]}\n\n", text)
        for name, text in pages.items()
    }
