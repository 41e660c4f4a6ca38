"""Runs one operator of a compiled file in LiteRT's reference kernels, as a model of its own."""

from functools import lru_cache
from typing import Any

from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import OutOfTime, Worker
from tosa_validator.formats.tflite.model import SCHEMA_VERSION, Operator, Subgraph, Tensor
from tosa_validator.formats.tflite.table_tree import Table
from tosa_validator.formats.tflite.writer import Writer
from tosa_validator.npu.arena import is_constant
from tosa_validator.npu.arithmetic import Array
from tosa_validator.npu.errors import FaultyFile, NotModelled

# What LiteRT says of an operator for which it has no kernel.
_NO_KERNEL = ("unresolved custom op", "Didn't find op for builtin")


class CpuOperator:
    """It is given the tensors that it `reads`, and gives those that it `writes`. Its state is among both."""

    def __init__(self, root: Table, subgraph: Subgraph, position: int) -> None:
        op: Operator = subgraph.operators[position]
        used = list(dict.fromkeys(filter(None, (*op.inputs, *op.outputs, *op.intermediates))))
        numbers: dict[Tensor | None, int] = {None: -1, **{tensor: number for number, tensor in enumerate(used)}}
        self.reads = [tensor for tensor in dict.fromkeys(op.inputs) if tensor and not is_constant(tensor)]
        self.writes = [*op.outputs, *(tensor for tensor in self.reads if tensor.is_variable)]
        self._read, self._written = ([numbers[x] for x in tensors] for tensors in (self.reads, self.writes))

        whole = root["subgraphs"][subgraph.index]
        buffers, tensors = [Table("Buffer")], []
        for tensor in used:
            table = whole["tensors"][tensor.index]
            if is_constant(tensor):
                buffers.append(root["buffers"][table.get("buffer", 0)])
            tensors.append(Table("Tensor", **{**table, "buffer": len(buffers) - 1 if is_constant(tensor) else 0}))
        table = whole["operators"][position]
        operands = {name: [numbers[x] for x in getattr(op, name)] for name in ("inputs", "outputs", "intermediates")}
        alone = Table("Operator", **{**table, **operands, "opcode_index": 0})
        graph = Table("SubGraph", tensors=tensors, inputs=self._read, outputs=operands["outputs"], operators=[alone])
        codes = [root["operator_codes"][table.get("opcode_index", 0)]]
        model = Table("Model", version=SCHEMA_VERSION, operator_codes=codes, subgraphs=[graph], buffers=buffers)
        self._model = b"".join(Writer().pieces(model))

    def run(self, worker: Worker, inputs: list[Array]) -> list[Array]:
        try:
            return worker.call(_invoke, self._model, dict(zip(self._read, inputs, strict=True)), self._written)
        except OutOfTime as error:
            raise NotModelled(f"an operator so slow that {error}") from None
        except RunError as error:
            if any(words in str(error) for words in _NO_KERNEL):
                raise NotModelled("an operator for which LiteRT has no kernel") from None
            raise FaultyFile(f"LiteRT refuses it: {error}") from None


def _invoke(model: bytes, inputs: dict[int, Array], wanted: list[int]) -> list[Array]:
    interpreter = _interpreter(model)
    for index, values in inputs.items():
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    return [interpreter.get_tensor(index) for index in wanted]


@lru_cache(maxsize=256)
def _interpreter(model: bytes) -> Any:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    return interpreter
