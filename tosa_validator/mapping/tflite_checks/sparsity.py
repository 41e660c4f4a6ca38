"""Whether a sparse constant's metadata describes its shape and its data."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import BITS, Sparsity, Tensor
from tosa_validator.mapping.tflite_checks import rules


def sparsity_fault(tensor: Tensor, sparsity: Sparsity, stored_bytes: int) -> Fault | None:
    extents = _extents(tensor.shape, sparsity)
    if isinstance(extents, str):
        return _invalid(extents)
    stored = 1
    for level, (extent, dimension) in enumerate(zip(extents, sparsity.dimensions, strict=True)):
        if dimension.segments is None or dimension.indices is None:
            if dimension.dense_size != extent:
                return _invalid(f"level {level} has {dimension.dense_size} entries, where the shape gives {extent}")
            stored *= extent
        elif problem := _compression_problem(dimension.segments, dimension.indices, stored, extent):
            return _invalid(f"level {level} {problem}")
        else:
            stored = len(dimension.indices)
    needed = (stored * BITS.get(tensor.type, 0) + 7) // 8
    if stored_bytes < needed:
        return Fault(rules.BUFFER_SIZE, f"has {stored_bytes:,} bytes of data, but its sparsity needs {needed:,}")
    return None


def _extents(shape: Sequence[int], sparsity: Sparsity) -> list[int] | str:
    """The size of each level in the order of traversal, or why there is none."""
    order, block_map, rank = sparsity.traversal_order, sparsity.block_map, len(shape)
    levels = rank + len(block_map)
    if not rank or len(sparsity.dimensions) != levels:
        return f"it has {len(sparsity.dimensions)} levels for {rank} dimensions and {len(block_map)} block dimensions"
    if sorted(order[:rank]) + sorted(order[rank:]) != list(range(levels)):
        return f"its traversal order does not take the {rank} dimensions, then the blocks, once each"
    if len(set(block_map)) != len(block_map) or not all(0 <= axis < rank for axis in block_map):
        return "its block map does not name distinct dimensions"
    sizes = list(shape)
    for block, axis in enumerate(block_map, rank):
        size = sparsity.dimensions[order.index(block)].dense_size
        if size < 1 or shape[axis] % size:
            return f"blocks of {size} do not divide dimension {axis} of {list(shape)}"
        sizes[axis] //= size
        sizes.append(size)
    return [sizes[axis] for axis in order]


def _compression_problem(segments: Sequence[int], indices: Sequence[int], rows: int, extent: int) -> str | None:
    if len(segments) != rows + 1:
        return f"has {len(segments):,} segment bounds for {rows:,} rows"
    if segments[0] != 0 or segments[-1] != len(indices) or any(a > b for a, b in pairwise(segments)):
        return f"has segments that do not rise from 0 to its {len(indices):,} indices"
    if indices and not 0 <= min(indices) <= max(indices) < extent:
        return f"has an index outside 0 to {extent - 1}"
    return None


def _invalid(problem: str) -> Fault:
    return Fault(rules.SPARSITY, f"has invalid sparsity: {problem}")
