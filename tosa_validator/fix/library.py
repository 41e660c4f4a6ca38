"""`fix_model`."""

import os
from collections.abc import Iterable

from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.library import Given, device_of, name_of, open_source
from tosa_validator.check.options import GivenShapes, Options, Rounding, several
from tosa_validator.check.sources import naming
from tosa_validator.core.errors import require_type
from tosa_validator.devices.user_constraints import Constraint
from tosa_validator.fix.result import FixResult
from tosa_validator.fix.run import Cut, fix_source, require_model_name


def fix_model(
    source: Given,
    output: str | os.PathLike[str],
    target: str | None = None,
    *,
    input_shapes: GivenShapes | None = None,
    keep_run: int | str | None = None,
    cut_after: Iterable[int | str] = (),
    rounding: Rounding | None = None,
    exact: bool = False,
    signature: str | None = None,
    accept: Iterable[str] = (),
    accept_custom: Iterable[str] = (),
    accept_io: bool = False,
    accept_operator: Iterable[str | int] | int = (),
    constraints: Iterable[Constraint] = (),
) -> FixResult:
    """Write a TFLite model that does the same arithmetic as `source`, and conforms to the target.

    Conversions at the inputs and outputs move to the host, int64 becomes int32 and open shapes are pinned, each only
    where it is needed. `keep_run` keeps the run of fitting operators that holds this operator, or the `"largest"`.
    `cut_after` ends the model at these operators. An operator goes by its number, or by the name of its result.

    Raises ConformanceError, whose report says what is left, if the result would not conform, and OutputError if the
    write fails. Either way `output` is left as it was. The other arguments and errors are those of `validate`.
    """
    require_type(output, str | os.PathLike, "the output is a path")
    require_model_name(output)
    options = Options(
        input_shapes=input_shapes,
        rounding=rounding,
        exact=exact,
        signature=signature,
        accept=accept,
        accept_custom=accept_custom,
        accept_io=accept_io,
        accept_operator=accept_operator,
        constraints=constraints,
    )
    cut = Cut(keep_run, several(cut_after))
    device = device_of(target)
    with naming(name_of(source)):
        result = fix_source(open_source(source), output, device, options, cut)
        report = result.report
        if not report.conforms:
            raise ConformanceError(f"nothing was written, since {report.file} would still not conform", report)
    return result
