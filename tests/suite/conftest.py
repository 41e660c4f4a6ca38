import json

import pytest

from tosa_validator.devices.lookup import device_named
from tosa_validator.suite.folder import SuiteOptions, write_suite

TARGET = "TOSA-1.0+INT+FP+int16+doubleround+8k"


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    """The folder of TARGET's suite, what `write_suite` returned, and the calls of its `progress`."""
    folder, calls = tmp_path_factory.mktemp("suite"), []
    counts = write_suite(device_named(TARGET), folder, SuiteOptions(), lambda *call: calls.append(call))
    return folder, counts, calls


@pytest.fixture(scope="session")
def cases(suite):
    return [json.loads(line) for line in (suite[0] / "cases.jsonl").read_text().splitlines()]
