"""Models that Vela compiles rightly, and that between them use most modes of the NPU."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from tests.devices.vela import run_vela
from tosa_validator.formats.tflite.builder import ModelBuilder

NPUS = [
    *(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)),
    *(f"ethos-u65-{macs}" for macs in (256, 512)),
    *(f"ethos-u85-{macs}" for macs in (128, 256, 512, 1024, 2048)),
]


class Network(ModelBuilder):
    """Every tensor has one type and one scale, and the result of each step is an output."""

    def __init__(self, type):
        super().__init__()
        self.type, self.rng = type, np.random.default_rng(0)
        self.like = {"scale": 2**-4, "zero_point": -3} if type == "INT8" else {"scale": 2**-12}

    def start(self, *shape):
        return self.input(self.type, shape, **self.like)

    def step(self, op, operands, shape, like=None, **options):
        operands = [self.constant(each) if isinstance(each, list | int) else each for each in operands]
        result = self.output(self.type, shape, **like or self.like)
        self.op(op, operands, [result], **options)
        return result

    def weights(self, shape, axis=0, values=range(-127, 128)):
        """Returns weights that keep their input's spread, and a bias."""
        channels = shape[axis]
        scales = self.rng.uniform(0.5, 1, channels) / max(values) / np.sqrt(np.prod(shape) / channels)
        bias_type = "INT32" if self.type == "INT8" else "INT64"
        return [
            self.constant(self.rng.choice(values, shape), "INT8", scale=scales, axis=axis),
            self.constant(self.rng.integers(-999, 999, channels), bias_type, scale=scales * self.like["scale"]),
        ]

    def convolve(self, x, outputs, taps, stride=1, dilation=1, **weights):
        area = [-(-size // stride) for size in x.shape[1:3]]
        window = {"stride_h": stride, "stride_w": stride, "dilation_h_factor": dilation, "dilation_w_factor": dilation}
        if outputs is None:
            operands = [x, *self.weights((1, *taps, x.shape[3]), axis=3)]
            return self.step("DEPTHWISE_CONV_2D", operands, (1, *area, x.shape[3]), depth_multiplier=1, **window)
        operands = [x, *self.weights((outputs, *taps, x.shape[3]), **weights)]
        return self.step("CONV_2D", operands, (1, *area, outputs), **window)


def kernels(type):
    m = Network(type)
    shallow, deep = m.start(1, 12, 11, 3), m.start(1, 5, 6, 72)
    m.convolve(shallow, 17, (3, 3), stride=2)
    m.convolve(shallow, 5, (9, 10))
    m.convolve(shallow, 9, (5, 2), dilation=2)
    m.convolve(deep, 70, (1, 1))
    m.convolve(deep, 33, (2, 2), values=[-9, 0, 0, 0, 0, 5, 9])
    m.convolve(deep, None, (3, 3))
    m.convolve(shallow, None, (9, 4), stride=2)
    for op, padding, area in [
        ("MAX_POOL_2D", "SAME", (6, 6)),
        ("AVERAGE_POOL_2D", "SAME", (6, 6)),
        ("AVERAGE_POOL_2D", "VALID", (5, 5)),
    ]:
        m.step(op, [shallow], (1, *area, 3), padding=padding, filter_height=3, filter_width=3, stride_h=2, stride_w=2)
    weights, bias = m.weights((4, 3, 3, 3))
    m.step("TRANSPOSE_CONV", [[1, 24, 22, 4], weights, shallow, bias], (1, 24, 22, 4), stride_h=2, stride_w=2)
    return m.build()


def others(type):
    m = Network(type)
    x, y, row = m.start(1, 4, 5, 19), m.start(1, 4, 5, 19), m.start(1, 1, 1, 19)
    wider = m.like | {"scale": m.like["scale"] * 3.3}
    for op in "ADD", "SUB", "MUL":
        m.step(op, [m.input(type, row.shape, **wider), x], x.shape, wider)
    m.step("MAXIMUM", [x, y], x.shape)
    m.step("MINIMUM", [x, row], x.shape)
    m.step("ABS", [x], x.shape)
    m.step("LEAKY_RELU", [x], x.shape, alpha=0.25)
    unit = {"scale": 2**-8, "zero_point": -128} if type == "INT8" else {"scale": 2**-15}
    m.step("LOGISTIC", [x], x.shape, unit)
    m.step("TANH", [y], x.shape, {"scale": 2**-7} if type == "INT8" else unit)
    m.step("SOFTMAX", [x], x.shape, unit, beta=1)
    m.step("TRANSPOSE", [x, [0, 2, 1, 3]], (1, 5, 4, 19))
    m.step("REVERSE_V2", [x, [2]], x.shape)
    m.step("CONCATENATION", [x, y], (1, 4, 5, 38), axis=3)
    m.step("RESIZE_NEAREST_NEIGHBOR", [x, [8, 10]], (1, 8, 10, 19))
    m.step("RESIZE_BILINEAR", [y, [8, 10]], (1, 8, 10, 19))
    m.step("BATCH_MATMUL", [x, y], (1, 4, 5, 5), m.like | {"scale": m.like["scale"] * 40}, adj_y=True)
    m.step("GATHER", [m.start(8, 6), m.input("INT32", (3,))], (3, 6))
    if type == "INT8":
        m.op("ARG_MAX", [x, m.constant(3)], [m.output("INT32", (1, 4, 5))], output_type="INT32")
    return m.build()


def cascade():
    """Its tensors are large enough for Vela to work in stripes, through rolling buffers. Only the last is an output."""
    m = Network("INT8")
    x = m.convolve(m.start(1, 48, 48, 3), 32, (3, 3))
    x = m.step("ABS", [m.convolve(x, None, (3, 3))], x.shape)
    m.outputs[:] = [m.convolve(x, 4, (3, 3), stride=2)]
    return m.build()


def streaming(initial=-3):
    """It convolves the last four inputs, which a variable keeps. By default that starts at its zero point."""
    m = Network("INT8")
    first = m.subgraph()
    handles = [graph.tensor("RESOURCE", ()) for graph in (m, first)]
    m.op("CALL_ONCE", [], [], init_subgraph_index=first.index)
    for graph, handle in zip((m, first), handles, strict=True):
        graph.op("VAR_HANDLE", [], [handle], shared_name="frames")
    first.op("ASSIGN_VARIABLE", [handles[1], first.constant(np.full((1, 3, 1, 8), initial), "INT8", **m.like)], [])
    kept = m.step("READ_VARIABLE", [handles[0]], (1, 3, 1, 8))
    frames = m.step("CONCATENATION", [kept, m.start(1, 1, 1, 8)], (1, 4, 1, 8), axis=1)
    m.op("ASSIGN_VARIABLE", [handles[0], m.step("SLICE", [frames, [0, 1, 0, 0], [1, 3, 1, 8]], kept.shape)], [])
    m.outputs[:] = [m.convolve(frames, 4, (3, 1))]
    return m.build()


def compile_all(jobs):
    """Returns the bytes of Vela's file for each job of `run_vela`."""
    with tempfile.TemporaryDirectory() as folder:
        return [path.read_bytes() for path, _ in run_vela(Path(folder), jobs)]


@cache
def compiled_samples():
    models = kernels("INT8"), others("INT8"), others("INT16"), streaming()
    return compile_all([(model, npu) for model in models for npu in ("ethos-u65-512", "ethos-u85-256")])
