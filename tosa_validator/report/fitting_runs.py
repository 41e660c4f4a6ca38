"""The runs of operators that fit, which say where a model can be cut.

A run can execute in one go: no path leads out of it, through an operator that does not fit, and back in. Runs follow
the flow of data and not the order in the file, where the operators of several branches are interleaved.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from tosa_validator.core.findings import key_of
from tosa_validator.report.operators import OperatorReport, scope_of, sources_of
from tosa_validator.report.wording import in_part, number

Run = list[OperatorReport]

_STRETCHES_SHOWN = 6


def fitting_runs(operators: Iterable[OperatorReport]) -> list[Run]:
    """The runs of each scope, in an order in which they can execute. Constants and shapes alone make no run."""
    runs: list[Run] = []
    for _, of_scope in groupby(operators, key=scope_of):
        listed = list(of_scope)
        by_stage: dict[int, Run] = {}
        for operator, stage in zip(listed, _stages(listed), strict=True):
            if operator.status == "conforms":
                by_stage.setdefault(stage, []).append(operator)
        runs += [by_stage[stage] for stage in sorted(by_stage)]
    return [run for run in runs if work_of(run)]


def work_of(run: Run) -> int:
    """Counts the operators of a run that leave a device something to do."""
    return sum(any(not node.startswith("CONST") for node in operator.nodes) for operator in run)


def cut_points(operators: Sequence[OperatorReport], runs: Sequence[Run]) -> list[Run]:
    """For each run, its operators whose results are read outside it."""
    run_of = {key_of(operator.location): at for at, run in enumerate(runs) for operator in run}
    leaving = {
        source
        for operator in operators
        for source in sources_of(operator)
        if run_of.get(source) != run_of.get(key_of(operator.location))
    }
    return [[operator for operator in run if key_of(operator.location) in leaving] for run in runs]


def span(run: Run) -> str:
    """`#0 to #4, #7`: its stretches of consecutive operators, or the two ends if those are many."""
    grouped = groupby(enumerate(run), key=lambda pair: (pair[1].location.index or 0) - pair[0])
    stretches = [[number(operator.location) for _, operator in stretch] for _, stretch in grouped]
    part = in_part(run[0].location.part)
    if len(stretches) > _STRETCHES_SHOWN:
        return f"{stretches[0][0]} to {stretches[-1][-1]}, with {len(stretches) - 1:,} gaps{part}"
    return ", ".join(each[0] if len(each) == 1 else f"{each[0]} to {each[-1]}" for each in stretches) + part


def _stages(operators: Run) -> list[int]:
    """A stage for each operator, no earlier than those that it reads: even if it fits, and odd if it does not."""
    positions = {operator.location.index: at for at, operator in enumerate(operators)}
    misfits = [operator.status != "conforms" for operator in operators]
    readers: list[list[int]] = [[] for _ in operators]
    stages: list[int] = []
    for at, operator in enumerate(operators):
        sources = [source for index in operator.reads_from if (source := positions.get(index, at)) < at]
        for source in sources:
            readers[source].append(at)
        earliest = max((stages[source] for source in sources), default=0)
        stages.append(earliest + (earliest + misfits[at]) % 2)
    # An early branch, such as one from another input, joins the later run that it feeds if nothing is in the way.
    last = max(stages) | 1
    for group in sorted(_groups(stages, readers, misfits), key=lambda group: (-stages[group[0]], -group[0])):
        members, misfit = set(group), misfits[group[0]]
        later = {stages[reader] for at in group for reader in readers[at] if reader not in members}
        latest = min(later, default=last)
        if misfit or latest % 2 == 0:
            for at in group:
                stages[at] = latest - (latest + misfit) % 2
    return stages


def _groups(stages: list[int], readers: list[list[int]], misfits: list[bool]) -> list[list[int]]:
    """The operators that fit and are connected within a stage stay together. Each of the others is alone."""
    neighbours: list[list[int]] = [[] for _ in stages]
    for at, reading in enumerate(readers):
        for reader in reading:
            if not misfits[at] and stages[reader] == stages[at]:
                neighbours[at].append(reader)
                neighbours[reader].append(at)
    groups, seen = [], set()
    for first in range(len(stages)):
        if first not in seen:
            seen.add(first)
            groups.append(group := [first])
            for at in group:
                group += (joined := [each for each in neighbours[at] if each not in seen])
                seen.update(joined)
    return groups
