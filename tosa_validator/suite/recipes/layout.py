"""Operators that move data, and those that work along an axis."""

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.suite.choices import Unbuildable
from tosa_validator.suite.draft import Draft, Shape, size_pin


def _replaced(shape: Shape, axis: int, *sizes: int) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def _reduce(draft: Draft) -> None:
    shape = draft.shape("shape1")
    draft.result(_replaced(shape, draft.axis(len(shape)), 1))


def _argmax(draft: Draft) -> None:
    shape = draft.shape("shape1")
    axis = draft.axis(len(shape))
    draft.result(_replaced(shape, axis))
    # At a level that allows so long an axis.
    if draft.dtype("output") == "i32" and draft.target.limits["MAX_LOG2_SIZE"] > 48:
        length = draft.edge("length", most=(integer_range("i32")[1] + 1, "index-range"))
        draft.shapes["shape1"] = _replaced(shape, axis, length or shape[axis])


def _reverse(draft: Draft) -> None:
    draft.axis(len(draft.shape("shape")))


def _concat(draft: Draft) -> None:
    first, unit = draft.shape("shapes1"), draft.unit("shapes1")
    axis = draft.axis(len(first))
    step = unit if axis == len(first) - 1 else 1
    count = draft.size("length(input1)", 1, 3, least=(1, "not-empty"))
    # A long axis is long in the second member too.
    are_alike = (draft.varied and ((place == 0 and first[axis] > 256) or draft.coin()) for place in range(count - 1))
    lengths = (first[axis] if is_alike else step * draft.between(1, 3) for is_alike in are_alike)
    shapes = [first, *(_replaced(first, axis, length) for length in lengths)]
    draft.result(_replaced(first, axis, sum(shape[axis] for shape in shapes)))
    draft.same_rank("shape")
    if count > 1 and draft.breaks("same-rank", "an input"):
        shapes[-1] = (1, *shapes[-1])
    if count > 1 and axis and draft.breaks("other-dimensions"):
        shapes[-1] = _replaced(shapes[-1], 0, first[0] + 1)
    draft.operands["input1"] = [Tensor(draft.dtype("input1"), shape) for shape in shapes[:count]]


def _pad(draft: Draft) -> None:
    shape = draft.shape("shape1")
    least = (0, "padding-not-negative")
    padding = [draft.pick(f"padding[{place}]", 0, 2, least=least) for place in range(2 * len(shape))]
    draft.values["padding"] = padding
    draft.result([max(1, sum(padding[2 * axis : 2 * axis + 2]) + size) for axis, size in enumerate(shape)])
    draft.same_rank("shape")


def regrouped(draft: Draft, shape: Shape, rank: int, unit: int) -> Shape:
    """A shape of as many elements, if its rank allows, whose last dimension still holds whole blocks."""
    sizes = [1] * rank
    for axis, size in enumerate(shape if rank else ()):
        if draft.varied and unit == 1 and size % 2 == 0:
            sizes[draft.between(0, rank - 1)] *= 2
            size //= 2
        sizes[-1 if unit > 1 and axis == len(shape) - 1 else draft.between(0, rank - 1)] *= size
    return tuple(sizes)


def _reshape(draft: Draft) -> None:
    shape, unit = draft.shape("shape1"), draft.unit("shape1")
    result = regrouped(draft, shape, draft.rank("shape", int(prod(shape) > 1)), unit)
    result = tuple(draft.pins.get(size_pin("shape", axis), size) for axis, size in enumerate(result, -len(result)))
    draft.require("element-count", prod(result) == prod(shape))
    if unit > 1 and draft.breaks("input-blocks", "alone"):
        draft.shapes["shape1"] = (*shape, 1)
    if unit > 1 and draft.breaks("output-blocks", "alone"):
        result = (*result, 1)
    if draft.breaks("element-count"):
        result = (2, *result)
    draft.shapes["shape"] = result
    draft.values["shape"] = draft.exact_shape("stated", result, "output-shape")


def _slice(draft: Draft) -> None:
    shape = draft.shape("shape1")
    starts, sizes = [], []
    for axis, size in enumerate(shape):
        unit = draft.unit("shape1") if axis == len(shape) - 1 else 1
        count = size // unit
        last = count // 2 if draft.varied else count - 1
        start = draft.pick(f"start[{axis}]", 0, last, least=(0, "start-not-negative"))
        left = count - max(0, start)
        low, high = (max(left - 1, min(left, 2)), left) if draft.varied else (1, 4)
        length = draft.pick(f"size[{axis}]", low, high, least=(1, "size-positive"), most=(left, "within-input"))
        starts.append(start * unit)
        sizes.append(length * unit)
    if unit > 1 and starts[-1] and draft.breaks("start-blocks"):
        starts[-1] -= 1
    if unit > 1 and draft.breaks("output-blocks", "alone"):
        sizes[-1] -= 1
    draft.values.update(start=starts, size=sizes)
    draft.result([size or unit for size in sizes])
    draft.same_rank("shape")


def _tile(draft: Draft) -> None:
    shape = draft.shape("shape1")
    multiples = draft.values["multiples"] = [draft.pick(f"multiples[{axis}]", 1, 3) for axis in range(len(shape))]
    draft.result([size * times for size, times in zip(shape, multiples, strict=True)])
    draft.same_rank("shape")


def _transpose(draft: Draft) -> None:
    shape, has_blocks = draft.shape("shape1"), draft.unit("shape1") > 1
    rank = len(shape)
    perms: list[int] = []
    for axis in range(rank):
        perms.insert(axis if has_blocks and axis == rank - 1 else draft.between(0, axis), axis)
    perms = [draft.pins.get(f"perms[{place}]", axis) for place, axis in enumerate(perms)]
    if sorted(perms) != list(range(rank)):
        raise Unbuildable
    if has_blocks and rank > 1 and draft.breaks("perms-blocks"):
        perms.reverse()
    draft.result([shape[axis] for axis in perms])
    draft.same_rank("shape")
    if not has_blocks:
        for axis, wrong in ((0, -1), (rank - 1, rank)):
            if draft.breaks("perms-range", str(wrong)):
                perms[perms.index(axis)] = wrong
        if rank > 1 and draft.breaks("perms-distinct"):
            perms[0] = perms[1]
    draft.attributes["perms"] = tuple(perms)


def _first_index(draft: Draft, last: int) -> int:
    return draft.pick("index", 0, last, least=(0, "index-range"), most=(last, "index-range"))


def _gather(draft: Draft) -> None:
    draft.values["indices"] = [_first_index(draft, draft.symbol("K") - 1), 0]


def _scatter(draft: Draft) -> None:
    if draft.varied:
        draft.symbols.setdefault("K", draft.symbol("W") + draft.size("rows left", 0, 2))
    rows = draft.symbol("K")
    usual = draft.symbols.get("W")
    count = draft.pick("W", usual or 1, usual or 4, most=(rows, "index-count"))
    first = _first_index(draft, rows - 1)
    indices = draft.values["indices"] = [first, *((first + step) % rows for step in range(1, count))]
    if count > 1 and draft.breaks("indices-distinct"):
        indices[-1] = first


def gather_rows(draft: Draft) -> None:
    rows = draft.symbol("K")
    count = draft.pick("row_count", least=(1, "row-count-positive"), most=(rows, "index-range"))
    draft.values["row_count"] = [count]
    # Too many rows are a fault whatever the indices, which are then left to run time.
    if count <= rows:
        draft.values["indices"] = [_first_index(draft, rows - max(1, count)), 0]
    draft.symbols["row_count"] = max(1, count)
    draft.entails["row-count-positive"] = ("output-shape",)


RECIPES = {
    "reduction": _reduce,
    "ARGMAX": _argmax,
    "REVERSE": _reverse,
    "CONCAT": _concat,
    "PAD": _pad,
    "RESHAPE": _reshape,
    "SLICE": _slice,
    "TILE": _tile,
    "TRANSPOSE": _transpose,
    "GATHER": _gather,
    "SCATTER": _scatter,
    "ROW_GATHER": gather_rows,
}
