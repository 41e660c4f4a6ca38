"""Small cases, and back ends with known faults."""

import shlex
import sys

import numpy as np

from tests.devices.graphs import graph, op
from tests.engine.graphs import t
from tosa_validator import run_model, suite_cases
from tosa_validator.interpreter.arrays import DTYPES
from tosa_validator.testing.shrinking.trials import Trial

# A script's body has the case's `folder`, its `desc`, its input `x` and the path of its `output`.
PRELUDE = """
import json, os, signal, subprocess, sys, time
from pathlib import Path
import numpy as np
folder, desc = Path(sys.argv[1]).parent, json.loads(Path(sys.argv[1]).read_text())
x, output = np.load(folder / desc["ifm_file"][0]), folder / desc["ofm_file"][0]
"""
RIGHT = "np.save(output, np.abs(x))"


def write_case(folder, result, inputs=None):
    """Writes the graph of a result as a case, by default with random inputs."""
    made, rng = graph(result), np.random.default_rng(0)
    inputs = inputs or [rng.integers(-100, 100, x.shape).astype(DTYPES[x.dtype]) for x in made.entries[0].inputs]
    folder.mkdir(parents=True)
    Trial.of(made, inputs).write(folder, None)
    return suite_cases(folder)[0]


def write_abs(folder):
    return write_case(folder, op("ABS", [t("i32", 2, 3)]), [np.array([[1, -2, 3], [-4, 5, -6]], np.int32)])


def script(folder, body):
    """Returns the command of a back end."""
    (folder / "backend.py").write_text(PRELUDE + body)
    return shlex.join([sys.executable, str(folder / "backend.py"), "{desc}"])


def shell(body):
    return shlex.join(["sh", "-c", body, "sh", "{desc}"])


def interpreter(file, inputs):
    return run_model(file, inputs)
