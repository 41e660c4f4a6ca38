"""What the writer gives is the same graph to us, and valid to tosa-opt."""

import math
import random
import tracemalloc

import pytest

from tests.formats.mlir.texts import GENERIC, outline, read, written
from tests.oracles import run_arm_tool
from tests.shared import SHARED, needs_shared
from tosa_validator import export, validate
from tosa_validator.core.errors import OutputError
from tosa_validator.formats.mlir.number_text import float_text
from tosa_validator.formats.mlir.writer import write_graph
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant, Listed, Packed, Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor


def through_tosa_opt(text, validated=True):
    result = run_arm_tool("tosa-opt", *["--tosa-validate=strict-op-spec-alignment"][:validated], stdin=text)
    assert result.returncode == 0, result.stderr.decode()[:2000]
    return result.stdout


def giving(data, shape):
    return Graph([Region("main", [], [], [Tensor(data.dtype, shape, data)])], version="1.1")


def test_regions_and_variables_survive_and_the_target_is_stated():
    graph = read(GENERIC)
    graph.target = "TOSA-1.0+INT+variable+controlflow+doubleround+8k"
    text = written(graph)
    assert outline(read(text)) == outline(graph)
    assert str(validate(text).target) == graph.target
    assert outline(read(through_tosa_opt(text))) == outline(graph)


@pytest.mark.parametrize("target", ["TOSA-1.0+INT+8k", "TOSA-1.0+INT+FP", "TOSA-1.1+FP"])
def test_a_target_with_no_extension_is_stated_with_no_empty_list(target):
    graph = giving(Listed("i8", [1]), (1,))
    graph.target, graph.version = target, target[5:8]
    text = written(graph)
    assert b"extensions" not in text
    for each in text, through_tosa_opt(text):
        assert (validate(each).target, read(each).version) == (target, graph.version)


@pytest.mark.parametrize("dtype", sorted(packing.BITS.keys() - {"shape"}))
def test_constants_of_every_type_keep_their_values(dtype):
    rng = random.Random(dtype)
    choices = [False, True] if dtype == "bool" else [-7, 0, 3] if dtype[0] == "i" else [0.5, 1.0, 0.25]
    shapes = [(2, 32), (5, 32)] if dtype in packing.BLOCK_SCALED else [(), (2, 3), (3, 5, 7)]
    outputs = []
    for shape in shapes:
        count = math.prod(shape)
        listed = Listed(dtype, [rng.choice(choices) for _ in range(count)])
        outputs += [Tensor(dtype, shape, data) for data in (listed, Splat(dtype, count, choices[-1]))]
    graph = Graph([Region("main", [], [], outputs)], version="1.1")
    assert outline(read(written(graph))) == outline(graph)
    assert outline(read(through_tosa_opt(written(graph), validated=False))) == outline(graph)


def test_floats_keep_every_bit():
    special = packing.pack("fp32", [math.inf, -0.0, 1e-45, 123456792.0, 1e20, 1 / 3])
    graph = giving(Packed("fp32", 100, special + random.Random(1).randbytes(376)), (100,))
    assert outline(read(written(graph))) == outline(graph)
    assert outline(read(through_tosa_opt(written(graph)))) == outline(graph)


@pytest.mark.parametrize(
    ("value", "text"),
    [(1.0, "1.000000e+00"), (1 / 3, "0.333333343"), (1e-4 / 3, "3.33333337E-5"), (1234567.0, "0x4996B438")],
)
def test_floats_look_as_mlir_prints_them(value, text):
    assert float_text("fp32", packing.unpack("fp32", packing.pack("fp32", [value]), 1)[0]) == text


def test_a_literal_is_written_in_each_region_that_uses_it():
    flag, one = Tensor("bool", ()), Tensor("fp32", (1,), Listed("fp32", [1.0]))
    branch = Region("shared", [], [], [one])
    chosen, total = Tensor("fp32", (1,)), Tensor("fp32", (1,))
    nodes = [
        Node("ADD", [one, one], [total]),
        Node("COND_IF", [flag], [chosen], {"then_graph": branch, "else_graph": branch}),
    ]
    text = written(Graph([Region("entry", [flag], nodes, [total, chosen, one])]))
    assert text.count(b'"tosa.const"') == 3
    assert validate(through_tosa_opt(text)).verdict == "conforms"


def test_names_stay_text():
    name = 'a"\\\n} // \u00e9\x00 %0 = tosa.abs'
    x, y = Tensor("i8", (1,), name=name), Tensor("i8", (1,), name=name)
    nodes = [
        Node("VARIABLE_WRITE", [x], [], {"name": name}),
        Node("CUSTOM", [x], [y], {"operator_name": name, "domain_name": "d", "implementation_attrs": b"\xff\x00"}),
    ]
    variable = Node("VARIABLE", [], [], {"name": name, "var_shape": (1,), "type": "INT8"})
    graph = Graph([Region(name, [x], nodes, [y])], [variable])
    assert written(graph).isascii()
    assert outline(read(through_tosa_opt(written(graph)))) == outline(graph)


def test_a_large_constant_is_streamed():
    chunk, repeats = bytes(range(256)) * 256, 400

    class Streamed(Constant):
        dtype, count = "i8", len(chunk) * repeats

        def chunks(self):
            return iter([chunk] * repeats)

    class Counter:
        size = 0

        def write(self, data):
            self.size += len(data)

    file = Counter()
    tracemalloc.start()
    try:
        write_graph(giving(Streamed(), (Streamed.count,)), file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert file.size > 2 * Streamed.count > 10 * peak


def test_a_constant_with_no_result_is_refused():
    with pytest.raises(OutputError, match="a CONST with 0 results"):
        written(Graph([Region("main", [], [Node("CONST", [], [])], [])]))


def test_a_tensor_that_nothing_defines_is_refused():
    with pytest.raises(OutputError, match="'lost', which nothing in its region defines"):
        written(Graph([Region("main", [], [], [Tensor("i8", (), name="lost")])]))


@needs_shared
@pytest.mark.parametrize(
    "model", ["real/tiny/kws_ref_model", "operators/while_1_f32", "reported/variable_f32", "reported/uint8_io"]
)
def test_exported_models_are_valid(model, tmp_path):
    path, output = SHARED / f"models/{model}.tflite", tmp_path / "graph.mlir"
    export(path, output)
    through_tosa_opt(output.read_bytes())
    report = validate(output)
    assert (report.verdict, report.requires) == ("conforms", validate(path).requires)
