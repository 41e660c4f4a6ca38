"""Conditions on ranks and sizes, and on which operands are constants."""

from __future__ import annotations

from math import prod

from tosa_validator.core.limits import MAX_RANK
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps.windows import slide
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO, Conditions, Test

conditions = Conditions(need_shapes=True)

_MICRO_JOINED_INPUTS = 10


def rank(places: tuple[int, ...], least: int, most: int | None = None) -> Test:
    """The inputs at these places have the rank `least`, or one from that to `most`."""
    most = least if most is None else most

    def test(op: Call) -> str | None:
        for place in places:
            x = op.optional(place)
            if x and not least <= len(x.shape) <= most:
                bound = "" if least == most else " or more" if len(x.shape) < least else " or less"
                needed = least if len(x.shape) < least else most
                return f"input {place} has the shape {list(x.shape)}, and the kernel needs rank {needed}{bound}"
        return None

    return test


def _pairs(place: int) -> Test:
    def test(op: Call) -> str | None:
        shape = op.operand(place).shape
        return None if shape[1:] == (2,) else f"input {place} has the shape {list(shape)}, not that of a list of pairs"

    return test


def stored(*places: int) -> Test:
    def test(op: Call) -> str | None:
        for place in places:
            x = op.optional(place)
            if x and x.tensor.data is None and 0 not in x.shape:
                return f"input {place} is computed, and the kernel needs a constant"
        return None

    return test


@conditions.define("transpose-conv-result", "TRANSPOSE_CONV", LITERT)
def _result_gives_input(op: Call) -> str | None:
    """A convolution with the same window, over the stated result, must give the input's size."""
    given, weights, x = op.operands(3)
    if not given.is_constant:
        return None
    shape, options = given.values("the shape of the result"), op.options
    for axis, name in (1, "stride_h"), (2, "stride_w"):
        size, _, _ = slide(shape[axis], weights.shape[axis], options[name], 1, options["padding"])
        if size != x.shape[axis]:
            return (
                f"with its filter and strides, a result of {list(shape)} does not come from an input of {list(x.shape)}"
            )
    return None


conditions.add("transpose-conv-shape-rank", "TRANSPOSE_CONV CONV_3D_TRANSPOSE", LITERT, rank((0,), 1))
conditions.add(
    "second-input-vector",
    "BROADCAST_TO RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 TRANSPOSE",
    BOTH,
    rank((1,), 1),
)
conditions.add(
    "litert-second-input-vector",
    "DILATE RFFT2D SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND SPARSE_TO_DENSE SPLIT_V",
    LITERT,
    rank((1,), 1),
)
conditions.add("third-input-vector", "DYNAMIC_UPDATE_SLICE SCATTER_ND", BOTH, rank((2,), 1))
conditions.add("fill-shape-rank", "FILL", BOTH, rank((0,), 1))
conditions.add("slice-vectors", "SLICE", LITERT, rank((1, 2), 1))
conditions.add("strided-slice-vectors", "STRIDED_SLICE", LITERT, rank((1, 2, 3), 1))
conditions.add("fill-scalar", "FILL", BOTH, rank((1,), 0))
conditions.add("range-scalars", "RANGE", LITERT, rank((0, 1, 2), 0))
conditions.add(
    "segment-count-rank",
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM",
    LITERT,
    rank((2,), 0, 1),
)
conditions.add("expand-dims-axis-rank", "EXPAND_DIMS", MICRO, rank((1,), 0, 1))
conditions.add("pad-pairs", "PAD PADV2", LITERT, _pairs(1))
conditions.add("mirror-pad-pairs", "MIRROR_PAD", BOTH, _pairs(1))
conditions.add("block-pairs", "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", LITERT, _pairs(2))
conditions.add("block-input-rank", "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", BOTH, rank((0,), 3, 4))
conditions.add("matmul-rank", "BATCH_MATMUL", BOTH, rank((0, 1), 2, 5))
conditions.add("dilate-rank", "DILATE", LITERT, rank((0,), 1, MAX_RANK))
conditions.add("input-rank-8", "REVERSE_V2 SQUEEZE", BOTH, rank((0,), 0, 8))
conditions.add("pad-rank", "PAD PADV2", BOTH, rank((0,), 0, 5))
conditions.add("micro-input-rank-5", "BROADCAST_TO SLICE TRANSPOSE", MICRO, rank((0,), 0, 5))
conditions.add("strided-slice-rank", "STRIDED_SLICE", MICRO, rank((0,), 0, 4))
conditions.add("prelu-rank", "PRELU", MICRO, rank((0, 1), 0, 4), result_type="FLOAT32")
conditions.add("l2-norm-rank", "L2_NORMALIZATION", MICRO, rank((0,), 0, 4))


@conditions.define(
    "stablehlo-same-shapes",
    "STABLEHLO_ADD STABLEHLO_AND STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY",
    LITERT,
)
def _one_shape(op: Call) -> str | None:
    first, *others = (x.shape for x in op.operands())
    other = next((shape for shape in others if shape != first), None)
    return None if other is None else f"its inputs have the shapes {list(first)} and {list(other)}, which differ"


@conditions.define("add-n-input-count", "ADD_N", BOTH)
def _several_inputs(op: Call) -> str | None:
    return "it has only one input" if len(op.inputs) < 2 else None


@conditions.define("concatenation-input-count", "CONCATENATION", MICRO)
def _few_inputs(op: Call) -> str | None:
    count = len(op.inputs)
    return (
        f"it has {count} inputs, and the kernel takes {_MICRO_JOINED_INPUTS}" if count > _MICRO_JOINED_INPUTS else None
    )


@conditions.define("plain-strided-slice", "STRIDED_SLICE", MICRO)
def _plain_slice(op: Call) -> str | None:
    for mask in "ellipsis_mask", "new_axis_mask":
        if op.options[mask]:
            return f"it has the option {mask}"
    is_short = prod(op.operand(1).shape) < len(op.operand(0).shape)
    return "its start leaves out some axes of its input" if is_short else None


@conditions.define("gather-index-vector", "STABLEHLO_GATHER", LITERT)
def _index_vector_is_an_axis(op: Call) -> str | None:
    shape = op.operand(1).shape
    is_implied = op.options["index_vector_dim"] == len(shape) > 1
    return f"its index_vector_dim is past the last axis of indices of the shape {list(shape)}" if is_implied else None


@conditions.define("if-branch-sizes", "IF", MICRO)
def _branch_takes_the_sizes(op: Call) -> str | None:
    branch = op.walk.context.model.subgraphs[op.options["then_subgraph_index"]]
    for x, parameter in zip(op.operands()[1:], branch.inputs, strict=True):
        if prod(x.shape) != prod(parameter.shape):
            return f"it passes {list(x.shape)} to a branch that states the shape {list(parameter.shape)}"
    return None


@conditions.define("bool-product-not-constant", "REDUCE_PROD", LITERT, result_type="BOOL")
def _is_not_constant(op: Call) -> str | None:
    """LiteRT works a constant product out at once, with a kernel that lacks some types."""
    return None if op.operand(0).tensor.data is None else f"its {op.output.type.lower()} input is a constant"


@conditions.define("unpack-not-empty", "UNPACK", LITERT)
def _has_elements(op: Call) -> str | None:
    shape = op.operand(0).shape
    return f"input 0 has the shape {list(shape)}, with no elements" if 0 in shape else None


conditions.add("constant-first-input", "FILL SPLIT", MICRO, stored(0))
conditions.add(
    "constant-second-input",
    "BROADCAST_TO EXPAND_DIMS PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE",
    MICRO,
    stored(1),
)
conditions.add("split-v-constant-axis", "SPLIT_V", MICRO, stored(2))
conditions.add("strided-slice-constants", "STRIDED_SLICE", MICRO, stored(1, 2, 3))
