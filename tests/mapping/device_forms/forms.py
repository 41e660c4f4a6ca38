"""Holds a device's form against LiteRT, and gives its operators so that a test can name the form."""

import numpy as np

from tests.mapping.single import Value, single
from tests.oracles import assert_witnessed

U55, U85 = "ethos-u55", "ethos-u85"
CLOSE = "mapping.close-form"
EVERY_INT16 = np.arange(-32768, 32768)


def operators(model, device, *, close=0, **options):
    """Those of a graph that is exact, or that says that it is not and is within `close` steps."""
    part = assert_witnessed(model, device, tolerance=close, **options)
    assert (CLOSE in [finding.rule for finding in part.findings]) == bool(close)
    return [node.op for node in part.graph.entries[0].nodes if node.op != "RESHAPE"]


def softmax(classes, scale=0.1, op="SOFTMAX"):
    result = Value("INT8", (), 1 / 256, -128) if op == "SOFTMAX" else Value("INT8", (), 1 / 16, 127)
    return single(op, [Value("INT8", (256, classes), scale, 5)], result, **({"beta": 1.0} if op == "SOFTMAX" else {}))
