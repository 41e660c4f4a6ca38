"""The library's questions about one operator, with no file."""

import os
from typing import Any

from tosa_validator.devices.lookup import device_named
from tosa_validator.engine.query import Support, support
from tosa_validator.graph.nodes import Node


def supports(operator: str | Node, /, target: str | os.PathLike[str], **arguments: Any) -> Support:
    """Whether the target takes a Node, or a TOSA operator with these arguments, by their names in the specification.

    An operand is a type (`"i8"`), a type with a shape in which `?` is any size (`"i8[1,?,?,3]"`), a list of those
    for a tensor list, a list of numbers for a constant, or a Tensor. Whatever is left out may be anything,
    and so may the operator's neighbours, which a device's limits can ask about.
    """
    device = device_named(target)
    return support(operator, arguments, device.target, device.objections)
