"""The rules that hold for a graph as a whole, rather than for one operator."""

from tosa_rules.tables import LEVEL_HINT
from tosa_validator.core.rules import Rule

EMPTY = Rule("graph.empty", "illegal", "A graph has at least one region.", "Give it an entry point.", acceptable=True)
OPERATOR = Rule(
    "graph.operator",
    "illegal",
    "Every operator is one that the target's version of TOSA defines.",
    "Express it with TOSA's operators.",
    acceptable=True,
)
CUSTOM_OPERATOR = Rule(
    "graph.custom-operator",
    "warning",
    "A CUSTOM operator is legal, but TOSA does not define what it does.",
    "Make sure that the device has it.",
)
UNDEFINED = Rule(
    "graph.undefined",
    "illegal",
    "Every tensor is an input of its own region, a constant, or computed in that region.",
    "Compute it first. A branch or loop sees only what is passed to it as an input.",
    acceptable=True,
)
ORDER = Rule(
    "graph.order",
    "illegal",
    "An operator comes after those whose results it reads, so there is no cycle.",
    "Put each operator after those that it reads from. A cycle needs a WHILE_LOOP or a variable.",
    acceptable=True,
)
REDEFINED = Rule(
    "graph.redefined",
    "illegal",
    "A tensor is defined once: as an input of its region, or as one operator's result.",
    "Give each result a tensor of its own.",
    acceptable=True,
)
RECURSION = Rule(
    "graph.recursion",
    "illegal",
    "No region holds itself, directly or through others.",
    "Use a WHILE_LOOP in place of recursion.",
    acceptable=True,
)
SHAPE_IN_SIGNATURE = Rule(
    "graph.shape-in-signature",
    "illegal",
    "A region's inputs and outputs are tensors, never shapes.",
    "Shapes are compile-time constants: give this one with a CONST_SHAPE where it is used.",
    acceptable=True,
)
TYPE = Rule(
    "graph.type",
    "illegal",
    "An operand that no type row covers has a type that the target has; an unused input, one of TOSA's.",
    "Use a type that the target has.",
    acceptable=True,
)
CONSTANT = Rule(
    "graph.constant",
    "illegal",
    "A constant has one value for each element.",
    "Give it one value for each element.",
    acceptable=True,
)
DIMENSION = Rule(
    "graph.dimension",
    "unpredictable",
    "Every dimension is at least 1.",
    "TOSA has no empty tensors: remove this one.",
    acceptable=True,
)
UNKNOWN_DIMENSION = Rule(
    "graph.unknown-dimension",
    "undecided",
    "Every rank and dimension is known.",
    "TOSA has only fixed shapes: pass --input-shape NAME=1x96x96x3 for each input, and the others are inferred.",
)
UNKNOWN_VALUE = Rule(
    "graph.unknown-value",
    "undecided",
    "The file holds the values of each constant that a rule needs.",
    "Write the graph with this constant's values in full, and check again.",
)
TOO_MANY_VALUES = Rule(
    "graph.too-many-values",
    "undecided",
    "The constants that a rule compares are few enough to read.",
    "Fold the constants beforehand.",
)
LEVEL_RANK = Rule(
    "graph.level-rank",
    "unpredictable",
    "A variable, or an input that no operator uses, has a rank of at most the level's MAX_RANK.",
    LEVEL_HINT,
    acceptable=True,
)
LEVEL_TENSOR_SIZE = Rule(
    "graph.level-tensor-size",
    "unpredictable",
    "A tensor takes fewer than 2^MAX_LOG2_SIZE bytes, at one or more for each element.",
    LEVEL_HINT,
    acceptable=True,
)
LEVEL_SHAPE_VALUE = Rule(
    "graph.level-shape-value",
    "unpredictable",
    "A shape's values fit a signed integer of MAX_LOG2_SIZE + 1 bits.",
    LEVEL_HINT,
    acceptable=True,
)
LEVEL_NESTING = Rule(
    "graph.level-nesting",
    "illegal",
    "At most MAX_NESTING control-flow operators lie one inside another.",
    LEVEL_HINT,
    acceptable=True,
)
VARIABLE_UNDECLARED = Rule(
    "graph.variable-undeclared",
    "unpredictable",
    "A variable is declared before it is read or written.",
    "Add a VARIABLE for it.",
    acceptable=True,
)
VARIABLE_REDECLARED = Rule(
    "graph.variable-redeclared",
    "unpredictable",
    "No two variables have the same name.",
    "Give each its own name.",
    acceptable=True,
)
VARIABLE_MISMATCH = Rule(
    "graph.variable-mismatch",
    "unpredictable",
    "A variable is read and written with the type and shape of its declaration.",
    "Read and write it with the type and shape of its declaration.",
    acceptable=True,
)
VARIABLE_UNWRITTEN = Rule(
    "graph.variable-unwritten",
    "unpredictable",
    "A variable with no initial value is written before it is read.",
    "Give the variable an initial_value, or write it first.",
    acceptable=True,
)
VARIABLE_MAYBE_UNWRITTEN = Rule(
    "graph.variable-maybe-unwritten",
    "warning",
    "A variable with no initial value is always written before a read.",
    "Give the variable an initial_value, or write it first.",
)


def is_about_types(rule_id: str) -> bool:
    """Whether a rule says that the target has no such operator or tensor for these element types."""
    owner, _, name = rule_id.partition(".")
    return rule_id == TYPE.id or (name == "types" and owner.isupper())
