import math
import re
from pathlib import Path

import numpy as np
import pytest

from tests.formats.tflite.litert import outcomes
from tests.formats.tflite.models import Patched, branching, calling, convolution, findings_of, patched, rules_of
from tests.formats.tflite.samples import sample_model
from tests.shared import SHARED, needs_shared
from tosa_validator import validate
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location, verdict_of
from tosa_validator.core.rules import declared_in
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.layouts import layout_of
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.mapping.tflite_checks import rules as declared
from tosa_validator.mapping.tflite_checks import whole_model as rules

INPUT, WEIGHTS, BIAS, OUTPUT = range(4)


def changed(index, build=convolution, **fields):
    m = build()
    vars(m.tensors[index]).update(fields)
    return m


def assert_only(model, rule, words):
    (finding,) = findings_of(model)
    assert finding.rule == rule
    assert words in finding.message
    assert finding.hint


@pytest.mark.parametrize(
    "model",
    [
        convolution(),
        branching(),
        changed(WEIGHTS, scale=[0.25, 0.0]),
        changed(BIAS, axis=3),
        changed(BIAS, scale=None),
        changed(0, branching, scale=0.0),
    ],
    ids=["plain", "branching", "dead channel", "early depthwise bias", "bare bias", "scale on a float"],
)
def test_sound_models_and_known_quirks_pass(model):
    assert rules_of(model) == ["tflite.litert-refuses"] * len(read_model(model.build()).quirks)


def test_one_zero_point_serves_all_channels_only_if_the_whole_model_does_so():
    m = changed(WEIGHTS, zero_point=[0])
    assert_only(m, "tflite.quantization-channels", "2 scales but 1 zero point")
    m.tensors[BIAS].zero_point = [0]
    assert rules_of(m) == ["tflite.litert-refuses"]
    assert read_model(m.build()).subgraphs[0].tensors[WEIGHTS].zero_points == [0, 0]


@pytest.mark.parametrize(
    ("index", "fields", "rule", "words"),
    [
        (INPUT, {"type": 99}, "unknown-type", "unknown type 99"),
        (INPUT, {"shape": (-1, 4, 4, 3)}, "shape", "negative dimension"),
        (INPUT, {"shape": (2**30,) * 4}, "shape", "no memory can hold"),
        (WEIGHTS, {"data": bytes(5)}, "buffer-size", "5 bytes of data, but int8 [2, 1, 1, 3] needs 6"),
        (INPUT, {"shape": (2**30,) * 3 + (0,)}, "shape", "no memory can hold"),
        (WEIGHTS, {"data": b""}, "buffer-size", "0 bytes of data"),
        (INPUT, {"variable": True, "type": "STRING"}, "state", "a string tensor cannot be"),
        (WEIGHTS, {"variable": True}, "state", "has a constant's data"),
        (INPUT, {"scale": 0.0}, "scale", 'tensor "image" has the scale 0'),
        (OUTPUT, {"scale": math.inf}, "scale", "scale inf"),
        (WEIGHTS, {"scale": [1.0, math.nan]}, "scale", "scale nan"),
        (WEIGHTS, {"scale": [1.0, -1.0]}, "scale", "scale -1"),
        (INPUT, {"zero_point": 128}, "zero-point", "128, outside int8's range of -128 to 127"),
        (WEIGHTS, {"axis": 3}, "quantization-channels", "2 scales, but dimension 3"),
        (WEIGHTS, {"axis": 4}, "quantization-channels", "dimension 4, but has rank 4"),
        (WEIGHTS, {"axis": -1}, "quantization-channels", "dimension -1"),
        (INPUT, {"scale": None}, "quantization-missing", "input 0 is int8 with no scale"),
        (OUTPUT, {"scale": [1.0, 2.0], "axis": 3}, "quantization-granularity", "output 0 is quantized per channel"),
        (OUTPUT, {"type": "FLOAT32"}, "operand-types", "takes (int8, int8, int32) and gives (float32)"),
        (OUTPUT, {"data": bytes(32)}, "write", "which is a constant"),
    ],
)
def test_a_faulty_tensor(index, fields, rule, words):
    assert_only(changed(index, **fields), f"tflite.{rule}", words)


def test_a_type_fault_names_the_nearest_kernel():
    (finding,) = findings_of(changed(BIAS, type="FLOAT32", scale=None))
    assert finding.hint == "The nearest kernel has input 2 as int32."


def test_a_wrong_type_far_along_a_list():
    m = ModelBuilder()
    parts = [m.input("FLOAT32", (1,))] * 99
    m.op("CONCATENATION", [*parts, m.input("INT32", (1,)), *parts], [m.output("FLOAT32", (199,))])
    (finding,) = findings_of(m)
    assert finding.hint == "The nearest kernel has input 99 as float32."


def test_a_faulty_tensor_is_reported_once_and_spares_the_mappings_all_its_operators():
    m = ModelBuilder()
    tensors = [m.tensor("INT8", (4,), scale=scale) for scale in (1.0, -1.0, 1.0, 1.0)]
    for index in range(3):
        m.op("RELU", [tensors[index]], [tensors[index + 1]])
    model = read_model(m.build())
    (finding,), broken = rules.check_model(model)
    assert finding.location == Location(0, "RELU", "t1", 0)
    assert broken == set(model.subgraphs[0].operators[:2])


def test_an_unused_tensor_must_be_well_formed_but_may_have_any_scale():
    m = convolution()
    m.tensor("INT8", (4,), scale=0.0)
    m.tensor("INT8", (4,), data=b"abc", name="short")
    (finding,) = findings_of(m)
    assert (finding.rule, finding.location) == ("tflite.buffer-size", Location(tensor="short"))


@pytest.mark.parametrize(
    ("operands", "rule", "words"),
    [
        ([INPUT, WEIGHTS], None, ""),
        ([INPUT, WEIGHTS, None], None, ""),
        ([INPUT], "operand-count", "has 1 input and 1 output, but takes 2 or 3 inputs and 1 output"),
        ([INPUT, WEIGHTS, BIAS, BIAS], "operand-count", "has 4 inputs"),
        ([INPUT, None, BIAS], "operand-missing", "input 1 is left out"),
        ([OUTPUT, WEIGHTS, BIAS], "write", "both its input and its output"),
    ],
)
def test_operands(operands, rule, words):
    m = convolution()
    m.operators[0].inputs = [None if index is None else m.tensors[index] for index in operands]
    if rule:
        assert_only(m, f"tflite.{rule}", words)
    else:
        assert rules_of(m) == []


@pytest.mark.parametrize(
    ("builtin", "outputs", "options", "rule", "words"),
    [
        ("PACK", 1, {"values_count": 2}, "operand-count", "1 input, but its option values_count is 2"),
        ("UNPACK", 2, {"num": 3}, "operand-count", "2 outputs, but its option num is 3"),
        ("SOFTMAX", 1, {"beta": math.nan}, "options", "beta is nan"),
        ("SPACE_TO_DEPTH", 1, {}, "options", "block_size is 0"),
        ("L2_NORMALIZATION", 1, {"fused_activation_function": 9}, "options", "unknown value 9"),
        ("ABS", 1, {"version": 0}, "operator-version", "version 0"),
        ("ABS", 1, {"version": 99}, "operator-version", "version 99"),
        (127, 1, {}, "unknown-operator", "reserved"),
        (9999, 1, {}, "unknown-operator", "the code 9999"),
    ],
)
def test_options_and_codes(builtin, outputs, options, rule, words):
    m = ModelBuilder()
    m.op(builtin, [m.input("FLOAT32", (2,))], [m.output("FLOAT32", ()) for _ in range(outputs)], **options)
    assert_only(m, f"tflite.{rule}", words)


def test_options_that_are_missing_or_contradict_the_output():
    m = convolution()
    m.operators[0].table = None
    assert_only(m, "tflite.options", "lacks its Conv2DOptions")
    assert_only(sample_model("ARG_MAX", "FLOAT32", retyped={2: "INT64"}), "tflite.options", "output_type is INT32")


def test_an_operator_code_that_nothing_uses_counts_too():
    m = convolution()
    m.op("ABS", [], [], version=99)
    m.operators.pop()
    assert_only(m, "tflite.operator-version", "lists the operator ABS")


@pytest.mark.parametrize(
    ("builtin", "type", "scale", "zero_point", "words"),
    [
        ("SOFTMAX", "INT8", 1 / 255, -128, "not 1/256 and -128"),
        ("SOFTMAX", "INT16", 1 / 32768, 1, "zero point 1, not 1/32768 and 0"),
        ("LOG_SOFTMAX", "INT8", 1 / 16, 0, "not 1/16 and 127"),
        ("RELU", "INT16", 0.5, -7, "zero point -7, but the int16 kernel needs 0"),
    ],
)
def test_quantization_that_is_built_into_a_kernel(builtin, type, scale, zero_point, words):
    m = ModelBuilder()
    m.op(builtin, [m.input(type, (4,), scale=0.5)], [m.output(type, (4,), scale=scale, zero_point=zero_point)])
    assert_only(m, "tflite.quantization-fixed", words)


def test_state_must_be_a_variable():
    m = ModelBuilder()
    x, weights, bias = m.input("FLOAT32", (2, 2)), m.constant(np.eye(2), "FLOAT32"), m.constant([0.0, 0.0])
    state = m.tensor("FLOAT32", (2, 2))
    m.op("RNN", [x, weights, weights, bias, state], [m.output("FLOAT32", (2, 2))])
    assert_only(m, "tflite.state", "input 4 holds the operator's state")
    state.variable = True
    assert rules_of(m) == []


def test_only_some_operands_may_be_sparse():
    m = ModelBuilder()
    x, sparse = m.input("FLOAT32", (2, 2)), m.constant(np.eye(2), "FLOAT32", sparsity=True)
    m.op("FULLY_CONNECTED", [x, sparse], [m.output("FLOAT32", (2, 2))])
    m.op("ADD", [x, sparse], [m.output("FLOAT32", (2, 2))])
    assert_only(m, "tflite.sparse-operand", "ADD: input 1 is sparse")


@pytest.mark.parametrize(
    ("level", "field", "value", "words"),
    [
        (None, "traversal_order", [0, 2, 1], "traversal order"),
        (None, "block_map", [2], "block map"),
        (None, "block_map", [], "3 levels for 2 dimensions"),
        (0, "dense_size", 5, "level 0 has 5 entries"),
        (2, "dense_size", 3, "blocks of 3 do not divide"),
        (1, "segments", [0, 1, 4], "3 segment bounds for 4 rows"),
        (1, "segments", [0, 2, 1, 3, 4], "do not rise"),
        (1, "indices", [0, 0, 1, 2], "an index outside 0 to 1"),
    ],
)
def test_sparsity_metadata(level, field, value, words):
    m = branching()
    sparsity = m.operators[0].inputs[0].sparsity
    setattr(sparsity if level is None else sparsity.dimensions[level], field, value)
    assert_only(m, "tflite.sparsity", words)


def test_sparse_data_must_fill_its_blocks():
    m = branching()
    m.operators[0].inputs[0].data = bytes(31)
    assert_only(m, "tflite.buffer-size", "its sparsity needs 32")


def blockwise(scales=((1, 2),), size=2, scale_type="FLOAT16"):
    m = ModelBuilder()
    weights = m.constant([[1, 2, 3, 4]], "INT4", blockwise=(m.constant(scales, scale_type), None, size))
    m.op("FULLY_CONNECTED", [m.input("FLOAT32", (1, 4)), weights], [m.output("FLOAT32", (1, 1))])
    return m


def test_blocks():
    assert rules_of(blockwise()) == []
    assert_only(blockwise(size=3), "tflite.quantization-blocks", "blocks of 3")
    assert_only(blockwise(size=0), "tflite.quantization-blocks", "blocks of 0")
    assert_only(blockwise(scales=[1]), "tflite.quantization-blocks", "2 blocks, but its scales have the shape [1]")
    assert_only(blockwise(scale_type="INT8"), "tflite.quantization-blocks", "of a fitting type")


def test_storage_that_we_cannot_read_is_our_shortcoming_not_the_models():
    def compression(w):
        return w.tables([w.write(layout_of("Metadata"), w.string("COMPRESSION_METADATA"))])

    compressed = patched(changed(WEIGHTS, data=b"\1"), "Model", {6: compression})
    tiled = patched(blockwise(), "BlockwiseQuantization", {3: lambda w: w.vector("i", [2, 2])})
    specified = blockwise()
    specified.operators[0].options["quant_spec"] = [1]
    for model, words in (compressed, "is compressed"), (tiled, "in several dimensions"), (specified, "quant_spec"):
        assert_only(model, "tflite.unsupported-storage", words)
        assert verdict_of(findings_of(model)) == "unmappable"


def test_weights_in_another_file_leave_the_verdict_open():
    m = ModelBuilder()
    m.output("FLOAT32", (4,))
    external = {
        8: lambda w: w.tables([w.write(layout_of("ExternalBufferGroup"), w.string("weights.bin"))]),
        9: lambda w: w.tables([w.write(layout_of("ExternalBuffer"), 1)]),
    }
    data = m.build(Patched(("Model", external), ("Tensor", {10: 1})))
    assert_only(data, "tflite.external-weights", "weights.bin")
    assert [finding.rule for finding in validate(data).findings] == ["tflite.external-weights"]
    assert validate(data).verdict == "undecided"


@pytest.mark.parametrize(
    ("index", "words"), [(3, "is 3, but there are only 3 subgraphs"), (-1, "is -1"), (0, "has 2 inputs and 1 output")]
)
def test_a_branch_must_exist_and_fit(index, words):
    m = branching()
    m.operators[-1].options["else_subgraph_index"] = index
    assert_only(m, "tflite.subgraph", words)


def test_conditions_are_bool():
    assert_only(changed(1, branching, type="INT32"), "tflite.operand-types", "input 0 is int32, not bool")
    m = branching()
    m.op("WHILE", m.outputs[:1], [m.tensor("FLOAT32", (8,))], cond_subgraph_index=1, body_subgraph_index=2)
    assert_only(m, "tflite.subgraph", "gives float32, not bool")


@pytest.mark.parametrize("last", [0, 2])
def test_recursion(last):
    assert_only(calling(2, last=last), "tflite.recursion", f"calls subgraph {last}, which leads back")


def test_calls_may_nest_and_repeat_up_to_the_limits():
    assert rules_of(calling(64)) == rules_of(calling(10, calls=2)) == []
    with pytest.raises(UnreadableError, match="more than 64 deep"):
        rules_of(calling(65))
    with pytest.raises(UnreadableError, match="called so often"):
        rules_of(calling(40, calls=2))


def test_the_docs_list_exactly_the_rules():
    page = (Path(__file__).parents[3] / "docs" / "tflite-rules.md").read_text()
    assert set(re.findall(r"^\| `(tflite\.[a-z-]+)`", page, re.MULTILINE)) == set(declared_in(declared))


@needs_shared
def test_no_public_model_that_litert_runs_is_refused():
    models = [path.read_bytes() for path in sorted((SHARED / "models").rglob("*.tflite"))]
    assert models
    assert "runs" not in outcomes([model for model in models if rules_of(model)])
