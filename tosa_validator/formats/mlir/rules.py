"""The rules about MLIR text itself.

What breaks one of these is passed over by TOSA's rules, so few can be accepted.
"""

from tosa_validator.core.rules import Rule

OTHER_DIALECT = Rule(
    "mlir.other-dialect",
    "unmappable",
    "Each operation belongs to the TOSA dialect, but for modules, functions and their returns.",
    "Lower it to the TOSA dialect, or remove it.",
    acceptable=True,
)
UNDEFINED_VALUE = Rule(
    "mlir.undefined-value", "illegal", "Each value is defined before it is used.", "Define it first."
)
DUPLICATE_NAME = Rule(
    "mlir.duplicate-name",
    "illegal",
    "No value is defined twice, and no two functions of a module have the same name.",
    "Rename one of them.",
)
TYPE_MISMATCH = Rule(
    "mlir.type-mismatch",
    "illegal",
    "A value has the same type where it is defined, where it is used and in a signature. Tensors that an operator "
    "needs to be of one type do not differ in being unsigned or quantized.",
    "Give both the same type.",
)
TYPE = Rule(
    "mlir.type",
    "illegal",
    "Each value is a shape, or a tensor whose elements are stored as one of TOSA's types.",
    "Use one of TOSA's types.",
)
UNSIGNED = Rule(
    "mlir.unsigned",
    "illegal",
    "An unsigned tensor goes only where its sign cannot matter, or where an attribute states it.",
    "Make the tensor signless.",
    acceptable=True,
)
ATTRIBUTE = Rule(
    "mlir.attribute",
    "illegal",
    "Each attribute holds the kind of value that the specification gives it.",
    "Write the attribute as MLIR prints it.",
)
UNKNOWN_ATTRIBUTE = Rule(
    "mlir.unknown-attribute",
    "warning",
    "An attribute with no dialect in its name is one that the operator has.",
    "Correct its name, or remove it.",
)
CAPTURED_VALUE = Rule(
    "mlir.captured-value",
    "illegal",
    "A branch or a loop uses only its own arguments and results, not values from outside.",
    "Pass it as an operand of the COND_IF or WHILE_LOOP, or repeat a constant inside the region.",
    acceptable=True,
)
STRUCTURE = Rule(
    "mlir.structure",
    "illegal",
    "A region is one block that ends in its terminator, and only control flow has regions.",
    "Use COND_IF and WHILE_LOOP for control flow.",
)
INFERRED_DIMENSION = Rule(
    "mlir.inferred-dimension",
    "warning",
    "RESHAPE's shape has no -1, which MLIR infers and TOSA lacks.",
    "Write the size out.",
)
UNKNOWN_SIZE = Rule(
    "mlir.unknown-size",
    "undecided",
    "A size of -1 in a RESHAPE or a SLICE does not stand for an unknown dimension.",
    "Pass --input-shape for each input that has an unknown dimension.",
)
SEVERAL_TARGETS = Rule(
    "mlir.several-targets",
    "warning",
    "All the modules of a file state the same target.",
    "Check each module as a file.",
)
