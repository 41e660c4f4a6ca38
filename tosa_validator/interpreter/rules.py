"""The requirements on the values that a graph meets as it runs. `spec/run-time.toml` ties each to the specification."""

from tosa_validator.core.rules import Rule

OVERFLOW = Rule(
    "run.overflow",
    "unpredictable",
    "Every integer result fits its type, and so does every partial sum, in the specification's order.",
    "Scale the operands down, or use a wider type.",
)
DIVISOR = Rule(
    "run.divisor",
    "unpredictable",
    "No integer is divided by zero.",
    "Replace the zeros, and SELECT the result that you want for them.",
)
SHIFT_RANGE = Rule(
    "run.shift-range",
    "unpredictable",
    "A shift is less than its type's width and not negative. RESCALE's is from 2 to 62, and MUL's is 0 unless for i32.",
    "Clamp the amounts, or CAST to a wider type first.",
)
MULTIPLIER = Rule(
    "run.multiplier",
    "unpredictable",
    "No multiplier of a RESCALE is negative.",
    "Scale by the magnitude, and NEGATE separately.",
)
SCALED_RANGE = Rule(
    "run.scaled-range",
    "unpredictable",
    "A value that is scaled by a 32-bit multiplier fits a signed integer as wide as its shift.",
    "Clamp the value first, or use a larger shift.",
)
TABLE_SLOPE = Rule(
    "run.table-slope",
    "unpredictable",
    "The two entries of an i16 table that an input falls between differ by an i16 amount.",
    "Spread the step over more entries, or keep inputs away from it.",
)
INDEX_RANGE = Rule(
    "run.index-range",
    "unpredictable",
    "Every row that an index gathers or scatters exists.",
    "Clamp the indices, and count each from 0; TOSA has no negative indices.",
)
INDEX_REPEATED = Rule(
    "run.index-repeated",
    "unpredictable",
    "A SCATTER writes no row twice.",
    "Write each row at most once, with several SCATTERs if need be.",
)
POWER_DOMAIN = Rule(
    "run.power-domain",
    "unpredictable",
    "POW's operands are finite, its base is not negative, and a base of zero has a positive exponent.",
    "Raise the magnitude and restore the sign, or use MUL for a whole power.",
)
NAN_TO_INTEGER = Rule(
    "run.nan-to-integer",
    "unpredictable",
    "No NaN is cast to an integer.",
    "SELECT a number in place of the NaN before the CAST.",
)
SHAPE_DOMAIN = Rule(
    "run.shape-domain",
    "unpredictable",
    "A shape's dividend or exponent is not negative, and its divisor or the argument of its logarithm is at least 1.",
    "Bound the value from below with MAX_SHAPE.",
)
VARIABLE_UNWRITTEN = Rule(
    "run.variable-unwritten",
    "unpredictable",
    "A variable has a value when it is read.",
    "Give it an initial value, or write it first.",
)
VARIABLE_REDECLARED = Rule(
    "run.variable-redeclared",
    "unpredictable",
    "One call of a graph declares a variable once.",
    "Move the VARIABLE out of the loop.",
)
OPERAND_VALUE = Rule(
    "run.operand-value",
    "illegal",
    "A zero point, a row count or a shape that is only known at run time obeys the rules for a constant one.",
    "Give the operand a value that `check` would accept as a constant.",
)
