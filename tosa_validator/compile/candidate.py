"""One way of compiling a model, and the file that it gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from tosa_validator.compile.linking import SubgraphEntry, arena_size
from tosa_validator.compile.vela import Run
from tosa_validator.formats.ethos_u import NPU_OPERATOR
from tosa_validator.formats.tflite.model import Operator
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernel

Route: TypeAlias = Literal["model", "export"]

# These only keep state, so they do not count as work that is left on the CPU.
STATE_OPERATORS = frozenset({"CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"})
AT_FAULT = "on the NPU, it makes Vela fail or the results differ"


@dataclass(frozen=True)
class Recipe:
    """Vela is given the `model` itself, or our `export` of all that fits the NPU.

    The operators `at_fault` are left on the CPU, and so are those that keep state unless `state_on_npu`.
    """

    route: Route
    exact: bool = False
    chaining: bool = True
    state_on_npu: bool = True
    at_fault: frozenset[Operator] = frozenset()

    def __str__(self) -> str:
        words = {
            "the .tflite" if self.route == "model" else "our export": True,
            "exact": self.exact,
            "without chaining": not self.chaining,
            "with its state on the CPU": not self.state_on_npu,
            f"less {len(self.at_fault)} at fault": bool(self.at_fault),
        }
        return ", ".join(word for word, holds in words.items() if holds)


@dataclass(eq=False)
class Compiled:
    """A file with the model's interface, and the `runs` of Vela that went into it.

    `left` has each operator of the model that stays on the CPU, with the reason if one is known.
    """

    data: bytes
    subgraphs: Sequence[SubgraphEntry]
    runs: Sequence[Run]
    left: Mapping[Operator, str | None]

    @cached_property
    def operators(self) -> list[Operator]:
        return [op for each in read_model(self.data).subgraphs for op in each.operators]

    @cached_property
    def cpu_operators(self) -> int:
        return sum(op.custom_code != NPU_OPERATOR and op.type not in STATE_OPERATORS for op in self.operators)

    @property
    def copies(self) -> int:
        """How many of the `cpu_operators` are not the model's, and only move tensors between its parts."""
        return max(self.cpu_operators - sum(op.type not in STATE_OPERATORS for op in self.left), 0)

    @cached_property
    def lacking_kernels(self) -> list[str]:
        """The operators on the CPU for whose types TFLite Micro has no kernel."""
        return list(dict.fromkeys(op.custom_code or op.type for op in self.operators if not micro_has_kernel(op)))

    @cached_property
    def cycles(self) -> dict[str, int]:
        """Vela's estimates of the NPU's cycles, under the names in its summary."""
        cycles: Counter[str] = Counter()
        for run in self.runs:
            cycles.update(run.cycles)
        return dict(cycles)

    @property
    def total_cycles(self) -> int:
        return self.cycles["cycles_total"]

    @cached_property
    def arena_bytes(self) -> int:
        return arena_size(self.subgraphs)

    @property
    def arena_memory(self) -> str:
        return self.runs[0].summary["feature_map_storage_area"]

    @property
    def cache_bytes(self) -> int | None:
        """The SRAM that the NPU needs for itself, where the arena is in another memory."""
        return None if self.arena_memory == "SRAM" else max(run.sram_bytes for run in self.runs)

    @property
    def sram_bytes(self) -> int:
        return self.arena_bytes if self.cache_bytes is None else self.cache_bytes
