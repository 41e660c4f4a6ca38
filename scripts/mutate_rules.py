"""Would the property tests notice a fault in the generated rules?

Makes each small change to each operator's check and rows, in memory, and judges that operator's generated graphs
again. A mutant is killed if any label no longer holds. Run it from the top of a checkout:

    python -m scripts.mutate_rules [--version 1.0] [OPERATOR ...]
"""

import argparse
import ast
import copy
import inspect
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import tosa_rules
from tests.properties.judging import misjudgement, reported
from tests.properties.rule_coverage import operator_trials
from tests.properties.test_rows import least_targets
from tosa_rules.tables import OperatorTable
from tosa_validator.engine import type_rows
from tosa_validator.suite import generator

FLIPPED = {
    ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot, ast.In: ast.NotIn, ast.NotIn: ast.In,
}  # fmt: skip
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def decisive_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All but the calls that report, whose arguments only make the message."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.Expr):
            yield from decisive_nodes(child)


def moved(bound: ast.expr, step: int) -> ast.expr:
    return ast.BinOp(bound, ast.Add() if step > 0 else ast.Sub(), ast.Constant(1))


def steps(comparison: ast.Compare) -> tuple[int, ...]:
    """A value near a level's limit goes on to `exceeds`, which compares again: letting more through changes nothing."""
    if "call.limits" in ast.unparse(comparison):
        return (1,) if isinstance(comparison.ops[0], ast.Gt) else (-1,)
    return (-1, 1) if isinstance(comparison.ops[0], ORDERINGS) else ()


def variants(node: ast.AST) -> Iterator[tuple[str, dict[str, object]]]:
    """Each change to a node: its kind, and the new values of the node's fields."""
    if isinstance(node, ast.Compare):
        yield "flip a comparison", {"ops": [FLIPPED[type(node.ops[0])]()]}
        for step in steps(node):
            yield "move a bound", {"comparators": [moved(node.comparators[0], step)]}
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "call.within":
        for place, step in ((1, -1), (1, 1), (2, -1), (2, 1)):
            yield "move a bound", {"args": [*node.args[:place], moved(node.args[place], step), *node.args[place + 1 :]]}
    elif isinstance(node, ast.If):
        yield "drop a check", {"test": ast.Constant(False)}


@contextmanager
def changed(subject: object, fields: dict[str, object]) -> Iterator[None]:
    before = {name: getattr(subject, name) for name in fields}
    for name, value in fields.items():
        setattr(subject, name, value)
    try:
        yield
    finally:
        for name, value in before.items():
            setattr(subject, name, value)


@contextmanager
def rows_forgotten() -> Iterator[None]:
    """The engine remembers which of a table's rows match."""
    type_rows.match.cache_clear()
    try:
        yield
    finally:
        type_rows.match.cache_clear()


def mutants(table: OperatorTable) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Each mutant's kind, its description, and the fields of the table that it replaces."""
    for row in table.rows:
        others = tuple(each for each in table.rows if each is not row)
        yield "drop a row", " ".join(row.types), {"rows": others}
    tree = ast.parse(inspect.getsource(table.check) if table.check else "")
    for node in list(decisive_nodes(tree)):
        for kind, fields in variants(node):
            was = ast.unparse(getattr(node, "test", node))
            with changed(node, fields):
                namespace = copy.copy(table.check.__globals__)
                exec(compile(ast.fix_missing_locations(tree), table.name, "exec"), namespace)
                now = ast.unparse(getattr(node, "test", node))
            yield kind, f"{was}  ->  {now}", {"check": namespace["check"]}


def labelled_graphs(table: OperatorTable) -> tuple[list, list]:
    """What tests/properties judges of an operator: its rows, and its boundaries. Each is (labelled, target, rule)."""
    rows = [
        (generator.Sample(table, row, target, seed).labelled, target, None)
        for seed, row in enumerate(generator.distinct_rows(table))
        for target in least_targets(row, table.version)
    ]
    edges = []
    for trial in operator_trials(table):
        sides = trial.boundary
        edges += [(sides.inside, trial.inside_at, None), (sides.outside, trial.outside_at, sides.rule)]
    return rows, edges


def is_noticed(graphs: list) -> bool:
    try:
        return any(misjudgement(labelled, reported(labelled.graph, target), rule) for labelled, target, rule in graphs)
    except (ArithmeticError, LookupError, TypeError, ValueError):  # A check that crashes fails the tests too.
        return True


def results(table: OperatorTable) -> Iterator[tuple[str, str, bool]]:
    rows, edges = labelled_graphs(table)
    if is_noticed([*rows, *edges]):
        raise SystemExit(f"{table.name} fails before any mutation")
    for kind, description, fields in mutants(table):
        # The likeliest witnesses first: a row's own graphs, or those of the checks.
        graphs = (
            sorted(rows, key=lambda each: not has_types(each[0], description)) if "rows" in fields else edges + rows
        )
        with changed(table, fields), rows_forgotten():
            is_killed = is_noticed(graphs)
        yield kind, description, is_killed


def has_types(labelled, types: str) -> bool:
    nodes = labelled.graph.entries[0].nodes
    return {tensor.dtype for node in nodes for tensor in (*node.inputs, *node.outputs)} <= {*types.split(), "shape"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("operators", nargs="*", help="default: all")
    parser.add_argument("--version", choices=tosa_rules.VERSIONS, default=tosa_rules.VERSIONS[0])
    arguments = parser.parse_args()
    made, killed = Counter(), Counter()
    for table in generator.tables_of(arguments.version):
        for kind, description, is_killed in (
            results(table) if table.name in (arguments.operators or [table.name]) else ()
        ):
            made[kind] += 1
            killed[kind] += is_killed
            if not is_killed:
                print(f"survived: {table.name}: {kind}: {description}", flush=True)
    for kind in made:
        print(f"{kind}: {killed[kind]} of {made[kind]} killed")
    print(f"TOSA {arguments.version}: {killed.total()} of {made.total()} killed")


if __name__ == "__main__":
    main()
