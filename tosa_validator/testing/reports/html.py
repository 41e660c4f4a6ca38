"""The report as one page with no script: a table of operators against types, which links to the failures."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from tosa_validator.core.findings import counted
from tosa_validator.graph.element_types import ELEMENT_TYPES
from tosa_validator.report.renderers import html as check_page
from tosa_validator.report.renderers.html import digest
from tosa_validator.report.wording import printable
from tosa_validator.testing.groups import Group, groups_of
from tosa_validator.testing.reports.summary import Summary
from tosa_validator.testing.reports.text import in_full
from tosa_validator.testing.results import FAILURES, Result
from tosa_validator.version import __version__

_ILLEGAL = "illegal graphs"
_STYLE = """
.matrix td, .matrix th { min-width: 0; padding: 3px 10px; white-space: nowrap; }
.matrix td { text-align: right; color: var(--tone); background: var(--fill); }
.matrix thead th { position: sticky; top: 0; text-align: right; background: var(--page); }
.matrix a { color: inherit; font-weight: bold; }
.finding pre { margin: 8px 0; white-space: pre-wrap; }
.finding pre:target { outline: 2px solid var(--chosen); }
"""


def render(summary: Summary) -> str:
    style = files(check_page.__package__).joinpath("report.css").read_text("utf-8") + _STYLE
    policy = f"default-src 'none'; style-src '{digest(style)}'"
    anchors = {result.case.name: f"case-{at}" for at, result in enumerate(summary.results)}
    groups = groups_of(summary.results, summary.results)
    mended = [result for result in summary.news if not result.failed]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{_text(summary.headline())}</title>\n<style>{style}</style></head>\n<body>",
            f"<h1>{_text(summary.headline())}</h1>",
            f"<p><code>{_text(summary.backend)}</code> on <code>{_text(summary.folder)}</code></p>",
            *(f"<p>{_text(note)}</p>" for note in summary.notes()),
            "<p>Each cell has the cases that passed, of those that were run. Yellow failures are known.</p>",
            _table([each for each in summary.results if each.outcome != "skipped"], anchors),
            *(_section(summary, _title(group), group.results, anchors) for group in groups),
            _section(summary, "No longer failing", mended, anchors) if mended else "",
            f"<footer>tosa-validator {__version__}</footer>\n</body></html>\n",
        ]
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _table(results: Sequence[Result], anchors: dict[str, str]) -> str:
    cells: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        column = (result.subject.type or "no type") if result.case.kind == "legal" else _ILLEGAL
        cells.setdefault((result.subject.operator, column), []).append(result)
    used = dict.fromkeys(column for _, column in cells)
    columns = sorted((x for x in {**ELEMENT_TYPES, **used} if x in used), key=lambda column: column == _ILLEGAL)
    head = "".join(f'<th scope="col">{_text(column)}</th>' for column in columns)
    rows = (
        f'<tr><th scope="row">{_text(row)}</th>{"".join(_cell(cells.get((row, x)), anchors) for x in columns)}</tr>\n'
        for row in sorted({operator for operator, _ in cells})
    )
    return f'<table class="matrix"><thead><tr><th></th>{head}</tr></thead>\n<tbody>{"".join(rows)}</tbody></table>'


def _cell(results: Sequence[Result] | None, anchors: dict[str, str]) -> str:
    if results is None:
        return "<td></td>"
    text = f"{sum(not each.failed for each in results)}/{len(results)}"
    if notable := [each for each in results if each.is_news] or [each for each in results if each.failed]:
        text = f'<a href="#{anchors[notable[0].case.name]}">{text}</a>'
    return f'<td class="{_tone(results)}">{text}</td>'


def _tone(results: Sequence[Result]) -> str:
    if any(each.is_news for each in results):
        return "violates"
    return "accepted" if any(each.failed for each in results) else "conforms"


def _title(group: Group) -> str:
    return f"{group.operator}: {counted(len(group.results), 'case')} {FAILURES[group.outcome]}: {group.cause}"


def _section(summary: Summary, title: str, results: Sequence[Result], anchors: dict[str, str]) -> str:
    cases = "".join(f'<pre id="{anchors[x.case.name]}">{escape(in_full(x, summary))}</pre>' for x in results)
    return f'<details class="finding {_tone(results)}"><summary>{_text(title)}</summary>{cases}</details>'
