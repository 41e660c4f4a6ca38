"""How a .tflite file stores the values of a constant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from tosa_validator.formats.tflite.model import SparseDimension, Sparsity

SUB_BYTE_BITS = {"INT4": 4, "UINT4": 4, "INT2": 2}


def encode(array: npt.NDArray[Any], type: str) -> bytes:
    """The bytes of a constant's buffer."""
    if bits := SUB_BYTE_BITS.get(type):
        planes = np.unpackbits(array.astype(np.uint8).reshape(-1, 1), axis=1, count=bits, bitorder="little")
        return np.packbits(planes, bitorder="little").tobytes()
    if type == "BFLOAT16":
        return array.astype("<f4").ravel().view("<u2")[1::2].tobytes()
    if type == "STRING":
        strings = [item.encode() if isinstance(item, str) else item for item in array.ravel().tolist()]
        offsets = np.cumsum([4 * (len(strings) + 2), *map(len, strings)])
        return b"".join([np.array([len(strings), *offsets], "<i4").tobytes(), *strings])
    return array.astype(np.dtype(type.lower()).newbyteorder("<")).tobytes()


def compress(array: npt.NDArray[Any], block: Sequence[int]) -> tuple[npt.NDArray[Any], Sparsity]:
    """The blocks that are not all zero, and where they lie along the last dimension."""
    rank = array.ndim
    grid = [size // step for size, step in zip(array.shape, block, strict=True)]
    split = array.reshape([size for pair in zip(grid, block, strict=True) for size in pair])
    blocks = split.transpose([*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)]).reshape(-1, grid[-1], np.prod(block))
    kept = (blocks != 0).any(axis=2)
    block_map = [axis for axis, step in enumerate(block) if step > 1]
    dimensions = [
        *(SparseDimension(size, None, None) for size in grid[:-1]),
        SparseDimension(0, [0, *np.cumsum(kept.sum(axis=1)).tolist()], np.nonzero(kept)[1].tolist()),
        *(SparseDimension(block[axis], None, None) for axis in block_map),
    ]
    return blocks[kept], Sparsity(range(len(dimensions)), block_map, dimensions)
