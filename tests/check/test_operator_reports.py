import numpy as np
import pytest

from tests.cli.models import INT
from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder

BRANCHES = b"""func.func @main(%x: tensor<4xi32>, %c: tensor<i1>) -> tensor<4xi32> {
  %r = tosa.cond_if %c : tensor<i1> -> tensor<4xi32> {
    %a = tosa.abs %x : (tensor<4xi32>) -> tensor<4xi32>
    tosa.yield %a : tensor<4xi32>
  } else {
    tosa.yield %x : tensor<4xi32>
  }
  %u = tosa.add %r, %missing : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %v = "tfl.abs"(%u) : (tensor<4xi32>) -> tensor<4xi32>
  return %v : tensor<4xi32>
}"""


def test_mlir_has_one_row_for_each_operator_in_the_text():
    report = validate(BRANCHES)
    assert [(each.location.operator, each.status, each.tosa) for each in report.operators] == [
        ("COND_IF", "violates", ("COND_IF",)),
        ("ADD", "violates", ("ADD",)),
        ("tfl.abs", "unmappable", ()),
        ("ABS", "violates", ("ABS",)),
    ]
    assert report.operator_count == 4


@pytest.mark.parametrize("innermost", ["ABS", "Detect"])
def test_an_operator_fits_only_if_all_that_it_runs_does(innermost):
    m = ModelBuilder()
    outer, inner = m.subgraph(), m.subgraph()
    for caller, callee in (m, outer), (outer, inner):
        x = caller.input("FLOAT32", (4,))
        operands = [caller.constant(np.array([True])), x]
        branches = {"then_subgraph_index": callee.index, "else_subgraph_index": callee.index}
        caller.op("IF", operands, [caller.output("FLOAT32", (4,))], **branches)
    add = inner.op if innermost == "ABS" else inner.custom
    add(innermost, [inner.input("FLOAT32", (4,))], [inner.output("FLOAT32", (4,))])
    statuses = [each.status for each in validate(m.build()).operators]
    assert statuses == ["conforms" if innermost == "ABS" else "unmappable"] * 3


def test_an_int64_index_is_explained_in_the_terms_of_the_model():
    m = ModelBuilder()
    operands = [m.input("INT8", (1, 4), scale=1.0, zero_point=0), m.constant(np.array(1, np.int32))]
    m.op("ARG_MAX", operands, [m.output("INT64", (1,))], output_type="INT64")
    (finding,) = validate(m.build(), INT).findings
    assert "output_type=tf.int32" in finding.hint
