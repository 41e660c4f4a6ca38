"""The interface of tosa-checker 0.2.0. The expected names, texts and exceptions are what that release gives."""

import json

import numpy as np
import pytest

from tests.shared import SHARED, needs_shared
from tosa_validator import compat as tosa_checker
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

QUANTIZED = {"scale": 0.5, "zero_point": 0}


@pytest.fixture
def checker(tmp_path):
    def make(model, **options):
        path = tmp_path / "model.tflite"
        path.write_bytes(model.build())
        return tosa_checker.TOSAChecker(model_path=str(path), **options)

    return make


def names(checker):
    return [op.name.removeprefix("tfl.") for op in checker._get_tosa_compatibility_for_ops()]


def dense_layer(size=2):
    m = ModelBuilder()
    weights = m.constant(np.arange(2 * size, dtype=np.float32).reshape(size, 2), name="w")
    m.op("FULLY_CONNECTED", [m.input("FLOAT32", (1, 2)), weights, None], [m.output("FLOAT32", (1, size), name="y")])
    return m


def with_custom_operator():
    m = ModelBuilder()
    first, second = m.tensor("FLOAT32", (2,)), m.tensor("FLOAT32", (2,))
    m.op("ABS", [m.input("FLOAT32", (2,))], [first])
    m.custom("Mine\n", [first, None], [second])
    m.op("EXP", [second], [m.output("FLOAT32", (2,))])
    return m


def test_operators_have_the_originals_fields(checker, tmp_path):
    subject = checker(dense_layer())
    weights, missing, layer = subject._get_tosa_compatibility_for_ops()
    file = f'"{tmp_path / "model.tflite"}":0:0'
    assert subject.is_tosa_compatible() is True
    assert isinstance(layer, tosa_checker.TOSAChecker._Operator)
    assert [op.location for op in (weights, missing, layer)] == [
        f'loc("w"({file}))',
        f"loc({file})",
        f'loc("y"({file}))',
    ]
    assert [op.is_tosa_compatible for op in (weights, missing, layer)] == [True] * 3
    assert weights.attributes == {
        "value": "dense<[[0.000000e+00, 1.000000e+00], [2.000000e+00, 3.000000e+00]]> : tensor<2x2xf32>"
    }
    assert (repr(missing), missing.attributes) == ('%1 = "tfl.no_value"() {value} : () -> none', {"value": "unit"})
    assert repr(layer) == layer.mlir_representation == (
        '%2 = "tfl.fully_connected"(%arg0, %0, %1) {asymmetric_quantize_inputs = false, '
        'fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} '
        ": (tensor<1x2xf32>, tensor<2x2xf32>, none) -> tensor<1x2xf32>"
    )  # fmt: skip
    with pytest.raises(AttributeError):
        layer.name = "other"


@pytest.mark.parametrize(("size", "elided"), [(8, False), (9, True)])
def test_more_than_sixteen_elements_are_elided_on_request(checker, size, elided):
    subject = checker(dense_layer(size))
    weights = subject._get_tosa_compatibility_for_ops(elide_large_elements_attrs=True)[0]
    assert ("__elided__" in weights.mlir_representation) == elided
    assert "__elided__" not in weights.attributes["value"]
    assert any("__elided__" in repr(op) for op in subject._get_used_tosa_ops(elide_large_elements_attrs=True)) == elided
    for representation in (subject._get_mlir_model_representation, subject._get_mlir_tosa_model_representation):
        assert ("__elided__" in representation(elide_large_elements_attrs=True)) == elided
        assert "__elided__" not in representation()


def test_the_model_as_mlir(checker):
    m = ModelBuilder()
    halves = [m.tensor("INT8", (1,), **QUANTIZED) for _ in range(2)]
    m.op("SPLIT", [m.constant(0), m.input("INT8", (2,), name="x", **QUANTIZED)], halves, num_splits=2)
    m.op("ADD", halves, [m.output("INT8", (1,), name="y", **QUANTIZED)])
    one, two = (f"tensor<{size}x!quant.uniform<i8:f32, 5.000000e-01>>" for size in (1, 2))
    subject = checker(m)
    assert subject._get_mlir_model_representation().splitlines() == [
        "module attributes {tfl.schema_version = 3 : i32} {",
        f"  func.func @main(%arg0: {two}) -> {one} "
        'attributes {tf.entry_function = {inputs = "x", outputs = "y"}} {',
        '    %0 = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>',
        f'    %1:2 = "tfl.split"(%0, %arg0) {{num_splits = 2 : i32}} : (tensor<i32>, {two}) -> ({one}, {one})',
        f'    %2 = tfl.add %1#0, %1#1 {{fused_activation_function = "NONE"}} : {one}',
        f"    return %2 : {one}",
        "  }",
        "}",
    ]
    assert subject._get_tosa_compatibility_for_ops()[1].location.startswith('loc(fused["t0"(')


def test_the_used_operators_are_those_of_a_graph_that_conforms(checker):
    m = ModelBuilder()
    x, y = m.input("INT8", (1, 2, 2, 1), **QUANTIZED), m.output("INT8", (1, 2, 2, 1), name="y", **QUANTIZED)
    weights, bias = m.constant(np.ones((1, 1, 1, 1), np.int8), **QUANTIZED), m.constant([1], scale=0.25)
    m.op("CONV_2D", [x, weights, bias], [y], stride_w=1, stride_h=1)
    subject = checker(m)
    *constants, convolution, rescale = subject._get_used_tosa_ops()
    assert names(subject) == ["pseudo_qconst", "pseudo_qconst", "conv_2d"]
    assert ({op.name for op in constants}, convolution.name, rescale.name) == (
        {"tosa.const"},
        "tosa.conv2d",
        "tosa.rescale",
    )
    assert convolution.attributes["stride"] == "array<i64: 1, 1>"
    assert rescale.location.startswith('loc("y"(') and rescale.is_tosa_compatible
    text = subject._get_mlir_tosa_model_representation()
    assert rescale.mlir_representation in text
    assert validate(text.encode()).verdict == "conforms"


def test_an_incompatible_model_names_the_operator_and_still_prints(checker):
    subject = checker(with_custom_operator())
    assert subject.is_tosa_compatible() is False
    assert [(op.name, op.is_tosa_compatible) for op in subject._get_tosa_compatibility_for_ops()] == [
        ("tfl.abs", True),
        ("tfl.no_value", False),
        ("tfl.custom", False),
        ("tfl.exp", True),
    ]
    assert 'custom_code = "Mine\\0A"' in subject._get_mlir_model_representation()
    assert [op.name for op in subject._get_used_tosa_ops()] == ["tosa.abs", "tosa.exp"]
    comment, module, *_ = subject._get_mlir_tosa_model_representation().splitlines()
    assert comment.startswith("// Left out: ") and "Mine" in comment and module.startswith("module ")


def test_the_target_decides(checker):
    subject = checker(dense_layer(), target="TOSA-1.0+INT")
    assert not subject.is_tosa_compatible()
    assert [op.is_tosa_compatible for op in subject._get_tosa_compatibility_for_ops()] == [True, False, False]
    assert checker(dense_layer(), target="TOSA-1.0+FP+8k").is_tosa_compatible()
    with pytest.raises(ValueError, match="did you mean"):
        checker(dense_layer(), target="TOSA-1.0+IMT")


def test_an_input_that_tosa_cannot_take_falls_on_its_reader(checker):
    m = ModelBuilder()
    m.op("GATHER", [m.input("STRING", (3,)), m.constant([0])], [m.output("STRING", (1,))])
    subject = checker(m)
    assert not subject.is_tosa_compatible()
    assert [op.is_tosa_compatible for op in subject._get_tosa_compatibility_for_ops()] == [True, False]


@pytest.mark.parametrize("shape", [(3,), (-2,)])
def test_a_constant_that_does_not_fill_its_shape_is_incompatible_and_still_prints(checker, shape):
    m = ModelBuilder()
    m.output("FLOAT32", shape, data=bytes(range(8)))
    subject = checker(m)
    assert not subject.is_tosa_compatible()
    assert "tfl.pseudo_const" in subject._get_mlir_model_representation()
    assert "func.func @main" in subject._get_mlir_tosa_model_representation()


def test_left_out_operands_share_a_marker_and_cut_off_ones_do_not(checker):
    m = ModelBuilder()
    x, weights = m.input("FLOAT32", (1, 2)), m.constant(np.ones((2, 2), np.float32))
    for inputs in ([x, weights, None], [x, weights, None], [x, weights], [x, weights]):
        m.op("FULLY_CONNECTED", inputs, [m.output("FLOAT32", (1, 2))])
    layer, marker = "fully_connected", "no_value"
    assert names(checker(m)) == ["pseudo_const", marker, layer, layer, marker, layer, marker, layer]


@pytest.mark.parametrize(
    ("users", "constants"),
    [(["ADD"], 1), (["FULLY_CONNECTED"] * 2, 1), (["ADD"] * 3, 2), (["FULLY_CONNECTED", "ADD"], 2)],
)
def test_a_shared_quantized_constant_is_listed_twice_unless_it_is_only_weights(checker, users, constants):
    m = ModelBuilder()
    x, shared = m.input("INT8", (2, 2), **QUANTIZED), m.constant(np.eye(2, dtype=np.int8), **QUANTIZED)
    for user in users:
        m.op(user, [x, shared], [m.output("INT8", (2, 2), **QUANTIZED)])
    assert names(checker(m)).count("pseudo_qconst") == constants


def test_reshape_gets_a_flat_shape_operand_and_constant_outputs_come_last(checker):
    m = ModelBuilder()
    flat = m.tensor("FLOAT32", (4,))
    m.op("RESHAPE", [m.input("FLOAT32", (2, 2))], [flat], new_shape=[4])
    m.op("RESHAPE", [flat, m.constant([[2, 2]])], [m.output("FLOAT32", (2, 2))])
    m.outputs.append(m.constant([1.0]))
    const = "pseudo_const"
    assert names(checker(m)) == [const, "reshape", const, const, "reshape", const]


@pytest.mark.parametrize(
    ("values", "options", "text"),
    [
        (np.array([200, 3], np.uint8), {}, "dense<[200, 3]> : tensor<2xui8>"),
        (np.array([200, 3], np.uint8), QUANTIZED, "dense<[-56, 3]> : tensor<2xi8>"),
        (np.array([-2, 3, 1]), {"type": "INT4", **QUANTIZED}, "dense<[-2, 3, 1]> : tensor<3xi4>"),
        (np.array([True, False]), {}, "dense<[true, false]> : tensor<2xi1>"),
        (np.array([1 / 3, np.inf], np.float16), {}, "dense<[3.332520e-01, 0x7C00]> : tensor<2xf16>"),
        (np.array(["a", "b"]), {}, 'dense<["a", "b"]> : tensor<2x!tf_type.string>'),
        (np.full(200, 7, np.int64), {}, "dense<7> : tensor<200xi64>"),
        (np.arange(101, dtype=np.int8), {}, f'dense<"0x{bytes(range(101)).hex().upper()}"> : tensor<101xi8>'),
    ],
    ids=range(8),
)
def test_constants_values(checker, values, options, text):
    m = ModelBuilder()
    m.outputs.append(m.constant(values, **options))
    assert checker(m)._get_tosa_compatibility_for_ops()[0].attributes["value"] == text


def test_control_flow_lists_every_subgraph_in_order(checker):
    m = ModelBuilder()
    cond, body = m.subgraph("cond"), m.subgraph("body")
    cond.op("LESS", [cond.input("FLOAT32", (1,)), cond.constant([9.0])], [cond.output("BOOL", (1,))])
    body.op("EXP", [body.input("FLOAT32", (1,))], [body.output("FLOAT32", (1,))])
    looped = m.tensor("FLOAT32", (1,))
    m.op("WHILE", [m.input("FLOAT32", (1,))], [looped], cond_subgraph_index=1, body_subgraph_index=2)
    m.op(
        "IF", [m.input("BOOL", (1,)), looped], [m.output("FLOAT32", (1,))], then_subgraph_index=2, else_subgraph_index=2
    )
    subject = checker(m)
    assert names(subject) == ["yield", "yield", "while", "tf.If", "pseudo_const", "less", "exp"]
    assert "%2 = func.call @cond(%arg2) : (tensor<1xf32>) -> tensor<1xi1>" in subject._get_mlir_model_representation()
    assert {"tosa.while_loop", "tosa.cond_if", "tosa.yield"} <= {op.name for op in subject._get_used_tosa_ops()}


@pytest.mark.parametrize(
    "content", [None, b"", b"not a model", dense_layer().build()[:100], b"func.func @main() { return }"]
)
def test_an_unreadable_file_is_a_runtime_error(tmp_path, content):
    path = tmp_path / "model.tflite"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(RuntimeError, match=r"model\.tflite: "):
        tosa_checker.TOSAChecker(str(path))


def test_the_path_may_be_of_any_kind_but_must_be_a_path(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(dense_layer().build())
    assert tosa_checker.TOSAChecker(path).is_tosa_compatible()
    assert tosa_checker.TOSAChecker(bytes(path)).is_tosa_compatible()
    with pytest.raises(TypeError):
        tosa_checker.TOSAChecker(None)


@needs_shared
def test_what_both_of_arms_tools_accept_is_compatible():
    peers = [json.loads(line) for line in (SHARED / "models/peers.jsonl").read_text().splitlines()]
    accepted = [
        each for each in peers if (each["tosa_checker"], each["converter_and_tosa_opt"]) == ("compatible", "valid")
    ]
    assert accepted
    for peer in accepted[::12]:
        subject = tosa_checker.TOSAChecker(SHARED / "models" / peer["file"])
        assert subject.is_tosa_compatible(), peer["file"]
        assert all(op.is_tosa_compatible for op in subject._get_tosa_compatibility_for_ops()), peer["file"]
