"""Check TFLite models and TOSA graphs against a TOSA target.

>>> report = validate("model.tflite", target="ethos-u85")
>>> report.verdict, report.requires, report.findings

Each name is imported when first used, so that the command loads only what it needs.
"""

from tosa_validator.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tosa_validator.api import assert_conforms, export, validate
    from tosa_validator.built_graphs import literal
    from tosa_validator.errors import ConformanceError, OutputError, UnreadableError, UsageError, ValidatorError
    from tosa_validator.findings import Finding, Location
    from tosa_validator.graph import Graph, Node, Region, Tensor
    from tosa_validator.operator_reports import OperatorReport
    from tosa_validator.query import Support, offered_by, supports
    from tosa_validator.report import Report
    from tosa_validator.user_constraints import NodeView, Operand, constraint

__all__ = [
    "ConformanceError",
    "Finding",
    "Graph",
    "Location",
    "Node",
    "NodeView",
    "Operand",
    "OperatorReport",
    "OutputError",
    "Region",
    "Report",
    "Support",
    "Tensor",
    "UnreadableError",
    "UsageError",
    "ValidatorError",
    "__version__",
    "assert_conforms",
    "constraint",
    "export",
    "literal",
    "offered_by",
    "supports",
    "validate",
]

# The modules that define those names, cheapest first.
_MODULES = (
    "errors", "findings", "graph", "report", "api", "operator_reports", "built_graphs", "user_constraints", "query",
)  # fmt: skip

# Hidden from type checkers, which would otherwise take any misspelt name for an attribute.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name in __all__:
            for module_name in _MODULES:
                module = __import__(f"{__name__}.{module_name}", fromlist=[name])
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return list(__all__)
