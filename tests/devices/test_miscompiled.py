"""A graph that Vela compiles to wrong numbers breaks a limit, and the mappings keep clear of such graphs."""

from contextlib import suppress

import numpy as np
import pytest

from tests.devices.graphs import file_of, filled, graph, op, rescale
from tests.devices.miscompiled import MISCOMPILED, noise
from tests.devices.vela import compiled
from tests.oracles import assert_witnessed, run_reference, worker
from tosa_rules import PRESETS, parse_target
from tosa_validator import validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.mapping.building.abilities import Abilities
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.executor import Executor

CASES = [
    (device, rule, *(graph(*side) if isinstance(side, tuple) else graph(side) for side in sides))
    for device, rule, *sides in MISCOMPILED
]
each_case = pytest.mark.parametrize(("device", "rule", "right", "wrong"), CASES, ids=[case[1] for case in CASES])
INPUTS = {"i8": (np.int8, 127), "i16": (np.int16, 32767), "i32": (np.int32, 30000)}


@each_case
def test_only_the_miscompiled_graph_has_a_finding(device, rule, right, wrong):
    assert [{finding.rule for finding in validate(each, device).findings} for each in (right, wrong)] == [set(), {rule}]


@pytest.mark.parametrize("device", PRESETS)
def test_every_kind_of_fault_has_a_case(device):
    names = {
        limit.rule.id.rpartition(".")[2] for limit in device_named(device).limits if "miscompiled" in limit.rule.id
    }
    assert names - {"miscompiled-state"} == {rule.rpartition(".")[2] for each, rule, *_ in CASES if each == device}


@pytest.fixture(scope="module")
def vela_files(tmp_path_factory):
    sides = [(each, device_named(device).accelerator) for device, _, *both in CASES for each in both]
    files = compiled(tmp_path_factory.mktemp("vela"), [(file_of(each), accelerator) for each, accelerator in sides])
    return dict(zip(sides, files, strict=True))


def computes_the_graph(graph, file):
    if file is None:
        return False
    rng = np.random.default_rng(0)
    inputs = []
    for x in graph.entries[0].inputs:
        dtype, top = INPUTS[x.dtype]
        inputs.append(rng.integers(-top, top, x.shape).astype(dtype))
    [wanted] = run_reference(graph, [inputs])
    with suppress(FaultyFile):
        results = Executor(file.read_bytes(), worker()).invoke(inputs)
        return all(np.array_equal(a.ravel(), b.astype(a.dtype).ravel()) for a, b in zip(results, wanted, strict=True))
    return False


@each_case
def test_a_limit_lies_where_the_numbers_go_wrong(device, rule, right, wrong, vela_files):
    accelerator = device_named(device).accelerator
    outcomes = [computes_the_graph(each, vela_files[each, accelerator]) for each in (right, wrong)]
    assert outcomes == [True, False]


def test_a_scatter_may_copy_the_padding_of_its_input(tmp_path):
    scatter = graph(op("SCATTER", [Tensor("i8", (1, 5, 1)), filled("i32", 3, 1, 1), Tensor("i8", (1, 1, 1))]))
    [file] = compiled(tmp_path, [(file_of(scatter), "ethos-u85-256")])
    assert computes_the_graph(scatter, file)


@pytest.mark.parametrize("device", ["ethos-u55+FP", "ethos-u85+FP"])
def test_a_cast_from_floats_is_no_matter_of_wrapping(device):
    assert validate(graph(rescale(op("CAST", [Tensor("fp32", (4,))], "i8"))), device).findings == ()


def test_variables_are_refused_even_where_the_target_adds_them():
    read = op("VARIABLE_READ", [], "i8", (4,))
    read.node.attributes["name"] = "state"
    stateful = graph(read)
    attributes = {"name": "state", "var_shape": (4,), "type": "INT8", "initial_value": noise("i8", 4)}
    stateful.variables.append(Node("VARIABLE", (), (), attributes))
    rules = [finding.rule for finding in validate(stateful, "ethos-u85+variable").findings]
    assert rules == ["ethos-u85.VARIABLE_READ.miscompiled-state"]


def _sum_then_join(m):
    total = m.tensor("INT8", (1, 4, 4, 8), scale=0.08)
    m.op("ADD", [m.input("INT8", total.shape, scale=0.05) for _ in range(2)], [total])
    m.op("CONCATENATION", [m.input("INT8", total.shape, scale=0.08), total], [m.output("INT8", (), scale=0.08)], axis=3)


def _slice_for_two_readers(m):
    part = m.tensor("INT8", (1, 3, 6), scale=0.05)
    bounds = [m.constant(each, "INT32") for each in ([0, 0, 1], part.shape)]
    m.op("SLICE", [m.input("INT8", (1, 3, 7), scale=0.05), *bounds], [part])
    m.op("ADD", [part, part], [m.output("INT8", (), scale=0.08)])


def _mean_of_int16(m):
    x = m.input("INT16", (1, 3, 3, 4), scale=0.001)
    m.op("MEAN", [x, m.constant([1, 2], "INT32")], [m.output("INT16", (), scale=0.0007)], keep_dims=True)


def _normalization(m):
    m.op("L2_NORMALIZATION", [m.input("INT8", (1, 16), scale=0.05)], [m.output("INT8", (), scale=1 / 128)])


def _large_padded_average(m):
    window = {"filter_height": 9, "filter_width": 9, "stride_h": 1, "stride_w": 1, "padding": "SAME"}
    m.op("AVERAGE_POOL_2D", [m.input("INT8", (2, 12, 12, 4), scale=0.1)], [m.output("INT8", (), scale=0.1)], **window)


def _large_int16_window(m):
    weights = m.constant(np.random.default_rng(0).integers(-9, 9, (4, 9, 9, 64)), "INT8", scale=0.001)
    operands = [m.input("INT16", (1, 15, 15, 64), scale=0.001), weights, m.constant([0] * 4, "INT64", scale=1e-6)]
    m.op("CONV_2D", operands, [m.output("INT16", (), scale=0.001)], stride_h=3, stride_w=3, padding="VALID")


def _tied_layers(m, type="INT8"):
    rng = np.random.default_rng(0)
    x, weights = m.input(type, (4, 16), scale=0.01), rng.integers(-127, 128, (8, 16))
    for _ in range(4):
        bias = m.constant(rng.integers(-9999, 9999, 8), "INT32" if type == "INT8" else "INT64", scale=1e-5)
        m.op("FULLY_CONNECTED", [x, m.constant(weights, "INT8", scale=0.001), bias], [m.output(type, (), scale=0.01)])


def _tied_int16_layers(m):
    _tied_layers(m, "INT16")


def _int16_multiplier_then_join(m):
    weights = m.constant(np.random.default_rng(0).integers(-99, 99, (1, 1, 1, 8)), "INT8", scale=0.01)
    operands = [m.input("INT16", (1, 4, 4, 4), scale=0.01), weights, m.constant([0] * 8, "INT64", scale=1e-4)]
    doubled = m.tensor("INT16", (1, 4, 4, 8), scale=0.01)
    m.op("DEPTHWISE_CONV_2D", operands, [doubled], stride_h=1, stride_w=1, padding="VALID", depth_multiplier=2)
    m.op("CONCATENATION", [operands[0], doubled], [m.output("INT16", (), scale=0.01)], axis=3)


def _one_value_less_a_tensor(m):
    operands = [m.input("INT8", shape, scale=0.05) for shape in ((1,), (2, 2, 3, 4, 2))]
    m.op("SUB", operands, [m.output("INT8", (), scale=0.08)])


def _convolved(m, x, kernel, **options):
    weights = m.constant(np.random.default_rng(0).integers(-9, 9, (2, *kernel, x.shape[3])), "INT8", scale=0.001)
    operands = [x, weights, m.constant([0] * 2, "INT32", scale=5e-5)]
    m.op("CONV_2D", operands, [m.output("INT8", (), scale=0.001)], stride_h=1, stride_w=1, **options)


def _long_kernel(m):
    _convolved(m, m.input("INT8", (1, 1, 40, 1), scale=0.05), (1, 301), padding="SAME")


def _dilation_beyond_the_input(m):
    _convolved(m, m.input("INT8", (1, 2, 5, 1), scale=0.05), (2, 2), padding="SAME", dilation_h_factor=3)


def _padded_with_stored_zeros(m):
    quantization = {"scale": 0.05, "zero_point": 7}
    x, wider = m.input("INT8", (1, 4, 4, 2), **quantization), m.tensor("INT8", (1, 6, 6, 2), **quantization)
    amounts = m.constant([[0, 0], [1, 1], [1, 1], [0, 0]], "INT32")
    m.op("PADV2", [x, amounts, m.constant([0], "INT8", **quantization)], [wider])
    _convolved(m, wider, (3, 3), padding="VALID")


def _sum_of_a_slice(m):
    quantization = {"scale": 0.05, "zero_point": 7}
    part = m.tensor("INT8", (1, 2, 4, 5), **quantization)
    bounds = [m.constant(each, "INT32") for each in ([0, 0, 2, 0], part.shape)]
    m.op("SLICE", [m.input("INT8", (1, 2, 6, 5), **quantization), *bounds], [part])
    m.op("SUM", [part, m.constant([3], "INT32")], [m.output("INT8", (), scale=0.2)], keep_dims=True)


@pytest.mark.parametrize("device", ["ethos-u55", "ethos-u85"])
@pytest.mark.parametrize(
    "build",
    [
        _one_value_less_a_tensor,
        _long_kernel,
        _dilation_beyond_the_input,
        _padded_with_stored_zeros,
        _sum_of_a_slice,
        _sum_then_join,
        _slice_for_two_readers,
        _mean_of_int16,
        _normalization,
        _large_padded_average,
        _large_int16_window,
        _tied_layers,
        _tied_int16_layers,
        _int16_multiplier_then_join,
    ],
)
def test_a_model_gets_a_form_that_vela_compiles_rightly(build, device, tmp_path):
    build(m := ModelBuilder())
    part = assert_witnessed(m.build(), device)
    assert [finding.rule for finding in part.findings if finding.rule != "mapping.stored-shape"] == []
    accelerator = device_named(device).accelerator
    [file] = compiled(tmp_path, [(file_of(part.graph), accelerator)])
    assert computes_the_graph(part.graph, file)


def test_every_operand_of_a_selection_is_kept_from_a_reshape():
    m = ModelBuilder()
    a, b = (m.input("INT8", (3, 4, 5), scale=0.05) for _ in range(2))
    condition = m.input("BOOL", a.shape)
    m.op("SELECT_V2", [condition, a, b], [m.output("INT8", (), scale=0.05)])
    for x, like in (condition, {}), (a, {"scale": 0.05}), (b, {"scale": 0.05}):
        m.op("RESHAPE", [x, m.constant([1, 60], "INT32")], [m.output(x.type, (1, 60), **like)])
    assert validate(m.build(), "ethos-u85").conforms


@pytest.mark.parametrize("amount", [1, 7, 30, 31, None])
def test_a_shift_that_floors_is_exact_where_shifts_only_round(amount):
    g = Builder(parse_target("ethos-u55"), None, 1000)
    g.device = Abilities(device_named("ethos-u55").trials())
    x, amounts = Tensor("i32", (64, 1)), Tensor("i32", (1, 32))
    result = g.add(shift_right(g, x, amounts if amount is None else amount), 0)
    assert all(node.attributes["round"] for node in g.nodes if node.op == "ARITHMETIC_RIGHT_SHIFT")
    values = np.append(np.random.default_rng(0).integers(-(2**31), 2**31, 59), [-(2**31), -1, 0, 1, 2**31 - 1])[:, None]
    places = np.arange(32)[None]
    [[got]] = run_reference(Graph([Region("main", [x, amounts], g.nodes, [result])], version="1.0"), [[values, places]])
    assert np.array_equal(got, values >> (places if amount is None else amount))
