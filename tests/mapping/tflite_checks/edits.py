"""Valid models of one operator, and single changes to them. Each edit changes a draft's last operator in place."""

from math import prod

import numpy as np

from tests.changed.catalogue import float_cell, integer_svdf
from tests.changed.changes import values_of
from tests.changed.plain_models import USES, plain_model
from tests.mapping.recurrent_models import integer_lstm
from tests.mapping.weighted import weighted_draft

# In place of an input's position.
OUTPUT = "output"
_NOT_IN_FLOAT = {"LOGICAL_AND": "BOOL", "LOGICAL_OR": "BOOL"}
_NOT_IN_FLOAT |= dict.fromkeys(("BITWISE_XOR", "RIGHT_SHIFT", "STABLEHLO_AND"), "INT32")
_STRIDES = {"stride_w": 1, "stride_h": 1}


def plain(type=None, operands=None, results=None, **options):
    """Makes the catalogue's first model of an operator, but for what is given here."""

    def make(op):
        _, own_operands, own_results, own_options = next(use for use in USES if use[0] == op)
        own_type = type or _NOT_IN_FLOAT.get(op, "FLOAT32")
        return plain_model(op, operands or own_operands, results or own_results, own_options | options, own_type)

    return make


def weighted(scheme="float", **options):
    """Makes a model of an operator with weights, in one of the SCHEMES of quantization."""
    image, volume = (1, 2, 2, 2), (1, 2, 2, 2, 2)
    forms = {
        "CONV_2D": ((image, (2, 1, 1, 2)), _STRIDES),
        "DEPTHWISE_CONV_2D": ((image, (1, 1, 1, 2), 3), _STRIDES | {"depth_multiplier": 1}),
        "TRANSPOSE_CONV": ((image, (2, 1, 1, 2)), _STRIDES | {"result_shape": image}),
        "CONV_3D_TRANSPOSE": ((volume, (1, 1, 1, 2, 2), 3), _STRIDES | {"result_shape": volume, "stride_d": 1}),
        "FULLY_CONNECTED": (((2, 4), (4, 4)), {}),
        "BATCH_MATMUL": (((2, 3, 4), (4, 4), 1), {"bias": False}),
    }
    return lambda op: weighted_draft(op, scheme, *forms[op][0], **forms[op][1] | options)


def cell(features="", weights="FLOAT32"):
    return lambda op: float_cell(op, weights, features)


def integer_cell(op):
    return integer_svdf() if op == "SVDF" else integer_lstm(op, units=4)


def edited(make, *edits):
    def make_and_edit(op):
        m = make(op)
        for edit in edits:
            edit(m)
        return m

    return make_and_edit


def _tensor(m, position):
    op = m.operators[-1]
    return op.outputs[0] if position == OUTPUT else op.inputs[position]


def setting(position, **fields):
    return lambda m: vars(_tensor(m, position)).update(fields)


def option(**options):
    return lambda m: m.operators[-1].options.update(options)


def scaled(position, factor):
    def edit(m):
        x = _tensor(m, position)
        x.scale = x.scale * factor

    return edit


def shifted(m):
    """Gives every int16 tensor the zero point 1, so that they still agree."""
    for x in m.tensors:
        if x.type == "INT16":
            x.zero_point = 1


def unscaled(position):
    return setting(position, scale=None, zero_point=None)


def per_channel(position):
    """Gives a tensor a scale for each index of its first axis."""

    def edit(m):
        x = _tensor(m, position)
        x.scale, x.zero_point, x.axis = np.linspace(0.01, 0.02, x.shape[0]), 0, 0

    return edit


def reshaped(position, shape_for):
    def edit(m):
        x = _tensor(m, position)
        x.shape = shape_for(x.shape)

    return edit


def as_row(position):
    return reshaped(position, lambda shape: (1, *shape))


def as_column(position):
    return reshaped(position, lambda shape: (*shape, 1))


def flattened(position):
    return reshaped(position, lambda shape: (prod(shape),))


def of_rank(position, rank):
    return reshaped(position, lambda shape: (1,) * (rank - len(shape)) + shape)


def retyped(position, type, **fields):
    """Changes a constant's type, and gives it small values."""

    def edit(m):
        x = _tensor(m, position)
        data = m.constant(np.arange(prod(x.shape)).reshape(x.shape) % 2, type).data
        m.tensors.pop()
        vars(x).update(type=type, data=data, **fields)

    return edit


def as_int8(position):
    return retyped(position, "INT8", scale=0.01, zero_point=0)


def left_out(position):
    def edit(m):
        m.operators[-1].inputs = [None if at == position else x for at, x in enumerate(m.operators[-1].inputs)]

    return edit


def cut_to(count):
    def edit(m):
        m.operators[-1].inputs = m.operators[-1].inputs[:count]

    return edit


def fed(position):
    """Turns a constant into an input of the model. A Trial feeds it the same values."""
    return lambda m: m.inputs.append(_tensor(m, position))


def computed(position):
    """Has a RESHAPE give a constant's values, so that they are known but are not stored in the operand."""

    def edit(m):
        x = _tensor(m, position)
        source = m.constant(values_of(x).ravel(), x.type)
        x.data = None
        m.op("RESHAPE", [source, m.constant(x.shape, "INT32")], [x])
        m.operators.insert(0, m.operators.pop())

    return edit
