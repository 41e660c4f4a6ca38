"""The state that a graph keeps between calls."""

from dataclasses import dataclass, field

from tosa_validator.interpreter.arrays import Array


@dataclass
class Variables:
    """`values` has each variable that holds one, by name, and `declared` those that the present call has declared."""

    values: dict[str, Array] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
