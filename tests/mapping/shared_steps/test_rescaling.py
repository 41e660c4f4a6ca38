import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checking import checked
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.mapping.shared_steps.rescaling import fixed_point


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (1.0, (1 << 30, 30)),
        (0.75, (3 << 29, 31)),
        (1 - 2**-40, (1 << 30, 30)),
        (2**-32, (1 << 30, 62)),
        (2**-33, (0, 62)),
    ],
)
def test_fixed_point(scale, expected):
    assert fixed_point(scale) == expected


@given(st.lists(st.integers(-50, 40), min_size=2, max_size=5), st.sampled_from(["INT8", "INT16"]))
def test_the_bounds_that_a_check_sees_hold_the_values_that_are_exported(exponents, type):
    m = ModelBuilder()
    weight = m.constant([[1]] * len(exponents), "INT8", scale=[1.3 * 2.0**exponent for exponent in exponents])
    m.op("FULLY_CONNECTED", [m.input(type, (1, 1), scale=1.0), weight, None], [m.output(type, (), scale=1.0)])
    *_, rescale = (node for node in checked(m.build()).graph.entries[0].nodes if node.op == "RESCALE")
    multipliers, shifts = (tensor.data for tensor in rescale.inputs[1:3])
    assert shifts.bounds() == (min(shifts.values()), max(shifts.values()))
    low, high = multipliers.bounds()
    assert all(low <= multiplier <= high for multiplier in multipliers.values())
