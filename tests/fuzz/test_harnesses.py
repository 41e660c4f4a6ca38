"""The harnesses keep up with the code: each runs on a sample of its seeds, without atheris."""

import pytest

from fuzz.harnesses import HARNESSES
from tosa_validator import validate
from tosa_validator.formats.registry import identify


@pytest.mark.parametrize("name", HARNESSES)
def test_seeds_pass_whole_and_cut_in_half(name):
    seeds = list(HARNESSES[name].seeds())[::11]
    assert seeds
    for seed in seeds:
        HARNESSES[name].run(seed)
        HARNESSES[name].run(seed[: len(seed) // 2])


@pytest.mark.parametrize("name", ["tosa", "mlir"])
def test_graph_seeds_conform_in_both_versions(name):
    seeds = list(HARNESSES[name].seeds())[::5]
    reports = [validate(seed) for seed in seeds]
    assert {identify(seed).name for seed in seeds} == {name}
    assert {report.target[:8] for report in reports if report.conforms} == {"TOSA-1.0", "TOSA-1.1"}
