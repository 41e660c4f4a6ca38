"""One entry point of a file, checked and ready to be called."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tosa_validator.check.checking import check
from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.options import Options, Shapes, valid_shapes
from tosa_validator.check.selection import chosen_parts, listed
from tosa_validator.check.sources import Source
from tosa_validator.core.errors import RunError, UsageError
from tosa_validator.core.limits import MAX_NAME_LENGTH
from tosa_validator.devices.device import Device
from tosa_validator.graph.evaluation_budget import budgeted
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Graph, Node, Tensor
from tosa_validator.interpreter.arrays import Array, constant_array
from tosa_validator.interpreter.errors import UnpredictableError
from tosa_validator.interpreter.limits import Limits
from tosa_validator.interpreter.runner import Interpreter
from tosa_validator.report.report import Report
from tosa_validator.report.wording import printable
from tosa_validator.run.given_inputs import Arrays, calls_of, holds_samples, open_shapes
from tosa_validator.run.ports import Port, carried, entries_of, port_of, shapes_taken, uncarried

# Once glibc has freed a block this large, it reuses smaller ones. Until then, each large array is given fresh pages.
_LARGEST_REUSED_BLOCK = 31 << 20


class Program:
    """The first entry point of a source, or the one that the options choose, with its `inputs` and `outputs`.

    It is checked before its first call, and again whenever the arrays give an open input another shape.
    """

    report: Report
    interpreter: Interpreter

    def __init__(self, source: Source, device: Device | None, options: Options, limits: Limits) -> None:
        self._source, self._device, self._limits = source, device, limits
        self._options = options.accepting_nothing()
        self._checked_shapes: Shapes | None = None
        # On a device with no variables, the state follows the model's own inputs and outputs.
        self._initial_state: Sequence[Tensor] = ()
        self._state: list[Array] | None = None
        self.inputs, self.outputs = self._ports()

    def _ports(self) -> tuple[list[Port], list[Port]]:
        parts = self._source.parts
        if any(part.name for part in parts):
            parts = [part for part, _ in chosen_parts(parts, self._options) if part.content is not None]
        if len(parts) > 1:
            names = listed([part.name for part in parts])
            raise UsageError(f"{self._source.name} has {len(parts):,} parts: pick one with --part from {names}")
        content = parts[0].content if parts else None
        if isinstance(content, Graph):
            for region in content.entries[:1]:
                inputs = [port_of(x, f"input_{at}") for at, x in enumerate(region.inputs)]
                return inputs, named_apart([port_of(x, f"output_{at}") for at, x in enumerate(region.outputs)])
        elif content is not None:
            for entry in entries_of(content, self._options.signature):
                if self._options.signature is not None or entry.subgraph.index == 0:
                    self._options = replace(self._options, signature=entry.key)
                    return entry.inputs, named_apart(entry.outputs)
        self.prepare({})  # The check says why there is nothing to run.
        raise UsageError(f"{self._source.name} has no entry point to run")

    def prepare(self, shapes: Shapes) -> None:
        """Checks the source with these shapes for its open inputs. Raises ConformanceError if it may not run."""
        if shapes == self._checked_shapes:
            return
        options = replace(self._options, input_shapes=shapes | self._options.input_shapes)
        report, parts = check(self._source, self._device, options, with_operators=False)
        if not report.conforms:
            raise ConformanceError(f"nothing was run, since {report.file} does not conform ({report.verdict})", report)
        interpreter = Interpreter(parts[0].graph, self._limits)
        if self._checked_shapes is not None:
            interpreter.variables.values = self.interpreter.variables.values
        self.report, self.interpreter = report, interpreter
        self._checked_shapes, self._initial_state = shapes, parts[0].state

    def prepare_for(self, given: Arrays) -> tuple[list[Array], list[tuple[int, ...]]]:
        """Checks the source with the shapes of these arrays, and returns each input's array and its shape."""
        if not any(port.is_open for port in self.inputs):
            self.prepare({})  # An illegal graph matters more than a wrong input.
        arrays = given.for_ports(self.inputs)
        self.prepare(self._shapes_given_by(arrays))
        return arrays, shapes_taken(self.inputs, self.interpreter.graph.entries[0])

    def reset(self) -> None:
        self._state = None
        if self._checked_shapes is not None:
            self.interpreter.variables.values = {}

    def run(self, given: Arrays, intermediates: bool = False) -> dict[str, Array]:
        """Returns the outputs by name. With several samples, each has one more axis, along which they lie."""
        arrays, shapes = self.prepare_for(given)
        np.empty(_LARGEST_REUSED_BLOCK, np.uint8)  # Freed at once, and never touched.
        before = dict(self.interpreter.variables.values), self._state
        try:
            results = self._call_each(calls_of(self.inputs, arrays, shapes), intermediates)
        except RunError:
            self.interpreter.variables.values, self._state = before
            raise
        if not holds_samples(arrays, shapes, results):
            return results[0]
        # A tensor in a branch that only some samples take has no place in a stack.
        shared = [name for name in results[0] if all(name in each for each in results)]
        return {name: np.stack([each[name] for each in results]) for name in shared}

    def _shapes_given_by(self, arrays: Sequence[Array]) -> Shapes:
        """Names each open input by its position, which it has even if it has no name."""
        ports = [replace(port, name=str(at)) for at, port in enumerate(self.inputs)]
        shapes = open_shapes(ports, arrays)
        for at, port in enumerate(self.inputs):
            if not self._options.input_shapes.keys().isdisjoint(port.names):
                shapes.pop(str(at), None)
            elif port.shape and (shape := shapes.get(str(at))):
                # The fixed sizes stay, so that a wrong array is blamed and not the shape that was taken from it.
                pairs = zip(port.shape, shape, strict=True)
                shapes[str(at)] = tuple(max(size, 1) if own < 0 else own for own, size in pairs)
        return valid_shapes(shapes)

    def _call_each(self, calls: Sequence[Sequence[Array]], intermediates: bool) -> list[dict[str, Array]]:
        results: list[dict[str, Array]] = []
        for sample, call in enumerate(calls):
            # The results so far are kept, and will be copied into one stack.
            kept = 2 * sample * sum(array.nbytes for array in results[0].values()) if results else 0
            self.interpreter.limits = replace(self._limits, memory=max(0, self._limits.memory - kept))
            try:
                with budgeted(self._source.size):
                    results.append(self._call(call, intermediates))
            except UnpredictableError as error:
                where = f", for sample {sample}" if len(calls) > 1 else ""
                raise UnpredictableError(replace(error.finding, detail=error.finding.detail + where)) from None
        return results

    def _call(self, inputs: Sequence[Array], intermediates: bool) -> dict[str, Array]:
        inner: dict[Tensor, tuple[str, Array]] = {}
        entry = self.interpreter.graph.entries[0]
        outer = set(entry.outputs)

        def keep(node: Node, _: Sequence[Array], results: Sequence[Array]) -> None:
            for tensor, array in zip(node.outputs, results, strict=True):
                if node.op not in CONSTANT_OPERATORS and tensor not in outer:
                    self.interpreter.hold(0 if tensor in inner else array.nbytes)
                    inner[tensor] = _name_of(tensor, node), array.copy()

        state = list(map(constant_array, self._initial_state)) if self._state is None else self._state
        arrays = self.interpreter.run([*map(carried, inputs), *state], entry, keep if intermediates else None)
        self._state = arrays[len(self.outputs) :]
        named = {port.name: uncarried(array, port) for port, array in zip(self.outputs, arrays, strict=False)}
        names = _unique([*named, *(name for name, _ in inner.values())])[len(named) :]
        return named | {name: array for name, (_, array) in zip(names, inner.values(), strict=True)}


def _name_of(tensor: Tensor, node: Node) -> str:
    """A step within a model's operator has no name, so it is called after that operator's result."""
    return tensor.name or "/".join(filter(None, (node.origin.tensor if node.origin else None, node.op)))


def named_apart(outputs: Sequence[Port]) -> list[Port]:
    names = _unique([port.name or f"output_{at}" for at, port in enumerate(outputs)])
    return [replace(port, name=name) for port, name in zip(outputs, names, strict=True)]


def _unique(names: Sequence[str]) -> list[str]:
    """Makes names that a .npz can hold. A repeated one gains `#2`, `#3` and so on."""
    uses: dict[str, int] = {}
    for name in names:
        wanted = unique = printable(name)[:MAX_NAME_LENGTH]
        while unique in uses:
            uses[wanted] += 1
            unique = f"{wanted}#{uses[wanted]}"
        uses[unique] = 1
    return list(uses)
