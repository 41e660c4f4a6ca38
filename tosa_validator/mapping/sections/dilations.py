"""SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND: how TensorFlow writes a dilated convolution."""

from __future__ import annotations

from copy import copy

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.dispatch import bind_results, map_operator, results_of
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.walk import Plan, Walk

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
# A convolution over one axis is one over two, between two of these.
_RESHAPES = ("RESHAPE", "EXPAND_DIMS", "SQUEEZE")
_PLAIN = {"padding": "VALID", "stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}


def plan_dilations(walk: Walk) -> Plan:
    """Find each such chain. Its operators are mapped, which checks them, and then replaced by one convolution."""
    readers: dict[tflite.Tensor | None, list[tflite.Operator]] = {}
    for op in walk.subgraph.operators:
        for tensor in op.inputs if op.type != "SHAPE" else ():
            readers.setdefault(tensor, []).append(op)
    leaving = set(walk.subgraph.outputs)
    plan: Plan = {}
    for op in walk.subgraph.operators:
        chain = [op]
        while op.type == "SPACE_TO_BATCH_ND" and len(chain) < 5 and len(chain[-1].outputs) == 1:
            result = chain[-1].outputs[0]
            following = readers.get(result, [])
            if result in leaving or result.is_variable or len(following) != 1 or following[0].inputs[0] is not result:
                break
            chain += following
            if chain[-1].type == "BATCH_TO_SPACE_ND":
                if convolution := _convolution_in(chain):
                    plan |= dict.fromkeys(chain, _Dilation(walk, chain, convolution).map)
                break
    return plan


def _convolution_in(chain: list[tflite.Operator]) -> tflite.Operator | None:
    inner = [op for op in chain[1:-1] if op.type not in _RESHAPES]
    if len(inner) != 1 or inner[0].type not in _CONVOLUTIONS or not _PLAIN.items() <= inner[0].options.items():
        return None
    return None if any(tensor and tensor.is_variable for op in chain for tensor in op.inputs) else inner[0]


class _Dilation:
    def __init__(self, walk: Walk, chain: list[tflite.Operator], convolution: tflite.Operator) -> None:
        self.walk = walk
        self.chain = chain
        self.convolution = convolution
        self.nodes: set[Node] = set()

    def map(self, walk: Walk, op: tflite.Operator) -> None:
        g, before = walk.g, len(walk.g.nodes)
        map_operator(walk, op)
        self.nodes.update(g.nodes[before:])
        if op is not self.chain[-1] or walk.mapping_unsure:
            return
        g.origin = self.convolution.location
        result = g.attempt(self._dilated)
        g.origin = op.location
        if result is not None:
            g.withdraw(self.nodes)
            bind_results(walk, op, [result])

    def _operands(self, op: tflite.Operator) -> list[Operand]:
        return [self.walk.operand(tensor) for tensor in op.inputs if tensor]

    def _axes(self) -> tuple[int, ...]:
        """The convolution's axes that the block is for, or none if the reshapes around it do more than add one."""
        inner = (self.convolution.inputs[0], self.convolution.outputs[0])
        outer = (self.chain[0].outputs[0], self.chain[-1].inputs[0])
        shapes = [self.walk.operand(tensor).shape for tensor in (*inner, *outer) if tensor]
        for axes in ((1, 2), (1,), (2,)):
            if [tuple(shape[axis] for axis in (0, *axes, 3)) for shape in shapes[:2]] == shapes[2:]:
                return axes
        return ()

    def _dilated(self) -> Tensor | None:
        g, walk, axes = self.walk.g, self.walk, self._axes()
        (source, *spreading), (_, *gathering) = self._operands(self.chain[0]), self._operands(self.chain[-1])
        block, padding, last_block, crops = (list(each.values("the block")) for each in spreading + gathering)
        batched, weight = self._operands(self.convolution)[:2]
        filler = walk.operand(self.chain[0].outputs[0]).padding_value
        # A kernel with quantized weights and a float input quantizes each batch apart.
        if not axes or block != last_block or batched.is_float != weight.is_float or filler != batched.zero_point:
            return None
        shape, dilation, margins = [source.shape[0], 1, 1, source.shape[-1]], [1] * 4, [(0, 0)] * 4
        for at, axis in enumerate(axes):
            shape[axis], dilation[axis] = source.shape[1 + at], block[at]
            margins[axis] = padding[2 * at] - crops[2 * at], padding[2 * at + 1] - crops[2 * at + 1]
        result_shape = walk.operand(self.chain[-1].outputs[0]).shape
        if 0 in result_shape or max(weight.shape[axis] * dilation[axis] for axis in axes) > g.limits["MAX_KERNEL"]:
            return None
        x = g.reshape(source.value, shape)
        reaches = [(weight.shape[axis] - 1) * dilation[axis] for axis in (1, 2)]
        is_same = margins[1:3] == [(reach // 2, reach - reach // 2) for reach in reaches]
        dilated = copy(self.convolution)
        dilated.options = self.convolution.options | {
            "padding": "SAME" if is_same else "VALID",
            "dilation_h_factor": dilation[1],
            "dilation_w_factor": dilation[2],
        }
        [result] = results_of(walk, dilated, {batched.tensor: x if is_same else _framed(g, x, margins, filler)})
        return g.reshape(result, result_shape)


def _framed(g: Builder, x: Tensor, margins: list[tuple[int, int]], filler: int) -> Tensor:
    """Pad `x` by the margins, or crop it where one is negative."""
    padded = g.pad(x, [(max(before, 0), max(after, 0)) for before, after in margins], filler)
    sizes = [size + sum(margin) for size, margin in zip(x.shape, margins, strict=True)]
    return g.slice(padded, [max(-before, 0) for before, _ in margins], sizes)
