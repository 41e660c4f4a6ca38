"""What a compiled file is held to: the trials of each entry point, with LiteRT's results."""

from dataclasses import dataclass, replace

import numpy as np

from tosa_validator.core.errors import RunError
from tosa_validator.formats.tflite.model import Model
from tosa_validator.run.given_inputs import Arrays, calls_of
from tosa_validator.run.ports import ARRAY_TYPES, entries_of
from tosa_validator.verify.input_trials import given_trials, made_trials
from tosa_validator.verify.reach import output_bounds
from tosa_validator.verify.search import affordable_tries, search
from tosa_validator.verify.session import Session, Trial
from tosa_validator.verify.variation import Variation, variation_of

# Where no output varies, the search goes on for this many times its usual length.
_LONG_SEARCH = 3


@dataclass(frozen=True)
class Expected:
    """What LiteRT gives for one entry point, and how far that moves each output."""

    session: Session
    trials: list[Trial]
    variations: list[Variation]

    @property
    def is_shown(self) -> bool:
        """Whether matching these results would show anything. An output that cannot vary says nothing of others."""
        return any(each.has_varied for each in self.variations) or all(each.is_shown for each in self.variations)

    def joined(self, more: list[Trial]) -> "Expected":
        trials = [*self.trials, *more]
        runs = [each.expected for each in trials]
        if not has_state(self.session.model):  # Each call then stands alone.
            runs = [[outputs] for run in runs for outputs in run]
        found = [variation_of(position, each.measure, runs) for position, each in enumerate(self.variations)]
        return replace(self, trials=trials)._moved_as_far_as(found)

    def merged(self, other: "Expected") -> "Expected":
        return self.joined(other.trials)._moved_as_far_as(other.variations)

    def _moved_as_far_as(self, others: list[Variation]) -> "Expected":
        pairs = zip(self.variations, others, strict=True)
        return replace(self, variations=[replace(own, size=max(own.size, other.size)) for own, other in pairs])


def has_state(model: Model) -> bool:
    return any(x.is_variable or x.type == "RESOURCE" for each in model.subgraphs for x in each.tensors)


def expected_of(session: Session, arrays: Arrays | None, seed: int, notes: list[str]) -> Expected:
    """Runs an entry point in LiteRT, at the shapes that the model stores. Raises RunError if that fails."""
    entry = session.entry
    for tensor in (*entry.subgraph.inputs, *entry.subgraph.outputs):
        if tensor.type not in ARRAY_TYPES:
            raise RunError(f"{tensor.type.lower()} values cannot be passed in or out, as {tensor.label} needs")
    shapes = [tensor.shape for tensor in entry.subgraph.inputs]
    if arrays is not None:
        given = arrays.for_entries(entries_of(session.model, session.options.signature))[entry]
        return _with_reach(session, *given_trials(session, shapes, calls_of(entry.inputs, given, shapes), seed))
    expected = _with_reach(session, *made_trials(session, shapes, has_state(session.model), seed, notes))
    return expected if expected.is_shown or not shapes else _searched_further(expected, seed)


def _searched_further(expected: Expected, seed: int) -> Expected:
    """Makes one long search, for the output that has moved the most."""
    session, start, variations = expected.session, expected.trials[0], expected.variations
    position = max(range(len(variations)), key=lambda at: (variations[at].can_vary, variations[at].size))
    tries = _LONG_SEARCH * affordable_tries(session, len(start.calls))
    rng = np.random.default_rng([seed, position])
    return expected.joined(search(session, start, position, variations[position].measure, tries, rng))


def _with_reach(session: Session, trials: list[Trial], variations: list[Variation]) -> Expected:
    """Where some output did not vary, finds out whether it could have."""
    if not all(each.has_varied for each in variations):
        variations = [
            replace(each, reach=each.measure.gap(*bounds).size) if bounds else each
            for each, bounds in zip(variations, output_bounds(session, trials[0]), strict=True)
        ]
    return Expected(session, trials, variations)


def with_shared_state(entries: list[Expected]) -> list[Expected]:
    """Gives each entry point a trial that follows calls of the others, since it may read what they store."""
    if len(entries) < 2 or not has_state(entries[0].session.model):
        return entries
    joined = []
    for each in entries:
        calls, others = each.trials[0].calls, (other for other in entries if other is not each)
        prelude = [(other.session, call) for other in others for call in other.trials[0].calls]
        name, results = f"other signatures' and {each.trials[0].name}", each.session.run_litert(calls, None, prelude)
        joined.append(each.joined([Trial(name, calls, results, prelude)]))
    return joined
