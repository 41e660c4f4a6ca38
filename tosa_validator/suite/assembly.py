"""From a draft to a graph: whatever its recipe left open comes from the operator's table."""

from functools import cache
from math import prod

from tosa_rules import Target, operator, specification
from tosa_rules.language import block, is_integer
from tosa_rules.tables import Argument, OperatorTable
from tosa_validator.core.rules import operator_rules
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.suite import expressions
from tosa_validator.suite.choices import PLAIN, Unbuildable
from tosa_validator.suite.draft import MOST_LISTED, Draft, Needs, Shape, constant

_INT32 = range(-(1 << 31), 1 << 31)


def complete(draft: Draft) -> None:
    for argument in draft.operator.attributes:
        if argument.name not in draft.attributes and not draft.operator.is_value_of_constant(argument):
            draft.attributes[argument.name] = _attribute(draft, argument)
    for argument in (*draft.operator.inputs, *draft.operator.outputs):
        if argument.name not in draft.operands:
            draft.operands[argument.name] = [_operand(draft, argument)]
    _judge_enums(draft)
    _judge_limits(draft)
    _judge_tensors(draft)


def _attribute(draft: Draft, argument: Argument) -> object:
    if argument.column:
        return enum_of_type(draft.target, argument.type, draft.types[argument.column])
    if argument.kind == "enum":
        return draft.enum(argument.name)
    if argument.kind == "string":
        return argument.name
    if argument.kind == "scalar":
        return draft.coin() if argument.type == "bool" else draft.pick(argument.name, 0, 0)
    values = _values(draft, argument, _shape(draft, argument))
    if any(each not in _INT32 for each in values):
        raise Unbuildable
    return tuple(values)


def enum_of_type(target: Target, enum: str, dtype: str) -> str:
    for name, member in specification(target.version).enums[enum].items():
        if member.dtype == dtype:
            return name
    raise Unbuildable


def _operand(draft: Draft, argument: Argument) -> Tensor:
    dtype, shape = draft.dtype(argument.name), _shape(draft, argument)
    if argument.name in draft.values:
        return constant(dtype, shape, draft.values[argument.name])
    if argument.constant_under:
        return constant(dtype, shape, _values(draft, argument, shape))
    return Tensor(dtype, shape)


def _shape(draft: Draft, argument: Argument) -> Shape:
    if argument.shape.startswith("["):
        return tuple(expressions.evaluate(each, draft.symbol) for each in expressions.dimensions(argument.shape))
    if argument.kind.startswith("shape"):
        return (draft.symbol(f"length({argument.name})"),)
    return draft.shape(argument.shape or argument.name)


def _values(draft: Draft, argument: Argument, shape: Shape) -> list[int]:
    if argument.elements:
        return [draft.symbol(each) for each in argument.elements]
    dtype = draft.dtype(argument.name)
    if argument.name.endswith("_zp"):
        return [_zero_point(draft, argument.name, dtype)]
    # Every type holds 1.
    count = min(prod(shape), MOST_LISTED)
    return [draft.between(1, 7) if is_integer(dtype) or dtype == "shape" else 1 for _ in range(count)]


def _zero_point(draft: Draft, name: str, dtype: str) -> int:
    if dtype == "i8":
        return draft.pick(name, -128, 127)
    rule = f"{_stem(name.removesuffix('_zp'))}-zero-point"
    return draft.pick(name, 0, 0, least=(0, rule), most=(0, rule))


def _stem(name: str) -> str:
    """An argument as the id of a constraint names it."""
    return name.lower().removesuffix("1")


def _judge_enums(draft: Draft) -> None:
    for argument in draft.operator.attributes:
        if argument.kind == "enum":
            member = specification(draft.target.version).enums[argument.type][draft.attributes[argument.name]]
            if member.needs:
                draft.need(argument.rule("extension"), member.needs)


def _judge_limits(draft: Draft) -> None:
    def value_of(name: str) -> int:
        function, _, subject = name.removesuffix(")").partition("(")
        if function != "length":
            return max(1, draft.symbols[name])
        members = draft.operands[subject]
        return len(members) if draft.arguments[subject].is_list else members[0].shape[0]

    for limit in draft.operator.limits:
        most = draft.target.limits[limit.limit]
        draft.require(limit.rule, expressions.evaluate(limit.value, value_of) <= most)
        probe_limit(draft, limit.value, most, most + 1)


def probe_limit(draft: Draft, expression: str, inside: int, outside: int) -> None:
    """Probe the limit on this expression, if the table has one, at two values."""
    for limit in draft.operator.limits if not draft.pins else ():
        if limit.value == expression:
            ways = (expressions.settings_for(expression, each) for each in (inside, outside))
            for within, past in zip(*ways, strict=True):
                draft.probe(limit.rule, PLAIN | within, PLAIN | past)


def _judge_tensors(draft: Draft) -> None:
    for name, members in draft.operands.items():
        argument = draft.arguments[name]
        for tensor in members:
            if argument.rank_follows_level:
                draft.require("level-rank", len(tensor.shape) <= argument.rank_range(draft.target.limits)[1])
            rule = draft.id_of(f"{_stem(name)}-blocks")
            if block(tensor.dtype) > 1 and rule in operator_rules(draft.operator):
                draft.require(rule, _has_whole_blocks(tensor))


def _has_whole_blocks(tensor: Tensor) -> bool:
    return block(tensor.dtype) == 1 or (bool(tensor.shape) and tensor.shape[-1] % block(tensor.dtype) == 0)


def judge_constants(draft: Draft) -> None:
    """Each constant operand is a CONST of its own, with that operator's rules."""
    table = operator(draft.target.version, "CONST")
    for argument in draft.operator.inputs:
        for tensor in draft.operands[argument.name]:
            if table and tensor.data and tensor.dtype != "shape":
                draft.need("CONST.types", needs_by_types(table).get((tensor.dtype,), ()))
                draft.require("CONST.level-rank", len(tensor.shape) <= draft.target.limits["MAX_RANK"])
                draft.require("CONST.output-blocks", _has_whole_blocks(tensor))


@cache
def visible_columns(table: OperatorTable) -> tuple[str, ...]:
    """The columns that a node shows. Rows that differ only in the others cannot be told apart."""
    shown = {name for each in table.arguments for name in (each.type, each.column, each.scale_type)}
    return tuple(column for column in table.columns if column in shown)


@cache
def needs_by_types(table: OperatorTable) -> dict[tuple[str, ...], Needs]:
    needs: dict[tuple[str, ...], Needs] = {}
    for row in table.rows:
        types = visible_types(table, dict(zip(table.columns, row.types, strict=True)))
        needs[types] = (*needs.get(types, ()), *row.needs)
    return needs


def visible_types(table: OperatorTable, types: dict[str, str]) -> tuple[str, ...]:
    return tuple(types[column] for column in visible_columns(table))


def node_of(draft: Draft) -> Node:
    for name, members in draft.operands.items():
        for number, tensor in enumerate(members):
            tensor.name = f"{name}_{number}" if draft.arguments[name].is_list else name
    inputs, outputs = (
        [tensor for argument in arguments for tensor in draft.operands[argument.name]]
        for arguments in (draft.operator.inputs, draft.operator.outputs)
    )
    return Node(draft.operator.name, inputs, outputs, draft.attributes)


def graph_of(nodes: list[Node], version: str) -> Graph:
    """Its inputs are the tensors that nothing gives, and its outputs those that nothing takes."""
    given = dict.fromkeys(tensor for node in nodes for tensor in node.outputs)
    taken = dict.fromkeys(tensor for node in nodes for tensor in node.inputs)
    inputs = [tensor for tensor in taken if tensor not in given and not tensor.data]
    outputs = [tensor for tensor in given if tensor not in taken and tensor.dtype != "shape"]
    variables = [node for node in nodes if node.op == "VARIABLE" and not (node.inputs or node.outputs)]
    # A tool may refuse a graph that gives nothing.
    entry = Region("main", inputs, [node for node in nodes if node not in variables], outputs or [truth(True)])
    return Graph([entry], variables, version)


def truth(value: bool) -> Tensor:
    return constant("bool", (), [value])
