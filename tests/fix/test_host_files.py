"""A cut writes down what the application must now do."""

import json
import random

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tosa_validator as tv
from tests.fix.fixing import INT, float_io, then
from tosa_validator.cli.main import run
from tosa_validator.fix.host_files import decoded
from tosa_validator.formats.tflite.builder import ModelBuilder

OPTIONS = {"max_detections": 10, "nms_iou_threshold": 0.5, "use_regular_nms": False, "mode": "fast", "sizes": [3, 4]}
ANCHORS = np.arange(40, dtype=np.float32).reshape(10, 4) / 7


def detector(options=None, name="anchors"):
    m = ModelBuilder()
    boxes = then(m, "RELU", [m.input("INT8", (1, 10, 4), scale=0.5, zero_point=3)], name="boxes")
    constants = [m.constant(ANCHORS, "FLOAT32", name=name), m.constant([1, 2], "INT8", name=name, scale=0.25)]
    m.custom("Decode", [boxes, *constants], [m.output("FLOAT32", (10, 4))], options or flexbuffers.Dumps(OPTIONS))
    return m.build()


def cut(model, folder):
    result = tv.fix_model(model, folder / "body.tflite", INT, keep_run="largest")
    assert result.host_files == (str(folder / "body.host.json"), str(folder / "body.host.npz"))
    with np.load(result.host_files[1]) as arrays:
        return json.loads((folder / "body.host.json").read_text())["operators"], dict(arrays)


@pytest.mark.parametrize("name", ["anchors", "../a/\u4e2d;b", ""])
def test_options_and_constants_are_written_beside_the_model(name, tmp_path):
    (step,), arrays = cut(detector(name=name), tmp_path)
    boxes, anchors, small = step["inputs"]
    assert (step["number"], step["type"], step["options"]) == ("1", "Decode", OPTIONS)
    assert (boxes["name"], boxes["scales"], boxes["zero_points"]) == ("boxes", [0.5], [3])
    np.testing.assert_array_equal(arrays[anchors["array"]], ANCHORS, strict=True)
    assert arrays[small["array"]].tolist() == small["values"] == [1, 2]
    assert not any("/" in key for key in arrays)


def test_options_of_another_form_are_kept_as_bytes(tmp_path):
    (step,), arrays = cut(detector(b"own form"), tmp_path)
    assert arrays[step["options_array"]].tobytes() == b"own form"


def test_damaged_options_are_decoded_or_left_alone():
    rng, whole = random.Random(0), bytes(flexbuffers.Dumps(OPTIONS))
    outcomes = set()
    for _ in range(2000):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        outcomes.add(type(decoded(bytes(damaged))))
    assert outcomes == {dict, type(None)}


def test_the_command_names_the_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tflite").write_bytes(detector())
    assert run(["fix", "m.tflite", "-t", INT, "--keep-run", "largest", "-o", "body.tflite"]) == 0
    assert "are in body.host.json and body.host.npz." in capsys.readouterr().out


def test_nothing_is_written_unless_all_can_be(tmp_path):
    (tmp_path / "body.host.npz").mkdir()
    with pytest.raises(tv.OutputError, match=r"body\.host\.npz"):
        cut(detector(), tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["body.host.npz"]


def test_with_no_cut_there_is_only_the_model(tmp_path):
    assert tv.fix_model(float_io().build(), tmp_path / "m.tflite", INT).host_files == ()
    assert [each.name for each in tmp_path.iterdir()] == ["m.tflite"]


def test_weights_that_both_sides_read_are_worked_out_on_both(tmp_path):
    m = ModelBuilder()
    weights = then(m, "NEG", [m.constant([1, 2], "INT32")])
    body = then(m, "ADD", [m.input("INT32", (2,)), weights])
    m.custom("Decode", [body, weights], [m.output("INT32", (2,))])
    assert [step["type"] for step in cut(m.build(), tmp_path)[0]] == ["NEG", "Decode"]
