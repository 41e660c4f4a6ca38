"""Reading reports back from our JSON format. Fields that a later version adds are ignored."""

import json
from typing import Any, TypeVar, get_args

from tosa_validator.core.errors import UnreadableError, require_type
from tosa_validator.core.findings import VERDICT_OF_KIND, Finding, Location, SourceFrame
from tosa_validator.core.settings import Settings
from tosa_validator.report.causes import Cause
from tosa_validator.report.data import ReportData
from tosa_validator.report.json_writer import SCHEMA_VERSION
from tosa_validator.report.operators import STATUSES, OperatorReport
from tosa_validator.report.vela import Choice, Compilation, Placement, Processor, VelaResult

T = TypeVar("T")
R = TypeVar("R", bound=ReportData)


def read_all(text: str | bytes, kind: type[R]) -> list[R]:
    require_type(text, str | bytes | bytearray, "a report in JSON is a string or bytes")
    try:
        # From bytes, json takes a byte order mark in its stride.
        document = json.loads(text.encode(errors="surrogatepass") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"not valid JSON: {error}") from None
    if (version := _field(document, "schema", int)) != SCHEMA_VERSION:
        raise UnreadableError(f"a report of schema {version}, and this version reads schema {SCHEMA_VERSION}")
    return [read_result(result, kind) for result in _items(document, "results", dict)]


def read_one(text: str | bytes, kind: type[R]) -> R:
    reports = read_all(text, kind)
    if len(reports) != 1:
        raise UnreadableError(f"the report has {len(reports)} results: give each of them to Report.from_dict")
    return reports[0]


def read_result(result: object, kind: type[R]) -> R:
    operators = tuple(map(_operator, _items(result, "operators", dict)))
    needs = _field(result, "needs", dict)
    findings = list(map(_finding, _items(result, "findings", dict)))
    report = kind(
        _field(result, "file", str),
        _optional(result, "target", str),
        findings,
        device=_optional(result, "device", str),
        requires=_optional(result, "requires", str),
        assumptions=_items(result, "assumptions", str),
        needs={feature: list(map(_location, _items(needs, feature, dict))) for feature in needs},
        drafts=_items(result, "drafts", str),
        causes=[_cause(entry, findings) for entry in _optional(result, "causes", list) or ()],
        macs=_optional(result, "macs", int),
        failing_macs=_optional(result, "failing_macs", int),
        vela=[_vela(each) for each in _optional(result, "vela", list) or ()],
        settings=_settings(_optional(result, "settings", dict)),
        operator_count=len(operators),
        operators=operators,
    )
    if (stated := _field(result, "verdict", str)) != report.verdict:
        raise _not_ours(f"its verdict is {stated!r}, but its findings give {report.verdict!r}")
    return report


def _settings(entry: object) -> Settings | None:
    return None if entry is None else Settings(_field(entry, "file", str), _field(entry, "values", dict))


def _cause(entry: object, findings: list[Finding]) -> Cause:
    positions = _items(entry, "findings", int)
    if not all(0 <= at < len(findings) for at in positions):
        raise _not_ours("a cause names a finding that the result does not have")
    return Cause(
        _field(entry, "id", str),
        _field(entry, "summary", str),
        tuple(map(_location, _items(entry, "culprits", dict))),
        tuple(findings[at] for at in positions),
        _field(entry, "advice", str),
        tuple(_items(entry, "code", str)),
        _optional(entry, "command", str),
    )


def _finding(entry: object) -> Finding:
    if (kind := _field(entry, "kind", str)) not in VERDICT_OF_KIND:
        raise _not_ours(f"{kind!r} is not a kind of finding")
    place = _field(entry, "location", dict)
    location = _location(place) if place else None
    detail = _field(entry, "message", str)
    if location and location.operator:
        detail = detail.removeprefix(f"{location.operator}: ")
    rule, hint = _field(entry, "rule", str), _field(entry, "hint", str)
    minor = _optional(entry, "severity", str) == "note"
    return Finding(rule, kind, detail, hint, location, _field(entry, "accepted", bool), minor)


def _vela(entry: object) -> VelaResult:
    version, accelerator = _field(entry, "version", str), _field(entry, "accelerator", str)
    model, export, best = (_compilation(_optional(entry, key, dict)) for key in ("model", "export", "best"))
    placements = tuple(
        Placement(
            _location(_field(each, "location", dict)),
            _one_of(each, "on", get_args(Processor)),
            _optional(each, "reason", str),
        )
        for each in _items(entry, "placements", dict)
    )
    part, stated = (_optional(entry, key, str) for key in ("part", "choice"))
    choice = None if stated is None else _one_of(entry, "choice", get_args(Choice))
    return VelaResult(version, accelerator, part, model, export, placements, choice, best)


def _compilation(entry: object) -> Compilation | None:
    if entry is None:
        return None
    if (error := _optional(entry, "error", str)) is not None:
        return Compilation(error)
    operators, cycles, sram = (_field(entry, key, int) for key in ("cpu_operators", "cycles", "sram_bytes"))
    arena, cache = (_optional(entry, key, int) for key in ("arena_bytes", "cache_bytes"))
    mode, outcome = (_optional(entry, key, str) for key in ("memory_mode", "outcome"))
    return Compilation(None, operators, cycles, sram, arena, cache, mode, outcome)


def _location(entry: object) -> Location:
    source = _optional(entry, "source", dict)
    return Location(
        _optional(entry, "index", int),
        _optional(entry, "operator", str),
        _optional(entry, "tensor", str),
        _field(entry, "scope", int),
        _optional(entry, "line", int),
        _optional(entry, "column", int),
        _optional(entry, "part", str),
        _source_frame(source) if source else None,
    )


def _source_frame(entry: object) -> SourceFrame:
    return SourceFrame(_field(entry, "file", str), _field(entry, "line", int), _optional(entry, "module", str))


def _operator(entry: object) -> OperatorReport:
    if (status := _field(entry, "status", str)) not in STATUSES:
        raise _not_ours(f"{status!r} is not a status")
    location = _location(_field(entry, "location", dict))
    return OperatorReport(location, status, tuple(_items(entry, "reads_from", int)), tuple(_items(entry, "nodes", str)))


def _field(entry: Any, key: str, kind: type[T]) -> T:
    if not isinstance(entry, dict) or key not in entry:
        raise _not_ours(f"{key!r} is missing")
    return _typed(entry[key], key, kind)


def _one_of(entry: object, key: str, words: tuple[T, ...]) -> T:
    stated = _field(entry, key, str)
    for word in words:
        if word == stated:
            return word
    raise _not_ours(f"{key!r} cannot be {stated!r}")


def _optional(entry: Any, key: str, kind: type[T]) -> T | None:
    return None if entry.get(key) is None else _typed(entry[key], key, kind)


def _items(entry: object, key: str, kind: type[T]) -> list[T]:
    return [_typed(item, key, kind) for item in _field(entry, key, list)]


def _typed(value: object, key: str, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise _not_ours(f"{key!r} holds {type(value).__name__} where {kind.__name__} belongs")
    return value


def _not_ours(why: str) -> UnreadableError:
    return UnreadableError(f"not a report of tosa-validate: {why}")
