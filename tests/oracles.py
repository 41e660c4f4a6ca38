"""Arm's reference model, tosa-opt, LiteRT and TFLite Micro, as judges. A test that needs a missing one is skipped.

LiteRT's runner and the comparison are those of `verify`. A run has one or more steps. A step is a list of arrays, one
for each input, and gives one for each output. State is carried from each step to the next.
"""

import atexit
import io
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest

from tests import micro
from tests import reference_model as reference
from tosa_rules import parse_target
from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import Worker
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.verify import interpreters
from tosa_validator.verify.differences import gap_between
from tosa_validator.verify.made_inputs import random_values

FLOAT_TOLERANCE = 1e-5
_INSTALL = "install the project's `oracles` extra"


def tosa_bytes(graph, **options):
    file = io.BytesIO()
    write_graph(graph, file, **options)
    return file.getvalue()


def need_arm_tools():
    if reference.arm_tool() is None:
        pytest.skip(f"needs tosa-tools: {_INSTALL}")


def need_litert():
    pytest.importorskip("ai_edge_litert.interpreter", reason=f"needs ai-edge-litert: {_INSTALL}")


def run_arm_tool(name, *arguments, stdin=b""):
    """One of the programs in tosa-tools, as a process: they abort on what they do not like."""
    need_arm_tools()
    return reference.run_arm_tool(name, *arguments, stdin=stdin)


def _said(process):
    return (process.stdout + process.stderr).decode(errors="replace")[-3000:]


@cache
def worker():
    """The process that the tests share for what may abort."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(Worker(seconds=60))


def run_litert(model_bytes, steps):
    """The outputs of each step, from LiteRT's reference kernels. Raises RunError if it refuses or crashes."""
    need_litert()
    return worker().call(interpreters.run_litert, bytes(model_bytes), steps)


def run_micro(model_bytes, steps):
    """The outputs of each step, from TFLite Micro. Raises RunError if it refuses or crashes."""
    pytest.importorskip("tflite_micro", reason=f"needs tflite-micro: {_INSTALL}")
    return worker().call(micro.run_micro, bytes(model_bytes), steps)


def run_reference(graph, steps, state=()):
    """The outputs of each step, from Arm's reference model. `graph` is a Graph, or the bytes of a .tosa file.

    Fails if the model finds the graph illegal or the result unpredictable.
    """
    need_arm_tools()
    try:
        return reference.run_reference(graph if isinstance(graph, bytes) else tosa_bytes(graph), steps, state)
    except RunError as error:
        raise AssertionError(f"the reference model exits without a result: {error}") from None


def without_warnings(mlir):
    """tosa-translate prints its warnings among the text that it makes."""
    return b"".join(line for line in mlir.splitlines(keepends=True) if not line.startswith(b"WARNING"))


def tosa_opt_objection(graph, target):
    """What tosa-translate or tosa-opt says against a graph at a target (a Target or its text), or None."""
    target = _as_target(target)
    loaded = run_arm_tool("tosa-translate", "--deserialize", stdin=tosa_bytes(graph))
    if loaded.returncode:
        return f"tosa-translate exits with {loaded.returncode}:\n{_said(loaded)}"
    words = sorted(feature.lower() for feature in target.features)
    profiles = [word.replace("-", "_") for word in words if word.startswith("pro-")]
    extensions = [word.removeprefix("ext-").replace("-", "_") for word in words if word.startswith("ext-")]
    settings = [
        f"specification_version={target.version}{'.draft' if target.draft else ''}",
        f"level={target.level.lower()}",
        f"profiles={','.join(profiles)}",
        *([f"extensions={','.join(extensions)}"] if extensions else []),
    ]
    passes = [f"--tosa-attach-target={' '.join(settings)}", "--tosa-validate=strict-op-spec-alignment"]
    checked = run_arm_tool("tosa-opt", "--mlir-disable-threading", *passes, stdin=without_warnings(loaded.stdout))
    return f"tosa-opt exits with {checked.returncode}:\n{_said(checked)}" if checked.returncode else None


def tosa_opt_accepts(graph, target):
    """Whether tosa-opt finds the graph valid. Its objection is printed, so that a failing test shows it."""
    objection = tosa_opt_objection(graph, target)
    if objection:
        print(objection)
    return objection is None


def _as_target(target):
    return parse_target(target) if isinstance(target, str) else target


def assert_witnessed(
    model_bytes, target=None, *, inputs=None, steps=1, seed=0, tolerance=0, micro=False, **check_options
):
    """Assert that a model conforms and that its graph computes what LiteRT does. Returns the CheckedPart.

    `inputs` is an array for each input, used at every step, or a function from a numpy Generator to such a list.
    Where it, or one of its arrays, is None, the values are random: floats from -2 to 2, quantized integers over
    their whole range, and other integers from 1 to 7.

    Integer outputs may differ by `tolerance` steps. Floats may differ by FLOAT_TOLERANCE of the largest expected
    value (fp16: by two units in its last place), or by `tolerance` of it if that is a float. NaN equals NaN.
    With `micro`, TFLite Micro stands in for LiteRT.
    """
    from tests.checking import checked

    part = checked(model_bytes, target, **check_options)
    errors = [f"{f.rule}: {f.message}" for f in part.findings if f.severity == "error"]
    assert not errors, "the model does not conform:\n" + "\n".join(errors)

    rng = np.random.default_rng(seed)
    carriers = part.graph.entries[0].inputs[: -len(part.state) or None]
    wanted = list(zip(read_model(bytes(model_bytes)).subgraphs[0].inputs, carriers, strict=True))
    run = [_step(wanted, inputs(rng) if callable(inputs) else inputs, rng) for _ in range(steps)]
    theirs = (run_micro if micro else run_litert)(model_bytes, run)
    results = zip(theirs, run_reference(part.graph, run, part.state), strict=True)
    for step, (expected, actual) in enumerate(results):
        assert len(actual) == len(expected), f"the graph has {len(actual)} outputs, and the model {len(expected)}"
        for index, (want, got) in enumerate(zip(expected, actual, strict=True)):
            assert_close(got, want, tolerance, f"output {index} at step {step}")
    return part


def _step(wanted, given, rng):
    step = []
    for (tensor, carrier), values in zip(wanted, [None] * len(wanted) if given is None else given, strict=True):
        dtype = np.dtype(tensor.type.lower())
        shape = carrier.shape[:-1] if dtype.kind == "c" else carrier.shape
        step.append(
            random_values(dtype, shape, bool(tensor.scales), rng) if values is None else np.asarray(values, dtype)
        )
    return step


def assert_close(got, want, tolerance=0, what="the output"):
    """Compare an output of the reference model with LiteRT's. See `assert_witnessed` for `tolerance`."""
    if want.dtype.kind in "fc" and not isinstance(tolerance, float):
        tolerance = max(FLOAT_TOLERANCE, 2 * float(np.finfo(want.dtype).eps))
    gap = gap_between(got, want)
    assert gap.size <= tolerance, f"{what} differs by {gap.size}, and {tolerance} is allowed: {gap.detail}"
