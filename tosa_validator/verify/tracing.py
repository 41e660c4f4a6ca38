"""Finds the first operator of a model that a compiled file gets wrong, by values alone.

A compiled file keeps neither the model's operators nor the names of its inner tensors. But each tensor that it gets
right turns up among the results that it stores, whole or in stripes. So we walk back from what is wrong, through the
tensors that never turn up, to the earliest operator among them.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from tosa_validator.formats.tflite.model import Operator, Subgraph, Tensor
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.executor import Executor
from tosa_validator.run.ports import ARRAY_TYPES
from tosa_validator.verify.runner_types import Array, Calls
from tosa_validator.verify.session import Session
from tosa_validator.verify.tolerances import Measure

# These only move values. Vela often stores no result of theirs, or stores it in a form that we do not recognise.
_FOLDED = frozenset(
    (
        "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "PAD", "PADV2", "MIRROR_PAD", "SLICE", "STRIDED_SLICE", "SPLIT", "SPLIT_V",
        "UNPACK", "PACK", "CONCATENATION", "TRANSPOSE",
    )
)  # fmt: skip
# Vela often applies these to a result before it is stored.
_FUSED = frozenset(
    (
        "RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "LEAKY_RELU", "LOGISTIC", "TANH", "HARD_SWISH", "QUANTIZE",
        "TRANSPOSE", "REVERSE_V2",
    )
)  # fmt: skip


def first_affected(session: Session, calls: Calls, executor: Executor, subgraph: int) -> list[Operator]:
    """Returns the first operator whose result is not found, and then those that Vela may have merged with it.

    The list is empty if nothing shows. Raises ValidatorError if LiteRT or the executor cannot show the tensors.
    """
    graph = session.entry.subgraph
    inner = [x for op in graph.operators if op.type != "VAR_HANDLE" for x in op.outputs if x.type in ARRAY_TYPES]
    measures = dict(zip(inner, session.tolerances.measures(session.model, session.entry, inner), strict=True))
    stored: list[Array] = []
    executor.reset()
    executor.observer = stored.append
    try:
        for call, values in zip(calls, session.run_litert(calls, [x.index for x in inner]), strict=True):
            stored.clear()
            outputs: Sequence[Array | None] = [None] * len(graph.outputs)
            with suppress(FaultyFile):
                outputs = executor.invoke(call, subgraph)
            expected = dict(zip(inner, values, strict=True))
            trace = _Trace(graph, expected, measures, stored)
            wrong = [x for x, got in zip(graph.outputs, outputs, strict=True) if trace.differs(x, got)]
            state = (op.inputs[1] for op in graph.operators if op.type == "ASSIGN_VARIABLE")
            if suspects := trace.behind([*wrong, *filter(trace.is_missing, filter(None, state))]):
                return _merged(suspects)
    finally:
        executor.observer = None
    return []


class _Trace:
    """What one call gives for each tensor in LiteRT, and all that the compiled file stored in that call."""

    def __init__(
        self, graph: Subgraph, expected: dict[Tensor, Array], measures: dict[Tensor, Measure], stored: list[Array]
    ) -> None:
        self._graph, self._expected, self._measures, self._stored = graph, expected, measures, stored

    def differs(self, tensor: Tensor, got: Array | None) -> bool:
        return tensor in self._expected and (got is None or not self._matches(tensor, got, self._expected[tensor]))

    def behind(self, wrong: Iterable[Tensor]) -> list[Operator]:
        """Returns, in the model's order, the operators that lead to wrong tensors through none that was found."""
        missing, seen, suspects = set(wrong), set[Tensor](), []
        for op in reversed(self._graph.operators):
            if not missing.isdisjoint(op.outputs):
                suspects.append(op)
                fresh = {tensor for tensor in op.inputs if tensor} - seen
                seen |= fresh
                missing.update(filter(self.is_missing, fresh))
        return suspects[::-1]

    def is_missing(self, tensor: Tensor) -> bool:
        """Whether the stored pieces, each laid at the first place that is still bare, fail to cover a tensor."""
        if tensor not in self._expected or not (want := self._expected[tensor]).size:
            return False
        is_float = want.dtype.kind == "f"
        pieces = [each for each in self._stored if each.size <= want.size and (each.dtype.kind == "f") == is_float]
        bare, at, before = np.ones(want.shape, bool), 0, -1
        # The parts of a concatenation come in any order, so they may take several passes.
        while at > before:
            before = at
            for piece in pieces:
                for shape, place in _places(piece, want, at):
                    if self._matches(tensor, piece, want.reshape(shape)[place]):
                        bare.reshape(shape)[place] = False
                        if not bare.any():
                            return False
                        at = int(bare.argmax())
                        break
        return True

    def _matches(self, tensor: Tensor, got: Array, want: Array) -> bool:
        if got.size != want.size:
            return False
        measure, got = self._measures[tensor], got.reshape(want.shape)
        # Nearly every piece is from another tensor, which its first value shows.
        if got.size and want.dtype.kind == got.dtype.kind == "i" and abs(got.item(0) - want.item(0)) > measure.allowed:
            return False
        return measure.gap(got, want).size <= measure.allowed


def _places(piece: Array, whole: Array, at: int) -> Iterable[tuple[tuple[int, ...], tuple[slice, ...]]]:
    """Yields the shapes and slices by which a piece may start at the element `at`: as a run, or as a box."""
    yield (whole.size,), (slice(at, at + piece.size),)
    if piece.ndim == 3 and whole.ndim and piece.size < whole.size:
        width, depth = (1, *whole.shape)[-2:]
        corner = at // (width * depth), at // depth % width, at % depth
        yield (-1, width, depth), tuple(slice(low, low + size) for low, size in zip(corner, piece.shape, strict=True))


def _merged(suspects: list[Operator]) -> list[Operator]:
    group = suspects[:1]
    for op in suspects[1:]:
        if any(x in op.inputs for each in group if each.type in _FOLDED or op.type in _FUSED for x in each.outputs):
            group.append(op)
    return group
