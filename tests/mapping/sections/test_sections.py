"""Mappings that cover several operators."""

import numpy as np
import pytest

from tests.checking import checked
from tests.mapping.single import BOTH, FP, INT
from tests.oracles import assert_witnessed
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.mapping.sections.float_search import ARITHMETIC

EVERY = np.arange(-128, 128).reshape(1, 8, 8, 4)


class Section:
    """A model that is built one float operator at a time."""

    def __init__(self):
        self.m = ModelBuilder()

    def enter(self, type="INT8", scale=0.031, zero_point=-7, shape=EVERY.shape):
        return self.op("DEQUANTIZE", self.m.input(type, shape, scale=scale, zero_point=zero_point))

    def op(self, name, *operands, shape=None, type="FLOAT32", **options):
        tensors = [x if hasattr(x, "name") else self.m.constant(x) for x in operands]
        result = self.m.tensor(type, shape or max((x.shape for x in tensors), key=np.prod))
        self.m.op(name, tensors, [result], **options)
        return result

    def leave(self, x, type="INT8", scale=0.043, zero_point=5):
        self.m.op("QUANTIZE", [x], [self.m.output(type, x.shape, scale=scale, zero_point=zero_point)])
        return self.m.build()


def operators(part):
    return [node.op for node in part.graph.entries[0].nodes]


def test_each_function_is_a_table_that_is_exact_for_every_input():
    s = Section()
    x = s.enter()
    positive = s.op("ADD", s.op("ABS", x), 0.25)
    comparisons = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    truths = [s.op(name, s.op("FLOOR", x), 1.0, type="BOOL") for name in comparisons]
    truths += [s.op(name, truths[1], truths[3], type="BOOL") for name in ("LOGICAL_AND", "LOGICAL_OR")]
    truths += [s.op("LOGICAL_NOT", truths[2], type="BOOL"), s.op("CAST", s.op("RELU", x), type="BOOL")]
    results = [s.op("CAST", truth) for truth in truths]
    results += [s.op(name, truths[2], x, positive) for name in ("SELECT", "SELECT_V2")]
    results += [s.op(name, positive) for name in ("SQRT", "RSQRT", "LOG")]
    results += [s.op("POW", x, 3.0), s.op("POW", positive, x), s.op("PRELU", x, [0.3])]
    results += [s.op("LEAKY_RELU", x, alpha=0.1), s.op("GELU", x, approximate=True)]
    results += [s.op("SUB", 1.0, x, fused_activation_function="RELU_N1_TO_1")]
    for name in (
        *("ADD_N", "ATAN2", "DIV", "FLOOR_DIV", "FLOOR_MOD", "MAXIMUM", "MINIMUM", "MUL", "SQUARED_DIFFERENCE"),
    ):
        results.append(s.op(name, x, positive))
    for name in (
        *("CEIL", "COS", "ELU", "EXP", "GELU", "HARD_SWISH", "LOGISTIC", "NEG", "RELU6", "RELU_0_TO_1"),
        *("RELU_N1_TO_1", "ROUND", "SIGN", "SIN", "SQUARE", "TANH"),
    ):
        results.append(s.op(name, x))
    for result in results:
        model = s.leave(result)
    part = assert_witnessed(model, INT, inputs=[EVERY])
    assert operators(part) == ["TABLE"] * len(results)
    assert {op.type for op in part.mapped} == {*ARITHMETIC, "QUANTIZE", "DEQUANTIZE"}


@pytest.mark.parametrize(("source", "result"), [("UINT8", "INT8"), ("INT8", "UINT8"), ("INT8", "INT16")])
def test_other_stored_types(source, result):
    s = Section()
    x = s.enter(source, zero_point=100)
    model = s.leave(s.op("MUL", x, s.op("SIN", x)), result, zero_point=0 if result == "INT16" else 90)
    assert_witnessed(model, INT, inputs=[EVERY.astype(source.lower())])


def test_constants_may_differ_by_channel_or_be_quantized():
    s = Section()
    x = s.enter(shape=(256, 3))
    exponents = s.op("DEQUANTIZE", s.m.constant([2, 4, 6], "INT8", scale=0.5))
    model = s.leave(s.op("DIV", s.op("POW", x, exponents), [1.5, -2.0, 7.0]))
    assert_witnessed(model, INT, inputs=[np.repeat(EVERY.reshape(256, 1), 3, axis=1)])


def test_moves_between_functions():
    s = Section()
    x = s.op("TRANSPOSE", s.op("SQUARE", s.enter()), [0, 3, 1, 2], shape=(1, 4, 8, 8))
    halves = [s.m.tensor("FLOAT32", (1, 2, 8, 8)) for _ in range(2)]
    s.m.op("SPLIT", [s.m.constant(1), x], halves, num_splits=2)
    flat = s.op("RESHAPE", halves[0], s.op("SHAPE", halves[1], shape=(4,), type="INT32", out_type="INT32"))
    s.leave(s.op("SIN", flat), scale=0.01)
    assert_witnessed(s.leave(s.op("GATHER", halves[1], [1, 1], axis=1)), INT, inputs=[EVERY])


def test_joins_of_several_sources_may_leave_in_several_ways():
    s = Section()
    parts = s.op("ELU", s.enter()), s.enter(scale=0.02, zero_point=3), np.full(EVERY.shape, 0.7, np.float32)
    joined = s.op("CONCATENATION", *parts, shape=(3, 8, 8, 4), axis=0)
    padded = s.op("PAD", s.op("MUL", joined, s.op("COS", joined)), [[0, 0], [1, 0], [0, 0], [0, 0]], shape=(3, 9, 8, 4))
    s.leave(joined, scale=0.1)
    assert_witnessed(s.leave(s.op("EXP", padded)), INT, inputs=[EVERY, -1 - EVERY])


@pytest.mark.parametrize("type", ["INT8", "INT16"])
def test_moving_alone_needs_no_table(type):
    s = Section()
    x = s.op("RESHAPE", s.enter(type, 0.05, 0), [16, 16], shape=(16, 16))
    assert operators(assert_witnessed(s.leave(x, type, 0.05, 0), INT)) == ["RESHAPE"]
    assert_witnessed(s.leave(x, type, 0.07, 0), INT)


def test_a_float_that_is_also_read_outside_stays_a_float_there():
    s = Section()
    square = s.op("SQUARE", s.enter())
    s.m.outputs.append(square)
    s.m.op("RELU", s.m.inputs[:1], [s.m.output("INT8", EVERY.shape, scale=0.1)])
    part = assert_witnessed(s.leave(s.op("SQRT", square)), BOTH, inputs=[EVERY])
    assert "TABLE" in operators(part)
    assert "RSQRT" not in operators(part)


@pytest.mark.parametrize("case", ["two sources", "moved apart", "16 bits"])
def test_what_is_no_function_of_one_8_bit_value_stays_float(case):
    s = Section()
    x = s.enter("INT16", zero_point=0) if case == "16 bits" else s.enter()
    other = {"two sources": s.enter, "moved apart": lambda: s.op("REVERSE_V2", x, [1]), "16 bits": lambda: x}[case]()
    assert validate(s.leave(s.op("MUL", x, other)), INT).verdict == "violates"


def test_a_float_model_comes_to_need_no_integer_profile():
    s = Section()
    stored = s.m.tensor("INT8", (4,), scale=0.1)
    s.m.op("QUANTIZE", [s.m.input("FLOAT32", (4,))], [stored])
    model = s.leave(s.op("SQUARE", s.op("DEQUANTIZE", stored)))
    assert "TABLE" not in operators(checked(model, FP))
    s.m.outputs[:] = [s.op("DEQUANTIZE", s.m.outputs[0])]
    assert validate(s.m.build()).requires == FP


def test_a_device_without_tables_keeps_the_floats(tmp_path):
    device, s = tmp_path / "board.toml", Section()
    limit = '[TABLE.none]\nholds = "1 > 2"\nmeaning = "No."\nmessage = "no"\nhint = "No."\n'
    device.write_text(f'name = "board"\ntarget = "{BOTH}"\n{limit}')
    assert "MUL" in operators(assert_witnessed(s.leave(s.op("SQUARE", s.enter())), str(device), inputs=[EVERY]))


def test_covered_operators_are_listed_as_conforming():
    s = Section()
    report = validate(s.leave(s.op("SQUARE", s.enter())), INT)
    assert [op.status for op in report.operators] == ["conforms"] * 3


def test_a_fault_inside_a_section_is_reported_at_its_operator():
    s = Section()
    model = s.leave(s.op("SQUARE", s.op("RESHAPE", s.enter(), [5, 5], shape=(5, 5))))
    assert [(f.rule, f.location.index) for f in checked(model, BOTH).findings] == [("tflite.operands", 1)]


def dilated(block, padding, crops, *, depthwise=False, shared=False):
    m, rng, details = ModelBuilder(), np.random.default_rng(0), {"scale": 0.05, "zero_point": 9}
    flat = len(block) == 1
    x = m.input("INT8", (2, *[8] * len(block), 4), **details)
    grid = [(8 + sum(pair)) // step for pair, step in zip(padding, block, strict=True)]

    def op(name, operands, shape, **options):
        m.op(name, operands, [result := m.tensor("INT8", shape, **details)], **options)
        return result

    batches, fewer = 2 * int(np.prod(block)), [size - 2 for size in grid]
    x = op("SPACE_TO_BATCH_ND", [x, m.constant(block), m.constant(padding)], (batches, *grid, 4))
    x = op("EXPAND_DIMS", [x, m.constant(1)], (batches, 1, *grid, 4)) if flat else x
    weights = m.constant(rng.integers(-9, 9, (1 if depthwise else 4, 1 if flat else 3, 3, 4)), "INT8", scale=0.01)
    options = {"padding": "VALID", "stride_h": 1, "stride_w": 1} | ({"depth_multiplier": 1} if depthwise else {})
    operands = [x, weights, m.constant([50, -50, 0, 9], "INT32", scale=0.0005)]
    x = op("DEPTHWISE_CONV_2D" if depthwise else "CONV_2D", operands, (batches, *[1] * flat, *fewer, 4), **options)
    m.outputs += [x] * shared
    x = op("SQUEEZE", [x], (batches, *fewer, 4), squeeze_dims=[1]) if flat else x
    sizes = [size * step - sum(pair) for size, step, pair in zip(fewer, block, crops, strict=True)]
    m.outputs.append(op("BATCH_TO_SPACE_ND", [x, m.constant(block), m.constant(crops)], (2, *sizes, 4)))
    return m.build()


@pytest.mark.parametrize(
    ("block", "padding", "crops", "depthwise"),
    [
        ([2, 3], [[2, 2], [3, 4]], [[0, 0], [0, 1]], False),
        ([2, 2], [[0, 0], [3, 1]], [[1, 0], [0, 2]], True),
        ([2], [[4, 0]], [[0, 0]], False),
    ],
)
def test_a_convolution_between_batch_moves_is_dilated(block, padding, crops, depthwise):
    part = assert_witnessed(dilated(block, padding, crops, depthwise=depthwise), INT)
    [node] = [node for node in part.graph.entries[0].nodes if "CONV" in node.op]
    assert list(node.attributes["dilation"][-len(block) :]) == block
    assert "TRANSPOSE" not in operators(part)
    assert len(part.mapped) == len(part.model.subgraphs[0].operators)


def test_a_convolution_whose_batches_are_read_is_not_dilated():
    assert "TRANSPOSE" in operators(assert_witnessed(dilated([2, 2], [[2, 2]] * 2, [[0, 0]] * 2, shared=True), INT))
