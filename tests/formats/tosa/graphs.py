"""Small graphs that the tests of the reader and the writer share."""

import math

from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor


def literal(dtype, values, shape=None, name=""):
    return Tensor(dtype, (len(values),) if shape is None else shape, Listed(dtype, values), name)


def single(op, inputs, output, **attributes):
    """A graph of one operator. Those of its operands that are not literals are the graph's inputs."""
    free = list(dict.fromkeys(tensor for tensor in inputs if not tensor.data))
    return Graph([Region("main", free, [Node(op, inputs, [output], attributes)], [output])])


def add_constant():
    return single("ADD", [Tensor("i32", (3,), name="x"), literal("i32", [1, -2, 3])], Tensor("i32", (3,), name="y"))


def convolution():
    """int8 with int4 weights, then a RESCALE, a CLAMP and a RESHAPE."""
    x, total = Tensor("i8", (1, 2, 2, 3), name="x"), Tensor("i32", (1, 2, 2, 1))
    scaled, clamped, y = Tensor("i8", total.shape), Tensor("i8", total.shape), Tensor("i8", (4,), name="y")
    zero = literal("i8", [0])
    operands = [x, literal("i4", [7, -7, 1], (1, 1, 1, 3)), literal("i32", [10]), zero, literal("i4", [0])]
    window = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1), "local_bound": False, "acc_type": "INT32"}
    flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
    halving = [total, literal("i32", [1 << 30]), literal("i8", [31]), literal("i32", [0]), zero]
    nodes = [
        Node("CONV2D", operands, [total], window),
        Node("RESCALE", halving, [scaled], {"scale32": True, "rounding_mode": "SINGLE_ROUND", **flags}),
        Node("CLAMP", [scaled], [clamped], {"min_val": -5, "max_val": 20, "nan_mode": "PROPAGATE"}),
        Node("RESHAPE", [clamped, literal("shape", [4])], [y]),
    ]
    return Graph([Region("main", [x], nodes, [y])])


def variable(name, values, shape=None):
    shape = (len(values),) if shape is None else shape
    assert math.prod(shape) == len(values)
    initial = literal("fp32", values, shape)
    return Node("VARIABLE", [], [], {"name": name, "var_shape": shape, "type": "FP32", "initial_value": initial})


def accumulating_nodes(x, total):
    before = Tensor("fp32", (2,))
    return [
        Node("VARIABLE_READ", [], [before], {"name": "sum"}),
        Node("ADD", [before, x], [total]),
        Node("VARIABLE_WRITE", [total], [], {"name": "sum"}),
    ]


def accumulator():
    x, total = Tensor("fp32", (2,), name="x"), Tensor("fp32", (2,), name="total")
    return Graph([Region("main", [x], accumulating_nodes(x, total), [total])], [variable("sum", [1.0, 2.0])])


def conditional_accumulator():
    """Adds to a variable inside one branch. The other has no operator, and returns its input."""
    condition = Tensor("bool", (), name="condition")
    x, y, inner, total, passed = (Tensor("fp32", (2,), name=name) for name in ("x", "y", "x", "y", "x"))
    branches = {
        "then_graph": Region("branch", [inner], accumulating_nodes(inner, total), [total]),
        "else_graph": Region("branch", [passed], [], [passed]),
    }
    nodes = [Node("COND_IF", [condition, x], [y], branches)]
    return Graph([Region("main", [condition, x], nodes, [y])], [variable("sum", [1.0, 2.0])])


def countdown():
    """Doubles x, n times. One literal serves all three regions."""
    one = literal("i32", [1], ())

    def state():
        return [Tensor("i32", (), name="n"), Tensor("i32", (), name="x")]

    inputs, looped, tested, before, after = state(), state(), state(), state(), state()
    more, y = Tensor("bool", ()), Tensor("i32", (), name="y")
    step = [Node("SUB", [before[0], one], [after[0]]), Node("ADD", [before[1], before[1]], [after[1]])]
    regions = {
        "cond_graph": Region("", tested, [Node("GREATER_EQUAL", [tested[0], one], [more])], [more]),
        "body_graph": Region("", before, step, after),
    }
    nodes = [Node("WHILE_LOOP", inputs, looped, regions), Node("ADD", [looped[1], one], [y])]
    return Graph([Region("main", inputs, nodes, [y])])


def block_scaled():
    dtype = "bs32_fp8ue8m0_fp4e2m1"
    graph = single("CAST", [literal(dtype, [6.0, -0.5] * 16 + [48.0, 4.0] * 16)], Tensor("fp32", (64,), name="y"))
    graph.version = "1.1"
    return graph


EXAMPLES = [add_constant, convolution, accumulator, conditional_accumulator, countdown, block_scaled]
