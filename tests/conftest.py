"""Property tests are seeded and quick. `--hypothesis-profile long` runs many more examples, new ones each time."""

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.skips"]

_untimed = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=25, derandomize=True, **_untimed)
settings.register_profile("long", max_examples=500, derandomize=False, **_untimed)
settings.load_profile("quick")


def pytest_terminal_summary(terminalreporter):
    """Print what tests record as a `summary`. Unlike their output, it comes back from xdist's workers."""
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            if summary := dict(report.user_properties).get("summary"):
                terminalreporter.write_line(summary)
