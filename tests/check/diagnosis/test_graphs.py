"""The causes of graphs, and what type hints may offer."""

import pytest

from tosa_validator import validate

INT = "TOSA-1.0+INT+8k"


def mlir(operation, operand, result, before=""):
    return f"""func.func @main(%x: tensor<{operand}>) -> tensor<{result}> {{
      {before}
      %y = tosa.{operation} -> tensor<{result}>
      return %y : tensor<{result}>
    }}""".encode()


def unary(operator, operand, result):
    return mlir(f"{operator} %x : (tensor<4x{operand}>)", f"4x{operand}", f"4x{result}")


def adding(dtype, value):
    constant = f'%c = "tosa.const"() <{{values = dense<{value}> : tensor<4x{dtype}>}}> : () -> tensor<4x{dtype}>'
    return mlir(f"add %x, %c : (tensor<4x{dtype}>, tensor<4x{dtype}>)", f"4x{dtype}", f"4x{dtype}", constant)


def test_a_float_graph_is_blamed_on_its_operators_and_not_their_constants():
    (cause,) = validate(adding("f32", "1.0"), INT).causes
    assert (cause.id, [each.operator for each in cause.culprits]) == ("not-quantized", ["ADD"])
    assert len(cause.findings) == 2


def test_findings_with_no_cause_also_lead_with_the_operator():
    text = str(validate(adding("f64", "1.0"), INT))
    assert text.index("ADD") < text.index("CONST")


def test_types_that_no_target_takes_are_not_put_down_to_quantization():
    assert validate(unary("abs", "f32", "i32"), INT).causes == ()


def test_the_old_dialect_is_named_first():
    old = mlir("reshape %x {new_shape = array<i64: 2, 2>} : (tensor<4xf32>)", "4xf32", "2x2xf32")
    report = validate(old)
    assert report.verdict == "violates"
    assert "before version 1.0" in str(report).splitlines()[2]
    assert report.causes[0].findings == report.findings


def test_an_operator_with_several_findings_is_named_once():
    text = str(validate(mlir("clamp %x {low = 0, high = 1} : (tensor<4xf32>)", "4xf32", "4xf32")))
    assert "like it" not in text


@pytest.mark.parametrize(
    ("graph", "target", "offer"),
    [
        (unary("abs", "i8", "i8"), INT, "input1 i32"),
        (unary("abs", "bf16", "bf16"), "TOSA-1.0+FP", "input1 fp32"),
        (unary("abs", "i32", "i16"), INT, "input1 i32"),
        (unary("cast", "f32", "i1"), "TOSA-1.0+INT+FP+bf16", None),
        (unary("cast", "i1", "f32"), "TOSA-1.0+INT+FP+bf16", None),
        (unary("abs", "i32", "i32"), "TOSA-1.0+FP", None),
        (unary("exp", "i8", "i8"), "TOSA-1.0+INT+FP", None),
        (unary("bitwise_not", "i64", "i32"), "TOSA-1.0+INT+int16", "input1 i32"),
    ],
)
def test_a_hint_offers_only_types_that_keep_the_meaning(graph, target, offer):
    (finding,) = validate(graph, target).findings
    assert offer in finding.hint if offer else "types that" not in finding.hint


def test_a_device_is_offered_no_other_target():
    graph = unary("identity", "i48", "i48")
    assert "Add +int16" in str(validate(graph, INT))
    for report in validate(unary("cast", "i32", "i32"), "ethos-u85"), validate(unary("exp", "i8", "i8"), "ethos-u85"):
        assert "target" not in report.findings[0].hint.replace("the target has", "")
