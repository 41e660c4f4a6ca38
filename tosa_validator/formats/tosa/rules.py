"""The rules about a .tosa file itself.

What breaks one of these is passed over by TOSA's rules, so none can be accepted.
"""

from tosa_validator.core.rules import Rule

UNDECLARED_NAME = Rule(
    "tosa-file.undeclared-name",
    "illegal",
    "Each name that an operator or a block uses is among that block's tensors or shapes.",
    "Declare it in the block.",
)
DUPLICATE_NAME = Rule(
    "tosa-file.duplicate-name",
    "illegal",
    "No two tensors or shapes of a block, and no two regions, have the same name.",
    "Rename one of the two.",
)
UNKNOWN_TYPE = Rule(
    "tosa-file.unknown-type",
    "illegal",
    "Each tensor has an element type, or a block-scaled type, that TOSA defines.",
    "Give the tensor one of TOSA's types.",
)
UNKNOWN_ENUM = Rule(
    "tosa-file.unknown-enum",
    "illegal",
    "Each attribute that is an enum holds one of the enum's values.",
    "Use one of the enum's values.",
)
ATTRIBUTE_TABLE = Rule(
    "tosa-file.attribute-table",
    "illegal",
    "An operator's attributes are stored in the table that belongs to that operator.",
    "Give the operator its own attribute table.",
)
SHORT_DATA = Rule(
    "tosa-file.short-data",
    "illegal",
    "A constant, its scales and each bound of a CLAMP have as many bytes as their values take.",
    "Store the bound in the type of the input.",
)
MISSING_REGION = Rule(
    "tosa-file.missing-region",
    "illegal",
    "The file has a block to run, and each region that an operator names has one.",
    "Add the region, or correct the name.",
)
RECURSIVE_REGION = Rule(
    "tosa-file.recursive-region",
    "illegal",
    "No region contains itself, directly or through other regions.",
    "TOSA has no recursion: use a loop.",
)
VARIABLE_MISMATCH = Rule(
    "tosa-file.variable-mismatch",
    "illegal",
    "Each block that repeats a variable gives it the same type and shape.",
    "Give it one type and shape in every block.",
)
NEWER_VERSION = Rule(
    "tosa-file.newer-version",
    "warning",
    "The file states a later version of TOSA than the latest whose rules are known.",
    "What later versions added is reported as illegal: update tosa-validator.",
)
