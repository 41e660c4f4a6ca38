"""`tosa-validate verify`."""

from math import inf, nan

from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.options import ExportKeywords, options_in
from tosa_validator.check.sources import naming
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.input_files import read
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.core.declared_options import Option, WrongValue, whole_number
from tosa_validator.formats.source import file_name
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.renderers.text import write_report, write_settings
from tosa_validator.verify.result import write_verification

_STATUS = {"agrees": 0, "differs": 1, "inconclusive": 2}


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = nan
    if not 0 <= share < inf:
        raise WrongValue("a share such as 0.01 or 1%")
    return share


INPUTS = Option(
    "-i --input", "[NAME=]FILE", "a .npy or .npz (default: random and extreme values)", repeats=True, keyword="inputs"
)
SEED = Option("--seed", "N", "the same seed gives the same inputs (default: 0)", convert=whole_number, default=0)
TOLERANCE = Option(
    "--tolerance", "STEPS", "how far a quantized output may be off (default: 1, or 8 for int16)", convert=whole_number
)
FLOAT_TOLERANCE = Option(
    "--float-tolerance",
    "SHARE",
    "likewise for floats, of their largest value (default: 0.001, or 0.04)",
    convert=_share,
)
COMPILED = Option("--compiled", "FILE", "compare this file, which Vela made from the model, in place of the export")
COMMAND = Command(
    "run a model in LiteRT and its export in the interpreter, and compare them",
    {"model": "a .tflite file or a bundle of them, or - for standard input"},
    [TARGET, COMPILED, INPUTS, SEED, TOLERANCE, FLOAT_TOLERANCE, *options_in(ExportKeywords)],
    library=["verify_model"],
)


def run(arguments: Arguments) -> int:
    # These load numpy.
    from tosa_validator.run.given_inputs import arrays_in_files
    from tosa_validator.verify.compiled import File, verify_compiled
    from tosa_validator.verify.tolerances import Tolerances
    from tosa_validator.verify.verifying import Inputs, verify

    device, options = arguments.device(), arguments.check_options()
    tolerances = Tolerances(arguments[TOLERANCE], arguments[FLOAT_TOLERANCE])
    inputs = Inputs(arrays_in_files(arguments[INPUTS]), arguments[SEED])
    model = arguments.typed["model"]
    name, page = file_name(model), new_page()

    def file(path: str) -> File:
        with naming(file_name(path)):
            return File(file_name(path), bytes(read(path)))

    try:
        if arguments[COMPILED] is not None:
            found = verify_compiled(file(model), file(arguments[COMPILED]), device, options, tolerances, inputs)
        else:
            with naming(name):
                found = verify(name, bytes(read(model)), device, options, tolerances, inputs)
    except ConformanceError as error:
        write_report(page, error.report)
        show(page)
        warn(str(error))
        return EXIT_STATUS[error.report.verdict]
    write_verification(page, found)
    write_settings(page, found.settings)
    show(page)
    return _STATUS[found.verdict]
