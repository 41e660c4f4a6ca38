"""`run_model` and `Runner`."""

import io
import subprocess
import sys
import zipfile

import ml_dtypes
import numpy as np
import pytest

from tests.cli import models
from tests.engine.graphs import const, node, region, t
from tests.interpreter.test_runner import delay
from tests.oracles import tosa_bytes
from tosa_validator import (
    ConformanceError,
    Graph,
    Location,
    Runner,
    SourceFrame,
    UnpredictableError,
    UsageError,
    run_model,
)
from tosa_validator.formats.tflite.builder import ModelBuilder


def identity(dtype, *shape):
    return Graph([region(node("IDENTITY", [t(dtype, *shape)], [t(dtype, *shape)]))], version="1.1")


def reshaping(kind, **quantization):
    m = ModelBuilder()
    x = m.input(kind, (1, 2), name="x", **quantization)
    m.op("RESHAPE", [x, m.constant(np.int32([2]))], [m.output(kind, (2,), name="y", **quantization)])
    return m.build()


def test_a_runner_keeps_its_variables_until_it_is_reset():
    runner = Runner(delay(initial_value=const("i8", [7])))
    assert [runner.run([[x]])["output_1"].item() for x in (1, 2)] == [7, 1]
    runner.reset()
    assert runner.run(np.int8([[3], [4], [5]]))["output_1"].tolist() == [[7], [3], [4]]


def test_a_sample_with_no_result_is_named_and_changes_no_variable():
    runner = Runner(delay(initial_value=const("i8", [7])))
    with pytest.raises(UnpredictableError, match="a divisor is 0, for sample 2"):
        runner.run(np.int8([[3], [4], [0]]))
    assert runner.run([[1]])["output_1"].item() == 7


def test_the_ports_are_listed_even_if_the_file_does_not_conform():
    runner = Runner(reshaping("UINT8", scale=0.5, zero_point=3), "TOSA-1.0+FP")
    [x], [y] = runner.inputs, runner.outputs
    assert (x.name, x.dtype, x.shape, x.scale, x.zero_point, y.name) == ("x", np.uint8, (1, 2), 0.5, 3, "y")
    with pytest.raises(ConformanceError):
        runner.run([[1, 2]])


@pytest.mark.parametrize(("kind", "values"), [("UINT8", [200, 1]), ("UINT32", [2**32 - 1, 1]), ("COMPLEX64", [1j, 2])])
def test_a_model_keeps_its_own_types(kind, values):
    y = run_model(reshaping(kind), [values])["y"]
    assert (y.dtype, y.tolist()) == (kind.lower(), values)


def test_an_array_gives_an_open_input_its_size():
    runner = Runner(models.open_width())
    [port] = runner.inputs
    for size in 3, 5:
        shape = tuple(size if each < 0 else each for each in port.shape)
        assert [each.shape for each in runner.run(np.zeros(shape, port.dtype)).values()] == [shape]


def test_a_part_of_a_bundle_runs():
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("a.tflite", reshaping("INT32"))
        archive.writestr("b.tflite", reshaping("FLOAT32"))
    with pytest.raises(UsageError, match=r"pick one with --part from 'a\.tflite', 'b\.tflite'"):
        run_model(bundle.getvalue(), [[1, 2]])
    assert run_model(bundle.getvalue(), [[1, 2]], part="b.tflite")["y"].dtype == np.float32


def test_the_line_of_python_comes_with_an_unpredictable_result():
    divide = node("INTDIV", [t("i32", 1), t("i32", 1)], [t("i32", 1)])
    divide.origin = Location(0, "INTDIV", source=SourceFrame("net.py", 19))
    with pytest.raises(UnpredictableError) as caught:
        run_model(Graph([region(divide)]), [[1], [0]])
    assert caught.value.finding.location.source == SourceFrame("net.py", 19)


@pytest.mark.parametrize(
    ("dtype", "given", "wanted"),
    [
        ("bf16", [257, 0.5], [256, 0.5]),
        ("bf16", np.array([1, 2], ml_dtypes.bfloat16).view("V2"), [1, 2]),
        ("fp32", np.array([1, 2], ml_dtypes.float8_e5m2), [1, 2]),
        ("i8", np.uint8([255, 1]), [-1, 1]),
        ("i16", np.array([65535, 1], ">u2"), [-1, 1]),
        ("fp16", np.array([np.inf, 1], ">f8"), [np.inf, 1]),
    ],
)
def test_an_input_is_converted(dtype, given, wanted):
    assert run_model(identity(dtype, 2), [given])["output_0"].tolist() == wanted


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("i4", 8),
        ("i48", 1 << 47),
        ("i8", 128),
        ("bool", 2),
        ("i32", np.nan),
        ("fp16", 70000.0),
        ("fp8e4m3", 500),
        ("fp8e4m3", np.inf),
    ],
)
def test_a_value_that_does_not_fit_is_refused(dtype, value):
    with pytest.raises(UsageError, match=f"do not fit it, such as {value}"):
        run_model(identity(dtype, 1), [[value]])


def test_a_block_scaled_input_takes_floats_or_an_earlier_output():
    graph = identity("bs32_fp8ue8m0_fp4e2m1", 32)
    first = run_model(graph, np.full(32, 48.0))["output_0"]
    assert first[0].tolist() == (6, 8)
    assert run_model(graph, first)["output_0"].tolist() == first.tolist()


@pytest.mark.parametrize("scales", [[3] * 32, [1] * 31 + [2]])
def test_a_block_has_one_scale_which_is_a_power_of_two(scales):
    given = np.array([(1, each) for each in scales], [("value", "f4"), ("scale", "f4")])
    with pytest.raises(UsageError, match="one power of two as the scale of every 32 values"):
        run_model(identity("bs32_fp8ue8m0_fp4e2m1", 32), given)


def test_running_a_graph_loads_only_what_it_needs(tmp_path):
    (tmp_path / "g.tosa").write_bytes(tosa_bytes(identity("i8", 1)))
    script = "import sys, tosa_validator; tosa_validator.run_model(sys.argv[1], [[1]]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "g.tosa"], text=True).split()
    assert not {"tosa_validator.mapping.entries", "tosa_validator.npu.executor", "ml_dtypes"} & set(modules)
