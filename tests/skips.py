"""A pytest plugin. With CI set, a skip is a failure, unless it is for a ../shared that is not there."""

import os

import pytest

from tests.shared import NO_SHARED, SHARED


def _failed_if_unexpected(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if SHARED.is_dir() or not reason.endswith(NO_SHARED):
            report.outcome = "failed"
            report.longrepr = f"No test may skip when CI is set. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_unexpected((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_unexpected((yield))
