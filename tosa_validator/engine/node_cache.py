"""Judges nodes, and does the work once for those that are alike. Every key that stands for a node is built here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tosa_rules
from tosa_rules.tables import Needs, OperatorTable
from tosa_validator.engine import rules, tensors, type_rows
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_faults import GraphFault, Hints
from tosa_validator.engine.node_call import NodeCall, Readings, answers_to
from tosa_validator.engine.node_signature import NodeSignature, Shapes
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.traversal import is_opaque

_Key = tuple[object, ...]


@dataclass(eq=False, slots=True)
class NodeResult:
    """A node's faults, and what it asks of a target. It has no `signature` if the version has no such operator."""

    signature: NodeSignature | None
    faults: Sequence[GraphFault]
    demands: Sequence[Needs]

    def extended(self, faults: Sequence[GraphFault], demands: Sequence[Needs]) -> NodeResult:
        added = [needs for needs in demands if needs not in self.demands] if demands else ()
        if not faults and not added:
            return self
        return NodeResult(self.signature, [*self.faults, *faults], [*self.demands, *added] if added else self.demands)


class _Alike:
    """Nodes that differ at most in the values of their constants.

    `unchecked` is their result before the operator's check has run, and `common` the result of them all, once that
    check has proved to read no values. Otherwise `readings` are all that it has asked of any of their constants, and
    nodes that give the same answers have the same result.
    """

    __slots__ = ("unchecked", "shapes", "common", "readings", "by_answers")

    def __init__(self, unchecked: NodeResult) -> None:
        self.unchecked = unchecked
        self.shapes: Shapes | None = None
        self.common: NodeResult | None = None
        self.readings: Readings = {}
        self.by_answers: dict[_Key, NodeResult] = {}


class NodeCache:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._alike: dict[_Key, _Alike] = {}
        self._signatures: dict[_Key, NodeResult] = {}
        self._literals: dict[_Key, NodeResult] = {}
        self._ordinary_shapes: set[tuple[int, ...]] = set()
        self._attribute_numbers: dict[_Key, int] = {}
        # By identity, since nodes often share their attributes. Each is held, so that no other can take its id.
        self._seen_attributes: dict[int, tuple[int, dict[str, Any]]] = {}

    def judge(self, node: Node, sources: Sequence[int]) -> NodeResult:
        """Returns a node's faults and demands. `sources` says where each input comes from."""
        try:
            key = self._key_of(node, sources)
            alike = self._alike.get(key)
        except TypeError:  # Something in a graph that was built by hand cannot be hashed.
            return self._checked(_Alike(self._unchecked(node, sources, may_share=False)), node)
        if alike is None:
            alike = self._alike[key] = _Alike(self._unchecked(node, sources, may_share=True))
        return alike.common or self._checked(alike, node)

    def signature_of(self, node: Node, sources: Sequence[int]) -> NodeSignature | None:
        """Returns the cached signature of a node, without running its generated check."""
        operator = tosa_rules.operator(self._context.target.version, node.op)
        if operator is None:
            return None
        try:
            return self._with_signature(operator, node, sources, may_share=True).signature
        except TypeError:
            return self._with_signature(operator, node, sources, may_share=False).signature

    def judge_literal(self, tensor: Tensor) -> NodeResult:
        """Judges a literal as the CONST that it stands for, by its type and shape alone."""
        key = dtype, shape, ranked = tensor.dtype, tuple(tensor.shape), tensor.ranked
        result = self._literals.get(key)
        if result is None:
            output = Tensor(dtype, shape, ranked=ranked)
            node = Node("CONST_SHAPE" if dtype == "shape" else "CONST", (), (output,))
            result = self._literals[key] = self._checked(_Alike(self._unchecked(node, (), may_share=True)), node)
        return result

    def _key_of(self, node: Node, sources: Sequence[int]) -> _Key:
        """A key made of everything that the rules look at, except the values of constants."""
        key: list[object] = [node.op, self._number_of(node.attributes), *sources]
        for tensor in (*node.inputs, *node.outputs):
            key.append(tensor.dtype)
            key.append(tensor.shape if tensor.ranked else None)
        return tuple(key)

    def _signature_key(self, node: Node, sources: Sequence[int]) -> _Key | None:
        """A key like `_key_of` with ranks in place of shapes, or None if a shape might break a rule by itself."""
        key: list[object] = [node.op, self._number_of(node.attributes), *sources]
        for tensor in (*node.inputs, *node.outputs):
            if not (tensor.ranked and tensor.shape in self._ordinary_shapes):
                if not tensors.are_ordinary(self._context, [tensor]):
                    return None
                self._ordinary_shapes.add(tensor.shape)
            key += tensor.dtype, len(tensor.shape)
        return tuple(key)

    def _number_of(self, attributes: dict[str, Any]) -> int:
        """Numbers a node's attributes, so that equal ones get the same number."""
        if not attributes:
            return -1
        seen = self._seen_attributes.get(id(attributes))
        if seen is None:
            number = self._attribute_numbers.setdefault(_attribute_key(attributes), len(self._attribute_numbers))
            seen = self._seen_attributes[id(attributes)] = number, attributes
        return seen[0]

    def _unchecked(self, node: Node, sources: Sequence[int], may_share: bool) -> NodeResult:
        operator = tosa_rules.operator(self._context.target.version, node.op)
        if operator is None:
            return NodeResult(None, self._unknown_operator(node), ())
        result = self._with_signature(operator, node, sources, may_share)
        for place in result.signature.literals if result.signature else ():
            literal = self.judge_literal(node.inputs[place])
            # The rules for every tensor have been asked of it as this node's operand.
            faults = [fault for fault in literal.faults if fault.operator] if literal.faults else ()
            result = result.extended(faults, literal.demands)
        return result

    def _with_signature(
        self, operator: OperatorTable, node: Node, sources: Sequence[int], may_share: bool
    ) -> NodeResult:
        key = self._signature_key(node, sources) if may_share else None
        if key and (result := self._signatures.get(key)):
            return result
        signature = NodeSignature(self._context, operator, node, sources)
        result = NodeResult(signature, signature.found.faults, signature.found.demands)
        if key and signature.is_shared:
            self._signatures[key] = result
        return result

    def _checked(self, alike: _Alike, node: Node) -> NodeResult:
        """Runs the operator's check, unless it has run for a like node whose constants give the same answers."""
        if alike.readings and (result := alike.by_answers.get(answers_to(alike.readings, node))):
            return result
        signature = alike.unchecked.signature
        if signature is None or signature.operator.check is None or not signature.well_formed:
            alike.common = alike.unchecked
            return alike.common
        alike.shapes = alike.shapes or signature.shapes_of(node)
        call = NodeCall(self._context, signature, alike.shapes, node, alike.readings)
        signature.operator.check(call)
        result = alike.unchecked.extended(call.found.faults, call.found.demands)
        if alike.readings:
            alike.by_answers[answers_to(alike.readings, node)] = result
        else:
            alike.common, alike.shapes = result, None
        return result

    def _unknown_operator(self, node: Node) -> list[GraphFault]:
        if is_opaque(node) and self._context.damaged:  # Its reader has reported it.
            return []
        target = self._context.target
        later = type_rows.later_tables(node.op, target)
        hint = f"Target TOSA-{later[0].version}, which has it." if later else None
        return [GraphFault(rules.OPERATOR, f"TOSA {target.version} has no {node.op}", Hints(hint))]


def _attribute_key(attributes: dict[str, Any]) -> _Key:
    """A key for a node's attributes. It includes their types, since True equals 1 and 1.0."""
    values = attributes.values()
    inner_types = [tuple(map(type, value)) for value in values if type(value) is tuple]
    return (*attributes, *values, *map(type, values), *inner_types)
