"""Would the conformance suite notice a fault in an implementation?

Makes one small change at a time to a copy of the interpreter's operators, in a forked process, and runs the suite's
cases in it. A mutant is caught if it fails, or gives a result that the specification does not allow. Run it from the
top of a checkout, on a folder that `tosa-validate suite` wrote:

    python -m scripts.mutate_interpreter FOLDER [--sample N] [--seed N]
"""

import argparse
import ast
import inspect
import multiprocessing
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from tosa_validator.formats.descriptions import read_description, read_stored
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.graph.nodes import Graph
from tosa_validator.interpreter.accuracy.expected import Expected
from tosa_validator.interpreter.accuracy.graphs import BoundingInterpreter, judge
from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.runner import Interpreter

MUTATED = tuple(f"tosa_validator.interpreter.{name}" for name in ("operators", "arithmetic", "accumulator", "windows"))
OTHER_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult,
    ast.LShift: ast.RShift, ast.RShift: ast.LShift, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.BitXor: ast.BitOr,
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
OTHER_FUNCTIONS = {
    "maximum": "fmax", "minimum": "fmin", "fmax": "maximum", "fmin": "minimum", "max": "min", "min": "max",
    "rint": "trunc", "floor": "trunc", "ceil": "rint", "fmod": "mod", "all": "any", "any": "all", "repeat": "tile",
    "int64": "int32", "int32": "int16", "float64": "float16",
}  # fmt: skip
OUTCOMES = ("survived", "a wrong number", "an error or a hang")
SECONDS = 120


class Case(NamedTuple):
    graph: Graph
    inputs: list[Array]
    expected: list[Expected]


class Mutant(NamedTuple):
    """New values for the `fields` of one `node` in a function's definition."""

    function: FunctionType
    definition: ast.FunctionDef
    node: Any
    fields: dict[str, object]

    def place(self) -> tuple[str, int]:
        return self.function.__code__.co_filename, self.node.lineno

    def plant(self) -> None:
        vars(self.node).update(self.fields)
        self.definition.decorator_list = []
        made = dict(self.function.__globals__)
        exec(compile(ast.fix_missing_locations(ast.Module([self.definition], [])), "mutant", "exec"), made)
        self.function.__code__ = made[self.definition.name].__code__

    def __str__(self) -> str:
        changed = type(self.node)(**(vars(self.node) | self.fields))
        before, after = (ast.unparse(each).partition("\n")[0][:80] for each in (self.node, changed))
        return f"{Path(self.place()[0]).name}:{self.node.lineno}: {before}  ->  {after}"


def computing_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All but the requirements, which only decide what happens to data that no legal case has."""
    if not (isinstance(node, ast.Call) and ast.unparse(node.func).startswith(("require", "check_time"))):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from computing_nodes(child)


def changes(node: ast.AST) -> Iterator[dict[str, object]]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in OTHER_OPERATORS:
        yield {"op": OTHER_OPERATORS[type(node.op)]()}
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in OTHER_OPERATORS:
        yield {"ops": [OTHER_OPERATORS[type(node.ops[0])](), *node.ops[1:]]}
    elif isinstance(node, ast.Constant) and type(node.value) is int:
        yield from ({"value": node.value + step} for step in (-1, 1))
    elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not):
        yield {"op": ast.UAdd()}
    elif isinstance(node, ast.If | ast.IfExp):
        yield from ({"test": ast.Constant(value)} for value in (False, True))
    elif isinstance(node, ast.Attribute) and node.attr in OTHER_FUNCTIONS:
        yield {"attr": OTHER_FUNCTIONS[node.attr]}


def mutants_of(module: ModuleType) -> Iterator[Mutant]:
    for statement in ast.parse(inspect.getsource(module)).body:
        owner, definitions = module, [statement]
        if isinstance(statement, ast.ClassDef):
            owner, definitions = getattr(module, statement.name), statement.body
        for definition in (each for each in definitions if isinstance(each, ast.FunctionDef)):
            function = getattr(owner, definition.name)
            if isinstance(function, FunctionType) and not function.__closure__:
                nodes = (node for each in definition.body for node in computing_nodes(each))
                yield from (Mutant(function, definition, node, fields) for node in nodes for fields in changes(node))


def cases_by_line(folder: Path) -> dict[tuple[str, int], list[Case]]:
    """The cases that run each line. Those at the levels' limits are left out, for speed."""
    found, lines = defaultdict(list), set()

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_globals.get("__name__", "").startswith(MUTATED):
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace
        return None

    for path in sorted(each for each in folder.rglob("desc.json") if ".level-" not in each.parent.name):
        description = read_description(path)
        graph = read_graph(description.graph.read_bytes())
        pairs = zip(graph.entries[0].inputs, description.inputs, strict=True)
        inputs = [read_stored(file, tensor.dtype) for tensor, (_, file) in pairs]
        case = Case(graph, inputs, BoundingInterpreter(graph, str(graph.version)).run(inputs))
        lines.clear()
        sys.settrace(trace)
        Interpreter(graph).run(inputs)
        sys.settrace(None)
        for line in lines:
            found[line].append(case)
    return found


def try_mutant(mutant: Mutant, cases: list[Case]) -> None:
    """Exits with the number of its outcome."""
    mutant.plant()
    try:
        is_right = all(judge(each.expected, Interpreter(each.graph).run(each.inputs)) for each in cases)
    except Exception:
        sys.exit(2)
    sys.exit(0 if is_right else 1)


def outcome_of(mutant: Mutant, cases: list[Case]) -> str:
    process = multiprocessing.get_context("fork").Process(target=try_mutant, args=(mutant, cases))
    process.start()
    process.join(SECONDS)
    process.kill()
    return OUTCOMES[process.exitcode if process.exitcode in (0, 1) else 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="how many mutants to try; by default, all")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cases = cases_by_line(arguments.folder)
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith(MUTATED)]
    mutants = [mutant for module in modules for mutant in mutants_of(module)]
    reached = [mutant for mutant in mutants if mutant.place() in cases]
    unreached = dict.fromkeys(each.function.__name__ for each in mutants if each.place() not in cases)
    print(f"{len(mutants) - len(reached)} of {len(mutants)} mutants are on lines that no case runs, in:", *unreached)
    counts: Counter[str] = Counter()
    for mutant in Random(arguments.seed).sample(reached, min(arguments.sample or len(reached), len(reached))):
        counts[outcome := outcome_of(mutant, cases[mutant.place()])] += 1
        if outcome == OUTCOMES[0]:
            print(f"survived: {mutant}", flush=True)
    caught = counts.total() - counts[OUTCOMES[0]]
    print(f"caught {caught} of {counts.total()}:", ", ".join(f"{counts[each]} by {each}" for each in OUTCOMES[1:]))


if __name__ == "__main__":
    main()
