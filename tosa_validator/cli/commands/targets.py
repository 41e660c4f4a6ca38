"""`tosa-validate targets`."""

from tosa_rules import PRESETS, VERSIONS, parse_target, specification
from tosa_rules.tables import Version
from tosa_rules.target import word_of
from tosa_rules.versions import SPELLINGS
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import Command
from tosa_validator.cli.output import new_page, show
from tosa_validator.report.page import Page

COMMAND = Command("list the versions, profiles, extensions, levels, devices and named targets", {}, [], library=[])


def run(arguments: Arguments) -> int:
    config = arguments.config
    page = new_page()
    page.line("A target is a version, then profiles, extensions and a level: TOSA-1.0+INT+int16+8k")
    for version in VERSIONS:
        _write_version(page, specification(version))
    page.gap()
    page.line(("Devices", "bold"), " add limits to a target, which `tosa-validate explain DEVICE` lists")
    for name, text in PRESETS.items():
        page.line("  ", name, "  ", str(parse_target(text)))
        page.line("      ", ("also: " + ", ".join(each for each, meant in SPELLINGS.items() if meant == name), "dim"))
    page.line("  A device of your own is a file: --target board.toml")
    if named := config.named_devices:
        page.gap()
        page.line(("Named targets", "bold"), f" from {config.path}")
        page.table([(name, str(each.target), each.spelling if each.name else "") for name, each in named.items()], "  ")
    show(page)
    return 0


def _write_version(page: Page, version: Version) -> None:
    page.gap()
    page.line((f"TOSA-{version.name}", "bold"), " (draft)" if version.draft else f" (release {version.release})")
    rows = [(f"+{word_of(profile)}", profile, "profile") for profile in version.profiles]
    for extension, profiles in version.extensions.items():
        rows.append((f"+{word_of(extension)}", extension, f"extends {' or '.join(profiles)}"))
    page.table(rows, indent="  ")
    page.gap()
    limits = [("level", *(name if name == "none" else f"+{name.lower()}" for name in version.levels))]
    limits += [(limit, *(str(level[limit]) for level in version.levels.values())) for limit in version.tightest]
    page.table(limits, indent="  ")
