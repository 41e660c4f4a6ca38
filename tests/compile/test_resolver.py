"""The resolver's lines name only methods that TFLite Micro has."""

import pytest

from tosa_validator.compile.resolver import resolver_lines
from tosa_validator.formats.tflite.model import Operator


def operator(builtin, custom_code=None):
    op = Operator()
    op.type, op.custom_code = builtin, custom_code
    return op


@pytest.mark.parametrize(
    ("op", "count", "line"),
    [
        (operator("L2_POOL_2D"), 1, "resolver.AddL2Pool2D();"),
        (operator("PADV2"), 1, "resolver.AddPadV2();"),
        (operator("CALL_ONCE"), 1, "resolver.AddCallOnce();"),
        (operator("CUSTOM", "SignalFilterBank"), 1, "resolver.AddFilterBank();"),
        (operator("CUSTOM", "ADD"), 1, 'resolver.AddCustom("ADD", /* your registration */);'),
        (operator("RFFT2D"), 0, "#error TFLite Micro has no kernel for RFFT2D"),
    ],
)
def test_each_kind_of_operator_has_one_line(op, count, line):
    assert resolver_lines([op, op]) == (f"tflite::MicroMutableOpResolver<{count}> resolver;", line)
