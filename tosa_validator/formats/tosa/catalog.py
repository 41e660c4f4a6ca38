"""The rules about a .tosa file itself, for `explain`."""

RULES = {
    "tosa-file.undeclared-name": "Each name that an operator or a block uses is among that block's tensors or shapes.",
    "tosa-file.duplicate-name": "No two tensors or shapes of a block, and no two regions, have the same name.",
    "tosa-file.unknown-type": "Each tensor has an element type, or a block-scaled type, that TOSA defines.",
    "tosa-file.unknown-enum": "Each attribute that is an enum holds one of the enum's values.",
    "tosa-file.attribute-table": "An operator's attributes are stored in the table that belongs to that operator.",
    "tosa-file.short-data": "A constant, its scales and each bound of a CLAMP have as many bytes as their values take.",
    "tosa-file.missing-region": "The file has a block to run, and each region that an operator names has one.",
    "tosa-file.recursive-region": "No region contains itself, directly or through other regions.",
    "tosa-file.variable-mismatch": "Each block that repeats a variable gives it the same type and shape.",
    "tosa-file.newer-version": "The file states a later version of TOSA than the latest whose rules are known.",
}
