"""What `--vela` adds to a text report, in words that the HTML report shares."""

from collections.abc import Iterator

from tosa_validator.report.page import Page
from tosa_validator.report.vela import Compilation, Placement, VelaResult
from tosa_validator.report.wording import counted, place

_SHOWN = 10


def write_vela(page: Page, result: VelaResult, in_full: bool) -> None:
    """`in_full` lists every operator, where otherwise only the first of those on the CPU are."""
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


def _outcome(compiled: Compilation) -> str:
    if compiled.error is not None:
        return f"fails: {compiled.error}"
    count = compiled.cpu_operators or 0
    placed = f"{counted(count, 'operator')} on the CPU" if count else "all on the NPU"
    return f"{placed}, {compiled.cycles:,} NPU cycles, {(compiled.sram_bytes or 0) / 1024:,.1f} KiB of SRAM"


def recommendation(result: VelaResult) -> str:
    model, export = result.model, result.export
    if result.choice is None:
        return "Vela has nothing here that it can compile."
    if model is None:
        return "Compile the graph as a .tosa file."
    if result.choice == "export":
        why = "takes fewer cycles" if model.is_all_on_npu else "is the one that runs wholly on the NPU"
        return f"Compile our export, which {why}. `tosa-validate export` writes it."
    if export and export.is_all_on_npu:
        return "Compile the .tflite, since our export is no quicker."
    return "Compile the .tflite." if model.is_all_on_npu else "Compile the .tflite, though part of it stays on the CPU."
