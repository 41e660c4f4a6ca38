"""The rules about a file as a whole."""

from tosa_validator.core.rules import Rule
from tosa_validator.mapping.rules import COSTLY_LOOK_UP

UNREADABLE = Rule(
    "file.unreadable",
    "unreadable",
    "The file is a whole model, graph, program or bundle in a format that we read, within our limits.",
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
PLACEHOLDER_SHAPES = Rule(
    "model.placeholder-shapes",
    "warning",
    "A model with open dimensions stores the shapes that it computes, since Vela and TFLite Micro trust them.",
    "Convert it with a fixed batch, or pin its shapes with `tosa-validate fix`.",
)
DESTROYED_TENSOR = Rule(
    "model.destroyed-tensor",
    "warning",
    "No result has a scale so large that the whole range of an operand falls within one step, or in a join, a few.",
    "Keep values of very different sizes out of one tensor, and quantize the model again.",
)
DIAGNOSED_WARNINGS = (PLACEHOLDER_SHAPES.id, DESTROYED_TENSOR.id, COSTLY_LOOK_UP.id)
NOT_COMPILED = Rule(
    "device.not-compiled",
    "illegal",
    "With --vela, Vela compiles the graph of a file that meets all the device's limits.",
    "The device's description lacks a limit, or this Vela is another version. Please report it, with the file.",
)
