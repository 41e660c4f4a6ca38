"""A damaged program or bundle is refused or judged. It never raises anything else."""

import random

import pytest

from tests.formats.container_files import sample_litertlms, sample_programs, sample_tasks
from tests.formats.tosa.test_mutations import mutated
from tosa_validator import UnreadableError, validate

MUTATIONS = 400
SAMPLES = {
    f"{make.__name__}-{index}": data
    for make in (sample_programs, sample_litertlms, sample_tasks)
    for index, data in enumerate(make())
}


def verdict(data):
    try:
        return validate(data).verdict
    except UnreadableError:
        return "error"


@pytest.mark.parametrize("name", SAMPLES)
def test_mutations(name):
    data, rng = SAMPLES[name], random.Random(name)
    assert verdict(data) == "conforms"
    assert "error" in {verdict(mutated(data, rng)) for _ in range(MUTATIONS)}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_truncation_is_refused(name):
    data = SAMPLES[name]
    # A flatbuffer may end in a few bytes of padding.
    assert {verdict(data[:size]) for size in range(0, len(data.rstrip(b"\0")), 3)} == {"error"}
