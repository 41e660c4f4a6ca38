"""Which of two files with as much on the CPU is taken."""

from types import SimpleNamespace

import pytest

from tosa_validator.compile.candidate import Recipe
from tosa_validator.compile.choosing import Candidate, displaces
from tosa_validator.compile.trials import Outcome


def candidate(route, cycles=100, arena=100, thin=False):
    file = SimpleNamespace(total_cycles=cycles, arena_bytes=arena)
    return Candidate(Recipe(route), file, outcome=Outcome("agrees", "", thin))


@pytest.mark.parametrize(
    ("earlier", "later", "is_taken"),
    [
        (candidate("model"), candidate("export", cycles=96, arena=1), False),
        (candidate("model"), candidate("export", cycles=95), True),
        (candidate("model"), candidate("export", cycles=1, arena=101), False),
        (candidate("model"), candidate("export", cycles=1, thin=True), False),
        (candidate("model", thin=True), candidate("export", cycles=105), True),
        (candidate("model", thin=True), candidate("export", cycles=106), False),
        (candidate("export", thin=True), candidate("export", cycles=900, arena=900), True),
    ],
)
def test_the_later_file_must_be_clearly_better(earlier, later, is_taken):
    assert displaces(later, earlier) is is_taken
