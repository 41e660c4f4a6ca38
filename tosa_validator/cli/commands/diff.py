"""`tosa-validate diff`."""

import re
from collections import Counter
from collections.abc import Sequence

from tosa_rules.target import device_in
from tosa_validator.check.options import ExportKeywords, JudgingKeywords, options_in
from tosa_validator.check.sources import Source, naming
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.batch import Batch
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.config import Config
from tosa_validator.cli.input_files import read, require_inputs, source_at
from tosa_validator.cli.output import new_page, show
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import counted
from tosa_validator.formats.source import file_name
from tosa_validator.report.diff import Comparison, compare
from tosa_validator.report.json_reader import read_all
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text import write_findings, write_settings
from tosa_validator.report.report import Report
from tosa_validator.report.wording import headline, requirement

_OPENS_LIKE_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
# How a report that was saved before there were devices spells ethos-u85.
_OLD_U85 = "TOSA-1.0+INT+int16+int4+controlflow+doubleround+8k"

COMMAND = Command(
    "compare two models or two saved JSON reports; fail on a regression",
    {"old": "a model, a graph or a JSON report", "new": "the same, after the change"},
    [TARGET, *options_in(ExportKeywords, JudgingKeywords)],
    library=[],
)


def run(arguments: Arguments) -> int:
    old, new = _reports(arguments)
    page = new_page()
    regressed = 0
    pairs = _pair(old, new)
    for before, after in pairs:
        if before is None:
            page.line("added: ", (headline(after), after.verdict))
            regressed += not after.conforms
            continue
        comparison = compare(before, after)
        regressed += bool(comparison.regressions)
        if len(pairs) == 1 or comparison.came or comparison.went or before.requires != after.requires:
            _write_comparison(page, comparison)
    paired = {id(before) for before, _ in pairs}
    for report in old:
        if id(report) not in paired:
            page.line("removed: ", headline(report))
    page.gap()
    for side, reports in ("old", old), ("new", new):
        write_settings(page, *(report.settings for report in reports), lead=f"{side}: ")
    page.gap()
    if regressed:
        page.line(("regression" if len(pairs) == 1 else f"regressions in {regressed} of {len(pairs)} results", "error"))
    else:
        page.line(("no regression", "conforms"))
    show(page)
    return int(regressed > 0)


def _reports(arguments: Arguments) -> list[list[Report]]:
    """Returns the old reports and the new. A model beside a saved report is checked against that report's target."""
    paths = arguments.typed["old"], arguments.typed["new"]
    require_inputs(list(arguments.shapes()), paths, arguments.typed["signature"])
    sides = [_load(path) for path in paths]
    saved = [side for side in sides if isinstance(side, list)]
    if len(saved) == len(sides):
        if arguments[TARGET] is not None:
            raise UsageError("--target cannot change a saved report: check the models again")
        return saved
    targets = [arguments[TARGET]]
    if arguments[TARGET] is None:
        targets = [_target_of(report, arguments.config) for side in saved for report in side if report.target]
    batch = Batch(arguments, targets, with_operators=True, several=True)
    for position, (path, side) in enumerate(zip(paths, sides, strict=True)):
        if not isinstance(side, list):
            with naming(file_name(path)):
                saved.insert(position, batch.check_source(side))
    return saved


def _target_of(saved: Report, config: Config) -> str:
    """A report holds only its device's name, and the TOSA target alone would leave out the device's limits."""
    if saved.device is None:
        return str(saved.target)
    for device in (*config.devices, *config.named_devices.values()):
        if device.name == saved.device:
            return device.spelling
    if device_in(saved.device) is None:
        raise UsageError(f"the saved report is for the device {saved.device!r}: give its file with --target")
    return saved.device


def _load(path: str) -> list[Report] | Source:
    """Returns the reports that the file holds, or else its models and graphs."""
    with naming(file_name(path)):
        data = read(path)
        is_saved = path.lower().endswith(".json") or _OPENS_LIKE_JSON.match(data)
        return read_all(data[:], Report) if is_saved else source_at(path, data)


def _pair(old: Sequence[Report], new: Sequence[Report]) -> list[tuple[Report | None, Report]]:
    """Pairs each new report with the old one for the same file and target, as far as there is a choice."""
    several_files = any(len({report.file for report in side}) > 1 for side in (old, new))
    several_targets = any(len({report.file for report in side}) < len(side) for side in (old, new))

    def key(report: Report) -> tuple[str | None, str | None]:
        return report.file if several_files else None, (report.device or report.target) if several_targets else None

    earlier = {key(report): report for report in old}
    earlier = {(file, "ethos-u85"): each for (file, to), each in earlier.items() if to == _OLD_U85} | earlier
    pairs = [(earlier.get(key(report)), report) for report in new]
    if all(before is None for before, _ in pairs):
        raise UsageError("the two sides have no file and target in common")
    return pairs


def _write_comparison(page: Page, comparison: Comparison) -> None:
    old, new = comparison.old, comparison.new
    page.gap()
    page.line("old: ", (headline(old), old.verdict))
    page.line("new: ", (headline(new), new.verdict))
    for verb, findings in ("went", comparison.went), ("came", comparison.came):
        if findings:
            page.gap()
            page.line((f"{counted(len(findings), 'finding')} {verb}:", "bold"))
            write_findings(page, findings)
    page.gap()
    if changes := _operator_changes(old, new):
        page.line("operators: ", changes)
    if requirement(old) == requirement(new):
        page.line("requires:  ", requirement(new), ", as before")
    else:
        page.line("requires:  ", requirement(old), " -> ", (requirement(new), "bold"))
    if comparison.shed:
        page.line("better:    it no longer needs ", ", ".join(comparison.shed))
    for regression in comparison.regressions:
        page.line(("worse:     ", "error"), regression)
    page.gap()


def _operator_changes(old: Report, new: Report) -> str:
    counts = Counter(operator.location.operator or "" for operator in new.operators)
    counts.subtract(operator.location.operator or "" for operator in old.operators)
    return ", ".join(f"{name} {change:+}" for name, change in sorted(counts.items()) if change)
