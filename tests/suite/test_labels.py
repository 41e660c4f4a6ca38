"""No case is written with a label that `check` would contradict."""

from dataclasses import replace

import pytest

from tosa_rules import operator
from tosa_validator.core.errors import OutputError
from tosa_validator.devices.lookup import device_named
from tosa_validator.suite import labels
from tosa_validator.suite.contents import operator_entries


@pytest.mark.parametrize(
    ("name", "label", "said"),
    [
        ("TILE.output-shape", {"kind": None}, r"was made to be legal, but .*\(TILE.output-shape\)"),
        ("TILE.output-shape", {"rule": "TILE.types"}, r"was made to break TILE.types, but .*\(TILE.output-shape\)"),
        ("TILE.types.i8", {"kind": "illegal"}, "was made to break TILE.types, but it breaks nothing"),
    ],
)
def test_a_wrong_label_stops_the_suite(name, label, said):
    device = device_named("TOSA-1.0+INT+8k")
    entry = next(each for each in operator_entries(operator("1.0", "TILE"), device, 0) if each.name == name)
    assert labels.checked(entry, device)[0] == entry
    with pytest.raises(OutputError, match=said):
        labels.checked(replace(entry, **label), device)
