import math
import subprocess
import sys
from pathlib import Path

import pytest

from tests.formats.tosa import graphs
from tests.formats.tosa.graphs import EXAMPLES, literal, single
from tests.oracles import run_arm_tool, run_reference, tosa_bytes, tosa_opt_accepts, without_warnings
from tests.shared import for_each_shared
from tosa_validator.core.errors import OutputError
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Computed, Elided, Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor

BOTH_WAYS = pytest.mark.parametrize("options", [{}, {"max_inline_bytes": 0}], ids=["inline", "external"])


def outline(graph):
    """A graph as plain data, with neither its names nor the difference between a literal and a CONST."""
    return graph.version or "1.0", [_node(node, {}) for node in graph.variables], _region(graph.entries[0])


def _region(region):
    numbers = {}
    inputs = [_tensor(tensor, numbers) for tensor in region.inputs]
    nodes = [_node(node, numbers) for node in region.nodes if node.op not in ("CONST", "CONST_SHAPE")]
    return inputs, nodes, [_tensor(tensor, numbers) for tensor in region.outputs]


def _node(node, numbers):
    attributes = {name: _attribute(value) for name, value in node.attributes.items()}
    return node.op, [_tensor(t, numbers) for t in node.inputs], [_tensor(t, numbers) for t in node.outputs], attributes


def _attribute(value):
    if isinstance(value, Region):
        return _region(value)
    return _tensor(value, {}) if isinstance(value, Tensor) else repr(value)


def _tensor(tensor, numbers):
    data = tensor.data and tensor.data.known and bytes(tensor.data.raw())
    return numbers.setdefault(tensor, len(numbers)), tensor.dtype, tensor.shape, tensor.ranked, data


def round_trip(graph, **options):
    return read_graph(tosa_bytes(graph, **options))


def vector(dtype="i32", name=""):
    return Tensor(dtype, (2,), name=name)


def unary(op, dtype="i32", **attributes):
    return single(op, [vector(dtype)], vector(dtype), **attributes)


@BOTH_WAYS
@pytest.mark.parametrize("make", [make for make in EXAMPLES if make is not graphs.conditional_accumulator])
def test_round_trip(make, options):
    again = round_trip(make(), **options)
    assert not again.findings
    assert outline(again) == outline(make())


@pytest.mark.parametrize("make", EXAMPLES)
def test_the_same_graph_gives_the_same_bytes(make):
    assert tosa_bytes(make()) == tosa_bytes(make())
    assert tosa_bytes(round_trip(make())) == tosa_bytes(round_trip(round_trip(make())))


@BOTH_WAYS
@pytest.mark.parametrize("dtype", packing.BITS)
def test_constants_of_every_type(dtype, options):
    graph = Graph([Region("", [], [], [literal(dtype, [1] * 33), Tensor(dtype, (35,), Splat(dtype, 35, 1))])])
    outputs = round_trip(graph, **options).entries[0].outputs
    assert [(t.dtype, list(t.data.values())) for t in outputs] == [(dtype, [1] * 33), (dtype, [1] * 35)]


@BOTH_WAYS
@pytest.mark.parametrize(
    ("make", "steps", "results"),
    [
        (graphs.add_constant, [[[1, 1, 1]]], [[2, -1, 4]]),
        (graphs.convolution, [[[[[[0, 0, 0], [10, 0, 0]], [[0, 10, 0], [1, 0, 1]]]]]], [[5, 20, -5, 9]]),
        (graphs.accumulator, [[[1, 1]], [[2, 0]]], [[2, 3], [4, 3]]),
        (graphs.conditional_accumulator, [[flag, [1, 1]] for flag in (True, False, True)], [[2, 3], [1, 1], [3, 4]]),
        (graphs.countdown, [[3, 1]], [9]),
        (graphs.block_scaled, [[]], [[6, -0.5] * 16 + [48, 4] * 16]),
    ],
)
def test_arms_tools_load_and_run_it(make, steps, results, options):
    data = tosa_bytes(make(), **options)
    assert [output.tolist() for (output,) in run_reference(data, steps)] == results
    assert run_arm_tool("tosa-translate", "--deserialize", stdin=data).returncode == 0


@pytest.mark.parametrize(
    ("make", "enough", "too_little"),
    [
        (graphs.convolution, "TOSA-1.0+INT+int4+8k", "TOSA-1.0+INT+8k"),
        (graphs.countdown, "TOSA-1.0+INT+controlflow", "TOSA-1.0+INT"),
        (graphs.conditional_accumulator, "TOSA-1.0+FP+controlflow+variable", "TOSA-1.0+FP+controlflow"),
        (graphs.block_scaled, "TOSA-1.1+FP+mx-common+mx-fp4e2m1", "TOSA-1.1+FP"),
    ],
)
def test_tosa_opt_accepts_it_at_the_right_target(make, enough, too_little):
    assert tosa_opt_accepts(make(), enough)
    assert not tosa_opt_accepts(make(), too_little)


def test_we_read_what_tosa_translate_writes(tmp_path):
    text = run_arm_tool("tosa-translate", "--deserialize", stdin=tosa_bytes(graphs.accumulator())).stdout
    module = without_warnings(text)
    run_arm_tool("tosa-translate", "--serialize", "-o", tmp_path / "theirs.tosa", stdin=module).check_returncode()
    theirs = read_graph((tmp_path / "theirs.tosa").read_bytes())
    assert outline(theirs)[1:] == outline(graphs.accumulator())[1:]


def test_the_interface_keeps_its_names():
    inner, x, twin, y = vector(name="y"), vector(name="a,b"), vector(name="a_b"), vector(name="y")
    nodes = [Node("ADD", [x, twin], [inner]), Node("ABS", [inner], [y])]
    (entry,) = round_trip(Graph([Region("serving", [x, twin], nodes, [y])])).entries
    assert [tensor.name for tensor in (*entry.inputs, *entry.outputs)] == ["a_b", "a_b_1", "y"]
    assert (entry.name, entry.nodes[0].outputs[0].name) == ("main", "y_1")


def test_a_literal_of_several_regions_is_stored_once():
    big = Tensor("i8", (1000,), Splat("i8", 1000, 7))
    branches = {name: Region("", [], [], [big]) for name in ("then_graph", "else_graph")}
    data = tosa_bytes(single("COND_IF", [Tensor("bool", ())], Tensor("i8", (1000,)), **branches))
    assert data.count(b"\7" * 1000) == 1
    for branch in read_graph(data).entries[0].nodes[0].attributes.values():
        assert [node.op for node in branch.nodes] == ["CONST"]


def test_long_lists_of_one_name_are_within_the_readers_budget():
    x = vector()
    nodes = [Node("CONCAT", [x] * 256, [Tensor("i32", (512,))], {"axis": 0}) for _ in range(300)]
    assert len(round_trip(Graph([Region("", [x], nodes, [])])).entries[0].nodes) == 300


def test_data_is_inline_up_to_the_limit():
    inline = tosa_bytes(graphs.add_constant())
    assert tosa_bytes(graphs.add_constant(), max_inline_bytes=len(inline)) == inline
    external = tosa_bytes(graphs.add_constant(), max_inline_bytes=len(inline) - 1)
    assert external == tosa_bytes(graphs.add_constant(), max_inline_bytes=0) != inline


def _cycle():
    a, b = vector(), vector()
    return Graph([Region("", [], [Node("ABS", [a], [b]), Node("ABS", [b], [a])], [a])])


@pytest.mark.parametrize(
    "graph",
    [
        single("ADD", [vector()] * 3, vector("fp32")),
        single("ABS", [], Tensor("i32", ((1 << 31) - 1,) * 9)),
        single("ABS", [Tensor("i32", (), ranked=False)], Tensor("i32", (-1, 0, -7))),
        single("RESHAPE", [vector(), Tensor("shape", (1,))], Tensor("shape", (2, 2))),
        single("ABS", [Tensor("i32", (2,), Elided("i32", 2))], vector()),
        Graph([Region("", [], [Node("ABS", [vector()], [])], [vector()])]),
        Graph([Region("", [], [Node("VARIABLE_READ", [], [vector()], {"name": "undeclared"})], [])]),
        Graph(graphs.accumulator().entries, [graphs.variable("sum", [1.0, 2.0]), graphs.variable("sum", [1.0])]),
        _cycle(),
        unary("TRANSPOSE"),
        unary("TRANSPOSE", perms=(-1, 5, 5)),
        unary("AVG_POOL2D_ADAPTIVE", acc_type="BOOLEAN"),
        unary("CLAMP", "fp16", min_val=math.nan, max_val=-math.inf, nan_mode="IGNORE"),
        unary("CUSTOM", operator_name="é", domain_name="", implementation_attrs=b"\0\xff"),
    ],
)
def test_an_odd_or_illegal_graph_is_written_as_it_is(graph):
    assert outline(round_trip(graph)) == outline(graph)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (Graph([]), "no entry"),
        (Graph(unary("ABS").entries, version="0.80"), "TOSA 0.80"),
        (unary("FULLY_CONNECTED"), "operator FULLY_CONNECTED"),
        (unary("ABS", "f64"), "tensor of f64"),
        (unary("ABS", axis=1), "axis as an attribute"),
        (unary("REVERSE"), "without its axis"),
        (unary("REVERSE", axis=1 << 31), "2147483648 as the axis"),
        (unary("RESIZE", mode="CUBIC"), "'CUBIC' as the mode"),
        (unary("CLAMP", "i8", min_val=-129), "-129 as the min_val"),
        (single("ABS", [], Tensor("i32", (1 << 31,))), "32-bit integers"),
        (single("ABS", [literal("i8", [300])], vector()), "i8"),
        (single("RESHAPE", [literal("shape", [1 << 63])], vector()), "shape"),
        (single("ABS", [Tensor("i32", (2,), Computed("i32", 2, lambda: bytes(7)))], vector()), "take 8 bytes, not 7"),
    ],
)
def test_what_the_format_cannot_hold_is_an_error(graph, words):
    with pytest.raises(OutputError, match=words):
        tosa_bytes(graph)


@for_each_shared("operator", "graphs/*/*/")
def test_arms_generated_graphs_round_trip(operator):
    paths = sorted(operator.rglob("*.tosa"))[::7]
    assert paths
    for path in paths:
        graph = read_graph(path.read_bytes())
        assert outline(round_trip(graph)) == outline(graph), path


_STREAM = """
import mmap, os, re, sys
from tosa_validator.graph.constants import Computed, Packed, Splat
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.graph.nodes import Graph, Region, Tensor

class Sink:
    size = 0
    def write(self, data):
        self.size += len(bytes(data))  # the copy touches every page

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10

with open(sys.argv[1], "rb") as file:
    view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
half, piece = len(view) // 2, 1 << 20
constants = [Packed("i8", half, view[:half]), Splat("i8", half, 1)]
constants += [Computed("i8", piece, lambda at=at: bytes(view[at : at + piece])) for at in range(half, len(view), piece)]
before, sink = peak(), Sink()
write_graph(Graph([Region("", [], [], [Tensor("i8", (c.count,), c) for c in constants])]), sink)
print(sink.size >> 20, peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
def test_memory_does_not_grow_with_the_constants(tmp_path):
    weights = tmp_path / "weights"
    with weights.open("wb") as file:
        file.truncate(256 << 20)
    root = Path(__file__).parents[3]
    said = subprocess.run([sys.executable, "-c", _STREAM, weights], capture_output=True, check=True, cwd=root)
    written_mib, grown_mib = map(int, said.stdout.split())
    assert written_mib == 384
    assert grown_mib < 48
