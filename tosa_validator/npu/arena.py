"""Places a compiled model's tensors as TFLite Micro does: by the plan in the file, in one arena."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from tosa_validator.core import limits
from tosa_validator.formats.tflite.model import BITS, Model, Tensor
from tosa_validator.formats.tflite.table_tree import Table
from tosa_validator.npu.arithmetic import Array
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.memory import BYTE, Memory, run_of_bytes

PLAN = b"OfflineMemoryAllocation"
# A plan starts with its version, the number of subgraphs, and the number of offsets.
PLAN_HEADER_WORDS = 3
# The offset of a tensor that the runtime places, apart from all others.
UNPLANNED = -1
# The arrays of numpy 1 have no more.
_MOST_AXES = 32


def size_of(tensor: Tensor) -> int:
    return -(-prod(tensor.shape) * BITS.get(tensor.type, 0) // 8)


def dtype_of(tensor: Tensor) -> np.dtype[Any]:
    if tensor.type not in BITS or tensor.type.lower() not in np.sctypeDict:
        raise NotModelled(f"{tensor.type.lower()} values between operators, as in {tensor.label}")
    return np.dtype(tensor.type.lower())


def is_constant(tensor: Tensor) -> bool:
    return tensor.data is not None and not tensor.is_variable


def at_rest(tensor: Tensor) -> Array:
    """Returns the bytes of state that nothing has assigned: the zero point for int8, and otherwise zeros."""
    zero_point = tensor.zero_points[0] if tensor.type == "INT8" and tensor.zero_points else 0
    return np.full(size_of(tensor), zero_point % 256, BYTE)


def planned_offsets(model: Model, root: Table) -> dict[Tensor, int]:
    """Returns the offset of each tensor that the file's last plan puts in the arena."""
    tensors = [tensor for subgraph in model.subgraphs for tensor in subgraph.tensors]
    plans = [entry.get("buffer", 0) for entry in root.get("metadata", ()) if entry.get("name") == PLAN]
    if not plans:
        return {}
    buffers: Sequence[Table] = root.get("buffers", ())
    blob = buffers[plans[-1]].get("data") if plans[-1] < len(buffers) else None
    words = np.frombuffer(blob.data, "<i4", len(blob.data) // 4).tolist() if blob else []
    offsets = words[PLAN_HEADER_WORDS:][: len(tensors)]
    if len(words) < PLAN_HEADER_WORDS or not words[PLAN_HEADER_WORDS - 1] == len(offsets) == len(tensors):
        raise FaultyFile(f"the memory plan does not have one offset for each of the {len(tensors):,} tensors")
    if min(offsets, default=0) < UNPLANNED:
        raise FaultyFile(f"the memory plan has the offset {min(offsets)}")
    pairs = zip(tensors, offsets, strict=True)
    return {tensor: offset for tensor, offset in pairs if offset != UNPLANNED and not is_constant(tensor)}


class Arena:
    """The memory of every tensor, as it is at power-on."""

    def __init__(self, model: Model, offsets: dict[Tensor, int], most_bytes: int) -> None:
        tensors = [tensor for subgraph in model.subgraphs for tensor in subgraph.tensors]
        for tensor in tensors:
            # An empty tensor takes no memory, but numpy still multiplies its other sizes.
            is_vast = prod(filter(None, tensor.shape)) > limits.MAX_ARENA_BYTES
            if is_vast or len(tensor.shape) > _MOST_AXES or min(tensor.shape, default=0) < 0:
                raise NotModelled(f"the shape of {tensor.label}")
        self.size = max((offset + size_of(tensor) for tensor, offset in offsets.items()), default=0)
        needed = self.size + sum(size_of(each) for each in tensors if each not in offsets and not is_constant(each))
        if needed > most_bytes:
            raise NotModelled(f"tensors of more than {most_bytes:,} bytes, which is the executor's limit")
        whole = Memory.blank("the arena", self.size)
        self.memory: dict[Tensor, Memory] = {}
        for tensor in tensors:
            if tensor in offsets:
                self.memory[tensor] = whole.part(tensor.label, offsets[tensor], size_of(tensor))
            elif tensor.data is not None and is_constant(tensor):
                self.memory[tensor] = Memory(tensor.label, np.frombuffer(tensor.data, BYTE))
            else:
                self.memory[tensor] = Memory.blank(tensor.label, size_of(tensor))
            if tensor.is_variable:
                self.write(tensor, at_rest(tensor))

    def read(self, tensor: Tensor) -> Array:
        """Returns a copy of a tensor's values."""
        values = self.memory[tensor].read(run_of_bytes(0, size_of(tensor)))
        return values.copy().view(dtype_of(tensor)).reshape(tensor.shape)

    def write(self, tensor: Tensor, values: Array) -> None:
        if values.nbytes != size_of(tensor):
            raise FaultyFile(f"it puts {values.nbytes:,} bytes in {tensor.label}, which has {size_of(tensor):,}")
        self.memory[tensor].write(run_of_bytes(0, values.nbytes), np.frombuffer(values.tobytes(), BYTE))
