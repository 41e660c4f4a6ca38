"""Runs a model in TFLite Micro. That can abort the process, so call it through a `Worker`."""

import numpy as np

from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import one_line
from tosa_validator.formats.tflite.reader import read_model

# Only the part that a model uses is ever touched.
_MICRO_ARENA_BYTES = 1 << 28


def run_micro(model, calls):
    """What TFLite Micro gives for the first subgraph. It cannot resize inputs."""
    from tflite_micro import runtime

    outputs = range(len(read_model(model).subgraphs[0].outputs))
    results = []
    try:
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=_MICRO_ARENA_BYTES)
        for call in calls:
            for position, values in enumerate(call):
                interpreter.set_input(np.asarray(values, interpreter.get_input_details(position)["dtype"]), position)
            interpreter.invoke()
            results.append([np.array(interpreter.get_output(position)) for position in outputs])
    except (ValueError, RuntimeError) as error:
        raise RunError(one_line(str(error))) from None
    return results
