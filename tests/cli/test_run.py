"""`tosa-validate run`."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tests.engine.graphs import const, dims, node, region
from tests.interpreter.test_runner import counting_loop
from tests.oracles import tosa_bytes
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.graph.nodes import Graph, Tensor


def save_graph(*nodes, version="1.0"):
    Path("graph.tosa").write_bytes(tosa_bytes(Graph([region(*nodes)], version=version)))


def describe(**changes):
    fields = {
        "tosa_file": "graph.tosa",
        "ifm_name": ["x"],
        "ifm_file": ["x.npy"],
        "ofm_name": ["y"],
        "ofm_file": ["y.npy"],
    }
    Path("desc.json").write_text(json.dumps(fields | changes))


@pytest.fixture(autouse=True)
def files(folder):
    m = ModelBuilder()
    x = m.input("INT32", (2,), name="x")
    twice = m.tensor("INT32", (2,), "twice")
    m.op("ADD", [x, x], [twice])
    m.op("ADD", [twice, x], [m.output("INT32", (2,), name="file")])
    Path("thrice.tflite").write_bytes(m.build())
    np.save("x.npy", np.int32([1, -2]))
    save_graph(node("ABS", [Tensor("i32", (2,), name="x")], [Tensor("i32", (2,), name="y")]))


def saved():
    return {name: array.tolist() for name, array in np.load("out.npz").items()}


def test_it_writes_the_outputs_and_on_request_the_rest(command):
    outcome = command("run", "thrice.tflite", "-i", "x.npy", "-o", "out.npz")
    assert (outcome.status, outcome.out) == (0, "thrice.tflite gave 1 output\n  file  int32  2\n")
    assert saved() == {"file": [3, -6]}
    command("run", "thrice.tflite", "-i", "x=x.npy", "-o", "out.npz", "--intermediates")
    assert list(saved().values()) == [[3, -6], [2, -4]]


def test_an_unpredictable_result_names_the_model_s_operator_and_writes_nothing(command):
    np.save("x.npy", [1, 1_000_000_000])
    outcome = command("run", "thrice.tflite", "-i", "x.npy", "-o", "out.npz")
    assert (outcome.status, Path("out.npz").exists()) == (1, False)
    assert all(each in outcome.out for each in ('#1 ADD "file"', "run.overflow", "2000000000 + 1000000000", "at [1]"))
    assert "partial sum" in command("explain", "run.overflow").out


def test_the_graph_is_checked_before_its_inputs_are(command):
    outcome = command("run", "float.tflite", "-t", "TOSA-1.0+INT", "-o", "out.npz")
    assert (outcome.status, "nothing was run" in outcome.err) == (1, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("-o out.npz", "no input was given, and it takes 'x' (int32, 2)"),
        ("-i z=x.npy -o out.npz", "the arrays given ('z')"),
        ("-i three.npy -o out.npz", "the input 'x' (int32, 2) cannot take an array whose shape is 3"),
        ("-i halves.npy -o out.npz", "cannot take float64 values that do not fit it, such as 0.5"),
        ("-i words.npy -o out.npz", "the input 'x' (int32, 2) takes an array of numbers, not of <U1"),
        ("-i int.tflite -o out.npz", "int.tflite: not a whole .npy"),
        ("-i x.npy", "-o outputs.npz"),
        ("-i x.npy -o x.npy", "written as a .npz"),
        ("-i in.npz -o in.npz", "it is the input in.npz"),
        ("-i x.npy -o out.npz --time-limit nan", "--time-limit takes a number of seconds"),
        ("-i x.npy -o out.npz --memory-limit 1GB", "--memory-limit takes a size"),
        ("-i x.npy -o out.npz --memory-limit 8", "past the memory limit"),
    ],
)
def test_a_mistake_is_named(command, words, said):
    np.save("three.npy", [1, 2, 3])
    np.save("halves.npy", [0.5, 1])
    np.save("words.npy", ["1", "2"])
    np.savez("in.npz", x=[1, 2])
    outcome = command("run", "thrice.tflite", *words.split())
    assert (outcome.status, Path("out.npz").exists()) == (2, False)
    assert said in outcome.err


@pytest.mark.parametrize(
    ("header", "said"),
    [
        (repr({"descr": "<i4", "fortran_order": False, "shape": (1 << 60,)}), "too large for memory"),
        (repr({"descr": "<i4", "fortran_order": False, "shape": (1 << 70,)}), "not a whole .npy"),
        (repr({"descr": "O", "fortran_order": False, "shape": (2,)}), "not a whole .npy"),
        ("{[]: 1}", "not a whole .npy"),
    ],
)
def test_a_file_with_a_strange_header_is_named(command, header, said):
    Path("x.npy").write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode())
    outcome = command("run", "thrice.tflite", "-i", "x.npy", "-o", "out.npz")
    assert (outcome.status, "x.npy: " in outcome.err, said in outcome.err) == (2, True, True)


def test_an_endless_loop_ends_in_a_message(command):
    Path("loop.tosa").write_bytes(tosa_bytes(counting_loop(0)))
    np.save("x.npy", [0])
    outcome = command("run", "loop.tosa", "-i", "x.npy", "-o", "out.npz", "--time-limit", "0.05")
    assert (outcome.status, "time limit of 0.05 s. --time-limit" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("dtype", "stored"),
    [
        ("bf16", np.array([1, -2], ml_dtypes.bfloat16)),
        ("fp8e4m3", np.array([1, -2], ml_dtypes.float8_e4m3fn)),
        ("fp8e5m2", np.uint8([0x3C, 0xC0])),
        ("i4", np.int8([1, -2])),
        ("i48", np.int64([1, -2])),
    ],
)
def test_a_description_s_arrays_are_stored_as_arm_stores_them(command, dtype, stored):
    save_graph(node("IDENTITY", [Tensor(dtype, (2,), name="x")], [Tensor(dtype, (2,), name="y")]))
    np.save("x.npy", stored)
    describe()
    assert command("run", "desc.json", "-o", "out.npz").status == 0
    assert Path("y.npy").read_bytes() == Path("x.npy").read_bytes()
    assert saved() == {"y": [1, -2]}


def test_block_scales_have_a_file_of_their_own(command):
    dtype = "bs32_fp8ue8m0_fp4e2m1"
    x, y = Tensor(dtype, (64,), name="x"), Tensor(dtype, (32,), name="y")
    save_graph(node("SLICE", [x, dims(32), dims(32)], [y]), version="1.1")
    np.save("x.npy", np.arange(32, dtype=np.uint8))
    np.save("x_scale.npy", np.uint8([127, 130]))
    describe()
    assert command("run", "desc.json").status == 0
    assert (np.load("y.npy").tolist(), np.load("y_scale.npy").tobytes()) == (list(range(16, 32)), bytes([130]))


def test_a_description_s_variables_are_written(command):
    x, y = Tensor("i8", (2,), name="x"), Tensor("i8", (2,), name="y")
    nodes = node("VARIABLE_WRITE", [x], [], name="v"), node("IDENTITY", [x], [y])
    variable = node("VARIABLE", [], [], name="v", var_shape=(2,), type="INT8", initial_value=const("i8", [0, 0]))
    Path("graph.tosa").write_bytes(tosa_bytes(Graph([region(*nodes)], [variable])))
    describe(variable_name=["v"], variable_file=["v.npy"])
    assert (command("run", "desc.json").status, np.load("v.npy").tolist()) == (0, [1, -2])


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"ofm_file": ["../y.npy"]}, "outside its folder"),
        ({"ofm_file": ["x.npy"]}, "it is the input"),
        ({"ofm_name": ["z"]}, "no output named 'z'; it has 'y'"),
        ({"ofm_file": ["loop.npy"]}, "cannot write loop.npy"),
        ({"ofm_file": ["linked.npy"]}, "linked_scale.npy to be written, which is outside"),
        ({"variable_name": ["v"], "variable_file": ["./y.npy"]}, "both 'y' and 'v'"),
        ({"ifm_file": []}, "lists of one length"),
        ({"ifm_file": ["\0"]}, "names of files"),
        ({"ifm_file": ["gone.npy"]}, "gone.npy: cannot be read"),
        ({"tosa_file": 3}, "desc.json: not a description"),
        ({"tosa_file": "gone.tosa"}, "gone.tosa: "),
        ({"ofm_name": ["y", "y"], "ofm_file": ["y.npy", "gone/y.npy"]}, "does not exist"),
    ],
)
def test_a_wrong_description_is_named_and_nothing_is_written(command, changes, said):
    describe(**changes)
    Path("loop.npy").symlink_to("loop.npy")
    Path("linked_scale.npy").symlink_to("../outside.npy")
    outcome = command("run", "desc.json")
    assert (outcome.status, Path("y.npy").exists()) == (2, False)
    assert said in outcome.err
