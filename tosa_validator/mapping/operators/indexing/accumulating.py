"""Combines the rows that share an index. SCATTER cannot, since a repeated index makes it unpredictable."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.shared_steps.fixed_arithmetic import wrapping_product
from tosa_validator.mapping.shared_steps.indexing import as_index, check_positions, counting, gather, index_table

_REDUCTIONS = {
    "ADD": "REDUCE_SUM",
    "MUL": "REDUCE_PRODUCT",
    "MAXIMUM": "REDUCE_MAX",
    "MINIMUM": "REDUCE_MIN",
    "LOGICAL_OR": "REDUCE_ANY",
}
# Grouping so many ids costs as much as one node.
_IDS_PER_NODE = 4


def combine_rows(g: Builder, op: str, rows: Tensor, ids: Tensor, count: int, initial: float) -> Tensor:
    """Give [count, C], whose row k is `op` over those of `rows`, [W, C], that have k in `ids`, [W].

    `initial` is a value that `op` ignores, and the result where there is no row. A negative id drops its row.
    """
    if not count or 0 in rows.shape:
        return g.full(rows.dtype, (count, rows.shape[1]), initial)
    if ids.data is not None and ids.data.count <= limits.MAX_FOLDED_ELEMENTS:
        return _by_constant_ids(g, op, rows, ids.data.values(), count, initial)
    return _by_masks(g, op, rows, as_index(g, ids, count), count, initial)


def _by_constant_ids(g: Builder, op: str, rows: Tensor, ids: Sequence[int], count: int, initial: float) -> Tensor:
    """Reduce together the groups that are of about one size, then give each row of the result its group's total."""
    check_positions(0, max(ids), count)
    # A small model could name one long constant many times.
    g.spend(len(ids) // _IDS_PER_NODE)
    groups: dict[int, list[int]] = {}
    for row, target in enumerate(ids):
        if target >= 0:
            groups.setdefault(target, []).append(row)
    spare = len(ids)
    source = {target: members[0] for target, members in groups.items() if len(members) == 1}
    by_size: dict[int, list[int]] = {}
    for target, members in groups.items():
        if len(members) > 1:
            by_size.setdefault(_next_power_of_two(len(members)), []).append(target)

    parts = [g.pad_axis(rows, 0, 0, 1, initial)]
    next_row = spare + 1
    for size, targets in by_size.items():
        picks = [row for target in targets for row in groups[target] + [spare] * (size - len(groups[target]))]
        parts.append(_reduced(g, op, gather(g, parts[0], g.const("i32", (len(targets), size), picks), 0)))
        source.update(zip(targets, range(next_row, next_row + len(targets)), strict=True))
        next_row += len(targets)
    lookup = index_table(count, (0, next_row - 1), lambda: [source.get(target, spare) for target in range(count)])
    return gather(g, g.concat(parts, 0), lookup, 0)


def _by_masks(g: Builder, op: str, rows: Tensor, ids: Tensor, count: int, initial: float) -> Tensor:
    total, width = rows.shape
    step = max(1, limits.MAX_MASKED_ELEMENTS // (count * width))
    if total > step * limits.MAX_UNROLLED_STEPS:
        raise NotMapped(f"combining {total:,} rows into {count:,} at run-time indices", "Make the indices constant.")
    targets = g.reshape(counting(range(count), ids.dtype), (count, 1, 1))

    def combined(start: int) -> Tensor:
        size = min(step, total - start)
        belongs = g.binary("EQUAL", targets, g.reshape(g.slice_axis(ids, 0, start, size), (1, size, 1)))
        return _reduced(g, op, g.select(belongs, g.slice_axis(rows, 0, start, size), initial))

    result = combined(0)
    for start in range(step, total, step):
        result = g.mul(result, combined(start)) if op == "MUL" else g.binary(op, result, combined(start))
    return result


def _reduced(g: Builder, op: str, x: Tensor) -> Tensor:
    """Reduce a tensor of the shape [K, W, C] to [K, C]."""
    totals = wrapping_product(g, x) if (op, x.dtype) == ("MUL", "i32") else g.reduce(_REDUCTIONS[op], x, (1,))
    return g.reshape(totals, (x.shape[0], x.shape[2]))


def _next_power_of_two(count: int) -> int:
    return 1 << (count - 1).bit_length()
