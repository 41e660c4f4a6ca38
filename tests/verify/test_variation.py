"""`verify` looks for inputs that move the outputs, and claims nothing of one that stays still."""

import numpy as np
import pytest

from tests.mapping.test_variables import handle, initializer
from tests.verify.test_verify import runtimes, with_wrong_slopes  # noqa: F401
from tosa_validator import verify_model
from tosa_validator.cli.main import run
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.verify.input_trials import calls_to_fill


def detector(frames=12):
    """It fires on a rise from the oldest frames that it remembers to the newest, which noise and extremes lack."""
    m, like, width = ModelBuilder(), {"scale": 0.1}, 16
    m.op("CALL_ONCE", [], [], init_subgraph_index=initializer(m, np.full((frames - 1, width), 127, np.int8)).index)
    old, rest = (m.tensor("INT8", (frames - 1, width), **like) for _ in range(2))
    window, logit = m.tensor("INT8", (frames, width), **like), m.tensor("INT8", (1, 1), scale=0.25)
    m.op("READ_VARIABLE", [handle(m)], [old])
    m.op("CONCATENATION", [old, m.input("INT8", (1, width), **like)], [window], axis=0)
    m.op("SLICE", [window, m.constant([1, 0]), m.constant([frames - 1, width])], [rest])
    m.op("ASSIGN_VARIABLE", [handle(m), rest], [])
    weights = m.constant(np.repeat([[-1, 1]], frames * width // 2, axis=1), "INT8", scale=0.02)
    m.op("FULLY_CONNECTED", [window, weights, m.constant([-12_000], "INT32", scale=0.002)], [logit])
    m.op("LOGISTIC", [logit], [m.output("INT8", (1, 1), scale=1 / 256, zero_point=-128)])
    return m.build()


def silenced(m):
    """Its last output is zero whatever the one before was."""
    x = m.outputs.pop()
    m.op("MUL", [x, m.constant([0], "INT16", scale=1e-3)], [m.output("INT16", (4, 3), name="still", scale=1e-3)])
    return m


def sound():
    m = ModelBuilder()
    m.op("ABS", [m.input("INT16", (4, 3), scale=1e-3)], [m.output("INT16", (4, 3), scale=1e-3)])
    return m


def test_a_streaming_model_is_called_until_its_state_is_full():
    assert [calls_to_fill(read_model(detector(frames))) for frames in (12, 40)] == [3 + 11, 3 + 39]


@pytest.mark.parametrize("target", [None, "ethos-u55"])
def test_inputs_are_found_for_an_output_that_noise_leaves_still(target):
    noise = np.random.default_rng(0).integers(-128, 128, (20, 1, 16))
    assert verify_model(detector(), target, inputs=noise).verdict == "inconclusive"
    assert verify_model(detector(), target).verdict == "agrees"


def test_tokens_are_tried_from_the_whole_table():
    m = ModelBuilder()
    table = m.constant(np.arange(200) * (np.arange(200) > 50), "FLOAT32")
    m.op("GATHER", [table, m.input("INT32", (4,))], [m.output("FLOAT32", (4,))])
    assert verify_model(m.build()).agrees


def test_a_constant_never_agrees(tmp_path, capsys):
    model = silenced(sound()).build()
    found = verify_model(model)
    assert (found.verdict, bool(found), found.outputs[0].agrees, found.partings) == ("inconclusive", False, False, ())
    (tmp_path / "m.tflite").write_bytes(model)
    assert run(["verify", "m.tflite"]) == 2
    said = capsys.readouterr().out
    assert "never varied" in said
    assert "agrees" not in said


def test_a_fault_before_an_output_that_never_varies_is_found():
    found = verify_model(silenced(with_wrong_slopes(ModelBuilder())).build())
    assert (found.verdict, found.partings[0].location.operator) == ("differs", "PRELU")


def test_agreement_is_claimed_only_for_the_outputs_that_varied():
    m = sound()
    m.outputs.append(m.outputs[0])
    found = verify_model(silenced(m).build())
    assert [each.agrees for each in found.outputs] == [True, False]
    assert "agrees with its export, in 1 of 2 outputs" in str(found)


def test_a_loose_tolerance_makes_no_output_still():
    assert verify_model(sound().build(), tolerance=60_000).agrees
