"""Operators that reorder elements by run-time data."""

from __future__ import annotations

from math import inf, prod

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.indexing import EXACT_IN_FP32, as_index, counting, gather


@maps("TOPK_V2", narrow=True)
def top_k(op: Call, g: Builder) -> tuple[Tensor, Tensor]:
    """A search for the largest value, repeated k times. k must be constant, and at most 4,096."""
    x, given = op.operands(2)
    k, size = max(given.scalar("k, the length of the result,"), 0), x.shape[x.axis(-1)]
    if k > size:
        raise Invalid(f"k is {k}, but the last axis of {list(x.shape)} is shorter")
    if k > limits.MAX_UNROLLED_STEPS:
        raise NotMapped(f"the largest {k:,} values", f"Ask for at most {limits.MAX_UNROLLED_STEPS:,}.")
    shape, index_dtype = (*x.shape[:-1], k), op.outputs[1].dtype
    if 0 in shape:
        return g.const(x.dtype, shape, ()), g.const(index_dtype, shape, ())
    rows = g.reshape(x.value, (prod(shape[:-1]), size))
    places = _places_of_largest(g, rows, k)
    indices = g.cast(g.reshape(places, shape), index_dtype)
    return g.reshape(gather(g, rows, places, 1, 1), shape), indices


def _places_of_largest(g: Builder, rows: Tensor, k: int) -> Tensor:
    """The positions of each row's `k` largest values. Equal values come in order of position, and every NaN last."""
    size, is_float = rows.shape[1], rows.dtype == "fp32"
    taken = 2 * size
    turn = g.reshape(counting(range(size), "fp32" if is_float and taken <= EXACT_IN_FP32 else "i32"), (1, size))
    keys = g.promote(rows)
    lowest = -inf if is_float else integer_range(keys.dtype)[0]
    if is_float:
        is_number = g.binary("EQUAL", keys, keys)
        keys, turn = g.select(is_number, keys, lowest), g.select(is_number, turn, g.add(turn, size))
    found: list[Tensor] = []
    for _ in range(k):
        if found:
            is_left = g.unary("LOGICAL_NOT", g.binary("EQUAL", turn, found[-1]))
            keys, turn = g.select(is_left, keys, lowest), g.select(is_left, turn, taken)
        is_largest = g.binary("EQUAL", keys, g.reduce("REDUCE_MAX", keys, (1,)))
        found.append(g.reduce("REDUCE_MIN", g.select(is_largest, turn, taken), (1,)))
    places = g.concat(found, 1)
    return g.select(g.binary("GREATER_EQUAL", places, size), g.sub(places, size), places) if is_float else places


@maps("REVERSE_SEQUENCE", narrow=True)
def reverse_sequence(op: Call, g: Builder) -> Tensor:
    """GATHER, at positions worked out from the lengths."""
    x, lengths = op.operands(2)
    batch, along, rank = op.options["batch_dim"], op.options["seq_dim"], len(x.shape)
    if batch == along or not (0 <= batch < rank and 0 <= along < rank) or lengths.shape != (x.shape[batch],):
        raise Invalid(f"lengths {list(lengths.shape)} do not suit axes {batch} and {along} of {list(x.shape)}")
    if 0 in x.shape:
        return x.value
    size = x.shape[along]
    if lengths.is_constant and max(lengths.values("the list of lengths")) > size:
        raise Invalid(f"a length is beyond axis {along} of {list(x.shape)}")
    ends = g.reshape(g.clamp(as_index(g, lengths.value, size), 0, size), (x.shape[batch], 1))
    forward = counting(range(size), ends.dtype)
    positions = g.select(g.binary("GREATER", ends, forward), g.sub(g.sub(ends, 1), forward), forward)
    order = [batch, along, *(axis for axis in range(rank) if axis not in (batch, along))]
    reordered = gather(g, g.transpose(x.value, order), positions, 1, 1)
    return g.transpose(reordered, [order.index(axis) for axis in range(rank)])
