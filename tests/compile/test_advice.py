"""`check --vela` reports what `compile` finds."""

import pytest

from tests.compile import models
from tosa_validator import Report, validate


@pytest.mark.parametrize(
    ("build", "choice"),
    [
        (models.plain, "model"),
        (models.miscompiled, "compile"),
        (models.streaming, "compile"),
        (models.two_signatures, "compile"),
        (models.custom, None),
        (models.still, None),
    ],
)
def test_vela_alone_is_advised_only_where_its_file_is_right_and_best(build, choice):
    report = validate(build(), "ethos-u55", vela=True)
    assert report.vela[0].choice == choice
    assert Report.from_json(report.to_json()).vela == report.vela


def test_operators_with_no_names_are_placed():
    [result] = validate(models.float_edges(name=""), "ethos-u55", vela=True).vela
    assert [each.on for each in result.placements] == ["cpu", *["npu"] * 4, "cpu"]


def test_the_cache_is_not_called_the_arena():
    report = validate(models.large(), "ethos-u85", vela=True)
    assert report.vela[0].model.arena_bytes >= 64 * 64 * 4 and " and cache " in str(report)
    shared = validate(models.large(), "ethos-u85", vela=True, memory_mode="Shared_Sram").vela[0].model
    assert (shared.cache_bytes, shared.sram_bytes) == (None, shared.arena_bytes)
