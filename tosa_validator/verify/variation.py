"""Whether outputs vary with the inputs. One that does not would agree with a graph that computes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from tosa_validator.verify.runner_types import Results
from tosa_validator.verify.tolerances import Measure

# No constant is within the tolerance of two values that are further apart than twice that.
_VARIED = 2
# An output that moves by fewer tolerances than this can still hide a fault in an early layer.
_LIVELY = 32
_LIVELY_SHARE = 0.5


@dataclass(frozen=True)
class Variation:
    """The farthest that an output moves from its values in the first run, as its `measure` counts."""

    size: float
    measure: Measure
    # The farthest that any input could move it, where that is known.
    reach: float = inf

    @property
    def can_vary(self) -> bool:
        return self.reach > _VARIED * self.measure.allowed

    @property
    def is_shown(self) -> bool:
        """Whether the inputs have shown what the output does."""
        return self.has_varied or not self.can_vary

    @property
    def has_varied(self) -> bool:
        return self.size > _VARIED * self.measure.allowed

    @property
    def is_lively(self) -> bool:
        enough = _LIVELY * self.measure.allowed
        return self.size > (enough if self.measure.in_steps else min(enough, _LIVELY_SHARE))


def variation_of(position: int, measure: Measure, runs: Sequence[Results]) -> Variation:
    """Each call is held against the same call of the first run, since state that settles moves on any input."""
    first, *others = runs
    pairs = (pair for run in others for pair in zip(run, first, strict=False))
    return Variation(max((measure.gap(a[position], b[position]).size for a, b in pairs), default=0), measure)
