"""A TFLite model as a module of MLIR's `tfl` dialect, with the operations in tosa-checker's order.

A constant, or the marker for an operand that is left out, comes just before the first operator that reads it.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import replace

from tosa_validator.compat import tfl_operators
from tosa_validator.compat.tfl_tensors import Values, has_narrow_range, sparsity_text, tensor_type
from tosa_validator.core.findings import Location
from tosa_validator.formats.mlir import printing
from tosa_validator.formats.mlir.printing import Block, Function, Module, Operation, Text, Value
from tosa_validator.formats.mlir.spelling import quote, shaped
from tosa_validator.formats.tflite.model import SCHEMA_VERSION, Model, Operator, Signature, Subgraph, Tensor

CALL = "func.call"
NO_VALUE = "tfl.no_value"


def tfl_module(model: Model, elide: bool) -> Module:
    """Builds the module. An operation's `origin` is its operator's location, or for a constant, its tensor's."""
    signatures = {signature.subgraph.index: signature for signature in model.signatures}
    names = [subgraph.name or f"fn_{subgraph.index}" for subgraph in model.subgraphs]
    if len(signatures) <= 1:
        names[0] = "main"
    functions = [
        _SubgraphImport(model, names, subgraph, elide).function(signatures.get(subgraph.index))
        for subgraph in model.subgraphs
    ]
    attributes = {"tfl.schema_version": f"{SCHEMA_VERSION} : i32"}
    if signatures:
        attributes["tf_saved_model.semantics"] = ""
    return Module(attributes, [], functions)


class _SubgraphImport:
    def __init__(self, model: Model, function_names: list[str], subgraph: Subgraph, elide: bool) -> None:
        self._model = model
        self._function_names = function_names
        self._subgraph = subgraph
        self._elide = elide
        self._body = Block([Value(tensor_type(tensor)) for tensor in subgraph.inputs])
        self._values: dict[Tensor | None, Value] = dict(zip(subgraph.inputs, self._body.arguments, strict=True))
        self._weights: dict[Value, Tensor] = {}

    def function(self, signature: Signature | None) -> Function:
        subgraph = self._subgraph
        for op in subgraph.operators:
            self._operator(op)
        returned = [self._value(tensor) for tensor in subgraph.outputs]
        self._widen_weights(set(returned))
        printing.number_values(self._body)
        arguments = _index_paths(subgraph.inputs, signature.inputs if signature else {})
        results = _index_paths(subgraph.outputs, signature.outputs if signature else {})
        function = Function(self._function_names[subgraph.index], self._body, returned, arguments, results)
        if signature or subgraph.index == 0:
            function.attributes = _entry_attributes(subgraph, signature)
        else:
            function.private = True
        return function

    def _add(self, name: str, type: str, attributes: dict[str, Text], origin: Location | None) -> Value:
        self._body.operations.append(Operation(name, [], [Value(type)], attributes, origin))
        return self._body.operations[-1].results[0]

    def _no_value(self, origin: Location | None) -> Value:
        return self._add(NO_VALUE, "none", {"value": ""}, origin)

    def _value(self, tensor: Tensor | None) -> Value:
        if tensor not in self._values:
            self._values[tensor] = self._constant(tensor) if tensor else self._no_value(None)
        return self._values[tensor]

    def _constant(self, tensor: Tensor) -> Value:
        narrow = has_narrow_range(tensor)
        type = tensor_type(tensor, constant=True, narrow=narrow)
        attributes: dict[str, Text] = {"value": Values.of(tensor).text(self._elide)}
        if tensor.scales:
            attributes["qtype"] = type
        if tensor.sparsity:
            attributes["s_param"] = sparsity_text(tensor.sparsity)
            attributes["compressed_data"] = Values(tensor.type, None, tensor.data).text(self._elide)
        name = f"tfl.pseudo_{'sparse_' if tensor.sparsity else ''}{'q' if tensor.scales else ''}const"
        value = self._add(name, type, attributes, Location(tensor=tensor.name, scope=self._subgraph.index))
        if narrow and not tensor.sparsity:
            self._weights[value] = tensor
        return value

    def _operator(self, op: Operator) -> None:
        name = tfl_operators.operator_name(op)
        operands = [self._value(tensor) for tensor in op.inputs]
        if op.type == "RESHAPE" and operands:
            operands[1:] = self._flat_shape(op) or operands[1:]
        if (missing := tfl_operators.OPERAND_COUNTS.get(name, 0) - len(operands)) > 0:
            operands += [self._no_value(op.location)] * missing
        results = [Value(tensor_type(tensor)) for tensor in op.outputs]
        attributes = tfl_operators.operator_attributes(op, self._function_name)
        regions = self._loop_regions(op) if op.type == "WHILE" else []
        form = tfl_operators.short_form(op)
        self._body.operations.append(Operation(name, operands, results, attributes, op.location, regions, form))
        self._values.update(zip(op.outputs, results, strict=True))

    def _flat_shape(self, op: Operator) -> list[Value]:
        """A new operand for a RESHAPE whose shape is in its options, or in a constant of rank 2 or more."""
        given = op.inputs[1] if len(op.inputs) > 1 else None
        if len(op.inputs) == 1:
            data = struct.pack(f"<{len(op.options['new_shape'])}i", *op.options["new_shape"])
        elif given and given.data is not None and given.type == "INT32" and len(given.shape) > 1:
            data = bytes(given.data)
        else:
            return []
        shape = (len(data) // 4,)
        attributes = {"value": Values("INT32", shape, data).text(self._elide)}
        return [self._add("tfl.pseudo_const", shaped(shape, "i32"), attributes, op.location)]

    def _function_name(self, index: int) -> str:
        return self._function_names[index] if 0 <= index < len(self._function_names) else f"fn_{index}"

    def _loop_regions(self, op: Operator) -> list[Block]:
        subgraphs = self._model.subgraphs
        indices = op.options["cond_subgraph_index"], op.options["body_subgraph_index"]
        return [self._call(subgraphs[index], op.location) for index in indices if 0 <= index < len(subgraphs)]

    def _call(self, callee: Subgraph, origin: Location) -> Block:
        arguments = [Value(tensor_type(tensor)) for tensor in callee.inputs]
        results = [Value(tensor_type(tensor)) for tensor in callee.outputs]
        target = printing.symbol(self._function_names[callee.index])

        def form(call: Operation) -> str:
            return f"{CALL} {target}({printing.names(call.operands)}) : {printing.signature(call)}"

        call = Operation(CALL, arguments, results, origin=origin, short_form=form)
        return Block(arguments, [call, Operation("tfl.yield", results, [], origin=origin)])

    def _widen_weights(self, used: set[Value]) -> None:
        """Give an 8-bit constant its full range where it is not used as weights.

        tosa-checker makes a copy for the last such use alone, and keeps the narrow one if anything else uses it.
        """
        copies: dict[Value, Value] = {}
        for op in reversed(self._body.operations):
            for position, operand in reversed(list(enumerate(op.operands))):
                is_weights = position == 1 and op.name in tfl_operators.WITH_WEIGHTS
                if operand in self._weights and operand not in copies and not is_weights:
                    op.operands[position] = copies[operand] = Value(tensor_type(self._weights[operand], constant=True))
                else:
                    used.add(operand)
        operations = []
        for op in self._body.operations:
            copy = copies.get(op.results[0]) if op.results else None
            if copy is None or op.results[0] in used:
                operations.append(op)
            if copy is not None:
                operations.append(replace(op, results=[copy], attributes={**op.attributes, "qtype": copy.type}))
        self._body.operations = operations


def _index_paths(tensors: Sequence[Tensor], named: dict[str, Tensor]) -> list[dict[str, str]]:
    paths = {tensor: {"tf_saved_model.index_path": f"[{quote(name)}]"} for name, tensor in named.items()}
    return [paths.get(tensor, {}) for tensor in tensors]


def _entry_attributes(subgraph: Subgraph, signature: Signature | None) -> dict[str, str]:
    names = {
        side: quote(",".join(tensor.name for tensor in tensors))
        for side, tensors in (("inputs", subgraph.inputs), ("outputs", subgraph.outputs))
        if any(tensor.name for tensor in tensors)
    }
    attributes = {"tf.entry_function": "".join(printing.dictionary(names)).lstrip()} if names else {}
    if signature:
        attributes["tf_saved_model.exported_names"] = f"[{quote(signature.key)}]"
    return attributes
