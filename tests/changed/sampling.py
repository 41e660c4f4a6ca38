"""Draws changed models from a seed. Each operator comes up in turn."""

import random
from functools import cache

from tests.changed.catalogue import catalogue
from tests.changed.changes import change
from tests.changed.judging import TARGET, Trial
from tests.checking import checked

_RUNTIME_RULES = ("tflite.litert-refuses",)


@cache
def valid_makers():
    """Of the catalogue's models, those that conform and that LiteRT is said to run, if an operator has any."""
    valid = {}
    for op, makers in catalogue().items():
        found = [(make, checked(make().build(), TARGET).findings) for make in makers]
        found = [(make, findings) for make, findings in found if all(f.severity != "error" for f in findings)]
        running = [make for make, findings in found if all(f.rule not in _RUNTIME_RULES for f in findings)]
        valid[op] = running or [make for make, _ in found]
    return valid


def changed_model(seed, number):
    """What was changed, and the Trial. Any one can be made again from its seed and number."""
    rng, makers = random.Random(f"{seed}/{number}"), valid_makers()
    op = sorted(makers)[number % len(makers)]
    m = rng.choice(makers[op])()
    return f"{op}: {change(m, rng)}", Trial(m)
