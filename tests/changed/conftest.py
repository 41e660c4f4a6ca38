from importlib.util import find_spec

import pytest

from tests.changed.runtimes import MODULES
from tests.reference_model import arm_tool
from tosa_validator.core.worker import Worker


@pytest.fixture(scope="module")
def worker():
    if not (arm_tool() and all(map(find_spec, MODULES))):
        pytest.skip("needs the project's `oracles` extra")
    with Worker() as started:
        yield started
