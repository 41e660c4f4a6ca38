"""Small graphs, and their verdicts."""

from math import prod

from tosa_rules import parse_target, widest_target
from tosa_validator.engine.judge import judge
from tosa_validator.graph.constants import Listed, Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor

INT = "TOSA-1.0+INT+8k"


def t(dtype, *shape):
    return Tensor(dtype, shape)


def const(dtype, values, shape=None):
    return Tensor(dtype, (len(values),) if shape is None else shape, Listed(dtype, values))


def zeros(dtype, *shape):
    return Tensor(dtype, shape, Splat(dtype, prod(shape), 0))


def dims(*values):
    return const("shape", values)


def node(op, inputs, outputs, **attributes):
    return Node(op, inputs, outputs, attributes)


def region(*nodes, name="main"):
    """Takes as inputs whatever the nodes read and nothing gives, and returns the last node's tensors."""
    made = {tensor for each in nodes for tensor in each.outputs}
    read = dict.fromkeys(tensor for each in nodes for tensor in each.inputs)
    inputs = [tensor for tensor in read if tensor not in made and tensor.data is None]
    return Region(name, inputs, list(nodes), [tensor for tensor in nodes[-1].outputs if tensor.dtype != "shape"])


def judged(*parts, target="1.0"):
    """`parts` are nodes, or one graph. A bare version stands for everything in it."""
    graph = parts[0] if isinstance(parts[0], Graph) else Graph([region(*parts)])
    return judge(graph, parse_target(target) if "+" in target else widest_target(target))


def rules(*parts, target="1.0"):
    return [finding.rule for finding in judged(*parts, target=target).findings]


def add(first, second, result):
    return node("ADD", [first, second], [result])


def conv(dtype="i8", size=(8, 8), kernel=(3, 3), out=(6, 6), zero_point=None, **changes):
    acc, acc_type = ("i32", "INT32") if dtype == "i8" else (dtype, dtype.upper())
    inputs = [t(dtype, 1, *size, 1), zeros(dtype, 1, *kernel, 1), zeros(acc, 1), zero_point or zeros(dtype, 1)]
    attributes = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1), "acc_type": acc_type} | changes
    return node("CONV2D", [*inputs, zeros(dtype, 1)], [t(acc, 1, *out, 1)], **attributes)


def rescale(source=None, multiplier=None, shift=None, input_zp=0, out="i8", **changes):
    source = source or t("i32", 2)
    scale = [multiplier or const("i32", [1 << 30]), shift or const("i8", [31])]
    attributes = {"scale32": True, "rounding_mode": "SINGLE_ROUND", "per_channel": False}
    attributes |= {"input_unsigned": False, "output_unsigned": False} | changes
    inputs = [source, *scale, const(source.dtype, [input_zp]), zeros(out, 1)]
    return node("RESCALE", inputs, [t(out, *source.shape)], **attributes)


def branch(inner=None):
    """A region from a bool to a bool, in which both arms of a COND_IF are the same `inner` region."""
    flag, result = t("bool"), t("bool")
    if inner is None:
        return Region("leaf", [flag], [], [flag])
    return Region(
        "outer", [flag], [node("COND_IF", [flag, flag], [result], then_graph=inner, else_graph=inner)], [result]
    )


def nested(depth):
    inner = branch()
    for _ in range(depth):
        inner = branch(inner)
    return Graph([inner])
