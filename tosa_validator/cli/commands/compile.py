"""`tosa-validate compile`."""

import json

from tosa_validator.check.options import CompileKeywords, options_in
from tosa_validator.check.sources import naming
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.commands.verify import INPUTS, SEED, TOLERANCE
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.output import emit_document, new_page, show, warn
from tosa_validator.cli.progress import Progress
from tosa_validator.compile.sram_option import SRAM
from tosa_validator.compile.text import write_result
from tosa_validator.core.declared_options import Option
from tosa_validator.formats.source import file_name

OUTPUT = Option("-o --output", "OUT.tflite", "the file for the firmware, if one agrees with the model", required=True)
ALLOW_UNPROVED = Option("--allow-unproved", None, "write a file that is not shown to agree, if there is no other")
FORMAT = Option("-f --format", None, "of the report (default: text)", choices=("text", "json"), command_only=True)
COMMAND = Command(
    "have Vela compile a model for an Ethos-U, and write a drop-in file that was run and agrees with it",
    {"model": "a .tflite file, or - for standard input"},
    [OUTPUT, TARGET, *options_in(CompileKeywords), SRAM, INPUTS, SEED, TOLERANCE, ALLOW_UNPROVED, FORMAT],
    library=["compile_model"],
)


def run(arguments: Arguments) -> int:
    # These load numpy.
    from tosa_validator.compile.compiling import compile_source
    from tosa_validator.compile.task import Demands
    from tosa_validator.run.given_inputs import arrays_in_files
    from tosa_validator.verify.tolerances import Tolerances
    from tosa_validator.verify.verifying import Inputs

    model, device, options = arguments.typed["model"], arguments.device(), arguments.check_options()
    inputs, tolerances = Inputs(arrays_in_files(arguments[INPUTS]), arguments[SEED]), Tolerances(arguments[TOLERANCE])
    with naming(file_name(model)), Progress() as progress:
        demands = Demands(arguments[SRAM], inputs, tolerances, arguments[ALLOW_UNPROVED], progress.tell)
        result = compile_source(source_at(model), arguments[OUTPUT], device, options, demands)
    if arguments[FORMAT] == "json":
        emit_document(json.dumps(result.to_dict(), indent=2) + "\n")
    else:
        page = new_page()
        write_result(page, result)
        show(page)
    warn(f"wrote {result.output}" if result.output else "nothing was written")
    return 0 if result.output else 2 if result.verdict == "unproved" else 1
