"""The library's `validate`. It stands above the packages, since with `vela` a check also compiles the model."""

from typing import Unpack

from tosa_validator.check.checking import check
from tosa_validator.check.library import Given, device_of, name_of, open_source
from tosa_validator.check.options import CheckKeywords, Options, spelling_out_keywords
from tosa_validator.check.sources import naming
from tosa_validator.report.report import Report


@spelling_out_keywords
def validate(source: Given, target: str | None = None, **options: Unpack[CheckKeywords]) -> Report:
    """Check a TFLite model or a TOSA graph: a path, bytes, a binary file or a Graph.

    With no `target`, every profile and extension is allowed, and `requires` says which are needed. `accept` takes
    rule ids, and `accept_custom` the codes of custom operators, whose findings are not to count. `accept_operator`
    does the same for operators, by type or by position, and `accept_io` for the conversions at a model's inputs and
    outputs. `constraints` are the caller's own: see `constraint`. `part` picks one model or graph of a file that
    holds several. With `exact`, a device gets no quicker form that differs from TFLite. With `vela`, the
    model is compiled as `compile_model` does it, for the board that the options describe, and `report.vela` says how.

    Raises UnreadableError if the source cannot be read, and UsageError if another argument is wrong.
    """
    valid, device = Options.validated(options), device_of(target)
    adviser = None
    if valid.vela:
        from tosa_validator.compile.advice import adviser_for  # It loads numpy.

        adviser = adviser_for([device], valid)
    with naming(name_of(source)):
        return check(open_source(source), device, valid, adviser=adviser)[0]


@spelling_out_keywords
def assert_conforms(source: Given, target: str | None = None, **options: Unpack[CheckKeywords]) -> Report:
    """Calls `validate` for a test, and raises AssertionError with the text report unless the source conforms."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = validate(source, target, **options)
    if not report.conforms:
        raise AssertionError(str(report))
    return report
