"""What Vela compiles rightly gives LiteRT's results, on every NPU and in every memory mode."""

import sys

import numpy as np
import pytest

from tests.npu.models import NPUS, cascade, compile_all, kernels, others, streaming
from tests.oracles import need_litert, worker
from tests.shared import SHARED, needs_shared
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.npu.executor import Executor
from tosa_validator.run.ports import dtype_of, entries_of
from tosa_validator.verify.interpreters import run_litert
from tosa_validator.verify.made_inputs import random_values
from tosa_validator.verify.tolerances import Tolerances

MODELS = {f"{build.__name__}-{type}": build(type) for build in (kernels, others) for type in ("INT8", "INT16")}
MODELS |= {"cascade": cascade(), "streaming": streaming()}
FLAGS = {
    "shared": [],
    "striped": ["--optimise", "Size"],
    "sram-only": ["--memory-mode", "Sram_Only"],
    "u65-cache": ["--memory-mode", "Dedicated_Sram_384KB", "--system-config", "Ethos_U65_High_End"],
    "u85-cache": ["--memory-mode", "Dedicated_Sram_384KB", "--system-config", "Ethos_U85_SYS_DRAM_Mid"],
    "cop2": ["--cop-format", "COP2"],
}
ONE_OF_EACH = "ethos-u55-128", "ethos-u85-256"
USUAL = [
    *((model, npu, "shared") for model in ("kernels-INT8", "kernels-INT16") for npu in NPUS),
    *((model, npu, "shared") for model in ("others-INT8", "others-INT16", "streaming") for npu in ONE_OF_EACH),
    *(("cascade", npu, mode) for mode in ("striped", "sram-only") for npu in ONE_OF_EACH),
    ("others-INT8", "ethos-u55-32", "shared"),
]
CASES = [
    *USUAL,
    ("cascade", "ethos-u65-512", "u65-cache"),
    ("cascade", "ethos-u85-512", "u85-cache"),
    *(("cascade", npu, "cop2") for npu in ONE_OF_EACH),
]


@pytest.fixture(scope="module")
def files():
    need_litert()
    return dict(
        zip(CASES, compile_all([(MODELS[model], npu, *FLAGS[mode]) for model, npu, mode in CASES]), strict=True)
    )


def calls_for(model):
    rng, inputs = np.random.default_rng(0), read_model(model).subgraphs[0].inputs
    return [[random_values(dtype_of(x), x.shape, bool(x.scales), rng) for x in inputs] for _ in range(3)]


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_the_results_are_litert_s(case, files):
    data = MODELS[case[0]]
    model, calls, executor = read_model(data), calls_for(data), Executor(files[case], worker())
    assert "ethos-u" in {op.custom_code for op in executor.model.subgraphs[0].operators}
    outputs = list(model.subgraphs[0].outputs)
    measures = Tolerances().measures(model, entries_of(model, None)[0], outputs)
    for call, wants in zip(calls, worker().call(run_litert, data, calls), strict=True):
        gaps = zip(outputs, measures, executor.invoke(call), wants, strict=True)
        assert {x.name: gap for x, each, *pair in gaps if (gap := each.gap(*pair)).size > each.allowed} == {}


@needs_shared
@pytest.mark.parametrize("case", USUAL, ids="-".join)
def test_the_shared_executors_give_the_same_bytes(case, files, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(SHARED / "tools/npu"), *sys.path])
    import runtime

    (path := tmp_path / "compiled.tflite").write_bytes(files[case])
    ours, theirs = Executor(files[case], worker()), runtime.Board(path, case[1])
    for call in calls_for(MODELS[case[0]])[:2]:
        assert [each.tobytes() for each in ours.invoke(call)] == [each.tobytes() for each in theirs.invoke(call)]
    assert ours.arena_bytes == theirs.arena_size


def test_state_lasts_until_a_reset(files):
    executor = Executor(files["streaming", "ethos-u55-128", "shared"], worker())
    call = calls_for(MODELS["streaming"])[0]
    first, second = executor.invoke(call), executor.invoke(call)
    executor.reset()
    assert np.array_equal(executor.invoke(call), first) and not np.array_equal(first, second)
