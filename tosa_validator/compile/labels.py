"""The names that a model's tensors have while Vela compiles it. Their own may be missing or alike."""

import re

from tosa_validator.formats.tflite.model import Model, Tensor

_LABEL = re.compile(r"tensor_(\d+)_(\d+)_")


def label(subgraph: int, tensor: int) -> str:
    return f"tensor_{subgraph}_{tensor}_"


def labelled(name: str, model: Model) -> Tensor | None:
    """Returns the tensor of the model whose label is in one of Vela's names."""
    found = _LABEL.search(name)
    return model.subgraphs[int(found[1])].tensors[int(found[2])] if found else None


def unlabelled(name: str, model: Model) -> str:
    """Puts the model's own names in place of the labels in one of Vela's names or messages."""
    return _LABEL.sub(lambda found: tensor.name if (tensor := labelled(found[0], model)) else "", name)
