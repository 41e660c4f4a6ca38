import pytest

from tests.report.reports import samples


@pytest.fixture(scope="session")
def reports():
    return samples()
