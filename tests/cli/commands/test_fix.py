import io
import sys

import pytest

from tests.fix.fixing import INT, float_io
from tests.fix.test_cuts import detector


@pytest.fixture(autouse=True)
def models_to_fix(folder):
    (folder / "edges.tflite").write_bytes(float_io().build())
    (folder / "detector.tflite").write_bytes(detector().build())


def test_the_changes_are_listed_and_the_result_conforms(command):
    outcome = command("fix", "edges.tflite", "-t", INT, "-o", "out.tflite")
    assert (outcome.status, outcome.err) == (0, "wrote out.tflite\n")
    assert '  - The input "image" is now int8, not float32, with scale 0.05 and zero point 3.' in outcome.out
    assert "\nout.tflite conforms to" in outcome.out
    assert command("check", "out.tflite", "-t", INT).status == 0


def test_what_is_left_is_said_and_nothing_is_written(command, folder):
    (folder / "out.tflite").write_bytes(b"earlier")
    outcome = command("fix", "detector.tflite", "-t", INT, "-o", "out.tflite")
    assert (outcome.status, (folder / "out.tflite").read_bytes()) == (1, b"earlier")
    assert "would not be enough" in outcome.out
    assert 'Detect "found"' in outcome.out.partition("What is left")[2]
    assert command("fix", "detector.tflite", "-t", INT, "-o", "out.tflite", "--keep-run", "largest").status == 0


def test_a_copy_that_is_made_for_want_of_a_target_says_so(command):
    assert "no --target" in command("fix", "edges.tflite", "-o", "out.tflite").err
    assert "no --target" not in command("fix", "int.tflite", "-t", INT, "-o", "out.tflite").err


def test_a_model_that_fits_is_copied(command, folder):
    assert "needs no change" in command("fix", "int.tflite", "-t", INT, "-o", "out.tflite").out
    assert (folder / "out.tflite").read_bytes() == (folder / "int.tflite").read_bytes()


@pytest.mark.parametrize(
    ("model", "output", "cause"),
    [
        ("edges.tflite", "edges.tflite", "it is the input"),
        ("edges.tflite", "link.tflite", "it is the input"),
        ("edges.tflite", "out.tosa", "must end in .tflite"),
        ("empty.tflite", "out.tflite", "empty"),
        ("graph.tosa", "out.tflite", "only a plain TFLite model"),
    ],
)
def test_refusals(command, folder, model, output, cause):
    (folder / "link.tflite").symlink_to("edges.tflite")
    command("export", "int.tflite", "-o", "graph.tosa")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = command("fix", model, "-t", INT, "-o", output)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_advice_for_a_piped_model_names_a_file(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(float_io().build())))
    last_line = command("check", "-", "-t", "ethos-u85").out.splitlines()[-1]
    assert last_line.strip() == "tosa-validate fix model.tflite --target ethos-u85 -o model_fixed.tflite"
