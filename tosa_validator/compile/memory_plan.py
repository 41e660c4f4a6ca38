"""Places a subgraph's tensors in the arena, around the layouts that Vela has built into its command streams."""

from collections.abc import Mapping, Sequence

import numpy as np

from tosa_validator.compile.linking import OperatorEntry, SubgraphEntry, TensorEntry, changed
from tosa_validator.formats.tflite.schema import TENSOR_TYPES
from tosa_validator.formats.tflite.table_tree import Blob, Table, operator_code
from tosa_validator.npu.arena import UNPLANNED

# Tensors that must lie at these distances from one another.
Layout = dict[TensorEntry, int]
# The positions of the first and the last operator during which each tensor holds a value.
Lifetimes = Mapping[TensorEntry, tuple[int, int]]

_ALIGNMENT = 16


def copying(source: TensorEntry, destination: TensorEntry) -> OperatorEntry:
    """Returns an operator that copies a tensor on the CPU."""
    sizes = destination.table.get("shape", ())
    table = Table("Tensor", name=b"shape", type=TENSOR_TYPES.index("INT32"), shape=[len(sizes)])
    shape = TensorEntry(table, Table("Buffer", data=Blob(np.array(sizes, "<i4").tobytes())))
    options = Table("Operator", builtin_options=Table("ReshapeOptions", new_shape=sizes))
    inputs: list[TensorEntry | None] = [source, shape] if sizes else [source]
    return OperatorEntry(options, operator_code("RESHAPE", None, 1), inputs, [destination])


def twin(tensor: TensorEntry) -> TensorEntry:
    """Returns a new tensor for the arena, with the name, type, shape and quantization of another."""
    return TensorEntry(changed(tensor.table, is_variable=None))


def plan_memory(subgraph: SubgraphEntry, layouts: Mapping[OperatorEntry, Layout], start: int) -> None:
    """Gives an offset from `start` on to each tensor that is computed. `layouts` are those of the NPU's operators.

    Where the layouts of two operators cannot both hold, the tensor between them is copied.
    """
    for tensor in subgraph.used():
        tensor.offset = UNPLANNED
    while True:
        lifetimes = _lifetimes(subgraph)
        blocks = _blocks(layouts, lifetimes)
        if isinstance(blocks, list):
            break
        op, tensor = blocks
        own = twin(tensor)
        subgraph.operators.insert(subgraph.operators.index(op), copying(tensor, own))
        op.inputs = [own if x is tensor else x for x in op.inputs]
        layouts[op][own] = layouts[op].pop(tensor)
    fixed = {tensor for block in blocks for tensor in block}
    blocks += [{tensor: 0} for tensor in lifetimes if tensor not in fixed]
    placed: list[TensorEntry] = []
    for block in sorted(blocks, key=lambda block: max(at + x.size for x, at in block.items()), reverse=True):
        base = _lowest_base(block, placed, lifetimes, start - min(block.values()))
        for tensor, at in block.items():
            tensor.offset = base + at
        placed += block


def _lifetimes(subgraph: SubgraphEntry) -> Lifetimes:
    """Variable tensors and resource handles are left out, since the runtime keeps those for good."""
    uses = [subgraph.inputs, *(list(op.tensors()) for op in subgraph.operators), subgraph.outputs]
    lifetimes: dict[TensorEntry, tuple[int, int]] = {}
    for time, tensors in enumerate(uses):
        for x in tensors:
            if x.buffer is None and not x.table.get("is_variable"):
                lifetimes[x] = lifetimes.get(x, (time,))[0], time
    return {x: span for x, span in lifetimes.items() if x.size}


def _blocks(
    layouts: Mapping[OperatorEntry, Layout], lifetimes: Lifetimes
) -> list[Layout] | tuple[OperatorEntry, TensorEntry]:
    """Joins the layouts that share a tensor, or returns the operator and the tensor at which that fails."""
    blocks: list[Layout] = []
    for op, layout in layouts.items():
        joined, apart = {x: at for x, at in layout.items() if x in lifetimes}, []
        for block in blocks:
            shared = next((x for x in block if x in joined), None)
            if shared is None:
                apart.append(block)
                continue
            moved = {x: at + joined[shared] - block[shared] for x, at in block.items()}
            if _clash(moved, joined, lifetimes):
                return op, shared
            joined |= moved
        blocks = [*apart, joined] if joined else apart
    return blocks


def _clash(one: Layout, other: Layout, lifetimes: Lifetimes) -> bool:
    if any(other.get(x, at) != at for x, at in one.items()):
        return True
    return any(
        _coexist(x, y, lifetimes) and one[x] < other[y] + y.size and other[y] < one[x] + x.size
        for x in one.keys() - other.keys()
        for y in other.keys() - one.keys()
    )


def _coexist(x: TensorEntry, y: TensorEntry, lifetimes: Lifetimes) -> bool:
    return lifetimes[x][0] <= lifetimes[y][1] and lifetimes[y][0] <= lifetimes[x][1]


def _lowest_base(block: Layout, placed: Sequence[TensorEntry], lifetimes: Lifetimes, lowest: int) -> int:
    taken = sorted(
        (y.offset - at - x.size, y.offset + y.size - at)
        for x, at in block.items()
        for y in placed
        if _coexist(x, y, lifetimes)
    )
    base = lowest + -lowest % _ALIGNMENT
    for below, above in taken:
        if below < base < above:
            base = above + -above % _ALIGNMENT
    return base
