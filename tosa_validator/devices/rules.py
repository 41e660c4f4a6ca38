"""The one rule that all devices share. Their own come from their descriptions."""

from tosa_validator.core.rules import Rule

UNDECIDED = Rule(
    "device.undecided",
    "undecided",
    "Each of the device's limits can be settled from the file.",
    "Give the operator fixed shapes and constant operands, or guard the limit with `when`.",
)
