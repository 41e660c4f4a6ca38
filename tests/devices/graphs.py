"""Legal integer graphs, written as nested calls: `graph(rescale(conv(t("i16", 1, 8, 8, 4))))`."""

from io import BytesIO
from math import prod

from tests.engine.graphs import const, dims, t, zeros
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.graph.constants import Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor

WIDE = {"i8": "i32", "i16": "i48"}


class Result(Tensor):
    __slots__ = ("node",)


def op(name, inputs, dtype=None, shape=None, **attributes):
    result = Result(dtype or inputs[0].dtype, tuple(inputs[0].shape if shape is None else shape))
    result.node = Node(name, inputs, [result], attributes)
    return result


def graph(*outputs):
    nodes, inputs = {}, {}

    def visit(tensor):
        if isinstance(tensor, Result) and tensor.node not in nodes:
            for each in tensor.node.inputs:
                visit(each)
            nodes[tensor.node] = None
        elif not isinstance(tensor, Result) and tensor.data is None:
            inputs[tensor] = None

    for each in outputs:
        visit(each)
    return Graph([Region("main", list(inputs), list(nodes), list(outputs))], version="1.0")


def file_of(graph):
    file = BytesIO()
    write_graph(graph, file)
    return file.getvalue()


def filled(dtype, value, *shape):
    return Tensor(dtype, shape, Splat(dtype, prod(shape), value))


def _positions(sizes, kernel, stride, pad, dilation):
    spans = zip(sizes, kernel, stride, pad[::2], pad[1::2], dilation, strict=True)
    return [(size + before + after - (k - 1) * gap - 1) // step + 1 for size, k, step, before, after, gap in spans]


def conv(x, kernel=(1, 1), stride=None, pad=None, dilation=None, channels=2, name="CONV2D", weight=None, bias=None):
    ones = (1,) * len(kernel)
    stride, dilation, pad = stride or ones, dilation or ones, pad or (0, 0) * len(kernel)
    shape = (channels, *kernel, x.shape[-1])
    attributes = {"pad": pad, "stride": stride, "dilation": dilation}
    size = _positions(x.shape[1:-1], kernel, stride, pad, dilation)
    if name == "DEPTHWISE_CONV2D":
        shape, channels = (*kernel, x.shape[-1], channels), channels * x.shape[-1]
    elif name == "TRANSPOSE_CONV2D":
        attributes = {"out_pad": pad, "stride": stride}
        size = [(x.shape[1 + i] - 1) * stride[i] + pad[2 * i] + pad[2 * i + 1] + kernel[i] for i in (0, 1)]
    wide = WIDE[x.dtype]
    weights = weight(shape) if weight else filled("i8", 1, *shape)
    inputs = [x, weights, bias or zeros(wide, channels), zeros(x.dtype, 1), zeros(weights.dtype, 1)]
    return op(name, inputs, wide, (x.shape[0], *size, channels), acc_type=f"INT{wide[1:]}", **attributes)


def at_run_time(shape):
    return t("i8", *shape)


def pool(name, x, kernel, stride=(1, 1), pad=(0, 0, 0, 0)):
    shape = (x.shape[0], *_positions(x.shape[1:3], kernel, stride, pad, (1, 1)), x.shape[3])
    if name == "MAX_POOL2D":
        return op(name, [x], None, shape, kernel=kernel, stride=stride, pad=pad, nan_mode="PROPAGATE")
    inputs = [x, zeros(x.dtype, 1), zeros(x.dtype, 1)]
    return op(name, inputs, None, shape, kernel=kernel, stride=stride, pad=pad, acc_type="INT32")


def rescale(x, dtype="i8", multiplier=1 << 14, shift=20, per_channel=False, zero_points=(0, 0), **changes):
    count = x.shape[-1] if per_channel else 1
    attributes = {"scale32": x.dtype != "i48", "rounding_mode": "SINGLE_ROUND", "per_channel": per_channel}
    attributes |= {"input_unsigned": False, "output_unsigned": False} | changes
    scale = [filled("i32" if attributes["scale32"] else "i16", multiplier, count), filled("i8", shift, count)]
    inputs = [x, *scale, const(x.dtype, zero_points[:1]), const(dtype, zero_points[1:])]
    return op("RESCALE", inputs, dtype, **attributes)


def resize(x, scale, offset=(0, 0), border=(0, 0), mode="NEAREST_NEIGHBOR"):
    size = [((x.shape[1 + i] - 1) * scale[2 * i] - offset[i] + border[i]) // scale[2 * i + 1] + 1 for i in (0, 1)]
    dtype = WIDE[x.dtype] if mode == "BILINEAR" else x.dtype
    inputs = [x, dims(*scale), dims(*offset), dims(*border)]
    return op("RESIZE", inputs, dtype, (x.shape[0], *size, x.shape[3]), mode=mode)


def reduce(name, x, axis):
    if name == "ARGMAX":
        return op(name, [x], "i32", x.shape[:axis] + x.shape[axis + 1 :], axis=axis, nan_mode="PROPAGATE")
    mode = {"nan_mode": "PROPAGATE"} if name in ("REDUCE_MAX", "REDUCE_MIN") else {}
    return op(name, [x], None, (*x.shape[:axis], 1, *x.shape[axis + 1 :]), axis=axis, **mode)


def transpose(x, *perms):
    return op("TRANSPOSE", [x], None, [x.shape[each] for each in perms], perms=perms)


def reshape(x, *shape):
    return op("RESHAPE", [x, dims(*shape)], None, shape)


def copy(x):
    return op("TILE", [x, dims(*(1 for _ in x.shape))])


def matmul(a, b):
    inputs = [a, b, zeros(a.dtype, 1), zeros(a.dtype, 1)]
    return op("MATMUL", inputs, WIDE[a.dtype], (*a.shape[:2], b.shape[2]))


def table(x, entries=None):
    entries = entries or zeros(x.dtype, 256 if x.dtype == "i8" else 513)
    return op("TABLE", [x, entries], "i8" if x.dtype == "i8" else "i32")
