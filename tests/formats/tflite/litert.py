"""What LiteRT says of models, asked in a process of its own, since a wrong model may crash it."""

import os
import pickle
import resource
import signal
import subprocess
import sys

import pytest

MEMORY_CAP = 4 << 30
SECONDS_EACH = 10


def outcomes(models, run=True):
    """For each model: `refused` when loading, `fails` later, or `runs`. Without `run`, loading is all that is tried."""
    pytest.importorskip("ai_edge_litert.interpreter", reason="needs the project's `oracles` extra")
    process = subprocess.run(
        [sys.executable, "-P", __file__], input=pickle.dumps((models, run)), capture_output=True, check=True
    )
    return process.stdout.decode().split()


def _outcome(litert, model, run):
    resolver = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        interpreter = litert.Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    except ValueError:
        return "refused"
    try:
        if run:
            interpreter.allocate_tensors()
            interpreter.invoke()
    except (ValueError, RuntimeError):
        return "fails"
    return "runs"


def _serve():
    """Work through the models in a child, and start another after each one that kills it."""
    from ai_edge_litert import interpreter as litert

    models, run = pickle.load(sys.stdin.buffer)
    results = []
    while len(results) < len(models):
        reader, writer = os.pipe()
        if not os.fork():
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.dup2(2, 1)
            try:
                for model in models[len(results) :]:
                    signal.alarm(SECONDS_EACH)
                    os.write(writer, f"{_outcome(litert, model, run)}\n".encode())
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader) as lines:
            results += lines.read().split()
        os.wait()
        if len(results) < len(models):
            results.append("fails" if run else "refused")
    print(*results)


if __name__ == "__main__":
    _serve()
