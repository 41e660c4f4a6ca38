"""A graph of operators as SVG, flowing from top to bottom."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from tosa_validator.core.findings import Key, key_of
from tosa_validator.report.operators import OperatorReport, scope_of, sources_of
from tosa_validator.report.wording import is_constant, number, place, printable

_WIDTH, _HEIGHT = 176, 24
_COLUMN, _ROW = 192, 42
_MARGIN = 44
_LONGEST_LABEL = 23

Cell = tuple[int, int]


def draw(operators: Sequence[OperatorReport]) -> str:
    """Draws the operators as SVG. Each box carries its operator's position in `operators` as `data-at`."""
    cells = lay_out(operators)
    height = (max(row for row, _ in cells.values()) + 1) * _ROW + _ROW // 2
    width = max(column for _, column in cells.values()) * _COLUMN + _WIDTH + 2 * _MARGIN
    edges = "".join(_edge(cells[source], cells[key_of(op.location)]) for op in operators for source in sources_of(op))
    boxes = "".join(_box(position, op, cells[key_of(op.location)]) for position, op in enumerate(operators))
    return (
        f'<svg width="{width}" height="{height}" role="img" aria-label="The graph of operators">'
        f'<path class="edges" d="{edges}"/>{boxes}</svg>'
    )


def lay_out(operators: Sequence[OperatorReport]) -> dict[Key, Cell]:
    """A row and a column for each operator, below all that it reads. Each scope lies below the one before."""
    cells: dict[Key, Cell] = {}
    top = 0
    for _, of_scope in groupby(operators, key=scope_of):
        in_order = list(of_scope)
        rows = _rows(in_order)
        next_free: dict[int, int] = {}

        def under_sources(operator: OperatorReport) -> int:
            return min((cells[source][1] for source in sources_of(operator)), default=0)

        def leftmost_first(operator: OperatorReport) -> tuple[bool, bool, int]:
            return not operator.reads_from, is_constant(operator.location), under_sources(operator)

        by_row = sorted(in_order, key=lambda operator: rows[key_of(operator.location)])
        for row, of_row in groupby(by_row, key=lambda operator: rows[key_of(operator.location)]):
            for operator in sorted(of_row, key=leftmost_first):
                column = max(under_sources(operator), next_free.get(row, 0))
                next_free[row] = column + 1
                cells[key_of(operator.location)] = top + row, column
        top += max(rows.values()) + 2
    return cells


def _rows(operators: Sequence[OperatorReport]) -> dict[Key, int]:
    rows: dict[Key, int] = {}
    first_reader: dict[Key, int] = {}
    for operator in operators:
        row = rows[key_of(operator.location)] = max((rows[source] + 1 for source in sources_of(operator)), default=0)
        for source in sources_of(operator):
            first_reader[source] = min(first_reader.get(source, row), row)
    # Constants and dequantized weights belong beside their reader, not all in the top row.
    for operator in operators:
        if not operator.reads_from and (key := key_of(operator.location)) in first_reader:
            rows[key] = first_reader[key] - 1
    return rows


def _corner(cell: Cell) -> tuple[int, int]:
    return _MARGIN + cell[1] * _COLUMN, _ROW // 2 + cell[0] * _ROW


def _edge(source: Cell, reader: Cell) -> str:
    (x1, y1), (x2, y2) = _corner(source), _corner(reader)
    if x1 == x2 and y2 - y1 > _ROW:
        # Round the side of the boxes that lie between.
        y1, y2, bow = y1 + _HEIGHT // 2, y2 + _HEIGHT // 2, x1 - _MARGIN + 8
        return f"M{x1} {y1}C{bow} {y1} {bow} {y2} {x2} {y2}"
    x1, x2, y1 = x1 + _WIDTH // 2, x2 + _WIDTH // 2, y1 + _HEIGHT
    return f"M{x1} {y1}C{x1} {(y1 + y2) // 2} {x2} {(y1 + y2) // 2} {x2} {y2}"


def _box(position: int, operator: OperatorReport, cell: Cell) -> str:
    x, y = _corner(cell)
    mark = "" if operator.status in ("conforms", "unchecked") else "! "
    label = printable(f"{mark}{number(operator.location)} {operator.location.operator}")
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 1] + "…"
    title = printable(f"{place(operator.location)}: {operator.status}")
    return (
        f'<g class="{operator.status}" data-at="{position}" transform="translate({x} {y})">'
        f'<title>{escape(title)}</title><rect width="{_WIDTH}" height="{_HEIGHT}" rx="5"/>'
        f'<text x="{_WIDTH // 2}" y="16">{escape(label)}</text></g>'
    )
