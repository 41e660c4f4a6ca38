"""The report as JUnit XML, with a test case for each case. A known failure is skipped."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tosa_validator.report.wording import printable
from tosa_validator.testing.reports.summary import Summary, news_of
from tosa_validator.testing.reports.text import in_full
from tosa_validator.testing.results import Result

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(summary: Summary) -> str:
    cases = [_case(summary, result) for result in summary.results]
    counts = {name: str(sum(case.find(tag) is not None for case in cases)) for name, tag in _COUNTED.items()}
    counts |= {"tests": str(len(cases)), "time": f"{sum(each.seconds for each in summary.results):.3f}"}
    root = Element("testsuites", {key: x for key, x in counts.items() if key != "skipped"}, name="tosa-validate")
    SubElement(root, "testsuite", counts, name=printable(summary.folder)).extend(cases)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _case(summary: Summary, result: Result) -> Element:
    # XML cannot hold most control characters even as references, so all text goes through `printable`.
    names = {"classname": printable(result.subject.operator), "name": printable(result.case.name)}
    case = Element("testcase", names, time=f"{result.seconds:.3f}")
    if result.is_news:
        tag = "error" if result.outcome == "unusable" else "failure"
        SubElement(case, tag, type=result.outcome, message=printable(news_of(result))).text = in_full(result, summary)
    elif result.outcome != "passed":
        reason = f"a known failure: {news_of(result)}" if result.failed else result.verdict.cause
        SubElement(case, "skipped", message=printable(reason))
    return case
