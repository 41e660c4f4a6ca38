"""What a node exercises, so that a few nodes can be chosen that exercise it all. It knows no operator by name."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, pairwise
from math import prod
from typing import TypeVar

from tosa_rules.tables import Argument
from tosa_validator.graph.nodes import Tensor
from tosa_validator.suite import expressions
from tosa_validator.suite.data.operands import ZERO_POINT
from tosa_validator.suite.draft import Draft
from tosa_validator.suite.recipes.elementwise import broadcasts

Item = TypeVar("Item")
Result = TypeVar("Result")
Features = set[Hashable]

# On either side of the usual widths of a vector, and of what a byte can count. Longer sizes have cases of their own.
WIDTHS = (7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256)
# A node with fewer results than this is too small to stand for its row.
_TELLING_RESULTS = 8
_NEAR_AXES = 4
_GROUPS_WITH_AXES = ("tensor", "reduction", "data-layout", "scatter-gather", "image")


def cover(
    candidates: Sequence[tuple[Item, Features]], make: Callable[[Item], Result | None]
) -> Iterator[tuple[Item, Result]]:
    """Makes the candidate that adds the most features, again and again. One that cannot be made adds none."""
    left = [(item, set(features)) for item, features in candidates]
    while left := [each for each in left if each[1]]:
        item, features = left.pop(max(range(len(left)), key=lambda place: len(left[place][1])))
        if (result := make(item)) is not None:
            yield item, result
            for _, others in left:
                others -= features


def _flags(draft: Draft) -> Features:
    chosen = (each for each in draft.operator.attributes if each.kind == "enum" or each.type == "bool")
    return {(each.name, draft.attributes.get(each.name)) for each in chosen}


def single_constants(draft: Draft) -> Iterator[tuple[str, float]]:
    """The value of each constant of one element that the data does not choose."""
    for each in draft.operator.inputs:
        is_chosen_later = each.name.endswith("_zp") and draft.dtype(each.name) == "i8"
        if each.shape == "[1]" and each.name in draft.values and not is_chosen_later:
            yield each.name, draft.values[each.name][0]


def telling_flags(draft: Draft) -> Features:
    """How NaN is treated means nothing to integers, and how tightly a sum is bounded changes no result."""
    has_floats = any(each.startswith(("fp", "bf")) for each in draft.types.values())
    idle = ("local_bound",) if has_floats else ("local_bound", "nan_mode")
    return _flags(draft) - {(name, draft.attributes.get(name)) for name in idle}


def coarse_modes(draft: Draft) -> Features:
    """The flags, and whether each single constant is 0."""
    return {*telling_flags(draft), *((name, value == 0) for name, value in single_constants(draft))}


def telling_modes(draft: Draft) -> Features:
    """All that changes what a node makes of a special value."""
    found = {*telling_flags(draft), *single_constants(draft)}
    if any(name.endswith("_zp") and draft.dtype(name) == "i8" for name in draft.operands):
        found.add((ZERO_POINT, draft.pins.get(ZERO_POINT)))
    return found


def features(draft: Draft) -> Features:
    row, modes = tuple(draft.types.values()), {*_flags(draft), *single_constants(draft)}
    found: Features = {row, *combinations(sorted(modes, key=repr), 2), *modes}
    found.update(_of_operands(draft), _of_lists(draft), _of_axis(draft))
    results = [tensor for each in draft.operator.outputs for tensor in draft.operands[each.name]]
    if is_telling_square(draft):
        lists = (each for each in draft.operator.attributes if not each.elements and each.name in draft.operator.shaped)
        shown = [draft.attributes.get("axis"), *(draft.attributes.get(each.name) for each in lists)]
        is_by_row = draft.operator.group == "tensor" and "axis" not in draft.attributes
        found.add(("square", *shown, row if is_by_row else ()))
    elif not draft.pins.keys() & {"thin", "square"} and all(prod(each.shape) >= _TELLING_RESULTS for each in results):
        found.update((row, each) for each in ("telling", *modes, *_for_each_row(draft)))
    return found


def is_telling_square(draft: Draft) -> bool:
    """Only where sizes are equal can an implementation mistake one axis for another and still give the right shape."""
    return "square" in draft.pins and draft.operator.group in _GROUPS_WITH_AXES


def _first(draft: Draft) -> Tensor | None:
    return next((tensor for each in draft.operator.arguments for tensor in draft.operands.get(each.name, ())), None)


def _of_operands(draft: Draft) -> Iterator[Hashable]:
    if (first := _first(draft)) is None:
        return
    yield "rank", len(first.shape)
    for name, members in draft.operands.items():
        yield name, "members", min(len(members), 3)
        for tensor in members[:1]:
            yield name, "constant", tensor.data is not None
            if tensor.shape and (width := tensor.shape[-1]) in WIDTHS and width in draft.pins.values():
                yield "width", width if width > 128 else (width + 1) % 8
            sizes = zip(expressions.dimensions(draft.arguments[name].shape), tensor.shape, strict=False)
            yield from ((symbol, size == 1) for symbol, size in sizes)
    for name, axes in _broadcast_axes(draft):
        yield from ((name, "broadcast along", max(axis, -_NEAR_AXES)) for axis in axes)
        yield name, "is one value", prod(draft.operands[name][0].shape) == 1


def _broadcast_axes(draft: Draft) -> Iterator[tuple[str, list[int]]]:
    """Each operand that is broadcast, with the axes counted back from the last."""
    if broadcasts(draft.operator):
        full = draft.shapes["shape"]
        for each in draft.operator.inputs:
            shape = draft.shapes.get(each.shape, full)
            if axes := [axis for axis in range(-len(full), 0) if shape[axis] < full[axis]]:
                yield each.name, axes


def _lists(draft: Draft) -> Iterator[tuple[Argument, Sequence[int]]]:
    """The attributes and shape operands that are lists of numbers."""
    for each in (*draft.operator.attributes, *draft.operator.inputs):
        if isinstance(value := draft.attributes.get(each.name), tuple):
            yield each, value
        elif each.kind == "shape" and each.name in draft.operands and (data := draft.operands[each.name][0].data):
            yield each, data.values()


def _of_lists(draft: Draft) -> Iterator[Hashable]:
    for argument, values in _lists(draft):
        for place, value in enumerate(values[::-1][: 2 * _NEAR_AXES]):
            yield argument.name, place, max(-1, min(value, 3 if argument.elements else 1))
        if argument.category == "attribute" and not argument.elements and len(values) < _NEAR_AXES:
            yield argument.name, *values


def _of_axis(draft: Draft) -> Iterator[Hashable]:
    if "axis" in draft.attributes and (first := _first(draft)):
        yield "axis", draft.attributes["axis"], min(len(first.shape), _NEAR_AXES)


def _for_each_row(draft: Draft) -> Iterator[Hashable]:
    """Each type may have code of its own, so in each row every stride and padding has to matter, and to differ."""
    for argument, values in _lists(draft):
        if argument.elements:
            neutral = 1 if argument.name in ("stride", "dilation", "kernel", "scale") else 0
            yield from ((argument.name, place) for place, value in enumerate(values) if value != neutral)
            yield from ((argument.name, place, "differs") for place, (a, b) in enumerate(pairwise(values)) if a != b)
        elif any(values):
            yield argument.name
    if "BC" in draft.symbols and draft.symbols["BC"] > 1:
        yield "a bias for each channel"
    yield from (name for name, _ in _broadcast_axes(draft))
    if "axis" in draft.attributes and (first := _first(draft)):
        yield "last axis", draft.attributes["axis"] == len(first.shape) - 1
