"""The commands and their options, as data.

`parser` builds argparse's parser from this. That takes over 10 ms, a quarter of a small check, so `parse_plain` reads
the plainest command lines from the same data, and leaves all else to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace

from tosa_validator.check.options import ROUNDINGS
from tosa_validator.formats.registry import usual_suffixes
from tosa_validator.report.renderers.registry import RENDERERS


class Flag:
    """An option with no `metavar` and no `choices` is a switch. One that `repeats` collects a list."""

    __slots__ = ("flags", "help", "metavar", "choices", "repeats", "required", "name")

    def __init__(
        self,
        flags: str,
        metavar: str | None,
        help: str,
        choices: Sequence[str] | None = None,
        repeats: bool = False,
        required: bool = False,
    ) -> None:
        self.flags = flags.split()
        self.metavar = metavar
        self.help = help
        self.choices = choices
        self.repeats = repeats
        self.required = required
        self.name = self.flags[-1].removeprefix("--").replace("-", "_")

    @property
    def is_switch(self) -> bool:
        return self.metavar is None and self.choices is None

    def default(self) -> object:
        return [] if self.repeats else False if self.is_switch else None


class Command:
    """`operands` gives the help for each positional argument. The one named `paths` takes several values."""

    __slots__ = ("help", "operands", "options")

    def __init__(self, help: str, operands: dict[str, str], *options: Flag) -> None:
        self.help = help
        self.operands = operands
        self.options = options


_TARGET_HELP = "such as TOSA-1.0+INT+8k, ethos-u55 or DEVICE.toml (see `tosa-validate targets`)"
_TARGET = Flag("-t --target", "TARGET", _TARGET_HELP)
_MAPPING = (
    Flag("--input-shape", "NAME=1x96x96x3", "the shape of an input, by name or position", repeats=True),
    Flag("--rounding", None, "insist on this rounding (default: double if the target has it)", ROUNDINGS),
    Flag("--exact", None, "give a device no quicker form whose results differ slightly from TFLite's"),
    Flag("--signature", "KEY", "take only this signature of a model, or this method of a program"),
)
_PART = Flag("--part", "NAME", "take only this model or graph of a file that holds several")
_JUDGING = (
    Flag("--accept", "RULE", "report this rule's findings but do not count them", repeats=True),
    Flag("--accept-custom", "CODE", "likewise for this custom operator", repeats=True),
    Flag("--accept-operator", "TYPE|INDEX", "likewise for the operators of a type, or one such as 7", repeats=True),
    Flag("--accept-io", None, "likewise for the conversions at a model's inputs and outputs"),
    Flag("--constraints", "FILE.py", "run this Python file, and apply the functions in its list CONSTRAINTS"),
)
_CONFIG = (
    Flag("--config", "FILE", "take [tool.tosa-validator] from this file, not the nearest pyproject.toml"),
    Flag("--no-config", None, "ignore pyproject.toml"),
)

COMMANDS = {
    "check": Command(
        "say whether models or graphs conform to a target, and what they require",
        {"paths": f"a {usual_suffixes()} file, a folder to search, or - for standard input"},
        Flag("-t --target", "TARGET", f"{_TARGET_HELP}; several give a matrix; none allows everything", repeats=True),
        Flag("-f --format", None, "default: by the suffix of -o, else text", tuple(RENDERERS)),
        Flag("-o --output", "FILE", "write the report to this file"),
        Flag("--operators", None, "list every finding, every operator, and the runs of operators that fit"),
        Flag("--vela", None, "also run Arm's compiler on the model and on our export, and say which to compile"),
        Flag("-j --jobs", "N", "check N files at a time (default: 1; 0 for as many as there are cores)"),
        *_MAPPING,
        _PART,
        *_JUDGING,
        *_CONFIG,
    ),
    "export": Command(
        "write the TOSA graph of a model that conforms",
        {"model": f"a {usual_suffixes()} file, or - for standard input"},
        Flag("-o --output", "GRAPH", f"the {usual_suffixes(writable=True)} file to write", required=True),
        _TARGET,
        *_MAPPING,
        _PART,
        *_CONFIG,
    ),
    "fix": Command(
        "change a TFLite model's inputs, outputs and shapes so that it conforms, with the same arithmetic",
        {"model": "a .tflite file, or - for standard input"},
        Flag("-o --output", "FIXED.tflite", "the model to write, if it conforms", required=True),
        _TARGET,
        Flag("--keep-run", "OPERATOR", "keep only the run of `check --operators` with this operator, or the `largest`"),
        Flag("--cut-after", "OPERATOR", "end the model at this operator: its number, or its result", repeats=True),
        *_MAPPING,
        *_JUDGING,
        *_CONFIG,
    ),
    "verify": Command(
        "run a model in LiteRT and its export in Arm's reference model, and compare them",
        {"model": "a .tflite file, or - for standard input"},
        _TARGET,
        Flag("-i --input", "[NAME=]FILE", "a .npy or .npz (default: random and extreme values)", repeats=True),
        Flag("--seed", "N", "the same seed gives the same inputs (default: 0)"),
        Flag("--tolerance", "STEPS", "how far a quantized output may be off (default: 1, or 8 for int16)"),
        Flag("--float-tolerance", "SHARE", "likewise for floats, of their largest value (default: 0.001, or 0.04)"),
        *_MAPPING,
        *_CONFIG,
    ),
    "explain": Command(
        "describe a rule, a cause, a device, a TOSA operator or a TFLite operator",
        {"name": "such as CONV2D.types, float-io, ethos-u55, RESIZE or CONV_2D"},
        _TARGET,
        *_CONFIG,
    ),
    "diff": Command(
        "compare two models or two saved JSON reports; fail on a regression",
        {"old": "a model, a graph or a JSON report", "new": "the same, after the change"},
        _TARGET,
        *_MAPPING,
        _PART,
        *_JUDGING,
        *_CONFIG,
    ),
    "targets": Command("list the versions, profiles, extensions, levels, devices and named targets", {}, *_CONFIG),
    "suite": Command(
        "write legal and illegal graphs for testing a TOSA implementation",
        {},
        _TARGET,
        Flag("-o --output", "FOLDER", "where to write the graphs and cases.jsonl", required=True),
        Flag("--seed", "N", "the same seed gives the same files (default: 0)"),
        *_CONFIG,
    ),
}


def parse_plain(argv: Sequence[str]) -> SimpleNamespace | None:
    """A correct `check` with its options spelt in full and apart from their values. None for anything else."""
    if not argv or argv[0] != "check":
        return None
    options = COMMANDS["check"].options
    by_flag = {flag: option for option in options for flag in option.flags}
    arguments = SimpleNamespace(command="check", paths=[], **{option.name: option.default() for option in options})
    words = iter(argv[1:])
    for word in words:
        if not word.startswith("-"):
            arguments.paths.append(word)
        elif (option := by_flag.get(word)) is None:
            return None
        elif option.is_switch:
            setattr(arguments, option.name, True)
        elif (value := next(words, "-")).startswith("-") or (option.choices and value not in option.choices):
            return None
        elif option.repeats:
            getattr(arguments, option.name).append(value)
        else:
            setattr(arguments, option.name, value)
    return arguments if arguments.paths else None
