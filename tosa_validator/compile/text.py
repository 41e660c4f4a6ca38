"""The result of `compile` as text."""

from tosa_validator.compile.result import Attempt, CompileResult, End, Firmware, Shortage
from tosa_validator.core.findings import counted
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text import write_settings
from tosa_validator.report.renderers.text_vela import kibibytes, placed, placement_row
from tosa_validator.report.wording import place

_INDENT = " " * 6
_SHOWN = 10
_STYLES = {"agrees": "conforms", "unproved": "undecided"}
_CLAIMS = {"agrees": "agrees with", "unproved": "is unproved against"}


def headline(result: CompileResult) -> str:
    file, npu = result.file, result.accelerator
    if result.output:
        return f"{result.output} for {npu} {_CLAIMS[result.verdict]} {file}: {result.detail}"
    if result.verdict == "unproved":
        return f"{file} compiles for {npu}, but the file is unproved: {result.detail}"
    return f"{file} cannot be compiled for {npu}: {result.detail}"


def write_result(page: Page, result: CompileResult) -> None:
    page.line((headline(result), _STYLES.get(result.verdict, "error")))
    _section(page, f"Vela {result.vela_version} compiled", [_attempt(each) for each in result.attempts])
    if result.shortage:
        _write_shortage(page, result.shortage)
    elif result.firmware and result.output:
        _write_firmware(page, result.firmware)
    if not result.output:
        _section(page, "Operators at fault", [(place(each),) for each in result.at_fault])
    page.gap()
    for note in result.notes:
        page.line("  ", ("note", "note"), f": {note}")
    if result.verdict == "unproved" and not result.output:
        page.line("  Real samples may prove it: give them with --input. Pin any open dimensions with `fix` first.")
        page.line("  To have the file unproved, pass --allow-unproved.")
    write_settings(page, result.settings)


def _section(page: Page, title: str, rows: list[tuple[str, ...]]) -> None:
    if rows:
        page.gap()
        page.line("  ", (title, "bold"))
        page.table(rows, _INDENT)


def _attempt(attempt: Attempt) -> tuple[str, ...]:
    if attempt.cpu_operators is None:
        return attempt.recipe, f"fails: {attempt.detail}"
    figures = f"{placed(attempt.cpu_operators)}, {attempt.cycles:,} cycles, arena {kibibytes(attempt.arena_bytes or 0)}"
    outcomes = {"agrees": "chosen" if attempt.is_chosen else "agrees", "not-run": "not run"}
    if attempt.is_chosen:  # The first line has its detail.
        outcomes["unproved"] = "the best, but unproved"
    return attempt.recipe, f"{figures}; {outcomes.get(attempt.verdict, f'{attempt.verdict}: {attempt.detail}')}"


def _write_shortage(page: Page, shortage: Shortage) -> None:
    rows: list[tuple[str, ...]] = [(f'"{name}"', kibibytes(size)) for name, size in shortage.tensors]
    _section(page, "The largest tensors when the SRAM is fullest", rows)
    page.gap()
    page.line(
        f"  Make those smaller, keep the arena in another memory, or allow --sram {-(-shortage.least // 1024)}KiB."
    )


def _write_firmware(page: Page, firmware: Firmware) -> None:
    on_cpu: list[tuple[str, ...]] = [placement_row(each)[1:] for each in firmware.on_cpu[:_SHOWN]]
    if hidden := len(firmware.on_cpu) - len(on_cpu):
        on_cpu.append((f"and {counted(hidden, 'more operator')}", "which --format json lists"))
    _section(page, "On the CPU", on_cpu)
    sizes = [
        ("arena", firmware.arena_bytes, f"in {firmware.arena_memory}, and TFLite Micro's own records besides"),
        ("cache", firmware.cache_bytes, "in SRAM, for the driver"),
        ("flash", firmware.flash_bytes, f"in {firmware.flash_memory}, for the whole file"),
    ]
    rows: list[tuple[str, ...]] = [(name, f"{size:,} bytes", what) for name, size, what in sizes if size is not None]
    _section(page, f"Memory, in {firmware.memory_mode} on {firmware.system_config}", rows)
    cycles = firmware.cycles.items()
    _section(page, "Vela's estimates, without the CPU's work", [(name, f"{n:,}") for name, n in cycles if n])
    ends = [*(_end("input", x) for x in firmware.inputs), *(_end("output", x) for x in firmware.outputs)]
    _section(page, "Inputs and outputs", ends)
    _section(page, "Operator resolver", [(line,) for line in firmware.resolver])


def _end(role: str, end: End) -> tuple[str, ...]:
    where = f"{role} {end.position}" + (f" of {end.signature}" if end.signature else "")
    scales, zero_points = ", ".join(f"{x:.9g}" for x in end.scales), ", ".join(map(str, end.zero_points or (0,)))
    quantization = f"scale {scales}, zero point {zero_points}" if scales else ""
    return where, f'"{end.name}"', end.type, spelled(end.shape), quantization
