"""The rules about what a program or a bundle holds besides its graphs and models."""

from tosa_validator.core.rules import Rule

CPU_OPERATORS = Rule(
    "pte.cpu-operators",
    "warning",
    "Every operator of a method was handed to a delegate. Those that were not are not TOSA, and are not checked.",
    "To learn why the partitioner left them, lower the model again with Python's logging at level INFO.",
)
OTHER_DELEGATE = Rule(
    "pte.other-delegate",
    "warning",
    "Every delegate holds a TOSA graph or a VGF file. What was compiled further, or for another backend, is not "
    "checked.",
    "To check that part of the model, lower it with TOSAPartitioner or VgfPartitioner.",
)
UNCHECKED_MEMBER = Rule(
    "bundle.unchecked-member",
    "undecided",
    "Every model or graph in a zip archive is a TFLite model. One in another format is not checked there.",
    "Unpack it, and check it on its own.",
)
UNKNOWN_SECTION = Rule(
    "bundle.unknown-section",
    "warning",
    "Every section of a LiteRT-LM bundle has a type that we know. Any other is checked only if it is a TFLite model.",
    "If it holds a model, update tosa-validator.",
)
