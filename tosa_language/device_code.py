"""Compiles a device's limits to functions, the same for a built-in device and for a user's.

A rule of TOSA fails only when it is certain to. A limit must also be certain to hold, or it is left undecided.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tosa_language.constraints import Constraint, premises_of
from tosa_language.device_file import DeviceFile
from tosa_language.errors import SpecError
from tosa_language.examples import check_example
from tosa_language.expressions import RESERVED, all_of, names_in, tidy
from tosa_language.neighbours import NeighbourCompiler, require_operator
from tosa_language.operators import Vocabulary
from tosa_language.scope import Scope
from tosa_language.type_check import check_types

# Named conditions call each other, and Python's stack is not endless.
_DEEPEST_CONDITION = 12


@dataclass(frozen=True)
class LimitCode:
    """The compiled limit of some `operators`. `body` is that of a function of `call`, a DeviceCall."""

    constraint: Constraint
    operators: list[str]
    body: tuple[str, ...]


@dataclass(frozen=True)
class DeviceCode:
    """A compiled device. `conditions` are the bodies of the functions that limits call: True, False or None."""

    conditions: dict[str, tuple[str, ...]]
    limits: list[LimitCode]


def compile_device(device: DeviceFile, vocabulary: Vocabulary) -> DeviceCode:
    """Compiles a device, putting each limit and condition after those that it depends on."""
    for name in device.operators or ():
        require_operator(name, vocabulary, f"{device.path}: `operators`")
    compiler = _DeviceCompiler(device, vocabulary)
    for condition in device.conditions:
        compiler.define(condition)
    by_name = {each.name: each for each in device.constraints}
    waiting = {each: [name for name in premises_of(each, by_name) if name in by_name] for each in device.constraints}
    in_order = sorted(device.constraints, key=lambda each: len(waiting[each]))
    return DeviceCode(compiler.bodies, [code for each in in_order for code in compiler.limit(each, waiting[each])])


class _DeviceCompiler:
    def __init__(self, device: DeviceFile, vocabulary: Vocabulary) -> None:
        self._families = device.families
        self._vocabulary = vocabulary
        self._functions: dict[tuple[str, str], str] = {}
        self._depths: dict[str, int] = {}
        self.bodies: dict[str, tuple[str, ...]] = {}

    def define(self, condition: Constraint) -> None:
        def lines(compiler: NeighbourCompiler) -> list[str]:
            holds, fails = (compiler.certainly(condition.holds, outcome) for outcome in (True, False))
            return [f"if {holds}:", "    return True", f"return False if {fails} else None"]

        for code in self._compiled(condition, lines):
            function = f"_{code.operators[0].lower()}__{condition.name}"
            depth = 1 + max((self._depths.get(name, 0) for name in names_in(code.body)), default=0)
            if depth > _DEEPEST_CONDITION:
                raise SpecError(f"{condition.place}: rests on more than {_DEEPEST_CONDITION} conditions in a row")
            self.bodies[function], self._depths[function] = code.body, depth
            for operator in code.operators:
                if (operator, condition.name) in self._functions or self._scope(operator).has(condition.name):
                    raise SpecError(f"{condition.place}: {operator} has something of that name already")
                self._functions[operator, condition.name] = function

    def limit(self, limit: Constraint, premises: list[str]) -> list[LimitCode]:
        if limit.name == "operator":
            raise SpecError(f"{limit.place}: `operator` is the name of the rule that `operators` gives")

        def lines(compiler: NeighbourCompiler) -> list[str]:
            exempt = [f"not call.passed({', '.join(map(repr, premises))})"] if premises else []
            exempt += [compiler.certainly(limit.when, False)] if limit.when else []
            applies = [compiler.certainly(limit.when, True)] if limit.when else []
            return [
                *([f"if {tidy(' or '.join(exempt))}:", "    return"] if exempt else []),
                *(compiler.define(name, text) for name, text in limit.let.items()),
                f"if {compiler.certainly(limit.holds, True)}:",
                "    return",
                f"if {all_of([*applies, compiler.certainly(limit.holds, False)])}:",
                f"    call.refuse({compiler.message(limit.message)})",
                "else:",
                "    call.leave_undecided()",
            ]

        code = self._compiled(limit, lines)
        for operator in limit.operators if limit.example else ():
            try:
                check_example(limit.example, operator, self._vocabulary)
            except SpecError as error:
                raise SpecError(f"{limit.place}: `example`: {error}") from None
        return code

    def _compiled(self, constraint: Constraint, write: Callable[[NeighbourCompiler], list[str]]) -> list[LimitCode]:
        """Compiles a constraint for each of its operators. Those whose code comes out the same share it."""
        for name in constraint.operators:
            require_operator(name, self._vocabulary, constraint.place)
        check_types(constraint, [(name, self._vocabulary) for name in constraint.operators], self._families)
        alike: dict[tuple[str, ...], list[str]] = {}
        for name in constraint.operators:
            scope = self._scope(name)
            try:
                lines = write(NeighbourCompiler(name, scope, self._vocabulary, self._families, self._functions))
            except SpecError as error:
                which = f"for {name}, " if len(constraint.operators) > 1 else ""
                raise SpecError(f"{constraint.place}: {which}{error}") from None
            alike.setdefault((*scope.prologue(names_in(lines)), *lines), []).append(name)
        return [LimitCode(constraint, operators, body) for body, operators in alike.items()]

    def _scope(self, operator: str) -> Scope:
        return Scope(self._vocabulary.operators[operator], self._vocabulary, RESERVED)
