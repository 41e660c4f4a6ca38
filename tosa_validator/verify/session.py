"""One entry point of a model, ready to be run both ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from numpy.typing import ArrayLike

from tosa_validator.check.options import Options
from tosa_validator.core.findings import Location
from tosa_validator.core.worker import Worker
from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import Model
from tosa_validator.run.ports import Entry
from tosa_validator.verify.interpreters import run_litert
from tosa_validator.verify.narrow_types import from_litert, to_litert
from tosa_validator.verify.result import Parting
from tosa_validator.verify.runner_types import Calls, Results
from tosa_validator.verify.tolerances import Measure, Tolerances


@dataclass(frozen=True)
class Session:
    """One entry point with all that is needed to run it. `data` is the model's file."""

    data: bytes
    model: Model
    entry: Entry
    device: Device | None
    options: Options
    tolerances: Tolerances
    worker: Worker

    def run_litert(self, calls: Calls, tensors: list[int] | None = None, prelude: "Prelude" = ()) -> Results:
        subgraph = self.entry.subgraph
        shown = subgraph.outputs if tensors is None else [subgraph.tensors[index] for index in tensors]
        given = [self._for_litert(call) for call in calls]
        before = [(other.entry.key, other._for_litert(call)) for other, call in prelude]
        results = self.worker.call(run_litert, self.data, given, self.entry.key, tensors, before, self._has_bf16)
        return [list(map(from_litert, shown, outputs)) for outputs in results]

    @cached_property
    def _has_bf16(self) -> bool:
        return any(x.type == "BFLOAT16" for each in self.model.subgraphs for x in each.tensors)

    def _for_litert(self, call: Sequence[ArrayLike]) -> list[ArrayLike]:
        return list(map(to_litert, self.entry.subgraph.inputs, call))

    def parting(self, trial: "Trial", location: Location | None, detail: str) -> Parting:
        return Parting(self.entry.key, trial.name, location, detail, self.entry.part)

    def variation_measures(self) -> list[Measure]:
        """The stricter of the user's tolerance and the usual one, lest a loose one make an output count as still."""
        outputs = list(self.entry.subgraph.outputs)
        both = (each.measures(self.model, self.entry, outputs) for each in (self.tolerances, Tolerances()))
        return [min(pair, key=lambda measure: measure.allowed) for pair in zip(*both, strict=True)]


# Calls of other entry points, for the state that they leave.
Prelude: TypeAlias = Sequence[tuple[Session, Sequence[ArrayLike]]]


@dataclass(frozen=True)
class Trial:
    """Calls that start from fresh state, or from that which the `prelude` leaves, and what LiteRT gives for them."""

    name: str
    calls: Calls
    expected: Results
    prelude: Prelude = ()
