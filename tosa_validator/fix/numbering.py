"""A fix removes operators, so the others move up. The user still knows them by their numbers in the original."""

from dataclasses import replace

from tosa_validator.check.options import Options
from tosa_validator.core.findings import Finding
from tosa_validator.fix.editing import Editor
from tosa_validator.report.report import Report


def options_after(editor: Editor, options: Options) -> Options:
    """The options for the changed model, which states its shapes itself."""
    now = {
        (subgraph.index, editor.origins.get(op)): (subgraph.index, at)
        for subgraph in editor.model.subgraphs
        for at, op in enumerate(subgraph.operators)
    }
    gone = {(op.location.scope, at) for op, at in editor.origins.items()} - now.keys()
    accepted = frozenset(
        each if isinstance(each, str) else now.get(each, each) for each in options.accept_operator if each not in gone
    )
    return replace(options, input_shapes={}, default_shapes={}, accept_operator=accepted)


def what_is_left(editor: Editor, changed: Report, original: Report | None) -> Report:
    """The original's report without what the changes cure, so that its numbers and its advice fit the user's file.

    If that would leave out an error, or there is no such report, it is the changed model's own.
    """

    def key(finding: Finding, is_changed: bool) -> object:
        at = finding.location
        if at is None or at.index is None:
            return finding.rule, at
        op = editor.model.subgraphs[at.scope].operators[at.index] if is_changed else None
        return at.scope, editor.origins.get(op) if op else at.index, finding.severity

    if original is not None:
        left = {key(finding, True): finding.severity for finding in changed.findings}
        errors = {place for place, severity in left.items() if severity == "error"}
        if errors <= {key(finding, False) for finding in original.findings if finding.severity == "error"}:
            original.findings = tuple(finding for finding in original.findings if key(finding, False) in left)
            kept = set(original.findings)
            causes = (
                replace(cause, findings=tuple(filter(kept.__contains__, cause.findings))) for cause in original.causes
            )
            original.causes = tuple(cause for cause in causes if cause.findings)
            return original
    changed.assumptions += ("the changes are made, so operators may have other numbers than in the file",)
    return changed
