import numpy as np
import pytest

import tosa_validator as tv
from tests.fix.fixing import fixed, fixed_alike, float_io, main_of, operators_of, then
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model


def flattened(m, x):
    """As Keras flattens with an open batch: the shape is computed, and the stored one is a placeholder."""
    shape = then(m, "SHAPE", [x], "INT32", (len(x.shape),), out_type="INT32")
    batch = then(m, "GATHER", [shape, m.constant([0])], shape=(1,))
    wanted = then(m, "CONCATENATION", [batch, m.constant([-1])], shape=(2,))
    return then(m, "RESHAPE", [x, wanted], shape=(1, 1), details={"signature": (-1, -1)})


def flatten(signature=(-1, 2, 3)):
    m = ModelBuilder()
    m.outputs.append(flattened(m, m.input("INT8", (1, 2, 3), name="x", scale=1.0, signature=signature)))
    return m


def test_placeholders_go_from_a_model_that_conforms():
    data, changes = fixed_alike(flatten())
    assert operators_of(data) == ["RESHAPE"]
    assert [(t.shape, t.signature) for t in main_of(data).tensors] == [((1, 2, 3), None), ((2,), None), ((1, 6), None)]
    assert [change.message for change in changes] == [
        'The input "x" is now 1x2x3, not ?x2x3.',
        "Real shapes replace placeholders in 1 tensor.",
        "Constants replace 3 operators of shape arithmetic.",
    ]


def test_a_computed_reshape_whose_stored_shape_is_right_stays():
    m = flatten()
    m.outputs[0].shape = (1, 6)
    assert fixed(m) == (m.build(), ())


def test_other_unknown_dimensions_must_be_given():
    with pytest.raises(tv.ConformanceError) as raised:
        fixed(flatten((-1, -1, 3)))
    assert raised.value.report.verdict == "undecided"
    data, _ = fixed_alike(flatten((-1, -1, 3)), input_shapes={"x": "4x5x3"})
    assert main_of(data).outputs[0].shape == (4, 15)


def test_an_open_batch_that_troubles_nothing_stays_open():
    assert main_of(fixed_alike(float_io((-1, 4)))[0]).inputs[0].signature == (-1, 4)
    pinned = main_of(fixed_alike(float_io((-1, 4)), input_shapes={"x": (3, 4)})[0])
    assert {(tensor.shape, tensor.signature) for tensor in pinned.tensors} == {((3, 4), None)}


@pytest.mark.parametrize("type", ["UINT8", "INT8"])
def test_a_fill_of_a_known_shape_becomes_a_constant(type):
    m = ModelBuilder()
    x = m.input(type, (1, 3), scale=1.0, signature=(-1, 3))
    shape = then(m, "SHAPE", [x], "INT32", (2,), out_type="INT32")
    filled = m.tensor(type, (1, 1), scale=1.0, signature=(-1, -1))
    m.op("FILL", [shape, m.constant(np.array(100, type.lower()), scale=1.0)], [filled])
    m.outputs.append(then(m, "MAXIMUM", [x, filled]))
    assert operators_of(fixed_alike(m)[0]) == ["MAXIMUM"]


def test_arithmetic_through_an_empty_tensor_is_folded():
    m = ModelBuilder()
    x = m.input("INT32", (1, 6), signature=(-1, 6))
    shape = then(m, "SHAPE", [x], "INT32", (2,), out_type="INT32")
    parts = [m.tensor("INT32", (size,)) for size in (1, 1, 0)]
    m.op("SPLIT_V", [shape, m.constant([1, 1, 0]), m.constant(0)], parts, num_splits=3)
    m.outputs.append(then(m, "RESHAPE", [x, then(m, "CONCATENATION", parts[::-1], shape=(2,))], shape=(1, 1)))
    assert operators_of(fixed_alike(m)[0]) == ["RESHAPE"]


def test_a_shape_that_is_an_output_is_still_computed():
    m = flatten()
    m.outputs.append(m.tensors[1])
    assert operators_of(fixed_alike(m)[0]) == ["SHAPE", "RESHAPE"]


def calling(*batches):
    m = ModelBuilder()
    body = m.subgraph()
    body.outputs.append(flattened(body, body.input("INT32", (1, 2, 3), signature=(-1, 2, 3))))
    for batch in batches:
        call = {"name": "flatten", "composite_attributes": [], "decomposition_subgraph_index": 1}
        m.op("STABLEHLO_COMPOSITE", [m.input("INT32", (batch, 2, 3))], [m.output("INT32", (batch, 6))], **call)
    return m


@pytest.mark.parametrize(("batches", "operators"), [((2, 2), 1), ((2, 3), 4)])
def test_a_subgraph_is_folded_only_if_all_its_callers_agree(batches, operators):
    data, _ = fixed_alike(calling(*batches))
    assert len(read_model(data).subgraphs[1].operators) == operators
