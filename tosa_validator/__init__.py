"""Check TFLite models and TOSA graphs against a TOSA target.

>>> report = validate("model.tflite", target="ethos-u85")
>>> report.verdict, report.requires, report.findings

Each name is imported when first used, so that the command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tosa_validator.version import __version__

if TYPE_CHECKING:
    from tosa_validator.check.exporting import ConformanceError
    from tosa_validator.check.library import constraint, export, supports
    from tosa_validator.check.options import Rounding
    from tosa_validator.compile.compiling import compile_model
    from tosa_validator.compile.result import CompileError, CompileResult
    from tosa_validator.core.errors import OutputError, RunError, UnreadableError, UsageError, ValidatorError
    from tosa_validator.core.findings import Finding, FindingKind, Location, Severity, SourceFrame, Verdict
    from tosa_validator.devices.user_constraints import NodeView, Operand
    from tosa_validator.engine.query import Support, offered_by
    from tosa_validator.fix.fixing import fix_model
    from tosa_validator.fix.result import Change, FixResult
    from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
    from tosa_validator.graph.user_built import literal
    from tosa_validator.interpreter.accuracy.expected import Expected, OutputAccuracy, WrongElement
    from tosa_validator.interpreter.accuracy.graphs import Accuracy
    from tosa_validator.interpreter.errors import LimitError, UnpredictableError
    from tosa_validator.report.causes import Cause
    from tosa_validator.report.exported import ExportReport
    from tosa_validator.report.operators import OperatorReport, OperatorStatus
    from tosa_validator.report.report import Report
    from tosa_validator.run.judging import expected_outputs, judge_outputs
    from tosa_validator.run.ports import Port
    from tosa_validator.run.running import Runner, run_model
    from tosa_validator.testing.backends import Refusal
    from tosa_validator.testing.cases import SuiteCase
    from tosa_validator.testing.library import assert_passes, suite_cases
    from tosa_validator.validating import assert_conforms, validate
    from tosa_validator.verify.result import OutputDifference, Parting, Verification
    from tosa_validator.verify.verifying import verify_model

__all__ = [
    "Accuracy",
    "Cause",
    "Change",
    "CompileError",
    "CompileResult",
    "ConformanceError",
    "Expected",
    "ExportReport",
    "Finding",
    "FindingKind",
    "FixResult",
    "Graph",
    "LimitError",
    "Location",
    "Node",
    "NodeView",
    "Operand",
    "OperatorReport",
    "OperatorStatus",
    "OutputAccuracy",
    "OutputDifference",
    "OutputError",
    "Parting",
    "Port",
    "Refusal",
    "Region",
    "Report",
    "Rounding",
    "RunError",
    "Runner",
    "Severity",
    "SourceFrame",
    "SuiteCase",
    "Support",
    "Tensor",
    "UnpredictableError",
    "UnreadableError",
    "UsageError",
    "ValidatorError",
    "Verdict",
    "Verification",
    "WrongElement",
    "__version__",
    "assert_conforms",
    "assert_passes",
    "compile_model",
    "constraint",
    "expected_outputs",
    "export",
    "fix_model",
    "judge_outputs",
    "literal",
    "offered_by",
    "run_model",
    "suite_cases",
    "supports",
    "validate",
    "verify_model",
]

_MODULES = {
    "check.exporting": ("ConformanceError",),
    "check.library": ("constraint", "export", "supports"),
    "check.options": ("Rounding",),
    "core.errors": ("OutputError", "RunError", "UnreadableError", "UsageError", "ValidatorError"),
    "compile.compiling": ("compile_model",),
    "compile.result": ("CompileError", "CompileResult"),
    "core.findings": ("Finding", "FindingKind", "Location", "Severity", "SourceFrame", "Verdict"),
    "devices.user_constraints": ("NodeView", "Operand"),
    "engine.query": ("Support", "offered_by"),
    "fix.fixing": ("fix_model",),
    "fix.result": ("Change", "FixResult"),
    "graph.user_built": ("literal",),
    "graph.nodes": ("Graph", "Node", "Region", "Tensor"),
    "interpreter.errors": ("LimitError", "UnpredictableError"),
    "interpreter.accuracy.expected": ("Expected", "OutputAccuracy", "WrongElement"),
    "interpreter.accuracy.graphs": ("Accuracy",),
    "run.judging": ("expected_outputs", "judge_outputs"),
    "run.ports": ("Port",),
    "run.running": ("Runner", "run_model"),
    "report.causes": ("Cause",),
    "report.exported": ("ExportReport",),
    "report.operators": ("OperatorReport", "OperatorStatus"),
    "report.report": ("Report",),
    "testing.backends": ("Refusal",),
    "testing.cases": ("SuiteCase",),
    "testing.library": ("assert_passes", "suite_cases"),
    "validating": ("assert_conforms", "validate"),
    "verify.verifying": ("verify_model",),
    "verify.result": ("OutputDifference", "Parting", "Verification"),
}

# Hidden from type checkers, which would otherwise take any misspelt name for an attribute.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
