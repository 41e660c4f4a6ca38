"""What `verify` finds, and how it reads."""

from dataclasses import dataclass
from math import inf

from tosa_validator.core.findings import Location
from tosa_validator.report.page import Page, Piece


@dataclass(frozen=True)
class OutputDifference:
    """The farthest that one output is from LiteRT's, over all the inputs that were tried.

    `difference` and `allowed` are counts of steps if `in_steps`, and otherwise shares of the output's largest value.
    `inputs` names those that gave the difference, and `detail` has the values.
    """

    signature: str | None
    name: str
    difference: float
    allowed: float
    in_steps: bool
    inputs: str
    detail: str

    @property
    def agrees(self) -> bool:
        return self.difference <= self.allowed


@dataclass(frozen=True)
class Parting:
    """Where the export of one signature first leaves LiteRT. `location` is None if no one operator shows it."""

    signature: str | None
    inputs: str
    location: Location | None
    detail: str


@dataclass(frozen=True)
class Verification:
    """`partings` has an entry for each signature that disagrees. `notes` say what was left out, or assumed."""

    file: str
    target: str | None
    outputs: tuple[OutputDifference, ...]
    partings: tuple[Parting, ...]
    notes: tuple[str, ...]

    @property
    def agrees(self) -> bool:
        return not self.partings

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        page = Page()
        write_verification(page, self)
        return page.text()


def amount(size: float, in_steps: bool) -> str:
    if size == inf:
        return "more than can be measured"
    if in_steps:
        return f"{size:,.0f} step{'' if size == 1 else 's'}"
    return f"{size:,.0%}" if 1 <= size < 1000 else f"{size * 100:.3g}%"


def named(location: Location) -> str:
    return f'#{location.index} {location.operator} "{location.tensor}"'


def write_verification(page: Page, found: Verification) -> None:
    verdict = ("agrees with", "conforms") if found.agrees else ("differs from", "violates")
    page.line((found.file, "bold"), " ", verdict, " its export", f" for {found.target}" if found.target else "")
    page.gap()
    signatures = {each.signature for each in found.outputs} | {each.signature for each in found.partings}

    def within(signature: str | None) -> str:
        return f"{signature}: " if signature is not None and len(signatures) > 1 else ""

    rows: list[list[Piece]] = [
        [
            f'{within(each.signature)}"{each.name}"',
            (amount(each.difference, each.in_steps), "conforms" if each.agrees else "violates"),
            amount(each.allowed, each.in_steps),
            each.inputs if each.difference else "",
        ]
        for each in found.outputs
    ]
    if rows:
        page.table([[(title, "dim") for title in ("Output", "Difference", "Allowed", "Inputs")], *rows], "  ")
    for parting in found.partings:
        page.gap()
        place = f" at {named(parting.location)}" if parting.location else ""
        page.line(f"  {within(parting.signature)}On {parting.inputs} inputs, they part{place}.")
        page.line(f"      {parting.detail}")
    page.gap()
    for note in found.notes:
        page.line("  ", ("note", "note"), f": {note}")
