"""How many multiply-accumulates (MACs) each operator does in one run. The body of a loop counts once."""

from collections.abc import Mapping
from math import prod

from tosa_validator.formats.tflite.model import Operator, Tensor
from tosa_validator.graph.nodes import Node

Shape = tuple[int, ...]

_WEIGHT_PER_OUTPUT = frozenset({"CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D", "FULLY_CONNECTED"})
_WEIGHT_PER_INPUT = frozenset({"TRANSPOSE_CONV", "CONV_3D_TRANSPOSE"})
_RECURRENT = frozenset(
    {"LSTM", "RNN", "SVDF"} | {f"{way}DIRECTIONAL_SEQUENCE_{cell}" for way in ("UNI", "BI") for cell in ("LSTM", "RNN")}
)
_MAC_OPERATORS = _WEIGHT_PER_OUTPUT | _WEIGHT_PER_INPUT | _RECURRENT | {"BATCH_MATMUL"}
MAC_NODES = frozenset({"CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "MATMUL"})


def does_macs(op: Operator) -> bool:
    return op.type in _MAC_OPERATORS


def macs_of_operator(op: Operator, resized: Mapping[Tensor, Shape]) -> int:
    """Counts an operator's MACs. `resized` has the shapes that are not as the file stores them."""
    if not does_macs(op) or not op.outputs:
        return 0
    operands = [resized.get(each, each.shape) if each else () for each in op.inputs]
    x, weights, third, *_ = *operands, (), (), ()
    result = resized.get(op.outputs[0], op.outputs[0].shape)
    if op.type == "BATCH_MATMUL":
        return _size(result) * _size(x[-2:-1] if op.options.get("adj_x") else x[-1:])
    if op.type in _RECURRENT:
        matrices = (shape for each, shape in zip(op.inputs, operands, strict=True) if each and each.data is not None)
        return _size(x[:-1]) * sum(_size(shape) for shape in matrices if len(shape) == 2)
    # Each weight is used once at each position.
    return _size((third if op.type in _WEIGHT_PER_INPUT else result)[:-1]) * _size(weights)


def macs_of_node(node: Node) -> int:
    if node.op not in MAC_NODES or len(node.inputs) < 2 or not node.outputs:
        return 0
    x, weights, result = node.inputs[0].shape, node.inputs[1].shape, node.outputs[0].shape
    if node.op == "MATMUL":
        return _size(result) * _size(x[-1:])
    return _size((x if node.op == "TRANSPOSE_CONV2D" else result)[:-1]) * _size(weights)


def _size(shape: Shape) -> int:
    """An unknown dimension counts as 1."""
    return prod(max(size, 1) for size in shape)
