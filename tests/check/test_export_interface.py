"""`export` says what an application needs and the graph does not hold."""

import pickle

import numpy as np
import pytest

from tests.mapping.test_variables import delay, delay_line, handle, initializer
from tosa_validator import OutputError, export, validate
from tosa_validator.cli.main import run
from tosa_validator.formats.tflite.builder import ModelBuilder

DEVICE = "ethos-u55"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def two_variables():
    m = ModelBuilder()
    init = initializer(m, np.int8([7, 7, 7]))
    init.op("ASSIGN_VARIABLE", [handle(init, "ramp"), init.constant(np.int16([1, -2]))], [])
    m.op("CALL_ONCE", [], [], init_subgraph_index=init.index)
    delay(m, "INT8", (3,), scale=0.25, zero_point=-3)
    m.op("READ_VARIABLE", [handle(m, "ramp")], [m.output("INT16", (2,))])
    return m.build()


def test_initial_values_that_differ_go_in_a_file(tmp_path, capsys):
    (tmp_path / "m.tflite").write_bytes(two_variables())
    assert run(["export", "m.tflite", "--target", DEVICE, "-o", "m.tosa"]) == 0
    said = " ".join("".join(capsys.readouterr()).split())
    assert 'input 1 "state" output 2 3xi8 all 7' in said
    assert 'input 2 "ramp" output 3 2xi16 4 bytes at offset 3 of m.tosa.state.bin' in said
    assert "wrote m.tosa and m.tosa.state.bin" in said
    assert (tmp_path / "m.tosa.state.bin").read_bytes() == b"\x07\x07\x07\x01\x00\xfe\xff"


def test_initial_values_that_are_alike_need_no_file(tmp_path):
    interface = export(delay_line(np.full((2, 2), -300, np.int16)), "m.tosa", DEVICE).interface
    [state] = interface.state
    assert (state.input, state.output, state.type, state.shape, state.fill) == (1, 1, "i16", (2, 2), -300)
    assert np.frombuffer(state.initial, "<i2").tolist() == [-300] * 4
    assert (interface.state_file, [each.name for each in tmp_path.iterdir()]) == (None, ["m.tosa"])


def test_a_target_with_variables_keeps_the_state_itself():
    assert export(two_variables(), "m.tosa").interface.state == ()


def test_no_graph_is_written_without_its_initial_values(tmp_path):
    (tmp_path / "m.tosa.state.bin").mkdir()
    with pytest.raises(OutputError, match=r"m\.tosa\.state\.bin"):
        export(two_variables(), "m.tosa", DEVICE)
    assert not (tmp_path / "m.tosa").exists()


def test_scales_and_zero_points_are_listed():
    report = export(two_variables(), "m.tosa", DEVICE)
    [taken], [given] = report.interface.quantized_inputs, report.interface.quantized_outputs
    assert (taken.name, taken.type, taken.scales, taken.zero_points, given.position) == ("x", "int8", (0.25,), (-3,), 0)
    assert "no scales or zero points" in str(report)
    assert "scale 0.25  zero point -3" in str(report)
    assert "no scales" not in str(export(delay_line(np.float32([1, 2])), "m.tosa"))


def test_the_report_is_still_that_of_the_check():
    report = export(two_variables(), "m.tosa", DEVICE)
    copy = pickle.loads(pickle.dumps(report))
    assert (copy, copy.interface) == (validate(two_variables(), DEVICE), report.interface)


def test_signatures_that_are_left_out_are_named():
    m = ModelBuilder()
    for key, graph in (("small", m), ("large", m.subgraph())):
        graph.op("NEG", [graph.input("FLOAT32", (2,))], [graph.output("FLOAT32", (2,))])
        m.signature(key, graph)
    assert 'leaves out the model\'s signature "large"' in str(export(m.build(), "m.tosa"))
    assert export(m.build(), "m.tosa", signature="large").interface.other_signatures == ()


def test_functions_that_are_left_out_are_named():
    function = "func.func @{}(%x: tensor<2xi8>) -> tensor<2xi8> {{ return %x : tensor<2xi8> }}\n"
    text = "module {\n" + function.format("main") + function.format("other") + "}"
    assert 'leaves out the file\'s function "other"' in str(export(text.encode(), "m.tosa"))
