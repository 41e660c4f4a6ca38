"""Why a file does not fit, in its author's terms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from tosa_validator.core.findings import Finding, Location


@dataclass(slots=True, unsafe_hash=True)
class Cause:
    """One reason behind some of a report's `findings`.

    `id` is stable, and `tosa-validate explain` describes it. `culprits` are the operators or tensors to change, which
    may not be those that fail. `advice` says how, and `code` has any lines of Python that it speaks of. `command` is
    a `tosa-validate fix` that does it instead, and is given only if that leaves nothing wrong.
    """

    id: str
    summary: str
    culprits: tuple[Location, ...]
    findings: tuple[Finding, ...]
    advice: str
    code: tuple[str, ...] = ()
    command: str | None = None

    @property
    def severity(self) -> Literal["error", "warning"]:
        """`error` if it keeps the file from conforming, else `warning`."""
        return "error" if any(finding.severity == "error" for finding in self.findings) else "warning"
