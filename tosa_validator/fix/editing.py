"""The edits that all the fixes are made of. They change a Model in memory, which can then be checked like any other."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import numpy.typing as npt

from tosa_validator.core.findings import Location
from tosa_validator.formats.tflite.encoding import encode
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor

# The first version of an operator that takes a type. No operator that a fix retypes has another such need.
_FIRST_VERSIONS = {
    ("TRANSPOSE", "INT8"): 2,
    ("TRANSPOSE", "BOOL"): 3,
    ("TRANSPOSE", "INT16"): 5,
    ("SPLIT", "INT32"): 3,
}


class Editor:
    """Tensors are only ever added, so each keeps its index. `origins` has each operator's position in the file.

    `retyped` are the operators whose types have changed, and `cut_off` those that a cut has left to the host.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.origins = {op: at for subgraph in model.subgraphs for at, op in enumerate(subgraph.operators)}
        self.raised_a_version = False
        self.retyped: set[Operator] = set()
        self.cut_off: list[Operator] = []
        self._tensors = [list(subgraph.tensors) for subgraph in model.subgraphs]
        for subgraph, tensors in zip(model.subgraphs, self._tensors, strict=True):
            subgraph.tensors = tensors

    def tensor(self, subgraph: Subgraph, like: Tensor, suffix: str, type: str) -> Tensor:
        """A new tensor with the shape of another, and named after it."""
        tensor = copy.copy(like)
        tensor.index, tensor.name = len(subgraph.tensors), like.name + suffix
        tensor.data, tensor.is_variable = None, False
        retype(tensor, type)
        self._tensors[subgraph.index].append(tensor)
        return tensor

    def constant(self, subgraph: Subgraph, like: Tensor, suffix: str, values: npt.ArrayLike) -> Tensor:
        """A new int32 constant, named after another tensor."""
        array, tensor = np.asarray(values), self.tensor(subgraph, like, suffix, "INT32")
        tensor.shape, tensor.signature = array.shape, None
        tensor.data = memoryview(encode(array, tensor.type))
        return tensor

    def mark_retyped(self, op: Operator) -> None:
        """Records that an operator's type changed, and gives it the version that its new type needs."""
        self.retyped.add(op)
        first = _FIRST_VERSIONS.get((op.type, op.outputs[0].type), 1) if op.outputs else 1
        if op.version < first:
            op.version, self.raised_a_version = first, True

    def bypass(self, subgraph: Subgraph, idle: Collection[Operator]) -> None:
        """Take out operators whose result now equals their operand. Inputs and outputs stay the tensors they are."""
        fixed = {*subgraph.inputs, *results_of(self.model, subgraph)}
        merged: dict[Tensor, Tensor] = {}

        def survivor(tensor: Tensor) -> Tensor:
            while tensor in merged:
                tensor = merged[tensor]
            return tensor

        kept = []
        for op in subgraph.operators:
            if op not in idle or not op.inputs[0]:
                kept.append(op)
                continue
            operand, result = survivor(op.inputs[0]), op.outputs[0]
            if result not in fixed and result.scales == operand.scales:
                merged[result] = operand
            elif operand in fixed or operand.is_variable or operand.data is not None or result.scales != operand.scales:
                kept.append(self.reshaping(subgraph, operand, result))
            else:
                merged[operand] = result
        for op in kept:
            op.inputs = [tensor and survivor(tensor) for tensor in op.inputs]
            op.outputs = [survivor(tensor) for tensor in op.outputs]
        self.set_operators(subgraph, kept)

    def set_operators(self, subgraph: Subgraph, operators: Iterable[Operator]) -> None:
        subgraph.operators = list(operators)
        for at, op in enumerate(subgraph.operators):
            result = op.outputs[0].name if op.outputs else None
            op.location = Location(at, op.custom_code or op.type, result, subgraph.index)
        remaining = (op for each in self.model.subgraphs for op in each.operators)
        self.model.operator_codes = list(dict.fromkeys((op.type, op.version) for op in remaining))

    def reshaping(self, subgraph: Subgraph, operand: Tensor, result: Tensor) -> Operator:
        """A RESHAPE from one tensor to another. If their shapes are the same, it is a copy."""
        shape = result.signature if result.signature and result.signature.count(-1) == 1 else result.shape
        inputs = [operand, self.constant(subgraph, result, "/shape", shape)]
        return new_operator("RESHAPE", inputs, result, {"new_shape": shape})


def new_operator(builtin: str, inputs: Sequence[Tensor], result: Tensor, options: Mapping[str, object]) -> Operator:
    op = Operator()
    op.type, op.custom_code, op.version = builtin, None, 1
    op.inputs, op.outputs = inputs, [result]
    op.intermediates, op.options, op.has_options = (), dict(options), bool(options)
    return op


def retype(tensor: Tensor, type: str, scales: Sequence[float] = (), zero_points: Sequence[int] = ()) -> None:
    tensor.type, tensor.scales, tensor.zero_points, tensor.channel_axis = type, scales, zero_points, 0


def results_of(model: Model, subgraph: Subgraph) -> list[Tensor]:
    """Returns a subgraph's outputs, and whatever else a signature gives the host."""
    named = (tensor for each in model.signatures if each.subgraph is subgraph for tensor in each.outputs.values())
    return list(dict.fromkeys([*subgraph.outputs, *named]))
