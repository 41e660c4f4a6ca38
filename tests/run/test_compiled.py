"""`run` on a file that Vela compiled."""

import numpy as np
import pytest

from tests.devices.vela import need_vela
from tests.npu.models import compile_all, streaming
from tests.npu.streams import FLASH, U85, addition, file_of, payload
from tests.oracles import need_litert
from tosa_validator import Runner, UsageError, run_model
from tosa_validator.cli.main import run


@pytest.fixture(autouse=True)
def runtimes(tmp_path, monkeypatch):
    need_litert()
    need_vela()
    monkeypatch.chdir(tmp_path)


def run_addition(folder, **changes):
    (folder / "c.tflite").write_bytes(file_of(payload(U85, addition(U85, **changes))))
    np.save("x.npy", np.full(16, 5))
    return run(["run", "c.tflite", "-i", "x.npy", "-o", "y.npz"])


def test_the_command_writes_the_outputs(tmp_path):
    assert run_addition(tmp_path) == 0
    with np.load("y.npz") as written:
        assert np.array_equal(written["y"], FLASH + 5)
    with pytest.raises(UsageError, match="has lost the tensors between its operators"):
        run_model("c.tflite", "x.npy", intermediates=True)


def test_a_wrong_file_writes_nothing(tmp_path, capsys):
    assert run_addition(tmp_path, OFM_REGION=0) == 2
    assert "c.tflite: #0 ethos-u: operation 0 (ELEMENTWISE): it writes to" in capsys.readouterr().err
    assert not (tmp_path / "y.npz").exists()


def test_samples_and_calls_carry_the_state_as_the_model_does():
    samples = np.random.default_rng(0).integers(-128, 128, (3, 1, 1, 1, 8))
    [wanted] = run_model(streaming(), samples).values()
    runner = Runner(compile_all([(streaming(), "ethos-u55-128")])[0])
    assert np.array_equal(*runner.run(samples).values(), wanted)
    runner.reset()
    assert np.array_equal([runner.run(sample)[runner.outputs[0].name] for sample in samples], wanted)
