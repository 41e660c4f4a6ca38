"""The list of known failures, which has a line for each: its outcome, and then the case's name."""

import os
from collections.abc import Iterable, Mapping

from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.source import file_name, load
from tosa_validator.report.wording import printable
from tosa_validator.testing.results import FAILURES, Result

_HEADING = "# Known failures for `tosa-validate test`: an outcome, and the name of a case.\n"


def read_known_failures(path: str | os.PathLike[str]) -> dict[str, str]:
    """Returns the outcome of each case by its name, as `printable` spells that."""
    known: dict[str, str] = {}
    with naming(file_name(path)):
        for number, line in enumerate(bytes(load(path)).decode("utf-8-sig", "replace").splitlines(), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                outcome, *name = line.strip().split(maxsplit=1)
                if outcome not in FAILURES or not name:
                    raise UnreadableError(f"line {number} must be one of {', '.join(FAILURES)}, and then a case's name")
                known[name[0]] = outcome
    return known


def updated_list(known: Mapping[str, str], results: Iterable[Result]) -> str:
    """Returns the text of a list with these results' failures, and what is `known` of the cases that were not run."""
    now = {**known, **{printable(result.case.name): result.outcome for result in results}}
    return _HEADING + "".join(f"{now[name]:<9} {name}\n" for name in sorted(now) if now[name] in FAILURES)
