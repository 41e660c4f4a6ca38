"""Slices. Where one starts may be computed at run time, but not how large it is."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotConstant
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.indexing import dynamic_slice, element, gather, run_from

# What an axis of a strided slice may be, if no entry of `begin` and `end` describes it.
_WHOLE, _NEW = -1, -2


@maps("SLICE", narrow=True, also=MOVABLE_TYPES)
def plain_slice(op: Call, g: Builder) -> Tensor:
    """SLICE, or GATHER for a start that is computed at run time. The size must be constant."""
    x, begin, size = op.operands(3)
    begin.check_count("the start", len(x.shape))
    starts = g.known_values(begin.value)
    sizes = list(size.per_axis("the size", len(x.shape)))
    for axis, start in enumerate(starts):
        if sizes[axis] == -1:
            if start is None:
                raise NotConstant("the start of a slice that runs to the end")
            sizes[axis] = x.shape[axis] - start
    stated = op.output.tensor
    # Unlike the others, this kernel takes the result's shape from the file.
    if tuple(sizes) != stated.shape and op.walk.states_shape(stated):
        raise Invalid(f"it takes a slice of {sizes}, but the file gives its result the shape {list(stated.shape)}")
    # Along an axis whose start is not known yet, this takes all.
    known = [whole if start is None else count for start, count, whole in zip(starts, sizes, x.shape, strict=True)]
    pair = x.complex_pair
    result = g.slice(x.value, [start or 0 for start in starts] + [0] * len(pair), (*known, *pair))
    if None not in starts:
        return result
    return dynamic_slice(g, result, begin.value, (*sizes, *pair))


@maps("STRIDED_SLICE", narrow=True, also=MOVABLE_TYPES)
def strided_slice(op: Call, g: Builder) -> Tensor:
    """SLICE, RESHAPE and REVERSE, or GATHER for a run-time start. The result's shape must be fixed."""
    x = op.operand(0)
    spec = _Spec(op, g)
    axes = spec.axes(len(x.shape))
    entries = [entry for entry in axes if entry != _NEW]
    known = [spec.positions(entry, size) for entry, size in zip(entries, x.shape, strict=True)]
    whole = [range(size) for size in x.value.shape]
    taken = [whole[axis] if positions is None else positions for axis, positions in enumerate(known)]
    result = g.take(x.value, taken + whole[len(taken) :])
    for axis, entry in enumerate(entries):
        if known[axis] is None:
            result = _take_at_run_time(g, result, axis, op.operand(1), entry, spec.steps(entry))
    sizes = iter(result.shape)
    shape = [1 if entry == _NEW else next(sizes) for entry in axes]
    kept = [size for entry, size in zip(axes, shape, strict=True) if not spec.has("shrink_axis_mask", entry)]
    return g.reshape(result, (*kept, *x.complex_pair))


class _Spec:
    """The masks of a strided slice, and its vectors, in which None is what only run time tells."""

    def __init__(self, op: Call, g: Builder) -> None:
        _, begin, end, strides = op.operands(4)
        self.options = op.options
        self.strides = strides.per_axis("the list of strides")
        begin.check_count("the start", len(self.strides))
        end.check_count("the end", len(self.strides))
        self.begin = g.known_values(begin.value)
        self.end = g.known_values(end.value)

    def has(self, mask: str, entry: int) -> bool:
        return entry >= 0 and bool(self.options[mask] >> entry & 1)

    def axes(self, rank: int) -> list[int]:
        """The entry for each axis of the input, with the new axes among them."""
        entries = range(len(self.strides))
        ellipses = [entry for entry in entries if self.has("ellipsis_mask", entry)]
        added = [entry for entry in entries if self.has("new_axis_mask", entry) and entry not in ellipses]
        total = rank + len(added)
        axes = []
        for entry in entries:
            if entry in ellipses:
                # Unlike numpy's, LiteRT's ellipsis stands for at least one axis.
                axes += [_WHOLE] * max(1, total - len(entries) + 1)
            else:
                axes.append(_NEW if entry in added else entry)
        stray = any(self.has("new_axis_mask", entry) for entry in range(len(axes), total))
        # With `offset`, LiteRT takes each axis's size from the entry of the same number.
        displaced = self.options["offset"] and axes[:total] != list(range(total))
        if len(ellipses) > 1 or _NEW in axes[total:] or stray or displaced:
            raise Invalid(f"its masks and vectors do not suit an operand of rank {rank}")
        return (axes + [_WHOLE] * total)[:total]

    def positions(self, entry: int, size: int) -> range | None:
        """What an entry picks from an axis, or None if it starts at a run-time position."""
        if entry == _WHOLE:
            return range(size)
        stride, begin = self.strides[entry], self.begin[entry]
        if stride == 0:
            raise Invalid("a stride is 0")
        if stride < 0 and self.has("shrink_axis_mask", entry):
            # The kernels leave the result unwritten.
            raise Invalid("an axis that is dropped has a negative stride")
        from_edge = self.has("begin_mask", entry)
        if begin is None and not from_edge:
            return None
        start = slice(None if from_edge else begin, None, stride).indices(size)[0]
        if self.has("shrink_axis_mask", entry):
            if not 0 <= start < size:
                raise Invalid(f"the index {begin} is outside an axis of size {size}")
            return range(start, start + 1)
        end = None if self.has("end_mask", entry) else self._end(entry) + (start if self.options["offset"] else 0)
        positions = range(start, slice(None, end, stride).indices(size)[1], stride)
        if self.options["offset"] and len(positions) != len(range(0, self._end(entry), stride)):
            raise Invalid(f"a slice of {self._end(entry)} from {start} does not fit an axis of size {size}")
        return positions

    def steps(self, entry: int) -> range:
        """How far from a run-time start each position is."""
        if self.has("shrink_axis_mask", entry):
            return range(1)
        if not self.options["offset"] or self.has("end_mask", entry):
            raise NotConstant("the start of the slice, and so its size,")
        return range(0, self._end(entry), self.strides[entry])

    def _end(self, entry: int) -> int:
        end = self.end[entry]
        if end is None:
            raise NotConstant("the end of the slice")
        return end


def _take_at_run_time(g: Builder, x: Tensor, axis: int, begin: Operand, entry: int, steps: range) -> Tensor:
    size, reach = x.shape[axis], steps[-1] if steps else 0
    if abs(reach) >= size:
        raise Invalid(f"a slice of {len(steps)} at stride {steps.step} does not fit an axis of size {size}")
    start = g.clamp(element(g, begin.value, entry, size), -size, size)
    start = g.select(g.binary("GREATER_EQUAL", start, 0), start, g.add(start, size))
    start = g.clamp(start, max(0, -reach), size - 1 - max(0, reach))
    return gather(g, x, run_from(g, start, steps), axis)
