"""Keeps the worst difference of each output of an entry point, over all the calls that are compared."""

from collections.abc import Sequence

from tosa_validator.verify.result import OutputDifference
from tosa_validator.verify.runner_types import Array
from tosa_validator.verify.session import Session
from tosa_validator.verify.variation import Variation


class Tally:
    def __init__(self, session: Session, variations: Sequence[Variation]) -> None:
        self._entry, self._variations = session.entry, variations
        self._measures = session.tolerances.measures(session.model, self._entry, list(self._entry.subgraph.outputs))
        self._worst: dict[int, OutputDifference] = {}

    @property
    def outputs(self) -> list[OutputDifference]:
        return list(self._worst.values())

    def add(self, inputs: str, gots: Sequence[Array], wants: Sequence[Array]) -> OutputDifference | None:
        """Compares one call on the named inputs. Returns the first output that is off by more than is allowed."""
        entry, first = self._entry, None
        for position, (tensor, measure) in enumerate(zip(entry.subgraph.outputs, self._measures, strict=True)):
            gap, variation = measure.gap(gots[position], wants[position]), self._variations[position]
            figures = gap.size, measure.allowed, measure.in_steps
            name, varied, can_vary = entry.names_of(tensor)[0], variation.has_varied, variation.can_vary
            found = OutputDifference(entry.key, name, *figures, inputs, gap.detail, varied, entry.part, can_vary)
            if position not in self._worst or gap.size > self._worst[position].difference:
                self._worst[position] = found
            if first is None and gap.size > measure.allowed:
                first = found
        return first
