"""The causes that a TOSA graph can show. Which framework made it is not known, so the advice names none."""

from collections.abc import Iterator, Sequence

from tosa_rules import VERSIONS, operator
from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.claims import Case, Explanation, explains_graphs, places, position_of
from tosa_validator.check.diagnosis.macs import MAC_NODES
from tosa_validator.core.findings import Finding, Location
from tosa_validator.engine import rules
from tosa_validator.formats.mlir import rules as mlir_rules
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Node, is_dynamic

_UNKNOWN_SIZES = (rules.UNKNOWN_DIMENSION.id, mlir_rules.UNKNOWN_SIZE.id)


@explains_graphs(kinds.OLD_MLIR)
def old_mlir(case: Case) -> Iterator[Explanation]:
    signs = case.before_1_0
    old = set(map(position_of, signs))
    if old and (findings := case.claim(lambda finding: position_of(finding.location) in old)):
        summary = "The text is in the TOSA dialect as it was before version 1.0, such as 0.80."
        yield Explanation(kinds.OLD_MLIR, summary, _operators_first(signs), findings, kinds.OLD_MLIR.cure)


@explains_graphs(kinds.INT64)
def int64(case: Case) -> Iterator[Explanation]:
    if findings := case.claim(lambda finding: case.lacks_int64(finding) and _is_well_typed(case, finding)):
        summary = "The graph has int64 tensors, and the target has no int64."
        advice = "Make them int32 in the source model, at its inputs and where indices are made, and lower it again."
        yield Explanation(kinds.INT64, summary, _operators_first(places(findings)), findings, advice)


@explains_graphs(kinds.NOT_QUANTIZED, kinds.FLOAT_SECTION)
def floating_point(case: Case) -> Iterator[Explanation]:
    if not (findings := case.claim(lambda finding: case.lacks_floats(finding) and _is_well_typed(case, finding))):
        return
    nodes = (node for alike in case.nodes.values() for node in alike)
    culprits = _operators_first(places(findings))
    if any(node.op == "RESCALE" for node in nodes):
        summary = "The graph is quantized, but some of its operators are in floating point, which the target lacks."
        advice = (
            "In the source model, have the quantization cover these operators and the inputs and outputs, or leave "
            "them to the host. Then lower it again."
        )
        yield Explanation(kinds.FLOAT_SECTION, summary, culprits, findings, advice)
    else:
        summary = "The graph is not quantized: it computes in floating point, and the target has only integers."
        advice = "Quantize the source model's weights and activations, with representative data, and lower it again."
        yield Explanation(kinds.NOT_QUANTIZED, summary, culprits, findings, advice)


@explains_graphs(kinds.UNKNOWN_SHAPE)
def unknown_shape(case: Case) -> Iterator[Explanation]:
    if not any(is_dynamic(tensor) for entry in case.part.graph.entries for tensor in entry.inputs):
        return
    if findings := case.claim(lambda finding: finding.rule in _UNKNOWN_SIZES):
        summary = "The graph has inputs with unknown dimensions, and TOSA has only fixed shapes."
        # Whoever judged the graph has put the flags to pass in the hint.
        yield Explanation(kinds.UNKNOWN_SHAPE, summary, _operators_first(places(findings)), findings, findings[0].hint)


def _is_well_typed(case: Case, finding: Finding) -> bool:
    """Whether some target takes the types. If none does, the finding's own words say more than a cause would."""
    return finding.rule == rules.TYPE.id or all(map(_has_row, case.nodes.get(position_of(finding.location), ())))


def _has_row(node: Node) -> bool:
    dtypes = {tensor.dtype for tensor in (*node.inputs, *node.outputs)} - {"shape"}
    for table in filter(None, (operator(version, node.op) for version in VERSIONS)):
        variable = dtypes - {argument.type for argument in table.arguments}
        if any(variable.issubset(row.types) for row in table.rows):
            return True
    return False


def _operators_first(locations: Sequence[Location]) -> list[Location]:
    """Sorts operators with MACs first, and drops constants, which fail only because of their readers."""
    operators = [each for each in locations if each.operator not in CONSTANT_OPERATORS]
    return sorted(operators or locations, key=lambda each: each.operator not in MAC_NODES)
