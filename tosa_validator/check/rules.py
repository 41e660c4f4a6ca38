"""The rules about a file as a whole."""

from tosa_validator.core.rules import Rule

UNREADABLE = Rule(
    "file.unreadable",
    "unreadable",
    "The file is a whole TFLite model, TOSA flatbuffer or MLIR text, within our limits.",
)
WRONG_ARGUMENT = Rule(
    "file.wrong-argument",
    "unreadable",
    "The input shapes and the signature suit the file, and your constraints run on it.",
)
NOTHING_TO_CHECK = Rule(
    "file.nothing-to-check",
    "undecided",
    "The file holds at least one model or graph that can be checked.",
    "Check a file that holds a TFLite model or a TOSA graph.",
)
