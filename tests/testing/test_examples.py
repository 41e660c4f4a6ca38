"""The adapters in examples/. IREE is not among the tools that the tests install."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.devices.boundaries import after
from tests.devices.graphs import op
from tests.devices.miscompiled import scaled
from tests.engine.graphs import t
from tests.testing.cases import write_abs, write_case
from tosa_validator import assert_passes

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES.parent))


def adapter(name, *arguments):
    return shlex.join([sys.executable, str(EXAMPLES / f"backend_{name}.py"), *arguments, "{desc}"])


def test_the_reference_model(tmp_path):
    pytest.importorskip("tosa_tools")
    assert_passes(write_abs(tmp_path / "abs"), adapter("reference_model"))


def test_the_executor_shifts_one_value_by_several_counts(tmp_path):
    pytest.importorskip("ethosu")
    shifted = op("ARITHMETIC_RIGHT_SHIFT", [t("i8", 1), t("i8", 5)], None, (5,), round=True)
    inputs = [np.array([-99], np.int8), np.arange(5, dtype=np.int8)]
    assert_passes(write_case(tmp_path / "shift", shifted, inputs), adapter("vela", "ethos-u85-256"))


def test_vela_passes_a_scalar_and_fails_a_rescale_into_a_join(tmp_path):
    pytest.importorskip("ethosu")
    vela = adapter("vela", "ethos-u55-128")
    assert_passes(write_case(tmp_path / "right", op("ABS", [t("i32")])), vela)
    with pytest.raises(AssertionError, match="never written"):
        assert_passes(write_case(tmp_path / "wrong", after(scaled(t("i8", 1, 2, 2, 4), "i32", 300))), vela)
