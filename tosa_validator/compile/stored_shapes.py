"""Vela and TFLite Micro go by the shapes that a model stores, which are placeholders if it has open dimensions."""

from tosa_validator.compile.failures import NotCompiled
from tosa_validator.compile.linking import file_of
from tosa_validator.fix.inference import infer
from tosa_validator.formats.tflite.model import Model, Tensor
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.graph.evaluation_budget import budgeted
from tosa_validator.mapping.entries import selected_entries
from tosa_validator.mapping.input_shapes import spelled


def _true_shapes(data: bytes, model: Model) -> dict[Tensor, tuple[int, ...]]:
    """Returns the shape of each tensor whose stored one is wrong, for inputs of their stored shapes.

    Raises NotCompiled for an output, since no file could then have both the model's interface and its results.
    """
    if not any(x.signature for each in model.subgraphs for x in each.tensors):
        return {}
    entries = selected_entries(model, None)
    with budgeted(len(data)):
        known = infer(model, entries, {x: x.shape for each in entries for x in each.inputs})
    found = {x: {each.shape for each in held} for x, held in known.items() if x.signature}
    shapes = {x: min(each) for x, each in found.items() if len(each) == 1 and x.shape not in each}
    for x in (x for each in entries for x in each.outputs if x in shapes):
        raise NotCompiled(
            f'its output "{x.name}" is stored as {spelled(x.shape)} but is {spelled(shapes[x])}, '
            "so give it fixed shapes first, with `tosa-validate fix`"
        )
    return shapes


def with_true_shapes(data: bytes, model: Model) -> bytes:
    """Returns the model's file with true shapes. Its tensors and operators keep their numbers."""
    if not (shapes := _true_shapes(data, model)):
        return data
    root, end = read_tables(data)
    for subgraph, table in zip(model.subgraphs, root["subgraphs"], strict=True):
        for tensor in (x for x in subgraph.tensors if x in shapes):
            table["tensors"][tensor.index]["shape"] = shapes[tensor]
    return file_of(root, data, end)
