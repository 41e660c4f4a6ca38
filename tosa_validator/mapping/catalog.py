"""The rules that mappings report."""

RULES = {
    "mapping.beyond-tosa": "TOSA cannot express the operator, or one of its types.",
    "mapping.custom-operator": "A custom operator has no meaning that TOSA could express.",
    "mapping.not-constant": "A shape or an axis depends on run-time data, and TOSA fixes these at compile time.",
    "mapping.not-mapped": "tosa-validator has no mapping for the operator in this form, though TOSA may allow one.",
    "mapping.not-checked": "The operator cannot be checked, because the shapes of its operands are not known.",
    "mapping.unknown-dimension": "An input has an unknown dimension other than its first.",
    "mapping.single-rounding": "The graph rounds once where TFLite rounds twice, so results may differ by a step.",
    "mapping.approximate": "The graph computes the operator in another way than TFLite, so results differ slightly.",
    "mapping.overflow": "At these scales, some inputs would overflow 32 bits and make the result unpredictable.",
    "mapping.stored-shape": "The shape that the file states for a result is not the one that its operands give.",
    "tflite.operands": "An operator's shapes, axes and options agree with each other.",
}
