"""The rules about a .vgf file and a SPIR-V module themselves."""

from tosa_validator.core.rules import Rule

SHADER = Rule(
    "vgf.shader",
    "warning",
    "Each step of the file is a graph. A shader is not TOSA, so it is named and not checked.",
    "Make sure that the device can run it.",
)
NO_CODE = Rule(
    "vgf.no-code",
    "undecided",
    "The file holds the code of each graph that it runs.",
    "Write the file again with the module's code in it.",
)
CONSTANT = Rule(
    "vgf.constant",
    "illegal",
    "The file gives each constant of a graph as many bytes as its values take.",
    "Write the file again.",
)
RESOURCE = Rule(
    "vgf.resource",
    "illegal",
    "Each input and output of a graph has the shape of the resource that the file binds to it.",
    "Write the file again.",
)
OTHER_INSTRUCTION = Rule(
    "spirv.other-instruction",
    "unmappable",
    "Each instruction of a graph is one of TOSA's operators.",
    "Express it with TOSA's operators, or accept this rule if the device has it.",
    acceptable=True,
)
NO_WEIGHTS = Rule(
    "spirv.no-weights",
    "warning",
    "The file holds the values of the graph's constants. A bare SPIR-V module leaves out the large ones.",
    "To check or export the values too, use the .vgf that the module belongs to.",
)
OPERAND = Rule(
    "spirv.operand",
    "illegal",
    "Each input of an operator is a tensor, and each attribute is a constant of the type that the operator takes.",
    "Write the module again.",
)
INTERFACE = Rule(
    "spirv.interface",
    "illegal",
    "A graph reads its inputs, and sets each of its outputs once, with the types that it declares.",
    "Write the module again.",
)
WIDE_VALUE = Rule(
    "spirv.wide-value",
    "illegal",
    "A constant of 64-bit integers, which is how SPIR-V stores i48, has values that fit 48 bits.",
    "Keep the values within 48 bits.",
)
