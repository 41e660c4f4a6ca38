"""One entry point of a file that Vela compiled, ready to be called on the NPU's executor."""

import weakref
from contextlib import ExitStack

import numpy as np

from tosa_validator.check.options import Options
from tosa_validator.check.sources import Source
from tosa_validator.core.errors import UsageError
from tosa_validator.core.extras import LITERT, VELA, require_packages
from tosa_validator.formats.ethos_u import npu_of_operator
from tosa_validator.formats.tflite.model import Model
from tosa_validator.interpreter.arrays import Array
from tosa_validator.npu.errors import blaming
from tosa_validator.run.given_inputs import Arrays, calls_of, holds_samples
from tosa_validator.run.ports import Entry, entries_of
from tosa_validator.run.program import named_apart


def npus_of(model: Model) -> list[str]:
    """Returns the NPUs that a model's command streams are for."""
    return sorted({npu for each in model.subgraphs for op in each.operators if (npu := npu_of_operator(op))})


def plain_model(source: Source) -> Model | None:
    """Returns the model that a source is, unless it is a graph or a bundle."""
    content = source.parts[0].content if len(source.parts) == 1 and not source.parts[0].name else None
    return content if isinstance(content, Model) else None


def chosen_entries(name: str, model: Model, signature: str | None) -> list[Entry]:
    if not (entries := entries_of(model, signature)):
        known = ", ".join(repr(each.key) for each in model.signatures) or "none"
        raise UsageError(f"{name} has no signature {signature!r}: it has {known}")
    return entries


class CompiledProgram:
    """It is called as a `Program` is. Its worker ends when it is no longer used."""

    def __init__(self, source: Source, options: Options) -> None:
        # The executor takes longer to load than many graphs take to run.
        from tosa_validator.core.worker import Worker
        from tosa_validator.npu.executor import Executor

        require_packages("running a compiled file", LITERT, VELA)
        self._name, stack = source.name, ExitStack()
        weakref.finalize(self, stack.close)
        with blaming(self._name):
            self._executor = Executor(bytes(source.data or b""), stack.enter_context(Worker()))
        entries = chosen_entries(self._name, self._executor.model, options.signature)
        self._entry = min(entries, key=lambda entry: entry.subgraph.index)
        self.inputs, self.outputs = self._entry.inputs, named_apart(self._entry.outputs)

    def reset(self) -> None:
        self._executor.reset()

    def run(self, given: Arrays, intermediates: bool = False) -> dict[str, Array]:
        """Returns the outputs by name. With several samples, each has one more axis, along which they lie."""
        if intermediates:
            raise UsageError(f"{self._name} is compiled, and so has lost the tensors between its operators")
        graph, arrays = self._entry.subgraph, given.for_ports(self.inputs)
        shapes = [tensor.shape for tensor in graph.inputs]
        with blaming(self._name):
            results = [self._executor.invoke(call, graph.index) for call in calls_of(self.inputs, arrays, shapes)]
        outputs = map(np.stack, zip(*results, strict=True)) if holds_samples(arrays, shapes, results) else results[0]
        return {port.name: array for port, array in zip(self.outputs, outputs, strict=True)}
