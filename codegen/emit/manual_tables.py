"""Prints the manual's generated tables by name, as JSON for `manual`."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Iterator

from codegen.emit.markdown import table
from tosa_validator.check.diagnosis.kinds import KINDS
from tosa_validator.cli.commands import NAMES, Command, command_named
from tosa_validator.core import limits
from tosa_validator.core.declared_options import Option

_COMMENTED_LIMIT = re.compile(r"^((?:# .*\n)*)(\w+) = ", re.MULTILINE)


def tables() -> dict[str, str]:
    causes = ((f"`{kind.id}`", kind.meaning, kind.cure) for kind in KINDS.values())
    found = {"causes": table(("Cause", "Meaning", "What to do"), causes), "limits": "\n\n".join(_limits())}
    commands = {name: command_named(name) for name in NAMES}
    return found | {f"options of {name}": _options(each) for name, each in commands.items() if each.options}


def _limits() -> Iterator[str]:
    for section in inspect.getsource(limits).split("\n## ")[1:]:
        heading, _, body = section.partition("\n")
        rows = [
            (f"`{name}`", f"{getattr(limits, name):,}", " ".join(line[2:] for line in comment.splitlines()))
            for comment, name in _COMMENTED_LIMIT.findall(body)
        ]
        yield f"### {heading}\n\n{table(('Limit', 'Value', 'What it bounds'), rows)}"


def _options(command: Command) -> str:
    operands = [(f"`{name.upper()}`", _sentence(text)) for name, text in command.operands.items()]
    return table(("Argument", "Meaning"), [*operands, *((_usage(each), _meaning(each)) for each in command.options)])


def _usage(option: Option) -> str:
    value = option.metavar or "|".join(option.choices or ())
    return f"`{', '.join(option.spellings.split())} {value}".rstrip() + "`"


def _meaning(option: Option) -> str:
    notes = {"Required": option.required, "Repeatable": option.repeats, "Also a setting": option.setting}
    return ". ".join([_sentence(option.help), *(note for note, applies in notes.items() if applies)])


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


if __name__ == "__main__":
    print(json.dumps(tables()))
