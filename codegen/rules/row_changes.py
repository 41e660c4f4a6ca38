"""How an operator's type rows differ between two imports of the specification."""

from __future__ import annotations

from collections.abc import Iterator

from codegen.spec.supplement import Row

_MOST_ROWS_LISTED = 2


def row_changes(
    old_columns: list[str], old_rows: list[Row], new_columns: list[str], new_rows: list[Row]
) -> Iterator[str]:
    """Compares rows on the columns that both have, so that a new column does not make every row a new one."""
    shared = [column for column in new_columns if column in old_columns]
    for verb, columns in ("removed", old_columns), ("added", new_columns):
        if changed := [column for column in columns if column not in shared]:
            yield f"type columns {verb}: {', '.join(changed)}"
    before, after = _requirements(shared, old_columns, old_rows), _requirements(shared, new_columns, new_rows)
    found = {
        "removed": {row: needs for row, needs in before.items() if row not in after},
        "added": {row: needs for row, needs in after.items() if row not in before},
        "with other requirements": {
            row: f"{before[row]} -> {needs}" for row, needs in after.items() if before.get(row, needs) != needs
        },
    }
    counts = []
    for verb, rows in found.items():
        if len(rows) <= _MOST_ROWS_LISTED:
            yield from (f"row {verb}: {row} ({needs})" for row, needs in rows.items())
        else:
            counts.append(f"{len(rows)} {verb}")
    if counts:
        yield f"rows: {', '.join(counts)}"


def _requirements(shared: list[str], columns: list[str], rows: list[Row]) -> dict[str, str]:
    """Returns what each row needs, by its types in the shared columns."""
    requirements: dict[str, dict[str, str]] = {}
    for row in rows:
        types = dict(zip(columns, row.types, strict=True))
        name = " ".join(f"{column}={types[column]}" for column in shared) or "any types"
        requirements.setdefault(name, {}).setdefault(row.requirement, f"{row.requirement} since {row.since}")
    return {name: ", or ".join(each.values()) for name, each in requirements.items()}
