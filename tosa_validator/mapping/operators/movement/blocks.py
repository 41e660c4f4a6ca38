"""Moving blocks of pixels to and from the depth and the batch."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import MOVABLE_TYPES
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps


@maps("SPACE_TO_DEPTH", narrow=True)
def space_to_depth(op: Call, g: Builder) -> Tensor:
    """RESHAPE and TRANSPOSE."""
    x, block = op.operand(0), op.options["block_size"]
    batches, height, width, depth = x.shape_of_rank(4, "the image")
    rows, columns = _blocks_in(height, block, "the height"), _blocks_in(width, block, "the width")
    swapped = g.transpose(g.reshape(x.value, (batches * rows, block, columns, block * depth)), (0, 2, 1, 3))
    return g.reshape(swapped, (batches, rows, columns, block * block * depth))


@maps("DEPTH_TO_SPACE", narrow=True)
def depth_to_space(op: Call, g: Builder) -> Tensor:
    """RESHAPE and TRANSPOSE."""
    x, block = op.operand(0), op.options["block_size"]
    batches, rows, columns, packed = x.shape_of_rank(4, "the image")
    depth = _blocks_in(packed, block * block, "the depth")
    swapped = g.transpose(g.reshape(x.value, (batches * rows, columns, block, block * depth)), (0, 2, 1, 3))
    return g.reshape(swapped, (batches, rows * block, columns * block, depth))


@maps("SPACE_TO_BATCH_ND", narrow=True, also=MOVABLE_TYPES)
def space_to_batch(op: Call, g: Builder) -> Tensor:
    """PAD, RESHAPE and TRANSPOSE. The block and the padding must be constant."""
    x, (block, margins) = op.operand(0).value, _block_and_margins(op, "the padding")
    spatial, rest = len(block), x.shape[1 + len(block) :]
    padded = g.pad(x, [(0, 0), *margins, *[(0, 0)] * len(rest)], op.output.padding_value)
    grid = [_blocks_in(size, step, "a padded size") for size, step in zip(padded.shape[1:], block, strict=False)]
    split = g.reshape(padded, (x.shape[0], *_interleaved(grid, block), prod(rest)))
    order = (*range(2, 2 * spatial + 1, 2), 0, *range(1, 2 * spatial + 2, 2))
    return g.reshape(g.transpose(split, order), (x.shape[0] * prod(block), *grid, *rest))


@maps("BATCH_TO_SPACE_ND", narrow=True, also=MOVABLE_TYPES)
def batch_to_space(op: Call, g: Builder) -> Tensor:
    """RESHAPE, TRANSPOSE and SLICE. The block and the crops must be constant."""
    x, (block, margins) = op.operand(0).value, _block_and_margins(op, "the list of crops")
    spatial, grid, rest = len(block), x.shape[1 : 1 + len(block)], x.shape[1 + len(block) :]
    batches = _blocks_in(x.shape[0], prod(block), "the batch")
    split = g.reshape(x, (*block, batches, *grid, prod(rest)))
    order = (spatial, *_interleaved(range(spatial + 1, 2 * spatial + 1), range(spatial)), 2 * spatial + 1)
    sizes = [count * step for count, step in zip(grid, block, strict=True)]
    if any(min(pair) < 0 for pair in margins):
        raise Invalid(f"the crops {margins} are negative")
    kept = [size - sum(pair) for size, pair in zip(sizes, margins, strict=True)]
    whole = g.reshape(g.transpose(split, order), (batches, *sizes, *rest))
    return g.slice(whole, (0, *(before for before, _ in margins), *[0] * len(rest)), (batches, *kept, *rest))


def _block_and_margins(op: Call, what: str) -> tuple[Sequence[int], list[tuple[int, int]]]:
    x, block, margins = op.operands(3)
    if len(x.shape) < 3:
        raise Invalid(f"its operand has the shape {list(x.shape)}, but must have rank 3 or more")
    sizes = block.per_axis("the block", len(x.shape) - 2)
    if min(sizes) < 1:
        raise Invalid(f"the block {list(sizes)} has a size below 1")
    return sizes, margins.pairs(what, len(sizes))


def _blocks_in(size: int, block: int, what: str) -> int:
    if size % block:
        raise Invalid(f"{what}, {size}, is not a multiple of {block}")
    return size // block


def _interleaved(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [each for pair in zip(first, second, strict=True) for each in pair]
