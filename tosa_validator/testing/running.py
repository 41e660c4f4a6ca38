"""Runs one case on a back end, and gives its result."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.library import open_source
from tosa_validator.core.errors import OutputError, UnreadableError, ValidatorError
from tosa_validator.formats.descriptions import read_description
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Graph, Node
from tosa_validator.testing.answers import Answer
from tosa_validator.testing.backends import Backend, Reply
from tosa_validator.testing.cases import NO_DATA, SuiteCase
from tosa_validator.testing.jobs import Job, copied_job, illegal_job
from tosa_validator.testing.results import SEVERAL_OPERATORS, Result, Subject, Verdict

# Back ends run side by side, but our own work takes turns: it shares caches, and one case's bounds can be large.
OWN_WORK = threading.Lock()


def run_case(case: SuiteCase, backend: Backend, keep: Path | None = None) -> Result:
    """Runs a case in a folder of its own. If it fails, that folder is copied to `keep`."""
    if reason := case.why_skipped:
        return Result(case, Verdict("skipped", reason), Subject())
    with TemporaryDirectory(prefix="tosa-validate-", ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        try:
            with OWN_WORK:
                job, answer, graph = _prepared(case, folder)
        except (ValidatorError, OSError) as error:
            return Result(case, Verdict("unusable", "the case itself is at fault", _described(error)), Subject())
        if job is None:
            return Result(case, Verdict("skipped", NO_DATA), Subject())
        began = monotonic()
        reply = backend.run(job)
        seconds = monotonic() - began
        with OWN_WORK:
            verdict = (reply.failure or answer.judge(reply.outputs)) if answer else _verdict_on_illegal(case, reply)
        result = Result(case, verdict, _subject(graph, case), reply.printed if verdict.cause else "", seconds)
        if keep and result.failed:
            _copy(folder, keep)
        return result


def _prepared(case: SuiteCase, folder: Path) -> tuple[Job | None, Answer | None, Graph | None]:
    if case.description is None:
        assert case.graph is not None
        graph = _graph_in(case.graph)
        return illegal_job(case, case.graph, graph, folder), None, graph
    if case.kind == "illegal":
        description = read_description(case.description)
        return copied_job(description, folder, {}, ()), None, _graph_in(description.graph)
    answer = Answer(case.description, case.target)
    return copied_job(answer.description, folder, answer.inputs, answer.outputs), answer, answer.graph


def _graph_in(path: Path) -> Graph | None:
    """Returns None for a file that is too illegal to read."""
    with suppress(UnreadableError):
        return next((part.content for part in open_source(path).parts if isinstance(part.content, Graph)), None)
    return None


def _described(error: Exception) -> str:
    if isinstance(error, ConformanceError) and error.report.findings:
        return f"its graph is not legal: {error.report.findings[0].message}"
    return str(error)


def _verdict_on_illegal(case: SuiteCase, reply: Reply) -> Verdict:
    if reply.failure is None or reply.failure.outcome == "no-output":
        cause = "its types are not the target's" if case.rule.endswith(".types") else "a check is missing"
        return Verdict("accepted", cause, ": ".join(filter(None, (case.rule, case.why))))
    return Verdict("passed") if reply.failure.outcome == "refused" else reply.failure


def _subject(graph: Graph | None, case: SuiteCase) -> Subject:
    """An illegal graph is about the operator whose rule it breaks, whatever else it holds."""
    every = graph.entries[0].nodes if graph and graph.entries else []
    computing = [node for node in every if node.op not in CONSTANT_OPERATORS] or every[:1]
    blamed = [node for node in every if case.kind == "illegal" and node.op in case.rule.split(".")]
    if not every:
        return Subject()
    first = (blamed or computing)[0]
    operator = first.op if blamed or len({node.op for node in computing}) == 1 else SEVERAL_OPERATORS
    return Subject(operator, _type_of(first), tuple((node.op, _type_of(node)) for node in computing))


def _type_of(node: Node) -> str:
    """Returns the type of the first operand, passing over a condition."""
    types = [x.dtype for x in (*node.inputs, *node.outputs)]
    return next(iter(types[node.op in ("SELECT", "COND_IF") :]), "")


def _copy(folder: Path, keep: Path) -> None:
    try:
        shutil.copytree(folder, keep, symlinks=True, dirs_exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {keep}: {error}") from None
