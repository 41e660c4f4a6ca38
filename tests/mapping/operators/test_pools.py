import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.mapping.weighted import activation
from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

TYPES = ["FLOAT32", "INT8", "UINT8", "INT16"]
POOLS = [("L2_POOL_2D", "FLOAT32")] + [(op, type) for op in ("MAX_POOL_2D", "AVERAGE_POOL_2D") for type in TYPES]
SMALL = st.tuples(st.integers(1, 5), st.integers(1, 5))


def pool(op, type, size, kernel, stride, **options):
    m = ModelBuilder()
    x, y = m.input(type, (2, *size, 3), **activation(type)), m.output(type, (), **activation(type))
    m.op(
        op, [x], [y], filter_height=kernel[0], filter_width=kernel[1], stride_h=stride[0], stride_w=stride[1], **options
    )
    return m.build()


@pytest.mark.parametrize(("op", "type"), POOLS)
def test_pool(op, type):
    assert_witnessed(pool(op, type, (7, 8), (2, 3), (2, 1), padding="SAME", fused_activation_function="RELU_N1_TO_1"))


@given(st.sampled_from(POOLS), SMALL, SMALL, SMALL, st.sampled_from(["SAME", "VALID"]))
def test_any_window_computes_what_litert_does(kind, half_size, kernel, stride, padding):
    size = (2 * half_size[0] - 1, 2 * half_size[1])
    assume(padding == "SAME" or (kernel[0] <= size[0] and kernel[1] <= size[1]))
    assert_witnessed(pool(*kind, size, kernel, stride, padding=padding))


@pytest.mark.parametrize(("width", "verdict"), [(8192, "conforms"), (8193, "violates")])
def test_a_kernel_is_held_to_the_level(width, verdict):
    model = pool("AVERAGE_POOL_2D", "INT8", (1, width), (1, width), (1, 1), padding="VALID")
    assert validate(model, "TOSA-1.0+INT+8k").verdict == verdict
    assert validate(model, "TOSA-1.0+INT").verdict == "conforms"
