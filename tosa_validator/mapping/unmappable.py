"""The operators that have no mapping: why not, and what to do about it."""

from __future__ import annotations

from tosa_validator.formats.ethos_u import npu_of_operator
from tosa_validator.formats.tflite.model import Operator
from tosa_validator.mapping.refusals import BeyondTosa, CustomOperator, NotMapped, Refusal

_CONVERT_AGAIN = "Convert the model again, from its source."
_RUN_OUTSIDE = "End the model before this step, and do it in the application."
_TEXT_OUTSIDE = "Handle text outside the model, and give it numbers."
_UNCOMPILED = "Check the model as it was before it was compiled."

# Each is (operators, the kind of refusal, what that takes for its reason, the hint).
_DECLARATIONS: tuple[tuple[str, type[BeyondTosa | NotMapped], str, str], ...] = (
    (
        "UNIQUE WHERE",
        BeyondTosa,
        "the shape of its result depends on run-time data, and TOSA fixes shapes at compile time",
        "Keep a fixed shape and use a mask, with SELECT_V2.",
    ),
    (
        "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE",
        BeyondTosa,
        "its table holds strings, and TOSA has no type for them",
        "Do the look-up outside the model, and give it numbers.",
    ),
    ("SKIP_GRAM", BeyondTosa, "it splits strings, and TOSA has no type for them", _TEXT_OUTSIDE),
    (
        "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
        BeyondTosa,
        "TOSA has no source of random numbers",
        "Draw the numbers outside the model, and make them an input.",
    ),
    (
        "DELEGATE",
        BeyondTosa,
        "it stands for work that a delegate took over, which the file does not describe",
        "Check the model as it was before the delegate was applied.",
    ),
    (
        "CALL CONCAT_EMBEDDINGS PLACEHOLDER_FOR_GREATER_OP_CODES",
        NotMapped,
        "an operator that no TFLite runtime defines",
        _CONVERT_AGAIN,
    ),
    ("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", NotMapped, "non-maximum suppression", _RUN_OUTSIDE),
    ("HASHTABLE_LOOKUP", NotMapped, "a look-up by key", "Number the keys from 0, and use GATHER."),
    ("LSH_PROJECTION", NotMapped, "locality-sensitive hashing", "Hash outside the model, and give it the result."),
    (
        "EMBEDDING_LOOKUP_SPARSE",
        NotMapped,
        "a look-up with sparse indices",
        "Pad the indices to a fixed length, and use GATHER, MUL and SUM.",
    ),
    ("STABLEHLO_SORT", NotMapped, "sorting with a comparator", "Use TOPK_V2, or sort outside the model."),
    (
        "STABLEHLO_RNG_BIT_GENERATOR",
        NotMapped,
        "the Philox and ThreeFry generators",
        "Draw the bits outside the model, and make them an input.",
    ),
    (
        "STABLEHLO_CUSTOM_CALL",
        BeyondTosa,
        "it calls code outside the model, whose meaning TOSA cannot know",
        "Rewrite it with builtin operators, or as a composite with a decomposition.",
    ),
)
DECLARED = {name: (kind, why, hint) for names, kind, why, hint in _DECLARATIONS for name in names.split()}

# The code of the one operator that a compiler leaves, and what it has compiled for.
_COMPILED = {
    "ethos-u": "Ethos-U, by Vela",
    "edgetpu-custom-op": "the Edge TPU",
    **dict.fromkeys(("DISPATCH_OP", "NeutronGraph", "vsi-npu"), "an NPU"),
}
_ANY_CUSTOM = "has no definition that TOSA could express", "Rewrite it with builtin operators, or run it outside."
# Each is (how the codes begin, what such an operator is, the hint).
_KNOWN_CUSTOM = (
    (
        ("TFLite_Detection_PostProcess",),
        "is detection post-processing: it decodes boxes and suppresses those that overlap",
        "Export the model without post-processing, and do that in the application.",
    ),
    (("PosenetDecoderOp",), "is post-processing: it decodes poses from heat maps", _RUN_OUTSIDE),
    (
        ("Flex",),
        "is a TensorFlow operator that runs through the Flex delegate",
        "Convert without SELECT_TF_OPS, and rewrite what the converter then refuses.",
    ),
    (
        ("tftext:", "TFText>", "TFSentencepiece", "RaggedTensorToTensor"),
        "is a TensorFlow Text operator, for strings and ragged tensors",
        _TEXT_OUTSIDE,
    ),
    (
        ("Signal", "AudioMicrofrontend", "AudioSpectrogram", "Mfcc"),
        "is part of an audio front end",
        "Compute the features in the application, and give them to the model.",
    ),
    (
        ("Convolution2DTransposeBias",),
        "is MediaPipe's transposed convolution",
        "Convert the model again: the builtin TRANSPOSE_CONV takes a bias.",
    ),
    (
        (
            "Landmarks2TransformMatrix", "LiteRtMaxUnpooling2D", "MaxPoolingWithArgmax2D", "MaxUnpooling2D",
            "Resampler", "TransformLandmarks", "TransformTensorBilinear",
        ),
        "is one of MediaPipe's own operators",
        "Use a version of the model that has builtin operators only.",
    ),
)  # fmt: skip


def refusal_for(operator: Operator) -> Refusal:
    """Why an operator that has no mapping has none."""
    if operator.type == "CUSTOM":
        return _refusal_of_custom(operator)
    if operator.type == "STABLEHLO_CUSTOM_CALL":
        _, why, hint = DECLARED[operator.type]
        return BeyondTosa(f"{why}: {operator.options['call_target_name']!r}", hint)
    return refusal_of_builtin(operator.type)


def refusal_of_builtin(builtin: str) -> Refusal:
    if builtin == "CUSTOM":
        return CustomOperator(f"a custom operator {_ANY_CUSTOM[0]}", _ANY_CUSTOM[1])
    if builtin in DECLARED:
        kind, why, hint = DECLARED[builtin]
        return kind(why, hint)
    return NotMapped(
        f"the operator code {builtin.removeprefix('UNKNOWN_')}, which is not in the schema that it knows",
        "Update tosa-validator, or convert the model with an older converter.",
    )


def compiled_for(operator: Operator) -> str | None:
    """What a compiler made this operator for, if one did."""
    code = operator.custom_code or ""
    device = next((device for start, device in _COMPILED.items() if code.startswith(start)), None)
    return npu_of_operator(operator) or device


def _refusal_of_custom(operator: Operator) -> Refusal:
    code = operator.custom_code or ""
    if device := compiled_for(operator):
        return CustomOperator(f"the custom operator '{code}' is a model already compiled for {device}", _UNCOMPILED)
    what, hint = next(((what, hint) for starts, what, hint in _KNOWN_CUSTOM if code.startswith(starts)), _ANY_CUSTOM)
    return CustomOperator(f"the custom operator '{code}' {what}", hint)
