"""LiteRT and TFLite Micro, each run in a fork of a worker that has them loaded.

Wrong models often crash a runtime, or damage its memory unseen. A fork keeps that from the next model, and is far
cheaper than a new worker.
"""

import importlib
import os
import pickle
import resource
import signal

from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import ending

MODULES = ("ai_edge_litert.interpreter", "tflite_micro")
_SECONDS = 5
_MEMORY = 4 << 30


def forked(function, *arguments):
    """For `Worker.call`."""
    for name in MODULES:
        importlib.import_module(name)
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            with open(writer, "wb") as answers:
                pickle.dump(_answer(function, arguments), answers)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader, "rb") as answers:
        data = answers.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    answer = RunError(ending(status)) if status else pickle.loads(data)
    if isinstance(answer, RunError):
        raise answer
    return answer


def _answer(function, arguments):
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(_SECONDS)
    try:
        return function(*arguments)
    except RunError as error:
        return error
