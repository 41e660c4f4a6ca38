"""A float section that needs a large table is blamed on its own operator."""

import numpy as np
import pytest

from tests.check.diagnosis.models import Chain


def per_channel(operator):
    chain = Chain().dense().dequantize().then("ABS")
    return chain.then(operator, None, chain.m.constant(np.linspace(0.1, 0.8, 8), "FLOAT32")).then("NEG").quantize()


def requantized(scale):
    return Chain("INT16", scale=0.5).dequantize().then("QUANTIZE", "INT16", details={"scale": scale})


@pytest.mark.parametrize("operator", ["PRELU", "MUL"])
def test_a_device_with_a_gather_conforms_with_a_warning(operator):
    report = per_channel(operator).check("ethos-u85")
    (cause,) = report.causes
    assert (report.verdict, cause.id, cause.severity) == ("conforms", "costly-look-up", "warning")
    assert [each.operator for each in cause.culprits] == [operator]


def test_a_device_with_no_gather_refuses_the_float_operator():
    report = per_channel("PRELU").check("ethos-u55")
    (cause,) = report.causes
    assert (cause.id, cause.culprits[0].operator) == ("float-section", "PRELU")
    assert report.operators[3].status == "violates" and "GATHER" not in str(report)


def test_sixteen_bits_need_a_table_only_to_change_their_scale():
    assert [cause.id for cause in requantized(0.3).check("ethos-u85").causes] == ["costly-look-up"]
    assert [cause.id for cause in requantized(0.3).check("ethos-u55").causes] == ["float-section"]
    assert not requantized(0.5).check("ethos-u55").findings


@pytest.mark.parametrize("target", ["ethos-u55", "ethos-u85"])
def test_one_small_table_is_not_costly(target):
    assert not Chain().dequantize().then("SIN").quantize().check(target).findings


def test_a_plain_target_has_no_speed_to_lose():
    assert not per_channel("PRELU").check("TOSA-1.0+INT+doubleround+8k").findings
