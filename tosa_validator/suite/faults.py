"""Faults against an operator's table, which need no knowledge of the operator. Each alters a finished draft."""

from tosa_rules.language import block
from tosa_rules.tables import NO_TYPE, Argument
from tosa_validator.core.rules import operator_rules
from tosa_validator.formats.tosa.schema import ATTRIBUTES
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.suite import expressions
from tosa_validator.suite.assembly import needs_by_types, truth, visible_columns, visible_types
from tosa_validator.suite.choices import PLAIN
from tosa_validator.suite.draft import Draft, Shape, constant, constant_types


def choose_row(draft: Draft) -> None:
    """Before the recipe: a whole column may have a type for which there is no row."""
    table, dtypes = draft.operator, constant_types(draft.target)
    for column in visible_columns(table):
        pin = f"column {column}"
        if pin in draft.pins:
            draft.types[column] = dtypes[draft.pins[pin]]
        elif not draft.pins and draft.types[column] not in (NO_TYPE, "shape"):
            for place in _unlisted(draft, column, dtypes):
                draft.probe("types", PLAIN, PLAIN | {pin: place})
    draft.need("types", needs_by_types(table).get(visible_types(table, draft.types), ()))


def _unlisted(draft: Draft, column: str, dtypes: list[str]) -> list[int]:
    listed = needs_by_types(draft.operator)
    changed = (visible_types(draft.operator, draft.types | {column: dtype}) for dtype in dtypes)
    return [place for place, types in enumerate(changed) if types not in listed]


def alter_arguments(draft: Draft) -> None:
    bound: set[str] = set(draft.operator.columns)
    for argument in draft.operator.arguments:
        if argument.name in draft.operands:
            _alter_type(draft, argument)
            _alter_rank(draft, argument)
            _alter_constness(draft, argument)
        if argument.name in draft.operator.shaped:
            _alter_shape(draft, argument, bound)
        if argument.name in draft.attributes:
            _alter_value(draft, argument)
        bound.update(expressions.dimensions(argument.shape) or [argument.shape])


def _has(draft: Draft, rule: str) -> bool:
    return draft.id_of(rule) in operator_rules(draft.operator)


def _like(tensor: Tensor, dtype: str, shape: Shape) -> Tensor:
    return constant(dtype, shape, tensor.data.values()) if tensor.data else Tensor(dtype, shape)


def _alter_type(draft: Draft, argument: Argument) -> None:
    """One operand differs from those that share its type variable, or is not of the type that the table names."""
    members = draft.operands[argument.name]
    operands = (*draft.operator.inputs, *draft.operator.outputs)
    earlier = operands[: operands.index(argument)]
    is_bound = argument.type in draft.operator.columns and any(each.type == argument.type for each in earlier)
    is_named = draft.dtype(argument.name) == "shape" or argument.type in BITS
    if members and 0 not in members[0].shape and (is_bound or is_named):
        pin = f"retyped {argument.name}"
        draft.probe("types", PLAIN, PLAIN | {pin: 1})
        if pin in draft.pins:
            dtype = "i32" if members[0].dtype == "i16" else "i16"
            members[0] = _like(members[0], dtype, members[0].shape)
            draft.require("types", False)


def _alter_rank(draft: Draft, argument: Argument) -> None:
    rule, members = argument.rule("rank"), draft.operands[argument.name]
    if not (argument.ranks and members and _has(draft, rule)):
        return
    least, most = argument.rank_range(draft.target.limits)
    at_least = PLAIN | {f"rank({each.shape})": least for each in draft.operator.inputs if each.rank_follows_level}
    pin = f"rank of {argument.name}"
    if least:
        draft.probe(rule, at_least, at_least | {pin: least - 1})
    if not argument.rank_follows_level:
        draft.probe(rule, PLAIN, PLAIN | {pin: most + 1})
    if (rank := draft.pins.get(pin)) is not None:
        members[0] = _like(members[0], members[0].dtype, (1, *members[0].shape)[-rank:] if rank else ())
        draft.require(rule, False)


def _alter_constness(draft: Draft, argument: Argument) -> None:
    rule, members = argument.rule("constant"), draft.operands[argument.name]
    if argument.category == "input" and argument.constant_under and argument.kind == "tensor":
        pin = f"computed {argument.name}"
        draft.probe(rule, {}, {pin: 1})
        if pin in draft.pins:
            members[0] = Tensor(members[0].dtype, members[0].shape)
            draft.need(rule, tuple(frozenset([feature]) for feature in argument.freed_by))


def _alter_shape(draft: Draft, argument: Argument, bound: set[str]) -> None:
    """`bound` has the names that earlier arguments have given a value."""
    rule = argument.rule("shape")
    sizes = expressions.dimensions(argument.shape)
    if argument.name in draft.attributes:
        values = draft.attributes[argument.name]
        if draft.breaks(rule, "shorter"):
            draft.attributes[argument.name] = values[:-1]
        elif argument.elements and draft.breaks(rule, "longer"):
            draft.attributes[argument.name] = (*values, values[-1])
        return
    tensor = draft.operands[argument.name][0]
    if sizes and len(sizes) != len(tensor.shape):
        return
    shape = list(tensor.shape)
    for axis, size in enumerate(tensor.shape):
        is_blocked = axis == len(shape) - 1 and block(tensor.dtype) > 1
        if not is_blocked and (not sizes or sizes[axis] in bound or not sizes[axis].isidentifier()):
            shape[axis] = draft.exactly(f"{argument.name} along {axis}", size, rule)
    if not sizes and draft.breaks(rule, "rank"):
        shape.insert(0, 1)
    if tuple(shape) != tensor.shape:
        draft.operands[argument.name][0] = _like(tensor, tensor.dtype, tuple(shape))


def _alter_value(draft: Draft, argument: Argument) -> None:
    rule = argument.rule("value")
    # A file cannot tell a flag that is left out from one that is off.
    if not argument.optional and argument.type != "bool" and draft.breaks(rule, "missing"):
        del draft.attributes[argument.name]
    elif argument.column and draft.breaks(rule, "not in the enum"):
        draft.attributes[argument.name] = "INT4"
    elif draft.breaks(rule, "of another kind"):
        draft.attributes[argument.name] = (0.5,)
        draft.in_memory_only = True


def alter_node(draft: Draft, node: Node) -> None:
    table = draft.operator
    for side, arguments, operands in (("inputs", table.inputs, node.inputs), ("outputs", table.outputs, node.outputs)):
        single = sum(not each.is_list for each in arguments)
        if single and draft.breaks("operands", f"fewer {side}"):
            setattr(node, side, operands[: single - 1])
            # A file stores such an attribute in the type of the first input.
            draft.in_memory_only = not node.inputs and any(each.type in table.columns for each in table.attributes)
        elif single == len(arguments) and draft.breaks("operands", f"more {side}"):
            # A CONST's output without values would be a second fault.
            extra = truth(True) if side == "inputs" or table.is_constant else Tensor("bool", ())
            setattr(node, side, [*operands, constant("shape", (1,), [1]) if table.name == "CONST_SHAPE" else extra])
    if draft.breaks("attributes"):
        # The file format has the flags of every version.
        later = [name for name in ATTRIBUTES.get(table.name, ()) if name not in draft.arguments]
        node.attributes[later[0] if later else "undefined"] = True
        draft.in_memory_only = not later
