"""Why a file does not fit, in its author's terms."""

from __future__ import annotations

from typing import Literal

from tosa_validator.core.findings import Finding, Location, Record


class Cause(Record):
    """One reason behind some of a report's `findings`.

    `id` is stable, and `tosa-validate explain` describes it. `culprits` are the operators or tensors to change, which
    may not be those that fail. `advice` says how, and `code` has any lines of Python that it speaks of. `command` is
    a `tosa-validate fix` that does it instead, and is given only if that leaves nothing wrong.
    """

    __slots__ = ("id", "summary", "culprits", "findings", "advice", "code", "command")

    def __init__(
        self,
        id: str,
        summary: str,
        culprits: tuple[Location, ...],
        findings: tuple[Finding, ...],
        advice: str,
        code: tuple[str, ...] = (),
        command: str | None = None,
    ) -> None:
        self.id = id
        self.summary = summary
        self.culprits = culprits
        self.findings = findings
        self.advice = advice
        self.code = code
        self.command = command

    @property
    def severity(self) -> Literal["error", "warning"]:
        """`error` if it keeps the file from conforming, else `warning`."""
        return "error" if any(finding.severity == "error" for finding in self.findings) else "warning"
