import pytest

from tosa_validator import validate
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.mapping import registry
from tosa_validator.mapping.support import describe
from tosa_validator.mapping.unmappable import DECLARED


def only_finding(add_operator):
    m = ModelBuilder()
    add_operator(m, [m.input("FLOAT32", (2,))], [m.output("FLOAT32", (2,))])
    report = validate(m.build())
    assert report.verdict == "unmappable"
    [finding] = report.findings
    return finding


def test_every_builtin_is_either_mapped_or_declared_and_none_is_both():
    mapped = [builtin for builtin in BUILTIN_OPERATORS if registry.find(builtin)]
    assert sorted([*mapped, *DECLARED, "CUSTOM"]) == sorted(BUILTIN_OPERATORS)


def test_every_builtin_is_described_in_a_sentence_and_each_refusal_has_a_hint():
    for builtin in BUILTIN_OPERATORS:
        support = describe(builtin)
        assert support.text.endswith("."), builtin
        assert support.text != "Mapped.", builtin
        assert bool(support.hint) != support.mapped, builtin


@pytest.mark.parametrize(
    ("builtin", "rule"), [("WHERE", "mapping.beyond-tosa"), ("NON_MAX_SUPPRESSION_V4", "mapping.not-mapped")]
)
def test_a_refusal_says_who_falls_short(builtin, rule):
    assert only_finding(lambda m, *operands: m.op(builtin, *operands)).rule == rule


def test_a_custom_call_is_named():
    finding = only_finding(lambda m, *operands: m.op("STABLEHLO_CUSTOM_CALL", *operands, call_target_name="my_kernel"))
    assert "'my_kernel'" in finding.detail


def test_an_unknown_code_is_named():
    assert "9999" in only_finding(lambda m, *operands: m.op(9999, *operands)).detail


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("TFLite_Detection_PostProcess", "detection post-processing"),
        ("FlexErf", "Flex delegate"),
        ("tftext:WhitespaceTokenizer", "TensorFlow Text"),
        ("SignalRfft", "audio front end"),
        ("MaxUnpooling2D", "MediaPipe"),
        ("ethos-u", "compiled for Ethos-U"),
        ("edgetpu-custom-op", "compiled for the Edge TPU"),
        ("DISPATCH_OP", "compiled for an NPU"),
        ("Mystery", "no definition"),
    ],
)
def test_a_custom_operator_is_named_and_recognised(code, words):
    finding = only_finding(lambda m, *operands: m.custom(code, *operands))
    assert (finding.rule, finding.location.operator) == ("mapping.custom-operator", code)
    assert words in finding.detail
