"""Whatever an operator's shapes and constants are changed to, the answer is a verdict about the model itself."""

import random

import numpy as np
import pytest
from hypothesis import settings

from tests.mapping.moved import Input, model_of
from tosa_validator import validate

F, I = "FLOAT32", "INT32"  # noqa: E741
IMAGE, MATRIX, SCALAR = Input(F, (4, 2, 2, 4)), Input(F, (3, 4)), Input(F)
MARGINS = [[1, 1], [0, 2]]
MASKS = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask", "offset"), 0)
PLACING = {"align_corners": 0, "half_pixel_centers": 0}
# Each is (operator, operands, results, options), and conforms.
SOUND = [
    ("RESHAPE", [MATRIX, [2, -1]], F, {}),
    ("SQUEEZE", [MATRIX], F, {}),
    ("EXPAND_DIMS", [MATRIX, 1], F, {}),
    ("TRANSPOSE", [MATRIX, [1, 0]], F, {}),
    ("PADV2", [MATRIX, MARGINS, SCALAR], F, {}),
    ("MIRROR_PAD", [MATRIX, MARGINS], F, {}),
    ("CONCATENATION", [MATRIX, MATRIX], F, {"axis": 1}),
    ("PACK", [MATRIX, MATRIX], F, {"axis": 1, "values_count": 2}),
    ("UNPACK", [MATRIX], [F] * 3, {"axis": 0, "num": 3}),
    ("SPLIT", [1, MATRIX], [F] * 2, {"num_splits": 2}),
    ("SPLIT_V", [MATRIX, [1, -1], 1], [F] * 2, {"num_splits": 2}),
    ("SLICE", [MATRIX, [1, 1], [2, 2]], F, {}),
    ("STRIDED_SLICE", [MATRIX, [0, 1], [2, 3], [1, 2]], F, MASKS),
    ("DYNAMIC_UPDATE_SLICE", [MATRIX, Input(F, (2, 2)), [1, 1]], F, {}),
    ("TILE", [MATRIX, [2, 1]], F, {}),
    ("BROADCAST_TO", [MATRIX, [2, 3, 4]], F, {}),
    ("BROADCAST_ARGS", [[1, 3], [2, 1]], I, {}),
    ("REVERSE_V2", [MATRIX, [1]], F, {}),
    ("REVERSE_SEQUENCE", [MATRIX, [1, 2, 3]], F, {"batch_dim": 0, "seq_dim": 1}),
    ("DILATE", [MATRIX, [2, 3], SCALAR], F, {}),
    ("SPACE_TO_DEPTH", [IMAGE], F, {"block_size": 2}),
    ("DEPTH_TO_SPACE", [IMAGE], F, {"block_size": 2}),
    ("SPACE_TO_BATCH_ND", [IMAGE, [2, 2], MARGINS], F, {}),
    ("BATCH_TO_SPACE_ND", [IMAGE, [2, 2], MARGINS], F, {}),
    ("RESIZE_NEAREST_NEIGHBOR", [IMAGE, [3, 5]], F, PLACING),
    *(("RESIZE_BILINEAR", [Input(t, IMAGE.shape), [3, 5]], t, PLACING) for t in (F, "INT8", "UINT8", "INT16")),
    ("GATHER", [MATRIX, [[0], [1], [3]]], F, {"axis": 1, "batch_dims": 1}),
    ("GATHER_ND", [MATRIX, [[0, 1]]], F, {}),
    ("EMBEDDING_LOOKUP", [[0, 2], MATRIX], F, {}),
    ("SCATTER_ND", [[[0], [1], [0]], MATRIX, [2, 4]], F, {}),
    ("SPARSE_TO_DENSE", [[[0, 1]], [2, 2], SCALAR, SCALAR], F, {}),
    ("SEGMENT_SUM", [MATRIX, [0, 0, 1]], F, {}),
    ("UNSORTED_SEGMENT_PROD", [Input(I, (3, 4)), [1, 0, 1], 2], I, {}),
    ("ONE_HOT", [[0, 2], 3, SCALAR, SCALAR], F, {"axis": 0}),
    ("TOPK_V2", [MATRIX, 2], [F, I], {}),
    ("MATRIX_DIAG", [MATRIX], F, {}),
    ("MATRIX_SET_DIAG", [MATRIX, Input(F, (3,))], F, {}),
    ("FILL", [[2, 3], SCALAR], F, {}),
    ("RANGE", [0, 7, 2], I, {}),
    ("BITCAST", [Input("INT8", (3, 4))], I, {}),
]
SMALL = [-3, -2, -1, 0, 0, 1, 1, 2, 3, 4, 5]
ANY = [*SMALL, -(2**31), 2**31 - 1, 2**30, 65536]
FLAGS = ("offset", *PLACING)


def damaged_operand(operand, rng, numbers):
    if isinstance(operand, Input):
        shape = list(operand.shape)
        at = rng.randint(0, len(shape))
        shape[at : at + rng.choice([0, 1, 1, 1, 2])] = [abs(rng.choice(numbers)) % 2**31] * rng.choice([0, 1, 1, 1])
        return Input(operand.type, tuple(shape))
    values, choice = np.array(operand, np.int32), rng.random()
    if choice < 0.2:
        return Input(I, values.shape)
    if choice < 0.4 or not values.size:
        return np.resize(values, [rng.randint(0, 3) for _ in range(rng.randint(0, 3))])
    values.flat[rng.randrange(values.size)] = rng.choice(numbers)
    return values


def damaged(case, rng, numbers=ANY):
    op, operands, results, options = case
    operands, options = list(operands), dict(options)
    for _ in range(rng.randint(1, 3)):
        if options and rng.random() < 0.4:
            name = rng.choice(sorted(options))
            options[name] = rng.randint(0, 1) if name in FLAGS else rng.choice(numbers)
        else:
            at = rng.randrange(len(operands))
            operands[at] = damaged_operand(operands[at], rng, numbers)
    return op, operands, results, options


def report_on(op, operands, results, options):
    return validate(model_of(op, operands, results, **options))


@pytest.mark.parametrize("case", SOUND, ids=lambda case: case[0])
def test_damage_never_gives_a_node_that_is_wrong_in_itself(case):
    """A size can be beyond TOSA, and an index out of range. Any other broken rule would be the mapping's own fault."""
    assert report_on(*case).verdict == "conforms"
    rng = random.Random(0)
    for _ in range(settings().max_examples):
        changed = damaged(case, rng)
        for finding in report_on(*changed).findings:
            about_model = finding.rule.startswith(("tflite.", "mapping."))
            assert about_model or any(word in finding.rule for word in ("dimension", "size", "ind")), changed
