"""Which runtime is blamed for an operator, and how gravely."""

import numpy as np
import pytest

from tests.changed.plain_models import MATRIX, Y, data, ints, plain_model
from tests.mapping.weighted import weighted_draft
from tests.oracles import assert_witnessed
from tosa_validator import export, validate
from tosa_validator.core.errors import OutputError
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.mapping.tflite_checks import micro_kernels
from tosa_validator.mapping.tflite_checks.kernel_types import NOT_IN_LITERT


def said(m, **options):
    return [(finding.rule, finding.message) for finding in validate(m.build(), **options).findings]


def requantized(op, operands, type, **options):
    m = plain_model(op, operands, Y, options, type)
    m.outputs[0].scale *= 2
    return m


def long_join():
    return plain_model("CONCATENATION", [MATRIX] * 11, Y, {}, "FLOAT32")


def transposed(height, is_open=False):
    m = weighted_draft(
        "TRANSPOSE_CONV", "float", (1, 2, 2, 1), (1, 2, 2, 1), result_shape=(1, height, 4, 1), stride_h=2, stride_w=2
    )
    m.inputs[0].name, m.inputs[0].signature = "x", (1, -1, -1, 1) if is_open else None
    return m


def test_the_tables_name_real_operators():
    named = {*" ".join(NOT_IN_LITERT.values()).split(), *micro_kernels.ROWS}
    assert named <= set(BUILTIN_OPERATORS)


@pytest.mark.parametrize(
    ("m", "rule", "words"),
    [
        (requantized("REDUCE_MAX", [MATRIX, ints([0])], "QINT8"), "kernel-setup", "both refuse it because input 0"),
        (requantized("REDUCE_MAX", [MATRIX, ints([0])], "QUINT8"), "kernel-setup", "TFLite Micro has no kernel"),
        (requantized("PACK", [MATRIX], "QINT8", values_count=1), "litert-refuses", "; TFLite Micro runs it"),
        (plain_model("ZEROS_LIKE", [MATRIX], Y, {}, "INT8"), "litert-refuses", "LiteRT has no int8 kernel"),
        (plain_model("SQRT", [MATRIX], Y, {}, "FLOAT16"), "litert-refuses", "nor can TFLite Micro run it"),
        (long_join(), "micro-refuses", "it has 11 inputs, and the kernel takes 10; LiteRT runs it"),
        (transposed(5), "litert-refuses", "a result of [1, 5, 4, 1] does not come from an input of [1, 2, 2, 1]"),
    ],
)
def test_the_finding_names_the_runtime_and_the_condition(m, rule, words):
    [(found, message)] = said(m)
    assert found == f"tflite.{rule}"
    assert words in message


def test_a_model_that_micro_lacks_a_kernel_for_is_not_held_to_its_conditions():
    assert said(plain_model("GELU", [MATRIX], Y, {}, "FLOAT32", long_join())) == []


def test_only_litert_can_resize_inputs():
    assert said(transposed(4, is_open=True), input_shapes={"x": (1, 2, 2, 1)}) == []
    [(rule, message)] = said(transposed(4, is_open=True), input_shapes={"x": (1, 9, 9, 1)})
    assert rule == "tflite.kernel-setup"
    assert "TFLite Micro cannot resize" in message


def test_the_rest_is_still_checked_when_a_refusal_is_accepted():
    m = plain_model("L2_NORMALIZATION", [MATRIX], Y, {"fused_activation_function": "RELU"}, "FLOAT32")
    assert validate(m.build(), accept=["tflite.kernel-setup"]).conforms
    assert not validate(m.build(), "TOSA-1.0+INT+8k", accept=["tflite.kernel-setup"]).conforms


@pytest.mark.parametrize("scheme", ["int8", "hybrid"])
def test_scales_along_the_wrong_axis_are_not_applied_to_another(scheme):
    m = weighted_draft("FULLY_CONNECTED", scheme, (1, 2), (2, 2), channel_axis=1)
    [(rule, message)] = said(m)
    assert rule == "tflite.quantization-channels"
    assert "along dimension 1, but the kernels take them only along dimension 0" in message


def test_a_quirk_that_only_micro_loads_is_a_warning():
    m = plain_model("ABS", [data(2)], Y, {}, "FLOAT32")
    m.constant(np.ones(2), "INT32", scale=[0.5, 0.25], axis=3)
    [(rule, message)] = said(m)
    assert rule == "tflite.litert-refuses"
    assert "along dimension 3" in message


def test_a_graph_without_its_weights_is_not_written_as_tosa(tmp_path):
    text = b"""func.func @main() -> tensor<2xf32> {
      %0 = "tosa.const"() {values = dense_resource<__elided__> : tensor<2xf32>} : () -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }"""
    assert export(text, tmp_path / "graph.mlir").conforms
    with pytest.raises(OutputError, match="leaves out the values"):
        export(text, tmp_path / "graph.tosa")


@pytest.mark.parametrize("op", ["REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "SUM"])
def test_a_reduction_of_booleans_is_any_or_all(op):
    m = plain_model(op, [data(2, 3), ints([0])], Y, {}, "BOOL")
    assert assert_witnessed(m.build(), "TOSA-1.0+INT+8k", inputs=[[[1, 1, 0], [1, 0, 0]]]).findings == []
