"""Variables."""

from tosa_validator.core.rules import FaultError
from tosa_validator.interpreter import rules
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.registry import computes
from tosa_validator.interpreter.variables import Variables


@computes("VARIABLE", widens=False)
def variable(name: str, initial_value: Array | None, variables: Variables) -> None:
    if name in variables.declared:
        raise FaultError(rules.VARIABLE_REDECLARED, f"the variable {name!r} is declared a second time")
    variables.declared.add(name)
    if initial_value is not None:
        variables.values.setdefault(name, initial_value)


@computes("VARIABLE_WRITE", widens=False)
def variable_write(input1: Array, name: str, variables: Variables) -> None:
    variables.values[name] = input1.copy()


@computes("VARIABLE_READ", widens=False)
def variable_read(name: str, variables: Variables) -> Array:
    if name not in variables.values:
        raise FaultError(rules.VARIABLE_UNWRITTEN, f"the variable {name!r} is read before it has a value")
    return variables.values[name]
