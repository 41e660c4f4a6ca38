import re

import numpy as np
import pytest
import tflite

from tests.formats.tflite.models import Patched, branching, convolution, patched, with_appended_weights
from tests.shared import for_each_shared
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.formats.tflite import reader
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.layouts import layout_of
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, TENSOR_TYPES
from tosa_validator.formats.tflite.schema.options import ENUMS, FIELDS, TABLE_OF


def first_operator(data):
    return read_model(data).subgraphs[0].operators[0]


def test_a_convolution():
    model = read_model(convolution(padding="VALID").build())
    (op,) = model.subgraphs[0].operators
    x, w, _ = op.inputs
    assert op.location == Location(0, "CONV_2D", "features", 0)
    assert (op.options["padding"], op.options["dilation_w_factor"]) == ("VALID", 1)
    assert (x.type, x.shape, x.signature, x.data) == ("INT8", (1, 4, 4, 3), (-1, 4, 4, 3), None)
    assert (x.scales, x.zero_points) == ((0.5,), (-3,))
    assert (w.data, w.scales, w.signature) == (bytes(range(6)), (0.25, 0.125), None)
    (signature,) = model.signatures
    assert (signature.key, signature.inputs, signature.outputs) == ("serve", {"image": x}, {"features": op.outputs[0]})


def test_sparsity_subgraphs_and_inputs_that_are_left_out():
    main, then, _ = read_model(branching().build()).subgraphs
    sparsity = main.operators[0].inputs[0].sparsity
    assert (sparsity.traversal_order, sparsity.block_map) == ((0, 1, 2), (1,))
    assert (sparsity.dimensions[1].segments, sparsity.dimensions[1].indices) == ((0, 1, 2, 3, 4), (0, 0, 1, 1))
    assert main.operators[1].inputs[2] is None
    assert then.operators[0].location == Location(0, "ABS", "t1", 1)


def test_blockwise_scales_may_come_after_their_tensor():
    m = ModelBuilder()
    weights = m.constant([[1, -2, 3, -8]], "INT4")
    weights.blockwise = (m.constant([[0.5, 2]], "FLOAT16"), None, 2)
    weights, scales = read_model(m.build()).subgraphs[0].tensors
    assert (weights.blockwise.scales, weights.blockwise.zero_points, weights.blockwise.block_size) == (scales, None, 2)
    assert weights.data == b"\xe1\x83"


def test_a_custom_operator_goes_by_its_code():
    m = ModelBuilder()
    m.custom("ethos-u", [], [m.output("INT8", (), name="caf\udce9")], options=b"\1")
    assert first_operator(m.build()).location == Location(0, "ethos-u", "caf\\xe9", 0)


@pytest.mark.parametrize(("old", "new", "name"), [(3, None, "CONV_2D"), (None, 3, "CONV_2D"), (127, 150, "GELU")])
def test_the_operator_code_is_the_larger_field(old, new, name):
    assert first_operator(patched(convolution(), "OperatorCode", {0: old, 3: new})).type == name


@pytest.mark.parametrize("builtin", TABLE_OF)
def test_every_option_is_read_back(builtin):
    given = {}
    for name, (slot, kind, _, enum) in FIELDS[TABLE_OF[builtin]].items():
        item = ENUMS[enum][-1] if enum else True if "?" in kind else slot + 2
        given[name] = name if kind == "string" else (item, item) if kind[0] == "[" else item
    m = ModelBuilder()
    m.op(builtin, [], []).options = given
    assert first_operator(m.build()).options == given


@pytest.mark.parametrize("table", [None, "MulOptions"])
def test_without_its_own_table_an_operator_has_zeros_not_defaults(table):
    m = ModelBuilder()
    m.op("ADD", [], [])
    m.op("ADD", [], []).table = table
    with_table, without = read_model(m.build()).subgraphs[0].operators
    assert (with_table.has_options, with_table.options["pot_scale_int16"]) == (True, True)
    assert not without.has_options
    assert without.options == {"fused_activation_function": "NONE", "pot_scale_int16": False}


def test_weights_after_the_flatbuffer():
    data, weights = with_appended_weights(200)
    assert first_operator(data + b"PK\5\6 an appended archive").inputs[1].data == weights
    with pytest.raises(UnreadableError, match=r"truncated.* has 1,223 bytes, but buffer \d at byte 1,024 needs 1,224"):
        read_model(data[:-1])


def test_surplus_data_is_left_out_and_an_empty_buffer_is_no_constant_where_something_fills_it():
    m = ModelBuilder()
    m.tensor("INT8", (2,), data=b"abc")
    m.op("ABS", [m.input("INT8", (2,), data=b"")], [m.tensor("INT8", (2,), data=b"")])
    m.tensor("INT32", (0,), data=b"")
    assert [tensor.data for tensor in read_model(m.build()).subgraphs[0].tensors] == [b"ab", None, None, b""]


def test_weights_in_another_file():
    def groups(w):
        return w.tables([w.write(layout_of("ExternalBufferGroup"), w.string("weights.bin"))])

    def buffers(w):
        return w.tables([w.write(layout_of("ExternalBuffer"), 9, 0, 0, 16)])

    m = ModelBuilder()
    m.tensor("FLOAT32", (4,))
    data = m.build(Patched(("Model", {8: groups, 9: buffers}), ("Tensor", {10: 9})))
    (tensor,) = read_model(data).subgraphs[0].tensors
    assert (tensor.external, tensor.data) == ("weights.bin", None)


def ints(*values):
    return lambda w: w.vector("i", values)


def metadata(w):
    return w.tables([w.write(layout_of("Metadata"), w.string("notes"), 9)])


@pytest.mark.parametrize(
    ("layout", "slots", "message"),
    [
        ("Model", {0: 2}, "schema version 2"),
        ("Model", {2: None}, "no subgraph"),
        ("Model", {4: None}, "no list of buffers"),
        ("Model", {6: metadata}, "'notes' refers to buffer 9, but there are only 3"),
        ("OperatorCode", {3: 32}, "no custom code"),
        ("SubGraph", {0: None}, "no list of tensors"),
        ("SubGraph", {1: ints(4)}, "an input of subgraph 0 refers to tensor 4, but there are only 4"),
        ("SubGraph", {2: ints(-1)}, "an output of subgraph 0 refers to tensor -1"),
        ("Operator", {0: 1}, "refers to operator code 1"),
        ("Operator", {1: ints(0, -2)}, "operator 0 of subgraph 0 refers to tensor -2"),
        ("Operator", {2: ints(-1)}, "refers to tensor -1"),
        ("Operator", {8: ints(4)}, "refers to tensor 4"),
        ("Operator", {9: 16, 10: 2**40}, "the custom options of operator 0"),
        ("Tensor", {2: 3}, "refers to buffer 3"),
        ("Tensor", {10: 1}, "external buffer 1, which is not listed"),
        ("Tensor", {0: ints(*[1] * 65)}, "past a limit: tensor 0 of subgraph 0 has rank 65"),
        ("QuantizationParameters", {4: 2}, "lacks the details"),
        ("SignatureDef", {2: None}, "has no key"),
        ("TensorMap", {0: lambda w: w.string("\udcff")}, "is not UTF-8"),
        ("SignatureDef", {4: 1}, "'serve' refers to subgraph 1"),
        ("TensorMap", {1: 4}, "'serve' refers to tensor 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(layout, slots, message):
    with pytest.raises(UnreadableError, match=re.escape(message)):
        read_model(patched(convolution(), layout, slots))


@pytest.mark.parametrize(("limit", "value"), [("MAX_OPERATORS", 5), ("MAX_TENSORS", 12)])
def test_limits_count_all_subgraphs(monkeypatch, limit, value):
    monkeypatch.setattr(reader, limit, value)
    with pytest.raises(UnreadableError, match=f"past a limit: the model has more than {value}"):
        read_model(branching().build())


def assert_same_as_the_tflite_package(data):
    theirs = tflite.Model.GetRootAs(data)
    subgraphs = read_model(data).subgraphs
    assert len(subgraphs) == theirs.SubgraphsLength()
    for subgraph in subgraphs:
        other = theirs.Subgraphs(subgraph.index)
        assert (len(subgraph.tensors), len(subgraph.operators)) == (other.TensorsLength(), other.OperatorsLength())
        for tensor in subgraph.tensors:
            assert_same_tensor(tensor, other.Tensors(tensor.index), theirs)
        for index, op in enumerate(subgraph.operators):
            assert_same_operator(op, other.Operators(index), theirs)


def listed(vector):
    """The package gives 0 for a vector that is absent."""
    return vector.tolist() if isinstance(vector, np.ndarray) else []


def assert_same_tensor(tensor, other, model):
    assert (tensor.name, tensor.type) == ((other.Name() or b"").decode(), TENSOR_TYPES[other.Type()])
    assert (list(tensor.shape), tensor.is_variable) == (listed(other.ShapeAsNumpy()), other.IsVariable())
    if other.Buffer() and model.Buffers(other.Buffer()).DataLength():
        assert tensor.data == model.Buffers(other.Buffer()).DataAsNumpy().tobytes()
    if "INT" in tensor.type and other.Quantization() and not tensor.blockwise:
        assert list(tensor.scales) == listed(other.Quantization().ScaleAsNumpy())
        assert not tensor.scales or list(tensor.zero_points) == listed(other.Quantization().ZeroPointAsNumpy())


def assert_same_operator(op, other, model):
    code = model.OperatorCodes(other.OpcodeIndex())
    assert op.version == code.Version()
    if code.DeprecatedBuiltinCode():  # Without that field, the package takes an operator for ADD.
        assert op.type == BUILTIN_OPERATORS[code.BuiltinCode()]
    assert [tensor.index if tensor else -1 for tensor in op.inputs] == listed(other.InputsAsNumpy())
    assert [tensor.index for tensor in op.outputs] == listed(other.OutputsAsNumpy())
    if op.has_options and other.BuiltinOptions():
        table = getattr(tflite, TABLE_OF[op.type])()
        table.Init(other.BuiltinOptions().Bytes, other.BuiltinOptions().Pos)
        for name, (_, kind, _, enum) in FIELDS[TABLE_OF[op.type]].items():
            if len(kind) == 1:
                value = getattr(table, name.title().replace("_", ""))()
                assert op.options[name] == (ENUMS[enum][value] if enum else value)


@pytest.mark.parametrize("build", [convolution, branching])
def test_a_second_reader_agrees(build):
    assert_same_as_the_tflite_package(build().build())


@for_each_shared("path", "models/**/*.tflite")
def test_a_second_reader_agrees_on_public_models(path):
    assert_same_as_the_tflite_package(path.read_bytes())
