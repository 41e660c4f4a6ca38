"""Arm's reference model, tosa-opt and LiteRT, as judges of our graphs. A test that needs a missing one is skipped.

A run has one or more steps. A step is a list of arrays, one for each input, and gives one for each output.
State is carried from each step to the next.
"""

import io
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from codegen.emit.tosa_schema import installed_schema
from tosa_rules import parse_target
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.formats.tosa.writer import write_graph
from tosa_validator.graph.constants import Listed

FLOAT_TOLERANCE = 1e-5
_INSTALL = "install the project's `oracles` extra"
_TIMEOUT_SECONDS = 300
# How the reference model takes each type in a .npy file.
_NUMPY_TYPES = {
    "bool": np.bool_, "i4": np.int8, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i48": np.int64,
    "i64": np.int64, "fp16": np.float16, "fp32": np.float32,
}  # fmt: skip


def tosa_bytes(graph, **options):
    file = io.BytesIO()
    write_graph(graph, file, **options)
    return file.getvalue()


def run_arm_tool(name, *arguments, stdin=b""):
    """One of the programs in tosa-tools, as a process: they abort on what they do not like."""
    schema = installed_schema()
    if schema is None:
        pytest.skip(f"needs tosa-tools: {_INSTALL}")
    return subprocess.run(
        [schema.with_name(name), *arguments],
        input=stdin,
        capture_output=True,
        timeout=_TIMEOUT_SECONDS,
        check=False,
        # With a path, the reference model would start a debugger on a fatal error.
        env={"PATH": "", "OMP_NUM_THREADS": "1"},
    )


def _said(process):
    return (process.stdout + process.stderr).decode(errors="replace")[-3000:]


def run_litert(model_bytes, steps):
    """The outputs of each step, from LiteRT's reference kernels. Inputs are resized to those of the first step."""
    interpreter = _interpreter(model_bytes)
    inputs = interpreter.get_input_details()
    for detail, values in zip(inputs, steps[0], strict=True):
        if np.shape(values) != tuple(detail["shape"]):
            interpreter.resize_tensor_input(detail["index"], np.shape(values))
    interpreter.allocate_tensors()
    results = []
    for step in steps:
        for detail, values in zip(inputs, step, strict=True):
            interpreter.set_tensor(detail["index"], np.asarray(values, detail["dtype"]))
        interpreter.invoke()
        results.append([interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()])
    return results


def _interpreter(model_bytes):
    litert = pytest.importorskip("ai_edge_litert.interpreter", reason=f"needs ai-edge-litert: {_INSTALL}")
    return litert.Interpreter(
        model_content=bytes(model_bytes), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )


def run_reference(graph, steps):
    """The outputs of each step, from Arm's reference model. `graph` is a Graph, or the bytes of a .tosa file.

    Fails if the model finds the graph illegal or the result unpredictable.
    """
    data = graph if isinstance(graph, bytes) else tosa_bytes(graph)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for step in steps:
            outputs, data = _reference_step(data, step, Path(folder))
            results.append(outputs)
    return results


def _reference_step(data, step, folder):
    """The outputs, and the file for the next step, whose variables start as this step leaves them."""
    graph = read_graph(data)
    entry = graph.entries[0]
    description = {"tosa_file": "graph.tosa"}
    for role, names in (
        ("ifm", [tensor.name for tensor in entry.inputs]),
        ("ofm", [tensor.name for tensor in entry.outputs]),
        ("variable", [node.origin.tensor for node in graph.variables]),
    ):
        description[f"{role}_name"] = names
        description[f"{role}_file"] = [f"{role}{index}.npy" for index in range(len(names))]
    (folder / "graph.tosa").write_bytes(data)
    (folder / "desc.json").write_text(json.dumps(description))
    for name, tensor, values in zip(description["ifm_file"], entry.inputs, step, strict=True):
        np.save(folder / name, _carried(values).astype(_NUMPY_TYPES[tensor.dtype], order="C"))

    process = run_arm_tool("tosa_reference_model", "--test_desc", folder / "desc.json", "--tosa_level", "NONE")
    assert process.returncode == 0, f"the reference model exits with {process.returncode}:\n{_said(process)}"
    assert b"Evaluation aborted" not in process.stdout + process.stderr, _said(process)

    outputs = [np.load(folder / name) for name in description["ofm_file"]]
    for name, node in zip(description["variable_file"], graph.variables, strict=True):
        assert "initial_value" in node.attributes, f"the variable {node.attributes['name']} has no initial value"
        initial = node.attributes["initial_value"]
        initial.data = Listed(initial.dtype, np.load(folder / name).ravel().tolist())
    return outputs, tosa_bytes(graph) if graph.variables else data


def _carried(values):
    """TOSA has no unsigned or complex types: the same bits stand for one, and a trailing pair for the other."""
    values = np.asarray(values)
    if values.dtype.kind == "c":
        return np.stack([values.real, values.imag], axis=-1)
    return values.view(f"i{values.itemsize}") if values.dtype.kind == "u" else values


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


def assert_witnessed(model_bytes, target=None, *, inputs=None, steps=1, seed=0, tolerance=0, **check_options):
    """Assert that a model conforms and that its graph computes what LiteRT does. Returns the CheckedPart.

    `inputs` is an array for each input, used at every step, or a function from a numpy Generator to such a list.
    Where it, or one of its arrays, is None, the values are random: floats from -2 to 2, quantized integers over
    their whole range, and other integers from 1 to 7.

    Integer outputs may differ by `tolerance` steps. Floats may differ by FLOAT_TOLERANCE of the largest expected
    value (fp16: by two units in its last place), or by `tolerance` of it if that is a float. NaN equals NaN.
    """
    from tests.checking import checked

    part = checked(model_bytes, _as_target(target), **check_options)
    errors = [f"{f.rule}: {f.message}" for f in part.findings if f.severity == "error"]
    assert not errors, "the model does not conform:\n" + "\n".join(errors)

    rng = np.random.default_rng(seed)
    wanted = list(zip(_interpreter(model_bytes).get_input_details(), part.graph.entries[0].inputs, strict=True))
    run = [_step(wanted, inputs(rng) if callable(inputs) else inputs, rng) for _ in range(steps)]
    results = zip(run_litert(model_bytes, run), run_reference(part.graph, run), strict=True)
    for step, (expected, actual) in enumerate(results):
        assert len(actual) == len(expected), f"the graph has {len(actual)} outputs, and the model {len(expected)}"
        for index, (want, got) in enumerate(zip(expected, actual, strict=True)):
            assert_close(got, want, tolerance, f"output {index} at step {step}")
    return part


def _step(wanted, given, rng):
    given = [None] * len(wanted) if given is None else given
    return [
        _random_input(detail, tensor.shape, rng) if values is None else np.asarray(values, detail["dtype"])
        for (detail, tensor), values in zip(wanted, given, strict=True)
    ]


def _random_input(detail, shape, rng):
    dtype = np.dtype(detail["dtype"])
    if dtype.kind == "c":
        pairs = rng.uniform(-2, 2, shape)
        values = pairs[..., 0] + 1j * pairs[..., 1]
    elif dtype.kind == "f":
        values = rng.uniform(-2, 2, shape)
    elif dtype.kind == "b":
        values = rng.integers(0, 1, shape, endpoint=True)
    elif len(detail["quantization_parameters"]["scales"]):
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, endpoint=True)
    else:
        values = rng.integers(1, 7, shape, endpoint=True)
    return np.asarray(values, dtype)


def assert_close(got, want, tolerance=0, what="the output"):
    """Compare an output of the reference model with LiteRT's. See `assert_witnessed` for `tolerance`."""
    want = _carried(want) if want.dtype.kind == "c" else want
    assert got.shape == want.shape, f"{what} has the shape {got.shape}, and LiteRT's has {want.shape}"
    assert (got.dtype.kind == "f") == (want.dtype.kind == "f"), f"{what} is {got.dtype}, and LiteRT's is {want.dtype}"
    if want.dtype.kind == "f":
        relative = tolerance if isinstance(tolerance, float) else max(FLOAT_TOLERANCE, 2 * np.finfo(want.dtype).eps)
        allowed = float(relative) * float(np.abs(want[np.isfinite(want)]).max(initial=1e-3))
        np.testing.assert_allclose(got.astype(np.float64), want.astype(np.float64), 0, allowed, err_msg=what)
        return
    if want.dtype.kind == "u":
        got = got.astype(want.dtype)
    # As Python integers, which neither wrap nor round.
    gap = max((abs(a - b) for a, b in zip(got.ravel().tolist(), want.ravel().tolist(), strict=True)), default=0)
    assert gap <= tolerance, f"{what} differs by {gap}, and {tolerance} is allowed:\n{got}\nLiteRT:\n{want}"
