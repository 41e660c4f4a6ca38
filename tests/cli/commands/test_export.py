import os

import pytest

from tests.cli.models import INT, chain


@pytest.mark.parametrize("output", ["graph.tosa", "graph.mlir"])
def test_the_graph_conforms_when_read_back(command, output):
    assert command("export", "open.tflite", "-o", output, "--target", INT, "--input-shape", "x=1x9").status == 0
    (result,) = command("check", output, "--target", INT, "--format", "json").results
    assert result["verdict"] == "conforms"
    assert [each["nodes"] for each in result["operators"]] == [["ADD(i32[1,9], i32[1,9]) -> i32[1,9]"]]


def test_mlir_states_what_it_requires_unless_a_target_is_given(command):
    for options, stated in ([], INT), (["-t", "TOSA-1.0+INT+FP"], "TOSA-1.0+INT+FP"):
        command("export", "int.tflite", "-o", "graph.mlir", *options)
        assert command("check", "graph.mlir", "--format", "json").results[0]["target"] == stated


@pytest.mark.parametrize(
    ("model", "status"), [("float.tflite", 1), ("custom.tflite", 1), ("open.tflite", 1), ("empty.tflite", 2)]
)
def test_nothing_is_written_unless_it_conforms(command, folder, model, status):
    (folder / "pyproject.toml").write_text('[tool.tosa-validator]\naccept = "ADD.types"\naccept-custom = "Detect"')
    (folder / "graph.tosa").write_bytes(b"earlier")
    before = os.listdir()
    outcome = command("export", model, "-o", "graph.tosa", "--target", INT)
    assert outcome.status == status
    assert model in outcome.err
    assert (os.listdir(), (folder / "graph.tosa").read_bytes()) == (before, b"earlier")


@pytest.mark.parametrize(("output", "message"), [("graph.onnx", ".tosa or .mlir"), ("no/graph.tosa", "does not exist")])
def test_wrong_output(command, output, message):
    outcome = command("export", "int.tflite", "-o", output)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("verb", ["check", "export"])
@pytest.mark.parametrize("output", ["model.tosa", "./model.tosa", "link.tosa"])
def test_an_input_is_never_the_output(command, folder, verb, output):
    (folder / "model.tosa").write_bytes(chain("INT32"))
    (folder / "link.tosa").symlink_to("model.tosa")
    outcome = command(verb, "model.tosa", "-o", output)
    assert outcome.status == 2
    assert "it is the input" in outcome.err
    assert (folder / "model.tosa").read_bytes() == chain("INT32")


def test_a_report_does_not_replace_a_model(command, folder):
    """As `check -o *.tflite` would ask."""
    outcome = command("check", "-o", "float.tflite", "int.tflite")
    assert outcome.status == 2
    assert (folder / "float.tflite").read_bytes() == chain("FLOAT32", "FLOAT32", "FLOAT32")
