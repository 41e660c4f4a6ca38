"""Runs a .tflite that Vela wrote, as firmware with TFLite Micro and an Ethos-U would.

    with Worker() as worker:
        executor = Executor(data, worker)
        outputs = executor.invoke(inputs)

Every method raises FaultyFile if the file is wrong, and NotModelled if the executor cannot tell.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import numpy.typing as npt

from tosa_validator.core import limits
from tosa_validator.core.worker import Worker
from tosa_validator.formats.ethos_u import NPU_OPERATOR
from tosa_validator.formats.tflite.model import Operator, Subgraph, Tensor, callees
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.npu.arena import Arena, at_rest, dtype_of, is_constant, planned_offsets, size_of
from tosa_validator.npu.arithmetic import Array
from tosa_validator.npu.cpu import CpuOperator
from tosa_validator.npu.decoding import STEP_WORK
from tosa_validator.npu.errors import FaultyFile, NotModelled, blaming
from tosa_validator.npu.machine import Observer
from tosa_validator.npu.memory import Memory
from tosa_validator.npu.program import Program, too_much_work
from tosa_validator.npu.weights import WeightDecoder

_SCRATCH, _FAST_SCRATCH = 1, 2
_WORKS_IN_PLACE = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
_CPU_WORK = 16 * STEP_WORK


class Executor:
    """A compiled file, ready to be called. State lasts from one call to the next, until `reset`.

    The `worker` decodes weights and runs the CPU's operators. Executors that are given one decoder of `weights` share
    its results. An `observer` is shown every result that is stored, and all that the CPU reads from the arena.
    """

    def __init__(
        self,
        data: bytes,
        worker: Worker,
        weights: WeightDecoder | None = None,
        most_work: int = limits.MAX_NPU_WORK,
    ) -> None:
        self.model = read_model(data)
        self.observer: Observer | None = None
        self._worker, self._weights, self._most_work = worker, weights or WeightDecoder(worker), most_work
        self._tables = read_tables(data)[0]
        self._offsets = planned_offsets(self.model, self._tables)
        self._programs: dict[Operator, Program] = {}
        self._cpu_operators: dict[Operator, CpuOperator] = {}
        self._work_left = most_work
        self.reset()

    @property
    def arena_bytes(self) -> int:
        """The size of the arena by the file's plan, without what TFLite Micro needs for itself."""
        return self._arena.size

    def reset(self) -> None:
        """Puts all memory and state back as they are at power-on."""
        self._arena = Arena(self.model, self._offsets, min(limits.MAX_ARENA_BYTES, self._most_work))
        self._handles: dict[Tensor, tuple[str, str]] = {}
        self._variables: dict[tuple[str, str], Array] = {}
        self._initialized: set[int] = set()
        # The results of custom operators, such as detection post-processing, for which the file stores no true shape.
        self._unsized: dict[Tensor, Array] = {}

    def invoke(self, inputs: Sequence[npt.ArrayLike], subgraph: int = 0) -> list[Array]:
        """Calls a subgraph with an array for each of its inputs, and returns one for each of its outputs."""
        graph, self._work_left = self.model.subgraphs[subgraph], self._most_work
        if len(inputs) != len(graph.inputs):
            raise FaultyFile(f"it takes {len(graph.inputs)} inputs, and was given {len(inputs)}")
        with blaming("the inputs"):
            for tensor, values in zip(graph.inputs, inputs, strict=True):
                self._arena.write(tensor, np.asarray(values).astype(dtype_of(tensor)))
        self._run(graph, ())
        with blaming("the outputs"):
            return [self._read(tensor) for tensor in graph.outputs]

    def _spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise too_much_work()

    def _read(self, tensor: Tensor) -> Array:
        values = self._unsized[tensor] if tensor in self._unsized else self._arena.read(tensor)
        self._spend(values.size)
        return values if is_constant(tensor) else self._shown(values)

    def _shown(self, values: Array) -> Array:
        if self.observer:
            self.observer(values)
        return values

    def _run(self, graph: Subgraph, callers: tuple[int, ...]) -> None:
        if graph.index in callers or len(callers) > limits.MAX_CALL_DEPTH:
            raise NotModelled("subgraphs that call themselves, or are nested too deeply")
        self._spend(STEP_WORK)
        for position, op in enumerate(graph.operators):
            self._spend(STEP_WORK)
            with blaming(f"#{position} {op.custom_code or op.type}"):
                if op.custom_code == NPU_OPERATOR:
                    self._run_on_npu(op)
                elif op.type in ("VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"):
                    self._use_variable(op)
                elif called := [self._subgraph(index) for _, index in callees(op)]:
                    self._call(op, called, (*callers, graph.index))
                else:
                    self._run_on_cpu(graph, position)

    def _subgraph(self, index: int) -> Subgraph:
        if not 0 <= index < len(self.model.subgraphs):
            raise FaultyFile(f"it calls subgraph {index}, which the file lacks")
        return self.model.subgraphs[index]

    def _run_on_npu(self, op: Operator) -> None:
        operands = _operands(op)
        if op not in self._programs:
            stream = operands[0].data if operands else None
            self._programs[op] = Program(bytes(stream or b""), self._work_left)
        program, bases = self._programs[op], [*operands[1:], *op.outputs]
        self._spend(program.work)
        regions = [self._arena.memory[tensor] for tensor in bases]
        # With dedicated SRAM, the driver puts its own cache in place of this tensor.
        if _FAST_SCRATCH in program.regions and len(bases) > _FAST_SCRATCH and bases[_FAST_SCRATCH] != bases[_SCRATCH]:
            regions[_FAST_SCRATCH] = Memory.blank("the cache", size_of(bases[_FAST_SCRATCH]))
        program.run(regions, self._weights, self.observer)

    def _run_on_cpu(self, graph: Subgraph, position: int) -> None:
        op = graph.operators[position]
        if op not in self._cpu_operators:
            self._require_apart(op)
            self._cpu_operators[op] = CpuOperator(self._tables, graph, position)
        alone = self._cpu_operators[op]
        self._spend(_CPU_WORK + sum(map(size_of, alone.writes)))
        results = alone.run(self._worker, [self._read(tensor) for tensor in alone.reads])
        for tensor, values in zip(alone.writes, results, strict=True):
            if values.shape != tensor.shape and op.type == "CUSTOM":
                self._unsized[tensor] = values
            elif values.nbytes != size_of(tensor) and tensor.signature:
                raise NotModelled(f"a result whose size is known only at run time, as that of {tensor.label} is")
            else:
                self._arena.write(tensor, values)
            self._shown(values)

    def _require_apart(self, op: Operator) -> None:
        """A kernel reads its inputs while it writes, whereas LiteRT is given copies of them."""
        for source, result in product(_operands(op), op.outputs) if op.type not in _WORKS_IN_PLACE else ():
            if np.may_share_memory(self._arena.memory[source].data, self._arena.memory[result].data):
                raise FaultyFile(f"the plan lays its result, {result.label}, over its input, {source.label}")

    def _use_variable(self, op: Operator) -> None:
        operands = [*_operands(op), *op.outputs]
        if len(operands) != (1 if op.type == "VAR_HANDLE" else 2):
            raise FaultyFile("it has the wrong number of operands")
        if op.type == "VAR_HANDLE":
            self._handles[operands[0]] = op.options["container"], op.options["shared_name"]
            return
        handle, tensor = operands
        if handle not in self._handles:
            raise FaultyFile(f"{handle.label} names no variable")
        if op.type == "ASSIGN_VARIABLE":
            self._variables[self._handles[handle]] = self._read(tensor)
        else:
            kept = self._variables.get(self._handles[handle])
            self._arena.write(tensor, at_rest(tensor) if kept is None else kept)
            self._read(tensor)  # For the observer.

    def _call(self, op: Operator, called: list[Subgraph], callers: tuple[int, ...]) -> None:
        """Copies in the order of TFLite Micro's kernels, which matters where the plan makes tensors overlap."""
        operands = _operands(op)

        def run(graph: Subgraph, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
            self._copy(inputs, graph.inputs)
            self._run(graph, callers)
            return graph.outputs

        if op.type == "CALL_ONCE":
            if called[0].index not in self._initialized:
                self._initialized.add(called[0].index)
                run(called[0], ())
        elif op.type == "IF":
            self._copy(run(called[0 if self._holds(operands[:1]) else 1], operands[1:]), op.outputs)
        elif op.type == "WHILE":
            condition, body = called
            goes_on = self._holds(run(condition, operands))
            self._copy(operands, body.inputs)
            self._copy(operands, op.outputs)
            while goes_on:
                self._copy(run(body, op.outputs), op.outputs)
                goes_on = self._holds(run(condition, op.outputs))
        else:
            raise NotModelled("a call of a subgraph, other than by CALL_ONCE, IF or WHILE")

    def _holds(self, tensors: Sequence[Tensor]) -> bool:
        if len(tensors) != 1 or size_of(tensors[0]) != 1:
            raise FaultyFile("its condition is not one truth value")
        return bool(self._read(tensors[0]).any())

    def _copy(self, sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
        if len(sources) != len(targets):
            raise FaultyFile(f"it passes {len(sources)} tensors where {len(targets)} are taken")
        for source, target in zip(sources, targets, strict=True):
            if source in self._handles:
                self._handles[target] = self._handles[source]
            else:
                self._arena.write(target, self._read(source))


def _operands(op: Operator) -> list[Tensor]:
    return [tensor for tensor in op.inputs if tensor]
