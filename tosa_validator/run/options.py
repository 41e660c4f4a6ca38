"""The options of a run, beyond those of its check. Listing them loads no numpy."""

import re
from decimal import Decimal
from math import inf

from tosa_validator.core.declared_options import Option, WrongValue
from tosa_validator.interpreter.limits import Limits

_SHIFT_OF_UNIT = {"": 0, "KiB": 10, "MiB": 20, "GiB": 30}


def seconds(value: object) -> float:
    try:
        if not isinstance(value, bool) and 0 < float(str(value)) < inf:
            return float(str(value))
    except ValueError:
        pass
    raise WrongValue("a number of seconds above 0")


def size_in_bytes(value: object) -> int:
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]{1,9}(?= ?[KMG]))?) ?(KiB|MiB|GiB|)", str(value))
    if match is None:
        raise WrongValue("a size in bytes, or as in 512KiB, 1.5MiB or 8GiB")
    return int(Decimal(match[1]) * (1 << _SHIFT_OF_UNIT[match[2]]))


INTERMEDIATES = Option("--intermediates", None, "also give every tensor that an operator computes")
TIME_LIMIT = Option(
    "--time-limit",
    "SECONDS",
    f"how long one call of the graph may take (default: {Limits.seconds:g})",
    convert=seconds,
    default=Limits.seconds,
)
MEMORY_LIMIT = Option(
    "--memory-limit",
    "SIZE",
    f"how much memory its tensors may take (default: {Limits.memory >> 30}GiB)",
    convert=size_in_bytes,
    default=Limits.memory,
)
