"""A seeded sample of Arm's conformance tests, which its generator writes here and its verifier judges."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oracles import need_arm_tools, run_arm_tool
from tosa_validator import run_model

OPERATORS = [
    "argmax", "avg_pool2d", "cast", "clamp", "conv2d", "depthwise_conv2d", "erf", "exp", "matmul",
    "max_pool2d", "mul", "pow", "reduce_product", "reduce_sum", "rescale", "resize", "rsqrt",
    "sigmoid", "table", "transpose_conv2d", "while_loop",
]  # fmt: skip
SMALL = "--tensor-dim-range 1,5 --max-conv-padding 1 --max-conv-dilation 1 --max-pooling-kernel 2 --conv-kernel 3,3"
SAMPLE = "--seed 1 --tosa-version 1.0.2 --profile all --test-type positive"
EXTENSIONS = [f"tosa-ext-{name}" for name in ("bf16", "controlflow", "doubleround", "fp8e4m3", "int16", "int4")]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    need_arm_tools()
    folder = tmp_path_factory.mktemp("conformance")
    program = shutil.which("tosa_verif_build_tests", path=Path(sys.executable).parent)
    choice = ["--filter", f"^({'|'.join(OPERATORS)})$", "--test-selection-criteria", "default", "--maximum-tests", "1"]
    choice += ["--extension", *EXTENSIONS, *SAMPLE.split(), *SMALL.split()]
    subprocess.run([program, "-o", folder, *choice], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("operator", OPERATORS)
def test_arm_s_verifier_finds_the_results_right(generated, operator, tmp_path):
    tests = sorted(generated.glob(f"{operator}*/*/desc.json"))
    assert tests
    for path in tests:
        run_model(path)
        wanted = run_arm_tool("tosa_reference_model", "--test_desc", path, "--output_dir", tmp_path, "--precise_mode=1")
        assert wanted.returncode == 0, path
        description = json.loads(path.read_text())
        for name, file in zip(description["ofm_name"], description["ofm_file"], strict=True):
            files = ["--imp_result_file", path.parent / file, "--ref_result_file", tmp_path / file]
            if description["test_requirements"]["bounds_file_required"]:
                files += ["--bnd_result_file", tmp_path / f"bounds_{file}"]
            verdict = run_arm_tool("tosa_verify", "--test_desc", path, "--ofm_name", name, *files)
            assert verdict.returncode == 0, (path, verdict.stdout, verdict.stderr)
