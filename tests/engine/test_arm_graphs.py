"""Graphs from Arm's test generator get the right verdict, and an illegal one fails for the reason that it was made."""

import json
from functools import cache

from tests.shared import SHARED, for_each_shared
from tosa_rules import parse_target
from tosa_validator.core.findings import verdict_of
from tosa_validator.engine.judge import judge
from tosa_validator.formats.tosa.reader import read_graph

EXTENTS = "output-depth output-height output-width"
# Arm's names for errors, after the rules (of the operator under test) that may report them. Model-labelled.
ERRORS_BY_RULES = {
    "a-zero-point input-zero-point": "InputZeroPointNotZero",
    "axis-range": "AxisLargerRank AxisRankEqualsLength AxisSmallerZero",
    "bias-length": "ConvBiasShapeMismatch",
    "body-inputs": "InputListBodyGraphInputMismatch",
    "body-outputs": "InputListBodyGraphOutputMismatch",
    "border-x-range border-y-range": "BorderLargerEqualMax BorderSmallerMin",
    "both-unsigned": "RescaleInputUnsignedOutputUnsigned",
    "bounds-order": "MaxSmallerMin",
    "broadcast": "BroadcastShapesMismatch",
    "cond-inputs": "InputListCondGraphMismatch",
    "condition-size": "CondGraphOutputShapeNotSizeOne CondIfCondShapeNotSizeOne",
    "condition-type": "CondGraphOutputNotMatchingBool",
    "dilation-positive": "DilationSmallerOne",
    "double-round-scale32": "ScaleNotTrue",
    "element-count": "TensorSizeInputOutputMismatch",
    "else-inputs": "CondIfInputListElseGraphMismatch",
    "else-outputs": "CondIfOutputListElseGraphMismatch",
    "equal": "AssertShapesNotEqual",
    "height-power-of-two width-power-of-two": "KernelNotPowerOfTwo",
    "image-size": "MaxDimExceeded",
    "input-blocks output-blocks": "WrongScaledBlockShapeDimension",
    "input-blocks values-blocks whole-blocks": "WrongBlockSizeDimension",
    "input-imag-shape": "FFTInputShapeMismatch",
    "kernel-positive": "KernelSmallerOne",
    "list-lengths operands": "WrongInputList WrongOutputList",
    "not-empty": "ConcatNoInputList",
    "offset-x-range offset-y-range": "OffsetLargerEqualMax OffsetSmallerMin",
    "other-dimensions": "ConcatInputDimMismatch",
    "out-pad-within-kernel pad-within-kernel": "PadLargerEqualKernel",
    "output-length": "OutputShapeRankMismatch",
    "output-real-shape output-shape": "BatchMismatch FFTOutputShapeMismatch",
    "output-shape": """ArgmaxOutputRankMismatch ArgmaxOutputShapeMismatch ChannelMismatch ConcatShapeSumMismatch
        DimensionMismatch PadOutputShapeMismatch ShapeOfAxisNotOne SizeOutputShapeMismatch
        TileMultiplesOutputShapeMismatch TransposePermsOutputShapeMismatch""",
    EXTENTS: """ConvOutputShapeMismatch ConvOutputShapeNonInteger PoolingOutputShapeMismatch
        PoolingOutputShapeNonInteger ResizeOutputShapeMismatch ResizeOutputShapeNonInteger""",
    "output-zero-point": "OutputZeroPointNotZero",
    "outputs": "InputListOutputListMismatch",
    "pad-not-negative padding-not-negative": "PadSmallerZero",
    "per-channel-rank": "RescalePerChannelRank0",
    "perms-distinct": "IndexUsedTwice",
    "perms-range": "IndexOutsideBounds",
    "same-length": "InputShapeRankMismatch",
    "same-rank scale-shape": "ConcatInputRankMismatch RankMismatch",
    "scale-denominator": "ScaleDLargerMax",
    "scale-numerator": "ScaleNLargerMax",
    "scale-positive": "ScaleSmallerEqualZero",
    "scale-shape": "InputDimensionMismatch",
    "scale32-input": "ScaleTrue",
    "shift-rank": "InputRank1WrongRank",
    "size-positive": "SizeSmallerEqualZero",
    "size-shape start-shape": "InputSizeStartLengthMismatch",
    "start-not-negative": "StartSmallerZero",
    "stride-positive": "StrideSmallerOne",
    "then-inputs": "CondIfInputListThenGraphMismatch",
    "then-outputs": "CondIfOutputListThenGraphMismatch",
    "types": "CondIfCondNotMatchingBool",
    "unsigned-input-types": "RescaleI32InputUnsigned RescaleI32OutputInputUnsigned RescaleI48InputUnsigned",
    "unsigned-input-zero-point": "U16InputZeroPointNotValid",
    "unsigned-output-types": "RescaleI32InputOutputUnsigned RescaleI32OutputUnsigned RescaleI48InputOutputUnsigned",
    "unsigned-output-zero-point": "U16OutputZeroPointNotValid",
    "weight-zero-point": "WeightZeroPointNotZero",
    "within-input": "StartSizeOutsideBounds",
    """a-rank input-rank input-data-rank input-real-rank input1-rank level-rank values-rank
        values-in-rank""": "WrongRank",
}
RULES_OF_ERROR = {error: set(rules.split()) for rules, errors in ERRORS_BY_RULES.items() for error in errors.split()}
# The generator is newer than the draft, and calls graphs legal that these rules forbid. See docs/evidence.md.
NEWER_THAN_THE_DRAFT = {
    "CONV3D.types": 40,
    "TRANSPOSE_CONV2D.types": 37,
    "GATHER.types": 6,
    "SCATTER.types": 6,
    "MATMUL.b-shape": 1,
    "ARITHMETIC_RIGHT_SHIFT.round-profile": 1,
}


def fails_for_its_reason(case, findings):
    reason = case["why"].partition(":")[0]
    if reason.startswith("needs "):
        feature = "PRO-" if reason == "needs the other profile" else reason.removeprefix("needs ")
        return any(feature in finding.detail for finding in findings)
    if reason == "UnknownBlockSizeEnum":
        return any(finding.rule == "tosa-file.unknown-enum" for finding in findings)
    operator = case["file"].split("/")[-2].upper()
    if reason == "WrongScaledBlockShapeDimension" and operator in ("GATHER", "SCATTER"):
        operator = "CONST"  # These two take no blocks in the draft, so the fault is that of their constant input.
    return any(finding.rule == f"{operator}.{rule}" for finding in findings for rule in RULES_OF_ERROR[reason])


@cache
def cases_of(version):
    return [json.loads(line) for line in (SHARED / f"cases/graphs-{version}.jsonl").read_text().splitlines()]


@for_each_shared("operator", "graphs/*/*/")
def test_each_graph_gets_its_verdict_for_its_reason(operator):
    folder, version = SHARED / "cases", operator.parent.name
    cases = [case for case in cases_of(version) if case["file"].split("/")[-2] == operator.name]
    assert cases
    newer = NEWER_THAN_THE_DRAFT if version == "1.1" else {}
    disputed = {rule: count for rule, count in newer.items() if rule.startswith(f"{operator.name.upper()}.")}
    wrong, refused = [], {}
    for case in cases:
        findings = judge(read_graph((folder / case["file"]).read_bytes()), parse_target(case["target"])).findings
        verdict = verdict_of(findings)
        if case["expect"] == ["conforms"] and verdict != "conforms":
            (rule,) = {finding.rule for finding in findings}
            refused[rule] = refused.get(rule, 0) + 1
        elif verdict not in case["expect"] or (verdict == "violates" and not fails_for_its_reason(case, findings)):
            wrong.append((case["file"], [finding.rule for finding in findings]))
    assert wrong == []
    assert refused == disputed
