"""The rules of each TOSA version, generated from the specification, and the targets that select among them."""

from tosa_rules.loading import operator, operator_names, specification
from tosa_rules.target import Target, TargetError, parse_target, widest_target
from tosa_rules.versions import PRESETS, VERSIONS

__all__ = [
    "PRESETS",
    "VERSIONS",
    "Target",
    "TargetError",
    "operator",
    "operator_names",
    "parse_target",
    "specification",
    "widest_target",
]
