"""Models for the tests of the reader, the rules and damage, and ways to spoil them."""

import struct

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tflite.writer import Writer
from tosa_validator.mapping.tflite_checks.whole_model import check_model


def findings_of(model):
    return check_model(read_model(model.build() if isinstance(model, ModelBuilder) else model))[0]


def rules_of(model):
    return [finding.rule for finding in findings_of(model)]


def convolution(**options):
    """An int8 convolution. Its tensors are the input, the weights, the bias and the output, in that order."""
    m = ModelBuilder()
    x = m.input("INT8", (1, 4, 4, 3), scale=0.5, zero_point=-3, name="image", signature=(-1, 4, 4, 3))
    w = m.constant(np.arange(6, dtype=np.int8).reshape(2, 1, 1, 3), scale=[0.25, 0.125], name="weights")
    b = m.constant([1, -1], scale=[0.125, 0.0625], name="bias")
    y = m.output("INT8", (1, 4, 4, 2), scale=1.0, zero_point=5, name="features")
    m.op("CONV_2D", [x, w, b], [y], **{"stride_w": 1, "stride_h": 1, **options})
    m.signature("serve")
    return m


def branching():
    """Float operators, sparse weights, a tensor that nothing uses, and subgraphs."""
    m = ModelBuilder()
    x, flag = m.input("FLOAT32", (2, 4)), m.input("BOOL", (1,))
    dense, product, flat = m.tensor("FLOAT32", (4, 4)), m.tensor("FLOAT32", (2, 4)), m.tensor("FLOAT32", (8,))
    m.constant([1, 2, 3], name="unused")
    m.op("DENSIFY", [m.constant(np.eye(4, dtype=np.float32), sparsity=(1, 2))], [dense])
    m.op("FULLY_CONNECTED", [x, dense, None], [product], fused_activation_function="RELU")
    m.op("RESHAPE", [product, m.constant([8])], [flat], new_shape=[8])
    branches = [m.subgraph(name) for name in ("ABS", "NEG")]
    for branch in branches:
        branch.op(branch.name, [branch.input("FLOAT32", (8,))], [branch.output("FLOAT32", (8,))])
    m.op("IF", [flag, flat], [m.output("FLOAT32", (8,))], then_subgraph_index=1, else_subgraph_index=2)
    return m


def calling(depth, calls=1, last=None):
    """Subgraphs that each call the next. The last calls subgraph `last`, if that is given."""
    m = ModelBuilder()
    for graph in [m, *(m.subgraph() for _ in range(depth))]:
        callee = graph.index + 1 if graph.index < depth else last
        x = graph.input("FLOAT32", (1,))
        for _ in range(0 if callee is None else calls):
            y = graph.tensor("FLOAT32", (1,))
            graph.op(
                "STABLEHLO_COMPOSITE",
                [x],
                [y],
                name="step",
                composite_attributes=[],
                decomposition_subgraph_index=callee,
            )
            x = y
        graph.outputs.append(x)
    return m


class Patched(Writer):
    """Writes a model with other values in some slots of every table with a given name.

    A value that is callable gets the writer, to write what the slot refers to.
    """

    def __init__(self, *patches):
        self.patches = dict(patches)
        super().__init__()

    def write(self, layout, *values):
        slots = [*values, *[None] * (len(layout.codes) - len(values))]
        for slot, value in self.patches.get(layout.name, {}).items():
            slots[slot] = value(self) if callable(value) else value
        return super().write(layout, *slots)


def patched(model, table, slots):
    return model.build(Patched((table, slots)))


def with_appended_weights(size):
    """A model whose one constant follows the flatbuffer, as in those over 2 GB. Returns it with the constant."""
    m = ModelBuilder()
    x = m.input("UINT8", (size,))
    m.op("MAXIMUM", [x, m.constant(np.zeros(size, np.uint8))], [m.output("UINT8", (size,))])
    m.tensors[1].data = b""
    start, weights = 1024, bytes(range(size))
    return patched(m, "Buffer", {0: None, 1: start, 2: size}).ljust(start, b"\0") + weights, weights


def with_word(data, position, value):
    return data[:position] + struct.pack("<I", value) + data[position + 4 :]
