"""--input-shape for graphs, and by position."""

import pytest

FLATTEN = """
func.func @main(%arg0: tensor<?x4x2xf32>) -> tensor<?x6xf32> {
  %a = tosa.const_shape {values = dense<[1, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %n = tosa.const_shape {values = dense<[-1, 3, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %s = tosa.const_shape {values = dense<[-1, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.slice %arg0, %a, %n : (tensor<?x4x2xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<?x3x2xf32>
  %1 = tosa.reshape %0, %s : (tensor<?x3x2xf32>, !tosa.shape<2>) -> tensor<?x6xf32>
  return %1 : tensor<?x6xf32>
}
"""


@pytest.fixture(autouse=True)
def graph(folder):
    (folder / "graph.mlir").write_text(FLATTEN)


def test_the_hint_says_what_to_type(command):
    outcome = command("check", "graph.mlir")
    assert "is undecided" in outcome.out and "Pass --input-shape %arg0=?x4x2, with a size for each '?'." in outcome.out


@pytest.mark.parametrize("key", ["%arg0", "arg0", "0"])
def test_an_export_has_every_size(command, folder, key):
    assert command("export", "graph.mlir", "-o", "out.mlir", "--input-shape", f"{key}=5x4x2").status == 0
    text = (folder / "out.mlir").read_text()
    assert "-> tensor<4x6xf32>" in text and "?" not in text
    assert command("check", "out.mlir", "--format", "json").results[0]["findings"] == []


def test_a_shape_that_leaves_nothing_to_slice_violates(command):
    assert "violates" in command("check", "graph.mlir", "--input-shape", "0=1x4x2").out


def test_the_settings_apply_where_an_input_is_open(command, folder):
    (folder / "pyproject.toml").write_text('[tool.tosa-validator.input-shapes]\narg0 = "5x4x2"\nother = "3"\n')
    assert command("check", "graph.mlir", "int.tflite").status == 0
    outcome = command("check", "graph.mlir", "--input-shape", "0=9x4x2")
    assert outcome.status == 0 and "was checked as 9x4x2" in outcome.out


def test_among_several_files_a_shape_goes_to_those_that_need_it(command):
    assert command("check", "graph.mlir", "int.tflite", "--input-shape", "0=5x4x2").status == 0


def test_a_model_takes_a_position_too(command):
    assert command("check", "open.tflite").status != 0
    by_name, by_position = (command("check", "open.tflite", "--input-shape", f"{key}=1x7") for key in ("x", "0"))
    assert by_position == by_name and by_name.status == 0


def test_an_input_of_unknown_rank_can_be_a_scalar(command, folder):
    body = "%0 = tosa.abs %x : (tensor<*xf32>) -> tensor<f32>\n return %0 : tensor<f32>"
    (folder / "abs.mlir").write_text(f"func.func @main(%x: tensor<*xf32>) -> tensor<f32> {{ {body} }}")
    assert [command("check", "abs.mlir", "--input-shape", f"x={shape}").status for shape in ("scalar", "1")] == [0, 1]
