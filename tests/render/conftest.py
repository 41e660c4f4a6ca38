import pytest

from tests.render.reports import samples


@pytest.fixture(scope="session")
def reports():
    return samples()
