"""What each rule of an operator means."""

from __future__ import annotations

from collections.abc import Iterator

from tosa_rules.loading import module, specification
from tosa_rules.tables import LEVEL_HINT, Argument, OperatorTable

# A rule's name within its operator, its kind, its meaning and its hint.
Entry = tuple[str, str, str, str]


def rule_texts(operator: OperatorTable) -> list[Entry]:
    constraints = module(operator.version, "_constraints").CONSTRAINTS
    own = [(name, kind, meaning, hint) for names, name, kind, meaning, hint in constraints if operator.name in names]
    return [*_table_rules(operator), *own]


def _table_rules(operator: OperatorTable) -> Iterator[Entry]:
    inputs, outputs = _names(operator.inputs), _names(operator.outputs)
    if any(not side or not all(each.is_list for each in side) for side in (operator.inputs, operator.outputs)):
        yield (
            "operands",
            "illegal",
            f"The inputs are {inputs}, and the outputs are {outputs}.",
            "Give every operand, in the specification's order.",
        )
    yield "attributes", "illegal", "There is no attribute but those that the operator defines.", "Remove it."
    yield (
        "types",
        "illegal",
        "The types are a row of the operator's table, and the target has what that row needs.",
        "Use the types of a row that the target has, or add the row's profile or extension to the target.",
    )
    for argument in operator.arguments:
        yield from _argument_rules(operator, argument)
    if any(each.rank_follows_level for each in operator.arguments):
        yield "level-rank", "unpredictable", "No tensor's rank is above the level's MAX_RANK.", LEVEL_HINT
    for limit in operator.limits:
        yield limit.rule, "unpredictable", f"{limit.value} is at most the level's {limit.limit}.", LEVEL_HINT
    if operator.unsettled:
        yield (
            "unclaimed",
            "undecided",
            f"The rules of this operator are incomplete: {operator.unsettled}.",
            "Complete spec/constraints/ and regenerate, as docs/spec-update.md describes.",
        )


def _names(arguments: tuple[Argument, ...]) -> str:
    return ", ".join(each.name + ("..." if each.is_list else "") for each in arguments) or "none"


def _argument_rules(operator: OperatorTable, argument: Argument) -> Iterator[Entry]:
    name = argument.name
    if argument.category == "attribute":
        yield from _attribute_rules(operator, argument)
    elif argument.kind.startswith("tensor") and argument.ranks:
        least, most = argument.ranks
        if isinstance(most, int) or least:
            ranks = str(least) if least == most else f"from {least} to {most}"
            yield argument.rule("rank"), "illegal", f"The rank of {name} is {ranks}.", f"Reshape {name} to such a rank."
    if name in operator.shaped:
        yield (
            argument.rule("shape"),
            "illegal",
            f"The shape of {name} is {argument.shape}, where a name stands for the same value in every argument.",
            f"Correct the shape of {name}, or of the argument that it must agree with.",
        )
    if argument.may_fail_to_be_constant:
        unless = f", unless the target has {' or '.join(argument.freed_by)}" if argument.freed_by else ""
        yield (
            argument.rule("constant"),
            "illegal",
            f"{name} is a compile-time constant{unless}.",
            f"Take {name} straight from a CONST{unless}.",
        )


def _attribute_rules(operator: OperatorTable, argument: Argument) -> Iterator[Entry]:
    name = argument.name
    if operator.is_value_of_constant(argument):
        return
    yield (
        argument.rule("value"),
        "illegal",
        f"The attribute {name} is {'left out or ' if argument.optional else ''}{expected(operator, argument)}.",
        f"Set {name} to such a value.",
    )
    values = specification(operator.version).enums.get(argument.type, {})
    needy = [value for value in values if values[value].needs]
    if needy:
        yield (
            argument.rule("extension"),
            "illegal",
            f"{name} is {' or '.join(needy)} only if the target has that value's extension.",
            f"Add the extension to the target if the device has it, or choose another {name}.",
        )


def expected(operator: OperatorTable, attribute: Argument) -> str:
    """What an attribute's value must be, in words."""
    if attribute.kind == "enum":
        return "one of " + ", ".join(specification(operator.version).enums[attribute.type])
    if attribute.kind == "scalar":
        return "true or false" if attribute.type == "bool" else f"a value of type {attribute.type}"
    if attribute.kind == "tensor" and attribute.type in operator.columns:
        return "a constant tensor"
    return {"string": "a string", "graph": "a region"}.get(attribute.kind, "a list of integers")
