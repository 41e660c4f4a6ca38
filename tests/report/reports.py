"""Reports of every kind, for each format to render."""

from tests.cli import models
from tests.cli.models import HOSTILE, INT
from tosa_validator import Finding, Location, Report, validate


def never(node):
    """No node <may> pass.

    Give & up.
    """
    return False


def samples():
    in_text = Finding("mlir.unheard-of", "illegal", "wrong", "", Location(3, "ADD", None, 0, 12, 5))
    return {
        "conforms": validate(models.open_batch(), INT),
        "violates": validate(models.chain("FLOAT32", "INT32"), "TOSA-1.1+INT"),
        "undecided": validate(models.open_width(), INT),
        "accepted": validate(models.chain("Detect"), INT, accept_custom=["Detect"]),
        "user": validate(models.chain("INT32"), INT, constraints=[never]),
        "hostile": validate(models.hostile(), INT),
        "text": Report("some folder/graph.mlir", INT, [in_text]),
        "error": Report(HOSTILE.replace("\udcff", ""), None, [Finding("file.unreadable", "unreadable", HOSTILE)]),
    }
