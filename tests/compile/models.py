"""Small models, each of which takes `compile` down another path."""

import numpy as np

from tosa_validator.formats.tflite.builder import ModelBuilder

SCALE, WEIGHT_SCALE = 0.05, 0.002
KEY = np.random.default_rng(0).integers(-127, 128, (1, 64), np.int8)


def int8(m, *shape, name=None, **details):
    return m.tensor("INT8", shape, name, **{"scale": SCALE, "zero_point": 3, **details})


def taken(m, *shape, **details):
    m.inputs.append(int8(m, *shape, **details))
    return m.inputs[-1]


def conv(m, x, channels=8, stride=1, size=3, name=None):
    _, height, width, depth = x.shape
    weights = np.random.default_rng(len(m.tensors)).integers(-127, 128, (channels, size, size, depth), np.int8)
    operands = [m.constant(weights, scale=WEIGHT_SCALE), m.constant([0] * channels, scale=SCALE * WEIGHT_SCALE)]
    y = int8(m, 1, -(-height // stride), -(-width // stride), channels, name=name)
    m.op("CONV_2D", [x, *operands], [y], padding="SAME", stride_h=stride, stride_w=stride)
    return y


def unary(m, builtin, x, y=None):
    y = y or int8(m, *x.shape)
    m.op(builtin, [x], [y])
    return y


def only_exported(m, x, builtin="SIN"):
    """From the .tflite, Vela leaves a float island on the CPU. In an export it is a table."""
    real = unary(m, "DEQUANTIZE", x, m.tensor("FLOAT32", x.shape))
    return unary(m, "QUANTIZE", unary(m, builtin, real, m.tensor("FLOAT32", x.shape)))


def only_on_cpu(m, x):
    """An Ethos-U55 cannot gather."""
    y = int8(m, *x.shape)
    m.op("GATHER", [x, m.inputs[0]], [y], axis=1)
    return y


def rows(m):
    return m.input("INT32", (8,), name="rows")


def finished(m, *outputs):
    m.outputs += outputs
    m.signature("serve", m, *({f"n{i}": x for i, x in enumerate(ends)} for ends in (m.inputs, m.outputs)))
    return m.build()


def plain():
    m = ModelBuilder()
    return finished(m, conv(m, taken(m, 1, 8, 8, 4, name="image"), name="scores"))


def uint8_ends():
    m = ModelBuilder()
    x = unary(m, "QUANTIZE", m.input("UINT8", (1, 8, 8, 4), scale=SCALE, zero_point=131))
    y = only_exported(m, conv(m, x))
    return finished(m, unary(m, "QUANTIZE", y, m.tensor("UINT8", y.shape, scale=SCALE, zero_point=131)))


def odd_ends():
    """It has an input that nothing reads, outputs in another order than they are computed, and no names."""
    m = ModelBuilder()
    _, x = taken(m, 1, 5, name=""), taken(m, 1, 8, 8, 4, name="")
    first = conv(m, x, name="")
    return finished(m, conv(m, first, 4, name=""), first)


def direct_ends():
    """One output is an input, one is a constant, and one is given twice."""
    m = ModelBuilder()
    y = conv(m, x := taken(m, 1, 8, 8, 4))
    return finished(m, y, x, m.constant(np.int8([1, 2, 3]), scale=SCALE), y)


def float_edges(name=None):
    m = ModelBuilder()
    x = unary(m, "QUANTIZE", m.input("FLOAT32", (1, 8, 8, 4)))
    y = only_exported(m, conv(m, x))
    y = unary(m, "DEQUANTIZE", y, m.tensor("FLOAT32", y.shape))
    for tensor in m.tensors if name is not None else ():
        tensor.name = name
    return finished(m, y)


def island(skips=1):
    """An operator in the middle that only the CPU has, with tensors that pass around it."""
    m = ModelBuilder()
    rows(m)
    kept = [only_exported(m, conv(m, taken(m, 1, 8, 8, 4)))]
    for _ in range(skips):
        kept.append(only_exported(m, conv(m, kept[-1])))
    y = only_exported(m, only_on_cpu(m, kept[-1]))
    for x in kept:
        m.op("ADD", [y, x], [y := int8(m, *x.shape, scale=2 * SCALE)])
    return finished(m, y, kept[0])


def branching():
    """A tensor of the caller lives on while a branch runs."""
    m = ModelBuilder()
    x = only_exported(m, taken(m, 1, 8, 8, 8))
    then, otherwise = m.subgraph(), m.subgraph()
    for branch, size in (then, 1), (otherwise, 3):
        branch.outputs.append(conv(branch, taken(branch, *x.shape), size=size))
    y, z = int8(m, *x.shape), int8(m, *x.shape)
    m.op("IF", [m.input("BOOL", (1,)), x], [y], then_subgraph_index=then.index, else_subgraph_index=otherwise.index)
    m.op("ADD", [x, y], [z])
    return finished(m, z)


def two_signatures():
    m = ModelBuilder()
    m.outputs.append(only_exported(m, conv(m, taken(m, 1, 8, 8, 4))))
    other = m.subgraph("other")
    other.outputs.append(conv(other, taken(other, 1, 6, 6, 2)))
    m.signature("first")
    m.signature("second", other)
    return m.build()


def streaming(middle=lambda m, x: x):
    """It keeps three frames in a variable, which starts from values that are not its zero point."""
    m = ModelBuilder()
    init = m.subgraph("init")
    handles = [each.tensor("RESOURCE", ()) for each in (m, init)]
    m.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
    for each, handle in zip((m, init), handles, strict=True):
        each.op("VAR_HANDLE", [], [handle], shared_name="frames")
    start = np.random.default_rng(0).integers(-127, 128, (1, 3, 1, 8), np.int8)
    init.op("ASSIGN_VARIABLE", [handles[1], init.constant(start, scale=SCALE, zero_point=3)], [])
    old, window, new = int8(m, 1, 3, 1, 8), int8(m, 1, 4, 1, 8), int8(m, 1, 3, 1, 8)
    m.op("READ_VARIABLE", [handles[0]], [old])
    m.op("CONCATENATION", [old, taken(m, 1, 1, 1, 8)], [window], axis=1)
    m.op("SLICE", [window, m.constant([0, 1, 0, 0]), m.constant(new.shape)], [new])
    m.op("ASSIGN_VARIABLE", [handles[0], new], [])
    return finished(m, middle(m, conv(m, window)))


def streaming_exported():
    return streaming(only_exported)


def shared_state(size=3):
    """One signature stores what only the other gives out. `size` is that of the kernel which computes it."""
    m = ModelBuilder()
    reader, init = m.subgraph("reader"), m.subgraph("init")
    handles = {each: each.tensor("RESOURCE", ()) for each in (m, reader, init)}
    for each, handle in handles.items():
        if each is not init:
            each.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
        each.op("VAR_HANDLE", [], [handle], shared_name="kept")
    start = init.constant(np.ones((1, 4, 4, 8), np.int8), scale=SCALE, zero_point=3)
    init.op("ASSIGN_VARIABLE", [handles[init], start], [])
    x = taken(m, 1, 4, 4, 4)
    m.op("ASSIGN_VARIABLE", [handles[m], conv(m, x, size=size)], [])
    m.outputs.append(conv(m, x))
    reader.op("READ_VARIABLE", [handles[reader]], [kept := int8(reader, 1, 4, 4, 8)])
    reader.outputs.append(conv(reader, kept))
    m.signature("write")
    m.signature("read", reader)
    return m.build()


def variable_tensor():
    """An SVDF, whose state is a tensor that is marked as variable, among operators that only an export takes."""
    m, rng = ModelBuilder(), np.random.default_rng(0)
    x = taken(m, 1, 8)
    for _ in range(3):
        x = only_exported(m, x)
    features = m.constant(rng.integers(-127, 128, (4, 8), np.int8), scale=0.01)
    times = m.constant(rng.integers(-3000, 3000, (4, 3), np.int16), scale=1e-4)
    state, y = m.tensor("INT16", (1, 12), scale=1e-3, variable=True), int8(m, 1, 4)
    bias = m.constant([0] * 4, scale=1e-7)
    m.op("SVDF", [x, features, times, bias, state], [y], rank=1, fused_activation_function="RELU")
    return finished(m, y)


def miscompiled():
    """For an Ethos-U55, Vela drops the slice that a maximum over channels writes into."""
    m = ModelBuilder()
    x = conv(m, conv(m, taken(m, 1, 8, 8, 4)))
    largest, y = int8(m, 1, 8, 8, 1), int8(m, 1, 8, 8, 9)
    m.op("REDUCE_MAX", [x, m.constant([3])], [largest], keep_dims=True)
    m.op("CONCATENATION", [x, largest], [y], axis=3)
    return finished(m, y)


def embedding(spoilt_from=200):
    m, table = ModelBuilder(), np.random.default_rng(0).integers(-127, 128, (200, 8), np.int8)
    table[spoilt_from:] = 0
    m.op("GATHER", [m.constant(table, scale=SCALE, zero_point=3), rows(m)], [y := int8(m, 8, 8)], axis=0)
    return finished(m, y)


def gelu_after_convolutions():
    """TFLite Micro has no GELU."""
    m = ModelBuilder()
    return finished(m, only_exported(m, conv(m, conv(m, conv(m, conv(m, taken(m, 1, 8, 8, 4))))), "GELU"))


def large():
    m = ModelBuilder()
    x = conv(m, taken(m, 1, 64, 64, 4, name="image"), 16)
    return finished(m, conv(m, conv(m, x, 16), 4, stride=2))


def open_batch(output_shape=(1, 8, 8, 8)):
    """The shape that it stores for its inner tensor is a placeholder."""
    m = ModelBuilder()
    x = conv(m, taken(m, 1, 8, 8, 4, signature=(-1, 8, 8, 4)))
    y = conv(m, x)
    x.shape, y.shape = (1, 1, 1, 8), output_shape
    x.signature = y.signature = (-1, -1, -1, 8)
    return finished(m, y)


def cancelled():
    """Its output is the same for every input."""
    m = ModelBuilder()
    x = taken(m, 1, 4, 4, 4)
    m.op("SUB", [x, x], [y := int8(m, *x.shape)])
    return finished(m, y)


def detector(m):
    """Its output rises only when all 64 values are near those of `KEY`, which no search finds."""
    key = m.constant(KEY, scale=SCALE, zero_point=3)
    m.op("SQUARED_DIFFERENCE", [taken(m, *KEY.shape), key], [distances := int8(m, *KEY.shape)])
    weights, y = m.constant(np.full(KEY.shape, -100, np.int8), scale=0.01), int8(m, 1, 1, scale=0.001)
    bias = m.constant([200], scale=SCALE * 0.01)
    m.op("FULLY_CONNECTED", [distances, weights, bias], [y], fused_activation_function="RELU")
    return y


def still(beside=None):
    m = ModelBuilder()
    return finished(m, detector(m), *([beside(m, taken(m, 1, 8, 8, 4))] if beside else []))


def still_signature():
    m = ModelBuilder()
    m.outputs.append(conv(m, taken(m, 1, 8, 8, 4)))
    other = m.subgraph("other")
    other.outputs.append(detector(other))
    m.signature("lively")
    m.signature("still", other)
    return m.build()


def custom():
    m = ModelBuilder()
    x = conv(m, taken(m, 1, 8, 8, 4))
    m.custom('My"Op', [x], [y := int8(m, *x.shape)])
    return finished(m, y)
