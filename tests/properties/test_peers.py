"""tosa-opt and the reference model give the generator's verdicts, apart from their known faults.

docs/evidence.md says why the specification is against them in each case.
"""

import re
from math import prod

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tosa_rules
from tests.oracles import run_reference, tosa_opt_objection
from tests.properties.judging import strictest
from tosa_validator.strategies import illegal_graphs, legal_graphs, targets
from tosa_validator.suite.choices import is_level

pytestmark = pytest.mark.parametrize("version", tosa_rules.VERSIONS)

_WINDOWS = r"(AVG_POOL2D|MAX_POOL2D|CONV2D|CONV3D|DEPTHWISE_CONV2D|TRANSPOSE_CONV2D)(_ADAPTIVE|_BLOCK_SCALED)?"
TOSA_OPT_MISSES = {
    "1.0": [
        # What follows from the values of constants.
        r".*\.(overflow|amount-range|divisor-not-zero|index-range)",
        r"POW\.(finite|base-not-negative|zero-base)",
        r"RESCALE\.(input-range|multiplier-not-negative|shift-range)",
        # Dimensions that the tables tie together.
        rf"{_WINDOWS}\.(output|weight)-shape",
        r"(PAD|TILE|RESIZE|IDENTITY)\.output-shape",
        r"RESIZE\.mode-types|CUSTOM\.operator-name-value|COND_IF\.then-graph-value|WHILE_LOOP\.outputs",
    ],
    "1.1": [
        r".*_SHAPE\.(equal|.*-not-negative|.*-positive)",
        r"RESHAPE_BLOCK_SCALED\.types",
        # The later draft broadcasts the batches of a product.
        r"MATMUL(_T)?\.((a|b|output)-(rank|shape)|batch)",
    ],
}
REFERENCE_MISSES = [
    # It has no target, so it knows nothing of rows, extensions or constants, and is run with no level.
    r".*\.(types|.*-constant|.*-extension|round-profile|level-.*|attributes)",
    # The shapes of the operands that should hold one value, or one for each channel.
    r".*\.(.*-zp|multiplier|shift|table|start|size)-(rank|shape)",
    r"(TABLE|REDUCE_.*|ROW_GATHER)\.output-shape|SCATTER\.values-out-shape",
    r"DIM\.output-length|CAST_TO_BLOCK_SCALED\.scale-shape",
    r"MUL\.shift-(range|zero)|CONST\.int4-range|.*_SHAPE\.dividend-not-negative",
]
_MXFP_TYPES = {"fp4e2m1", "fp6e2m3", "fp6e3m2", "fp8ue8m0", "mxint8"}
_NUMPY_HAS = {"bool", "i4", "i8", "i16", "i32", "i48", "i64", "fp16", "fp32"}


def is_listed(rule, patterns):
    return any(re.fullmatch(pattern, rule) for pattern in patterns)


def some_targets(version):
    """The tools follow a later draft, which groups the new extensions differently."""
    return st.just(str(strictest(version))) if tosa_rules.specification(version).draft else targets(version)


def tosa_opt_wrongly_refuses(graph):
    node = graph.entries[0].nodes[0]
    if graph.version == "1.0":
        return node.op == "CONCAT" and node.outputs[0].dtype == "i16"
    is_mixed = "CONV" in node.op and node.outputs[0].dtype == "fp16" and node.attributes.get("acc_type") != "FP16"
    has_bf16 = node.attributes.get("acc_type") == "BF16" or any(each.dtype == "bf16" for each in node.inputs)
    needs_mxfp = any(each.dtype in _MXFP_TYPES for each in (*node.inputs, *node.outputs))
    return node.op.endswith("_BLOCK_SCALED") or needs_mxfp or (is_mixed and has_bf16)


@given(data=st.data())
def test_tosa_opt_accepts_a_legal_graph(version, data):
    case = data.draw(some_targets(version).flatmap(legal_graphs))
    assume(not tosa_opt_wrongly_refuses(case.graph))
    assert tosa_opt_objection(case.graph, case.target) is None


@given(data=st.data())
def test_tosa_opt_refuses_an_illegal_graph(version, data):
    case = data.draw(some_targets(version).flatmap(illegal_graphs))
    assume(not is_listed(case.rule, [*TOSA_OPT_MISSES["1.0"], *TOSA_OPT_MISSES[version]]))
    # It takes level `none` for no limits at all.
    assume(case.target.endswith("8k") or not is_level(case.rule))
    assert tosa_opt_objection(case.graph, case.target), case.rule


def ones_for(graph):
    inputs = graph.entries[0].inputs
    assume(all(each.dtype in _NUMPY_HAS and prod(each.shape) < 1 << 20 for each in inputs))
    return [np.ones(each.shape) for each in inputs]


@given(data=st.data())
def test_the_reference_model_runs_a_legal_graph(version, data):
    graph = data.draw(legal_graphs(str(strictest(version)))).graph
    # It has no custom operator, and with no level it allows no exponent.
    assume(graph.entries[0].nodes[0].op not in ("CUSTOM", "EXP2_SHAPE"))
    (outputs,) = run_reference(graph, [ones_for(graph)])
    stated = graph.entries[0].outputs
    for output, tensor in zip(outputs, stated, strict=True):
        assert output.shape == tensor.shape or tensor.dtype not in _NUMPY_HAS


@given(data=st.data())
def test_the_reference_model_refuses_an_illegal_graph(version, data):
    case = data.draw(illegal_graphs(str(strictest(version))))
    assume(not is_listed(case.rule, REFERENCE_MISSES))
    # Nor does it look at the multiplier and the shift when the rounding is inexact.
    assume(all(node.attributes.get("rounding_mode") != "INEXACT_ROUND" for node in case.graph.entries[0].nodes))
    inputs = ones_for(case.graph)
    with pytest.raises(AssertionError):
        run_reference(case.graph, [inputs])
