"""What `--vela` adds to a text report, in words that the HTML report shares."""

from collections.abc import Iterator

from tosa_validator.core.findings import counted
from tosa_validator.report.page import Page
from tosa_validator.report.vela import Compilation, Placement, VelaResult
from tosa_validator.report.wording import place

_SHOWN = 10
_NOT_RUN = "The compiled file was not run, and Vela can compile to wrong numbers, so compare its results on the board."


def write_vela(page: Page, result: VelaResult, in_full: bool) -> None:
    """Writes Vela's results, with every operator if `in_full`, and otherwise the first of those on the CPU."""
    page.gap()
    page.line("  ", (vela_title(result), "bold"))
    page.table(list(outcomes(result)), indent="      ")
    listed = [each for each in result.placements if in_full or each.on == "cpu"]
    shown = listed if in_full else listed[:_SHOWN]
    if shown:
        page.gap()
        page.table([placement_row(each) for each in shown], indent="      ")
    if hidden := len(listed) - len(shown):
        page.line(f"      and {counted(hidden, 'more operator')} on the CPU, which --operators lists")
    page.gap()
    page.line("  ", recommendation(result))


def placement_row(placement: Placement) -> tuple[str, str, str]:
    return placement.on.upper(), place(placement.location), placement.reason or ""


def vela_title(result: VelaResult) -> str:
    return f"Vela {result.version} for {result.accelerator}" + (f", in {result.part}" if result.part else "")


def outcomes(result: VelaResult) -> Iterator[tuple[str, str]]:
    """What was compiled, and how that went."""
    if result.model:
        yield "the .tflite", _outcome(result.model)
    missing = "not tried, since there is no export unless the file conforms with nothing accepted"
    yield "our export" if result.model else "the graph", _outcome(result.export) if result.export else missing
    if result.best and result.choice != "model":
        yield "`compile`", _outcome(result.best)


def _outcome(compiled: Compilation) -> str:
    if compiled.error is not None:
        return f"fails: {compiled.error}"
    # A report that was stored by an earlier release has only the SRAM.
    sizes = {"arena": compiled.arena_bytes, "cache": compiled.cache_bytes}
    memory = " and ".join(f"{name} {kibibytes(size)}" for name, size in sizes.items() if size is not None)
    memory = f"{memory} in {compiled.memory_mode}" if memory else f"{kibibytes(compiled.sram_bytes or 0)} of SRAM"
    figures = f"{placed(compiled.cpu_operators or 0)}, {compiled.cycles:,} NPU cycles, {memory}"
    return f"{figures}; {compiled.outcome}" if compiled.outcome else figures


def placed(cpu_operators: int) -> str:
    return f"{counted(cpu_operators, 'operator')} on the CPU" if cpu_operators else "all on the NPU"


def kibibytes(size: int) -> str:
    return f"{size / 1024:,.1f} KiB"


def recommendation(result: VelaResult) -> str:
    if result.choice == "export":
        return f"Compile the graph as a .tosa file. {_NOT_RUN}"
    if result.choice is None:
        return "There is no file here to advise for firmware."
    command = f"`tosa-validate compile --target {result.accelerator}`"
    if result.choice == "model":
        return f"Compile the .tflite, with Vela or with {command}."
    return f"Use {command}: Vela alone does not give its file."
