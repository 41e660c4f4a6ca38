"""Seeded damage to models of our own, through the whole check."""

import random

import pytest

from tests.formats.tflite.litert import outcomes
from tests.formats.tflite.models import branching, convolution, with_appended_weights, with_word
from tests.formats.tflite.samples import SAMPLES, sample_model
from tosa_validator import validate
from tosa_validator.core.errors import UnreadableError

EDGE_WORDS = (0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
MODELS = {
    "convolution": convolution().build(),
    "branching": branching().build(),
    "appended weights": with_appended_weights(16)[0],
}


def mutations(data, rng, count):
    for _ in range(count):
        position = rng.randrange(len(data))
        yield data[:position] + bytes([data[position] ^ rng.randrange(1, 256)]) + data[position + 1 :]
        yield with_word(data, position & ~3, rng.choice([*EDGE_WORDS, rng.randrange(16), rng.getrandbits(32)]))


def conforms(data):
    try:
        return validate(data).verdict == "conforms"
    except UnreadableError:
        return False


def assert_litert_loads_all_that_conform(files):
    passed = list(filter(conforms, files))
    assert 0 < len(passed) < len(files)
    assert [data for data, said in zip(passed, outcomes(passed, run=False), strict=True) if said == "refused"] == []


@pytest.mark.parametrize("name", MODELS)
def test_changed_bytes_and_words(name):
    assert validate(MODELS[name]).verdict == "conforms"
    assert_litert_loads_all_that_conform(list(mutations(MODELS[name], random.Random(name), 500)))


def test_changes_to_each_kind_of_operator():
    rng = random.Random(0)
    models = [sample_model(builtin, type, quantized=True) for builtin in SAMPLES for type in ("FLOAT32", "INT8")]
    assert_litert_loads_all_that_conform([file for data in models for file in mutations(data, rng, 5)])


@pytest.mark.parametrize("name", MODELS)
def test_a_cut_is_called_truncation(name):
    data = MODELS[name]
    # The last few bytes may be padding.
    for size in range(1, len(data) - 16, 3):
        with pytest.raises(UnreadableError, match=f"truncated.* has {size:,} "):
            validate(data[:size])
