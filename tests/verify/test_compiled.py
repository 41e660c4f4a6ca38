"""`verify --compiled`. A file that is wrong at a known operator is compiled from a model that differs there."""

import numpy as np
import pytest

from tests.devices.vela import need_vela
from tests.npu.models import Network, compile_all, streaming
from tests.npu.streams import FLASH, SPARE_AT, U55, addition, file_of, model_of_addition, payload
from tests.oracles import need_litert
from tosa_validator import RunError, UsageError, verify_model
from tosa_validator.cli.main import run
from tosa_validator.formats.tflite.builder import ModelBuilder

MODEL = model_of_addition()


@pytest.fixture(autouse=True)
def runtimes():
    need_litert()
    need_vela()


def adding(**changes):
    return file_of(payload(U55, addition(U55, **changes)))


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({}, 0, "m.tflite agrees with c.tflite for ethos-u55-128"),
        ({"OFM_ZERO_POINT": 2}, 1, 'they part at #0 ADD "y"'),
        ({"IFM_BASE0": SPARE_AT}, 1, "which was never written"),
        ({"IFM_UPSCALE": 1}, 2, "#0 ethos-u: operation 0 (ELEMENTWISE): this is beyond the executor: upscaling"),
    ],
)
def test_the_command_says_which_of_three_things_it_found(changes, status, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tflite").write_bytes(MODEL)
    (tmp_path / "c.tflite").write_bytes(adding(**changes))
    assert run(["verify", "m.tflite", "--compiled", "c.tflite"]) == status
    assert words in "".join(capsys.readouterr())


def test_the_user_s_tolerance_and_inputs_are_used():
    assert verify_model(MODEL, compiled=adding(OFM_ZERO_POINT=2), tolerance=2)
    floored, samples = adding(ACTIVATION_MIN=0), np.array([[1] * 16, [5] * 16])
    assert verify_model(MODEL, compiled=floored, inputs=samples) and not verify_model(MODEL, compiled=floored)


def test_an_output_that_never_varied_does_not_agree():
    found = verify_model(MODEL, compiled=adding(), inputs=np.zeros((2, 16), np.int8))
    assert found.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("output", "signed", "fault"),
    [
        ({"name": "z"}, False, 'Output 0 has the name "y", and the model\'s has the name "z".'),
        ({"zero_point": 1}, False, "Output 0 has the scale 1 with zero point 0, and the model's has the scale 1 with"),
        ({}, True, "It lacks the signature 'serve'."),
    ],
)
def test_the_interface_must_be_the_model_s(output, signed, fault):
    m = ModelBuilder()
    operands = m.input("INT8", (16,), name="x", scale=1), m.constant(FLASH, scale=1)
    m.op("ADD", operands, [m.output("INT8", (16,), **{"name": "y", "scale": 1} | output)])
    if signed:
        m.signature("serve")
    found = verify_model(m.build(), compiled=adding())
    [parting] = found.partings
    assert found.verdict == "differs" and parting.detail.startswith(fault)


@pytest.mark.parametrize(
    ("target", "agrees"), [("ethos-u55-128", True), ("ethos-u55", True), ("ethos-u55-64", False), ("ethos-u85", False)]
)
def test_the_file_must_be_for_the_target(target, agrees):
    assert verify_model(MODEL, target, compiled=adding()).agrees is agrees


def test_wrong_arguments_are_named():
    with pytest.raises(UsageError, match="is already compiled"):
        verify_model(adding(), compiled=MODEL)
    with pytest.raises(UsageError, match="no signature 'other'"):
        verify_model(MODEL, compiled=adding(), signature="other")
    m = ModelBuilder()
    m.custom("Mine", [m.input("INT8", (16,))], [m.output("INT8", (16,))])
    with pytest.raises(RunError, match="LiteRT cannot run the model"):
        verify_model(m.build(), compiled=adding())


def chain(spoilt=None):
    """Four convolutions whose tensors have no names, of which one may have other weights."""
    m = Network("INT8")
    x = m.start(1, 40, 40, 3)
    for position, outputs in enumerate((32, 24, 32, 4)):
        m.rng = np.random.default_rng([position, position == spoilt])
        x = m.convolve(x, outputs, (3, 3))
    m.outputs[:] = [x]
    for tensor in m.tensors:
        tensor.name = ""
    return m.build()


@pytest.mark.parametrize("npu", ["ethos-u55-128", "ethos-u85-256"])
def test_the_first_operator_affected_is_found_among_stripes_with_no_names(npu):
    files = compile_all([(chain(spoilt), npu, "--optimise", "Size") for spoilt in (None, 0, 2, 3)])
    samples = np.random.default_rng(0).integers(-128, 128, (2, 40, 40, 3))
    found = [verify_model(chain(), compiled=file, inputs=samples).partings for file in files]
    assert [[each.location.index for each in partings] for partings in found] == [[], [0], [2], [3]]


def test_state_that_is_wrongly_kept_shows_in_a_later_call_and_is_traced_to_its_operator():
    model, begin = streaming(), np.array([0, 1, 0, 0], "<i4").tobytes()
    assert model.count(begin) == 1
    right, wrong = compile_all([(each, "ethos-u55-128") for each in (model, model.replace(begin, bytes(16)))])
    [parting] = verify_model(model, compiled=wrong).partings
    assert verify_model(model, compiled=right) and parting.location.operator == "SLICE" and "call 2" in parting.detail


def test_a_variable_that_vela_reads_before_it_is_initialized_is_named():
    [file] = compile_all([(streaming(initial=90), "ethos-u55-128")])
    [parting] = verify_model(streaming(initial=90), compiled=file).partings
    assert parting.location.operator == "READ_VARIABLE"


def test_every_signature_is_run():
    def two(second):
        m = ModelBuilder()
        for key, graph, op in ("first", m, "NEG"), ("second", m.subgraph(), second):
            graph.op(op, [graph.input("FLOAT32", (3,))], [graph.output("FLOAT32", (3,))])
            m.signature(key, graph)
        return m.build()

    assert [each.signature for each in verify_model(two("ABS"), compiled=two("SQUARE")).partings] == ["second"]
