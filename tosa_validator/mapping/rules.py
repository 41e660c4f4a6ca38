"""The rules that mappings report."""

from tosa_validator.core.rules import Rule

BEYOND_TOSA = Rule(
    "mapping.beyond-tosa",
    "unmappable",
    "TOSA cannot express the operator, or one of its types.",
    "Rewrite this part of the model with other operators, or run it outside.",
    acceptable=True,
)
CUSTOM_OPERATOR = Rule(
    "mapping.custom-operator",
    "unmappable",
    "A custom operator has no meaning that TOSA could express.",
    "Rewrite it with builtin operators, or run it outside.",
    acceptable=True,
)
NOT_CONSTANT = Rule(
    "mapping.not-constant",
    "unmappable",
    "A shape or an axis depends on run-time data, and TOSA fixes these at compile time.",
    "Make it a constant, or export the model with fixed shapes.",
    acceptable=True,
)
NOT_MAPPED = Rule(
    "mapping.not-mapped",
    "unmappable",
    "tosa-validator has no mapping for the operator in this form, though TOSA may allow one.",
    "Rewrite this part of the model with other operators.",
    acceptable=True,
)
NOT_CHECKED = Rule(
    "mapping.not-checked",
    "undecided",
    "The operator cannot be checked, because the shapes of its operands are not known.",
    "Settle the findings before this one.",
)
UNKNOWN_DIMENSION = Rule(
    "mapping.unknown-dimension",
    "undecided",
    "An input has an unknown dimension other than its first.",
    "Pass --input-shape, with a size for each unknown dimension.",
)
SINGLE_ROUNDING = Rule(
    "mapping.single-rounding",
    "warning",
    "The graph rounds once where TFLite rounds twice, so results may differ by a step.",
    "Add doubleround to the target. --rounding single accepts this, and --rounding double forbids it.",
)
APPROXIMATE = Rule(
    "mapping.approximate",
    "warning",
    "The graph computes the operator in another way than TFLite, so results differ slightly.",
    "Check the accuracy of the exported graph, or write the normalization with other operators.",
)
CLOSE_FORM = Rule(
    "mapping.close-form",
    "warning",
    "The device gets a form of the operator that is several times quicker, and differs slightly from TFLite's.",
    "Pass --exact for the slower form that computes just what TFLite does.",
    minor=True,
)
COSTLY_LOOK_UP = Rule(
    "mapping.costly-look-up",
    "warning",
    "On a device, no floating-point section becomes a GATHER from a large table, which reads one element at a time.",
    "Have the quantization cover the operator, or use other operators there.",
)
OVERFLOW = Rule(
    "mapping.overflow",
    "warning",
    "At these scales, some inputs would overflow 32 bits and make the result unpredictable.",
    "Check that calibration gave its result a wide enough range.",
)
STORED_SHAPE = Rule(
    "mapping.stored-shape",
    "warning",
    "The shape that the file states for a result is not the one that its operands give.",
    "LiteRT does the same. TFLite Micro trusts the file, so convert the model again.",
)
KERNEL_FAULT = Rule(
    "mapping.kernel-fault",
    "warning",
    "A runtime's kernel gives wrong results for the operator in this form, so the model may not match its graph.",
    "Convert the model again without this form. `tosa-validate verify` shows whether your own inputs are affected.",
)
RUNTIMES_DISAGREE = Rule(
    "mapping.runtimes-disagree",
    "warning",
    "LiteRT and TFLite Micro give results that are more than a step apart. The graph follows LiteRT.",
    "If the model also runs in TFLite Micro, check its accuracy there.",
)
