"""The results of one run, with the words and the commands that every format shares."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tosa_validator.core.findings import counted
from tosa_validator.testing.groups import Group, groups_of
from tosa_validator.testing.results import FAILURES, Result


@dataclass(frozen=True)
class Summary:
    """The `results` of a `backend` on a `folder`. `flags` are any others that a case needs in order to run alike.

    `stale` are the names in the list of known failures that are not in the folder.
    """

    folder: str
    backend: str
    results: Sequence[Result]
    flags: Sequence[str] = ()
    stale: Sequence[str] = ()

    @property
    def news(self) -> list[Result]:
        return [result for result in self.results if result.is_news]

    @property
    def groups(self) -> list[Group]:
        return groups_of(self.results, self.news)

    @property
    def counts(self) -> Counter[str]:
        return Counter(result.outcome for result in self.results)

    def headline(self) -> str:
        counts, known = self.counts, sum(each.failed and not each.is_news for each in self.results)
        parts = [f"{counts['passed']:,} of {counted(len(self.results) - counts['skipped'], 'case')} passed"]
        parts += [f"{counts[outcome]:,} {words}" for outcome, words in FAILURES.items() if counts[outcome]]
        return ", ".join(parts) + (f" ({known:,} known)" if known else "")

    def notes(self) -> list[str]:
        reasons = Counter(each.verdict.cause for each in self.results if each.outcome == "skipped")
        notes = [f"Skipped {counted(count, 'case')}: {reason}." for reason, count in reasons.items()]
        passed = {each.case.kind for each in self.results if each.outcome == "passed"}
        if passed == {"illegal"}:
            notes.append("No legal case passed, so these refusals do not show that the back end works at all.")
        if self.stale:
            notes.append(f"The folder lacks {counted(len(self.stale), 'known failure')}, such as {self.stale[0]}.")
        return notes

    def command_for(self, result: Result, shrunk: bool = False) -> str:
        """Returns the command that repeats a case, or what it was shrunk to."""
        where = [str(result.shrunk.folder)] if shrunk and result.shrunk else [self.folder, "--case", result.case.name]
        return shlex.join(["tosa-validate", "test", *where, "--backend", self.backend, *self.flags])


def news_of(result: Result) -> str:
    """Says in a line what is new about a result."""
    if not result.failed:
        return f'it is listed as "{result.known}", but no longer fails'
    listed = f' (it is listed as "{result.known}")' if result.known and result.is_news else ""
    return f"{FAILURES[result.outcome]}: {result.verdict.cause}{listed}"
