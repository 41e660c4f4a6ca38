import io
import os
import sys
import time
import zipfile

import numpy as np
import pytest

from tests.mapping.single import Value, single
from tests.oracles import need_litert
from tosa_validator import ConformanceError, RunError, UsageError, verify_model
from tosa_validator.cli.main import run
from tosa_validator.core.worker import Worker
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.run.given_inputs import arrays_of, calls_of
from tosa_validator.run.ports import entries_of
from tosa_validator.verify.result import amount


@pytest.fixture(autouse=True)
def runtimes(tmp_path, monkeypatch):
    need_litert()
    monkeypatch.chdir(tmp_path)


def with_wrong_slopes(m):
    """ABS, a PRELU whose slopes LiteRT misreads, and MAXIMUM. Inputs of zero hide the fault."""
    like = {"shape": (4, 3), "scale": 1e-3}
    x, size, bent = (
        m.input("INT16", name="x", **like),
        m.tensor("INT16", **like),
        m.tensor("INT16", name="bent", **like),
    )
    m.op("ABS", [x], [size])
    m.op("PRELU", [x, m.constant([0, 9, 70], "INT16", scale=0.01)], [bent])
    m.op("MINIMUM", [size, bent], [m.output("INT16", name="y", **like)])
    return m


def two_signatures():
    m = ModelBuilder()
    m.op("NEG", [m.input("FLOAT32", (1, 2), name="a", signature=(1, -1))], [m.output("FLOAT32", (), name="b")])
    m.signature("sound")
    m.signature("faulty", with_wrong_slopes(m.subgraph()))
    return m.build()


def test_every_signature_is_compared_and_the_first_operator_at_fault_is_named():
    found = verify_model(two_signatures(), input_shapes={"a": (1, 5)})
    assert [(each.signature, each.name, each.agrees) for each in found.outputs] == [
        ("sound", "b", True),
        ("faulty", "y", False),
    ]
    [parting] = found.partings
    assert (parting.signature, parting.location.index, parting.location.operator) == ("faulty", 1, "PRELU")
    assert not found
    assert 'faulty: On random inputs, they part at #1 PRELU "bent"' in str(found)
    assert "check warns at #1 PRELU" in str(found)


def test_given_inputs_choose_the_signature_and_settle_its_shapes():
    found = verify_model(two_signatures(), inputs={"a": np.ones((1, 7))})
    assert found.agrees
    assert found.notes == ("no inputs were given for the signature 'faulty'",)


def bundle():
    sound = single("ABS", [Value("FLOAT32", (3,))], Value("FLOAT32"))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sound.tflite", sound)
        archive.writestr("faulty.tflite", with_wrong_slopes(ModelBuilder()).build())
    return file.getvalue()


def test_each_model_of_a_bundle_is_compared_unless_one_is_chosen():
    found = verify_model(bundle())
    assert [(each.part, each.agrees) for each in found.outputs] == [("sound.tflite", True), ("faulty.tflite", False)]
    assert 'faulty.tflite: On random inputs, they part at #1 PRELU "bent"' in str(found)
    assert verify_model(bundle(), part="sound.tflite").agrees
    given = verify_model(bundle(), inputs={"x": np.zeros((4, 3), int)})
    assert given.notes[0] == "no inputs were given for the part 'sound.tflite'"
    with pytest.raises(UsageError, match="no part named 'absent'"):
        verify_model(bundle(), part="absent")


@pytest.mark.parametrize("narrow", ["BFLOAT16", "FLOAT8_E4M3FN", "FLOAT8_E5M2"])
def test_narrow_floats_go_in_and_out_as_values(narrow):
    m = ModelBuilder()
    m.op("RESHAPE", [m.input(narrow, (40,)), m.constant([5, 8])], [m.output(narrow, (5, 8))])
    other = m.subgraph()
    other.op("RESHAPE", [other.input(narrow, (40,)), other.constant([8, 5])], [other.output(narrow, (8, 5))])
    m.signature("first")
    m.signature("second", other)
    for inputs in (None, np.linspace(-3, 3, 40)):
        found = verify_model(m.build(), inputs=inputs, float_tolerance=0)
        assert [each.agrees for each in found.outputs] == [True, True], str(found)


def test_bf16_comes_out_of_a_model_that_takes_none():
    assert verify_model(single("CAST", [Value("FLOAT32", (50,))], Value("BFLOAT16", (50,)))).agrees


def test_extremes_find_a_sum_that_random_inputs_miss():
    m = ModelBuilder()
    like = {"scale": 1e-4}
    x, same, mean = m.input("INT16", (70_000,), **like), m.tensor("INT16", (), **like), m.tensor("INT16", (), **like)
    m.op("RESHAPE", [x, m.constant([1, -1])], [same])
    m.op("MEAN", [same, m.constant([1])], [mean])
    m.op("ABS", [mean], [m.output("INT16", (), **like)])
    found = verify_model(m.build())
    [parting] = found.partings
    assert (parting.inputs, parting.location.operator) == ("lowest", "MEAN")
    assert parting.detail.startswith("The export gives no result: ")
    assert "-2147483648 + -32768 does not fit i32, at [0, 65536] (run.overflow)" in parting.detail


def test_state_carries_from_call_to_call():
    """The fault reaches the output only through what the call before has stored."""
    m = with_wrong_slopes(ModelBuilder())
    handle, fresh = m.tensor("RESOURCE", ()), m.outputs.pop()
    start = m.subgraph()
    start.op("VAR_HANDLE", [], [held := start.tensor("RESOURCE", ())], shared_name="last")
    start.op("ASSIGN_VARIABLE", [held, start.constant(np.zeros((4, 3), np.int16), scale=1e-3)], [])
    m.op("CALL_ONCE", [], [], init_subgraph_index=start.index)
    m.op("VAR_HANDLE", [], [handle], shared_name="last")
    m.op("READ_VARIABLE", [handle], [m.output("INT16", (4, 3), scale=1e-3)])
    m.op("ASSIGN_VARIABLE", [handle, fresh], [])
    for target in (None, "ethos-u85"):
        [once] = verify_model(m.build(), target, inputs=np.full((4, 3), -999)).outputs
        assert (once.difference, once.varied) == (0, False)
        found = verify_model(m.build(), target)
        assert found.outputs[0].difference > found.outputs[0].allowed
        assert found.partings[0].location.operator == "PRELU"


def test_the_target_decides_the_export_and_a_dequantized_output_is_in_steps():
    m = ModelBuilder()
    x, product = m.input("INT8", (4000,), scale=0.1), m.tensor("INT8", (4000,), scale=0.037)
    m.op("MUL", [x, m.constant([3], "INT8", scale=0.1)], [product])
    m.op("DEQUANTIZE", [product], [m.output("FLOAT32", (4000,))])
    [exact] = verify_model(m.build(), tolerance=0).outputs
    [rounded] = verify_model(m.build(), "TOSA-1.0+INT+FP", tolerance=0).outputs
    assert (exact.difference, rounded.difference, rounded.in_steps, rounded.agrees) == (0, 1, True, False)
    with pytest.raises(ConformanceError, match="nothing was compared"):
        verify_model(m.build(), "TOSA-1.0+INT")


def test_inputs_that_litert_refuses_are_left_out():
    found = verify_model(single("GATHER", [np.float32([1, 2]), Value("INT32", (9,))], Value("FLOAT32")))
    assert found.agrees
    assert found.notes[-1].startswith("LiteRT refuses the random, random nonzero, highest, mixed extreme inputs")


def test_a_quantized_divisor_is_tried_without_zeros():
    like = Value("INT8", (4096,), 0.25, 38)
    assert verify_model(single("DIV", [like, like], like)).partings[0].inputs == "random nonzero"


def abort(*_):
    os.abort()


def test_an_abort_is_a_message(monkeypatch):
    """`check` refuses the models that are known to abort LiteRT, so a stand-in does it."""
    monkeypatch.setattr("tosa_validator.verify.session.run_litert", abort)
    with pytest.raises(RunError, match="LiteRT cannot run the signature 'sound', so nothing was compared: it crashed"):
        verify_model(two_signatures(), inputs={"a": np.ones((1, 2))})


def test_a_worker_outlasts_a_crash_and_a_hang():
    with Worker(seconds=1) as worker:
        with pytest.raises(RunError, match="it crashed"):
            worker.call(os.abort)
        with pytest.raises(RunError, match="did not finish in 1 s"):
            worker.call(time.sleep, 60)
        assert worker.call(abs, -2) == 2


def test_a_worker_quotes_only_what_the_failing_call_printed():
    with Worker() as worker:
        worker.call(os.write, 2, b"an earlier remark")
        with pytest.raises(RunError, match=r"status 1 \(the cause\)$"):
            worker.call(sys.exit, "the cause")


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(UsageError, match=r"needs ai-edge-litert: run `pip install ai-edge-litert`, or .*\[verify\]"):
        verify_model(two_signatures())


def calls_for(inputs):
    m = ModelBuilder()
    operands = [m.input("INT8", (1, 2), name="a", scale=0.5), m.input("FLOAT32", (), name="b")]
    m.outputs += operands
    [(entry, arrays)] = arrays_of(inputs).for_entries(entries_of(read_model(m.build()), None)).items()
    return [[each.tolist() for each in call] for call in calls_of(entry.inputs, arrays, [(1, 2), ()])]


def test_the_forms_that_inputs_take():
    np.savez("named.npz", b=3, a=[[1, 2]])
    np.savez_compressed("ordered.npz", np.array([1, 2], ">i4"), 3.0)
    np.save("a.npy", [[1, 2]])
    for inputs in ("named.npz", "ordered.npz", ["a.npy", 3], {"b": 3, "a": "a.npy"}):
        assert calls_for(inputs) == [[[[1, 2]], 3.0]]
    assert calls_for([[[1, 2], [3, 4]], [5, 6]]) == [[[[1, 2]], 5.0], [[[3, 4]], 6.0]]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([[1, 2]], r"\(1 without a name\) are not the model's inputs: it takes 'a' \(int8, 1x2\), 'b'"),
        ({"a": [1, 2], "b": 1, "c": 1}, "are not the model's inputs"),
        ([[1, 2, 3], 1], r"'a' \(int8, 1x2\) cannot take an array whose shape is 3"),
        ([[0.5, 1.0], 1], "quantize them with the scale 0.5"),
        ([[1, 200], 1], "do not fit"),
        ([[1, 2], [1, 2, 3]], "different numbers of samples: 1, 3"),
        ("absent.npy", "absent.npy: cannot be read"),
        ("objects.npy", "not a whole .npy or .npz"),
        ("cut.npz", "not a whole .npy or .npz"),
    ],
)
def test_wrong_inputs(inputs, message, tmp_path):
    np.save("objects.npy", np.array([{}]))
    (tmp_path / "cut.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(UsageError, match=message):
        calls_for(inputs)


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--input x=zeros.npy", 0, "m.tflite agrees with its export"),
        ("--seed 3", 1, "m.tflite differs from its export"),
        ("--target TOSA-1.0+FP", 1, "nothing was compared"),
        ("--signature absent", 2, "no signature 'absent'"),
        ("--float-tolerance much", 2, "--float-tolerance takes a share"),
    ],
)
def test_the_command(arguments, status, said, tmp_path, capsys):
    (tmp_path / "m.tflite").write_bytes(with_wrong_slopes(ModelBuilder()).build())
    np.save("zeros.npy", np.zeros((4, 3), int))
    assert run(["verify", "m.tflite", *arguments.split()]) == status
    assert said in "".join(capsys.readouterr())


@pytest.mark.parametrize(("share", "text"), [(0.001, "0.1%"), (0.987, "98.7%"), (10.5, "1,050%"), (1e30, "1e+32%")])
def test_a_share_is_easy_to_read(share, text):
    assert amount(share, in_steps=False) == text
