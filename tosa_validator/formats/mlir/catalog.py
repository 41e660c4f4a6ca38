"""The rules about MLIR text itself, for `explain`."""

RULES = {
    "mlir.other-dialect": "Each operation belongs to the TOSA dialect, but for modules, functions and their returns.",
    "mlir.undefined-value": "Each value is defined before it is used.",
    "mlir.duplicate-name": "No value is defined twice, and no two functions of a module have the same name.",
    "mlir.type-mismatch": "A value has the same type where it is defined, where it is used and in a signature.",
    "mlir.type": "Each value is a shape, or a tensor whose elements are stored as one of TOSA's types.",
    "mlir.unsigned": "An unsigned tensor goes only where its sign cannot matter, or where an attribute states it.",
    "mlir.attribute": "Each attribute holds the kind of value that the specification gives it.",
    "mlir.unknown-attribute": "An attribute with no dialect in its name is one that the operator has. A warning.",
    "mlir.captured-value": "A branch or a loop uses only its own arguments and results, not values from outside.",
    "mlir.structure": "A region is one block that ends in its terminator, and only control flow has regions.",
    "mlir.inferred-dimension": "RESHAPE's shape has no -1, which MLIR infers and TOSA lacks. A warning.",
    "mlir.unknown-size": "A size of -1 in a RESHAPE or a SLICE does not stand for an unknown dimension.",
    "mlir.several-targets": "All the modules of a file state the same target. A warning.",
}
