"""The report as JSON."""

import json
from dataclasses import asdict
from math import isfinite

from tosa_validator.testing.reports.summary import Summary
from tosa_validator.testing.results import Result, Verdict
from tosa_validator.version import __version__


def render(summary: Summary) -> str:
    groups = [
        {
            "operator": x.operator,
            "outcome": x.outcome,
            "cause": x.cause,
            "cases": [each.case.name for each in x.results],
        }
        for x in summary.groups
    ]
    document = {
        "version": __version__,
        "folder": summary.folder,
        "backend": summary.backend,
        "counts": summary.counts,
        "news": len(summary.news),
        "stale": summary.stale,
        "groups": groups,
        "cases": [_case(summary, result) for result in summary.results],
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _case(summary: Summary, result: Result) -> dict[str, object]:
    shrunk = result.shrunk
    return {
        "name": result.case.name,
        "kind": result.case.kind,
        "operator": result.subject.operator,
        "type": result.subject.type,
        **_verdict(result.verdict),
        "known": result.known,
        "news": result.is_news,
        "seconds": round(result.seconds, 3),
        "printed": result.printed,
        "command": summary.command_for(result),
        "shrunk": shrunk and {"folder": str(shrunk.folder), "operators": shrunk.lines, **_verdict(shrunk.verdict)},
    }


def _verdict(verdict: Verdict) -> dict[str, object]:
    fields = asdict(verdict)
    if first := fields["first_wrong"]:
        # JSON has no NaN or infinity.
        first.update({key: str(x) for key, x in first.items() if isinstance(x, float) and not isfinite(x)})
    return fields
