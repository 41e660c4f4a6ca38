"""Trials with smaller tensors.

No operator has a rule of its own here. One size is made smaller, and each node that this reaches is mended by trying
like changes to its other operands, until shape inference finds results for it that its checks allow.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, combinations, islice
from math import prod
from typing import TypeAlias

import numpy as np

from tosa_rules import Target
from tosa_validator.engine.inference.propagation import infer_shapes
from tosa_validator.engine.judge import judge
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Graph, Node, Region, Tensor, is_dynamic
from tosa_validator.graph.traversal import held_regions
from tosa_validator.interpreter.arrays import Array, constant_array
from tosa_validator.suite.data.values import constant_like
from tosa_validator.testing.shrinking.trials import Trial

# The dimensions of each tensor, or for a shape operand, its values.
_Sizes: TypeAlias = dict[Tensor, tuple[int, ...]]
# A tensor, a position in its sizes, and the new size there.
_Edit: TypeAlias = tuple[Tensor, int, int]

_MOST_REPAIRS = 40


def smaller_tensors(trial: Trial, target: Target) -> Iterator[tuple[Hashable, Trial]]:
    """Yields smaller trials, boldest first, each with a key that names the change."""
    constants = dict.fromkeys(x for node in trial.nodes for x in node.inputs if x.data)
    seen: set[Hashable] = set()
    for source in [*trial.inputs, *sorted(constants, key=lambda x: -prod(x.shape))]:
        for axis, size in enumerate(_sizes_of(source)):
            # Inputs that meet in a later node must change together.
            alike = [x for x in trial.inputs if x.shape[axis : axis + 1] == (size,)] if source in trial.inputs else []
            for new, from_end in _smaller(size, source):
                for group in [alike, [source]] if len(alike) > 1 else [[source]]:
                    sizes = _propagated(trial, _edited([(x, axis, new) for x in group]), target)
                    if sizes and (outcome := (frozenset(sizes.items()), from_end)) not in seen:
                        seen.add(outcome)
                        # A cut by half or more is worth another try once the data has been cropped.
                        key = tuple(x.name for x in group), axis, new, from_end, size if new <= size - size // 2 else 0
                        yield key, _resized(trial, sizes, from_end)


def _smaller(size: int, source: Tensor) -> list[tuple[int, bool]]:
    """Returns new sizes, and whether to keep the end of the data, which may be where the failing value lies."""
    steps = [(size - (size >> shift), False) for shift in range(1, size.bit_length())]
    least = [(0, False), (1, False)] if source.dtype == "shape" else [(1, False), ((size + 1) // 2, True)]
    return [(new, from_end) for new, from_end in dict.fromkeys([*least, *steps]) if new < size]


def _sizes_of(tensor: Tensor) -> tuple[int, ...]:
    return tuple(tensor.data.values()) if tensor.dtype == "shape" and tensor.data else tuple(tensor.shape)


def _edited(edits: list[_Edit]) -> _Sizes:
    sizes: _Sizes = {}
    for tensor, at, new in edits:
        old = sizes.get(tensor, _sizes_of(tensor))
        sizes[tensor] = (*old[:at], new, *old[at + 1 :])
    return sizes


def _propagated(trial: Trial, sizes: _Sizes, target: Target) -> _Sizes | None:
    """Returns the sizes of all tensors once some have changed, or None if a node cannot be mended."""
    for node in trial.nodes:
        pairs = (zip(_sizes_of(x), sizes[x], strict=True) for x in node.inputs if x in sizes)
        if changes := [(old, new) for old, new in dict.fromkeys(chain(*pairs)) if old != new]:
            free = [x for x in dict.fromkeys(node.inputs) if x not in sizes]
            repairs = islice(_repairs(free, changes), _MOST_REPAIRS)
            mended = next(filter(None, (_with_results(node, sizes | each, target) for each in repairs)), None)
            if mended is None:
                return None
            sizes = mended
        sizes = {x: _sizes_of(x) for x in (*node.inputs, *node.outputs)} | sizes
    return sizes


def _repairs(free: list[Tensor], changes: list[tuple[int, int]]) -> Iterator[_Sizes]:
    """Yields changes to the `free` operands that follow those of the others, the fewest first."""
    edits: dict[_Edit, None] = {}
    for tensor in free:
        for at, size in enumerate(_sizes_of(tensor)):
            for old, new in changes:
                if tensor.dtype == "shape":
                    options = [size * new // old if old else 0, new, size - old + new, 0]
                else:
                    options = [new] if size == old else []
                edits.update(dict.fromkeys((tensor, at, each) for each in options if 0 <= each < size))
    every_dimension = [edit for edit in edits if edit[0].dtype != "shape"]
    for chosen in chain([()], combinations(edits, 1), [every_dimension], combinations(edits, 2)):
        yield _edited(list(chosen))


def _with_results(node: Node, sizes: _Sizes, target: Target) -> _Sizes | None:
    """Adds the sizes of a node's results, if it is legal on operands of these sizes."""
    if held_regions(node) or any(x.dtype == "shape" for x in node.outputs):
        return None
    operands = [_cropped(x, sizes, False) for x in node.inputs]
    results = [Tensor(x.dtype, (UNKNOWN_DIMENSION,) * len(x.shape)) for x in node.outputs]
    alone = Region(
        "main", [x for x in operands if not x.data], [Node(node.op, operands, results, node.attributes)], results
    )
    inferred = infer_shapes(Graph([alone], version=target.version), target, {})
    results = inferred.graph.entries[0].outputs
    if inferred.findings or any(map(is_dynamic, results)) or judge(inferred.graph, target).requires is None:
        return None
    return sizes | {x: tuple(result.shape) for x, result in zip(node.outputs, results, strict=True)}


def _cropped(tensor: Tensor, sizes: Mapping[Tensor, tuple[int, ...]], from_end: bool) -> Tensor:
    new = sizes.get(tensor, _sizes_of(tensor))
    if not tensor.data:
        return replace(tensor, shape=new)
    if tensor.dtype == "shape":
        return constant_like(tensor, np.array(new, np.int64))
    return constant_like(tensor, _corner(constant_array(tensor), new, from_end))


def _corner(array: Array, shape: tuple[int, ...], from_end: bool) -> Array:
    return np.array(array[tuple(slice(-size, None) if from_end else slice(size) for size in shape)], order="C")


def _resized(trial: Trial, sizes: _Sizes, from_end: bool) -> Trial:
    new = {x: _cropped(x, sizes, from_end) for x, size in sizes.items() if size != _sizes_of(x)}

    def renewed(tensors: Iterable[Tensor]) -> list[Tensor]:
        return [new.get(x, x) for x in tensors]

    return Trial(
        trial.original,
        [Node(x.op, renewed(x.inputs), renewed(x.outputs), x.attributes) for x in trial.nodes],
        {new.get(x, x): _corner(array, new.get(x, x).shape, from_end) for x, array in trial.inputs.items()},
        renewed(trial.outputs),
    )
