"""JUnit XML: a suite for each target, and in it a test case for each file."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tosa_validator.report.data import ReportData
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text import write_report
from tosa_validator.report.wording import checked_against, headline, printable


def render(reports: Sequence[ReportData]) -> str:
    by_target: dict[str, list[ReportData]] = {}
    for report in reports:
        by_target.setdefault(checked_against(report), []).append(report)
    root = Element("testsuites", _counts(reports), name="tosa-validate")
    for target, of_target in by_target.items():
        suite = SubElement(root, "testsuite", _counts(of_target), name=target, skipped="0")
        suite.extend([_case(report, target) for report in of_target])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _counts(reports: Sequence[ReportData]) -> dict[str, str]:
    errors = sum(report.verdict == "error" for report in reports)
    failures = sum(not report.conforms for report in reports) - errors
    return {"tests": str(len(reports)), "failures": str(failures), "errors": str(errors), "time": "0"}


def _case(report: ReportData, target: str) -> Element:
    # XML cannot hold most control characters even as references, so all text goes through `printable`.
    case = Element("testcase", classname=target, name=printable(report.file), time="0")
    if report.causes:
        properties = SubElement(case, "properties")
        properties.extend([Element("property", name="cause", value=printable(cause.id)) for cause in report.causes])
    if report.conforms:
        body = SubElement(case, "system-out")
    else:
        tag = "error" if report.verdict == "error" else "failure"
        message = ". ".join([headline(report), *(cause.summary for cause in report.causes[:1])])
        body = SubElement(case, tag, type=report.verdict, message=printable(message))
    page = Page()
    write_report(page, report, in_full=True)
    body.text = page.text()
    return case
