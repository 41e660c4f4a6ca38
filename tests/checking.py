"""A check that keeps its graph, for tests that go on to run or inspect it."""

from tosa_validator.check.checking import check
from tosa_validator.check.library import device_of, open_source
from tosa_validator.check.options import Options


def checked(source, target=None, **options):
    """The one part of a model, a graph or a file. `target` is a string, a Target or a device's name."""
    _, [part] = check(
        open_source(source), device_of(target and str(target)), Options.validated(options), with_operators=False
    )
    return part
