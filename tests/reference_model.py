"""Runs a graph in Arm's reference model, the oracle that shares no code with our interpreter."""

import importlib.util
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt

from tosa_validator.core import limits
from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import OutOfTime, ending, one_line
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Graph, Tensor
from tosa_validator.run.ports import carried
from tosa_validator.verify.runner_types import Array, Calls, Results

# How the reference model takes each type in a .npy file.
_NUMPY_TYPES = {
    "bool": np.bool_, "i4": np.int8, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i48": np.int64,
    "i64": np.int64, "fp16": np.float16, "fp32": np.float32,
}  # fmt: skip
_PROGRAM = "tosa_reference_model"
# It prints a line of its own source, and then the cause.
_BROKEN_REQUIREMENT = re.compile(r"REQUIRE\(\) fails.*\n(.+)")


def arm_tool(name: str = _PROGRAM) -> Path | None:
    """Where one of the programs of tosa-tools is, if it is installed."""
    package = importlib.util.find_spec("tosa_tools")
    folders = (package and package.submodule_search_locations) or ()
    paths = (Path(folder, "bin", name + suffix) for folder in folders for suffix in ("", ".exe"))
    return next(filter(Path.is_file, paths), None)


def run_arm_tool(name: str, *arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    program = arm_tool(name)
    if program is None:
        raise RunError(f"the installed tosa-tools has no {name}")
    try:
        return subprocess.run(
            [program, *arguments],
            input=stdin,
            capture_output=True,
            timeout=limits.MAX_RUN_SECONDS,
            check=False,
            # With a path, the reference model would start a debugger on a fatal error. Windows needs the rest.
            env={**os.environ, "PATH": "", "OMP_NUM_THREADS": "1"},
        )
    except subprocess.TimeoutExpired:
        raise OutOfTime(f"it did not finish in {limits.MAX_RUN_SECONDS} s") from None


def run_reference(data: bytes, calls: Calls, state: Sequence[Tensor] = ()) -> Results:
    """Runs the .tosa file `data`. Raises RunError if it is illegal, or its result is unpredictable.

    `state` has the initial values of its last inputs. Its last outputs replace them after each call, and are left out.
    """
    graph, results = read_graph(data), []
    kept: list[Array] = [np.reshape(x.data.values(), x.shape) for x in state if x.data]
    own = len(graph.entries[0].outputs) - len(kept)
    with tempfile.TemporaryDirectory() as folder:
        for call in calls:
            outputs = _call(graph, data, [*call, *kept], Path(folder))
            data, kept = graph_bytes(graph) if graph.variables else data, outputs[own:]
            results.append(outputs[:own])
    return results


def _call(graph: Graph, data: bytes, call: Sequence[npt.ArrayLike], folder: Path) -> list[Array]:
    """Gives the outputs, and makes the graph's variables start as this call leaves them."""
    entry = graph.entries[0]
    names = {
        "ifm": [tensor.name for tensor in entry.inputs],
        "ofm": [tensor.name for tensor in entry.outputs],
        "variable": [node.origin.tensor or "" for node in graph.variables if node.origin],
    }
    files = {role: [f"{role}{index}.npy" for index in range(len(names[role]))] for role in names}
    description = {f"{role}_name": names[role] for role in names} | {f"{role}_file": files[role] for role in names}
    (folder / "graph.tosa").write_bytes(data)
    (folder / "desc.json").write_text(json.dumps({"tosa_file": "graph.tosa", **description}))
    for name, tensor, values in zip(files["ifm"], entry.inputs, call, strict=True):
        if tensor.dtype not in _NUMPY_TYPES:
            raise RunError(f"it cannot be given {tensor.dtype} values")
        np.save(folder / name, carried(values).astype(_NUMPY_TYPES[tensor.dtype], order="C"))

    process = run_arm_tool(_PROGRAM, "--test_desc", folder / "desc.json", "--tosa_level", "NONE")
    said = (process.stderr + process.stdout).decode(errors="replace")
    if process.returncode or "Evaluation aborted" in said:
        if broken := _BROKEN_REQUIREMENT.search(said):
            raise RunError(f"TOSA leaves it unpredictable ({one_line(broken[1])})")
        raise RunError(f"{ending(process.returncode)} ({one_line(said)})")

    outputs = [np.load(folder / name) for name in files["ofm"]]
    for name, node in zip(files["variable"], graph.variables, strict=True):
        initial = node.attributes["initial_value"]
        initial.data = Listed(initial.dtype, np.load(folder / name).ravel().tolist())
    return outputs
