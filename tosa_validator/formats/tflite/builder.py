"""Build small TFLite models without TensorFlow.

    m = ModelBuilder()
    x = m.input("FLOAT32", (1, 8, 8, 3))
    w = m.constant(np.ones((4, 1, 1, 3), np.float32))
    y = m.output("FLOAT32", (1, 8, 8, 4))
    m.op("CONV_2D", [x, w, None], [y], stride_w=1, stride_h=1, padding="SAME")
    Path("model.tflite").write_bytes(m.build())

Types, operators, options and enum values go by the schema's names, or by number. Nothing is checked against
TFLite's rules, so a wrong model is as easy to build as a right one.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from tosa_validator.formats.tflite.drafts import OperatorDraft, TensorDraft, indices, operator_table, tensor_table
from tosa_validator.formats.tflite.encoding import compress, encode
from tosa_validator.formats.tflite.model import SCHEMA_VERSION
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, KERNEL_VERSIONS
from tosa_validator.formats.tflite.schema.options import FIELDS, TABLE_OF
from tosa_validator.formats.tflite.table_tree import Table, number, operator_code
from tosa_validator.formats.tflite.writer import Writer


class SubgraphBuilder:
    def __init__(self, index: int, name: str, codes: dict[tuple[int, str | None, int], int]) -> None:
        self.index = index
        self.name = name
        self.codes = codes
        self.tensors: list[TensorDraft] = []
        self.operators: list[OperatorDraft] = []
        # Append to these to make any tensor an input or an output.
        self.inputs: list[TensorDraft] = []
        self.outputs: list[TensorDraft] = []

    def tensor(self, type: str | int, shape: Sequence[int], name: str | None = None, **details: Any) -> TensorDraft:
        """A tensor that an operator computes. `details` are TensorDraft's fields; zero points default to 0."""
        index = len(self.tensors)
        self.tensors.append(TensorDraft(index, type, tuple(shape), f"t{index}" if name is None else name, **details))
        return self.tensors[-1]

    def input(self, type: str | int, shape: Sequence[int], **details: Any) -> TensorDraft:
        self.inputs.append(self.tensor(type, shape, **details))
        return self.inputs[-1]

    def output(self, type: str | int, shape: Sequence[int], **details: Any) -> TensorDraft:
        self.outputs.append(self.tensor(type, shape, **details))
        return self.outputs[-1]

    def constant(
        self,
        values: npt.ArrayLike,
        type: str | None = None,
        sparsity: bool | Sequence[int] = False,
        **details: Any,
    ) -> TensorDraft:
        """A constant, of the array's own type unless one is given. Python's numbers become INT32 or FLOAT32.

        `sparsity` is True to compress the last dimension, or the shape of the blocks to keep, such as (1, 4).
        `blockwise` is (a tensor of scales, a tensor of zero points or None, the block size).
        """
        array = np.asarray(values)
        if type is None:
            plain = not isinstance(values, np.ndarray | np.generic)
            narrow = {"i": "INT32", "f": "FLOAT32"} if plain else {}
            type = {"U": "STRING", "S": "STRING", **narrow}.get(array.dtype.kind, array.dtype.name.upper())
        shape = array.shape
        if sparsity:
            array, details["sparsity"] = compress(array, (1,) * array.ndim if sparsity is True else sparsity)
        return self.tensor(type, shape, data=encode(array, type), **details)

    def op(
        self,
        builtin: str | int,
        inputs: Sequence[TensorDraft | None],
        outputs: Sequence[TensorDraft],
        /,
        intermediates: Sequence[TensorDraft] = (),
        version: int | None = None,
        **options: Any,
    ) -> OperatorDraft:
        """A builtin operator. None stands for an input that is left out.

        On the result, set `table` to None to leave out the options, or `options["version"]` for a composite's own.
        """
        table = TABLE_OF.get(str(builtin))
        if unknown := options.keys() - FIELDS.get(table or "", {}).keys():
            raise TypeError(f"{builtin} has no option {', '.join(sorted(unknown))}")
        if version is None:
            version = KERNEL_VERSIONS.get(str(builtin), (1, 1))[0]
        code = self._code(number(builtin, BUILTIN_OPERATORS), None, version)
        self.operators.append(OperatorDraft(code, inputs, outputs, intermediates, table, options))
        return self.operators[-1]

    def custom(
        self,
        code: str,
        inputs: Sequence[TensorDraft | None],
        outputs: Sequence[TensorDraft],
        options: bytes | None = None,
    ) -> OperatorDraft:
        index = self._code(BUILTIN_OPERATORS.index("CUSTOM"), code, 1)
        self.operators.append(OperatorDraft(index, inputs, outputs, custom_options=options))
        return self.operators[-1]

    def _code(self, builtin: int, custom_code: str | None, version: int) -> int:
        return self.codes.setdefault((builtin, custom_code, version), len(self.codes))


class ModelBuilder(SubgraphBuilder):
    """A model, and the builder of its first subgraph."""

    def __init__(self) -> None:
        super().__init__(0, "main", {})
        self.subgraphs: list[SubgraphBuilder] = [self]
        self.signatures: list[tuple[str, int, Mapping[str, TensorDraft], Mapping[str, TensorDraft]]] = []

    def subgraph(self, name: str = "") -> SubgraphBuilder:
        """Another subgraph. Options refer to it by its `index`."""
        self.subgraphs.append(SubgraphBuilder(len(self.subgraphs), name, self.codes))
        return self.subgraphs[-1]

    def signature(
        self,
        key: str,
        subgraph: SubgraphBuilder | None = None,
        inputs: Mapping[str, TensorDraft] | None = None,
        outputs: Mapping[str, TensorDraft] | None = None,
    ) -> None:
        """An entry point: by default the first subgraph, with the inputs and outputs that it has so far."""
        entry = subgraph or self
        inputs = inputs or {tensor.name: tensor for tensor in entry.inputs}
        outputs = outputs or {tensor.name: tensor for tensor in entry.outputs}
        self.signatures.append((key, entry.index, inputs, outputs))

    def build(self, writer: Writer | None = None) -> bytes:
        buffers = [Table("Buffer")]
        model = Table(
            "Model",
            version=SCHEMA_VERSION,
            operator_codes=[operator_code(*code) for code in self.codes],
            subgraphs=[_subgraph_table(subgraph, buffers) for subgraph in self.subgraphs],
            buffers=buffers,
            signature_defs=[
                Table("SignatureDef", inputs=_named(ins), outputs=_named(outs), signature_key=key, subgraph_index=index)
                for key, index, ins, outs in self.signatures
            ],
        )
        return b"".join((writer or Writer()).pieces(model))


def _subgraph_table(graph: SubgraphBuilder, buffers: list[Table]) -> Table:
    return Table(
        "SubGraph",
        tensors=[tensor_table(tensor, buffers) for tensor in graph.tensors],
        inputs=indices(graph.inputs),
        outputs=indices(graph.outputs),
        operators=[operator_table(op) for op in graph.operators],
        name=graph.name,
    )


def _named(tensors: Mapping[str, TensorDraft]) -> list[Table]:
    return [Table("TensorMap", name=name, tensor_index=tensor.index) for name, tensor in tensors.items()]
