"""Ways to change one option, shape, type or scale of a model's draft.

Each takes the draft and a `random.Random`, and says what it did, or gives None if it found nothing to change.
"""

from math import prod

import numpy as np

from tests.changed.plain_models import QUANTIZATION, TYPES
from tosa_validator.formats.tflite.builder import encode
from tosa_validator.formats.tflite.schema.options import ENUMS, FIELDS

_INTEGERS = (-2, -1, 0, 1, 2, 3, 4, 7)
_REALS = (-1.0, 0.0, 0.01, 0.5, 1.0, 2.5, 30.0)
_FACTORS = (1.0005, 1.01, 0.5, 2.0, 0.37, 3.0, 1 / 64, 64.0, 1e-3, 1e3)


def values_of(tensor):
    """Those of a constant, or None if they are not stored one to an element."""
    if tensor.data is None or tensor.sparsity or tensor.type == "INT4":
        return None
    return np.frombuffer(tensor.data, tensor.type.lower()).reshape(tensor.shape)


def _pick(m, rng, wanted=lambda tensor: True):
    tensors = [tensor for tensor in m.tensors if wanted(tensor)]
    return rng.choice(tensors) if tensors else None


def _is_given(m, tensor):
    return tensor in m.inputs or tensor.variable or values_of(tensor) is not None


def option(m, rng):
    op = rng.choice(m.operators)
    fields = {name: field for name, field in FIELDS.get(op.table, {}).items() if field[1] not in ("string", "[B]")}
    if not fields:
        return None
    name = rng.choice(sorted(fields))
    _, kind, default, enum = fields[name]
    old = op.options.get(name, default)
    if kind[0] == "[":
        new = list(old or ())
        at = rng.randrange(len(new) + 1)
        new[at : at + 1] = [rng.choice(_INTEGERS)] * rng.choice((0, 1, 1, 1))
    elif enum:
        new = rng.choice([value for value in ENUMS[enum] if value])
    else:
        new = not old if kind == "?" else rng.choice(_REALS if kind == "f" else _INTEGERS[2 * kind.isupper() :])
    op.options = op.options | {name: new}
    return f"{name} = {new}"


def _other_shape(shape, rng):
    at = rng.randrange(len(shape) + 1)
    return rng.choice(
        [
            (*shape[:at], 1, *shape[at:]),
            (*(1,) * rng.randrange(1, 5), *shape),
            (*shape[:at], *shape[at + 1 :]),
            (*shape[:at], rng.choice((0, 1, 1, 2, 3, 5)), *shape[at + 1 :]),
            (prod(shape),),
            shape[::-1],
        ]
    )


def _reshape(tensor, shape):
    if (values := values_of(tensor)) is not None:
        tensor.data = np.resize(values, shape).tobytes()
    tensor.shape = shape


def shape(m, rng):
    if tensor := _pick(m, rng, lambda tensor: _is_given(m, tensor)):
        _reshape(tensor, _other_shape(tensor.shape, rng))
        return f"{tensor.name} has the shape {tensor.shape}"


def shape_of_the_inputs(m, rng):
    """All that have the shape of the first keep having one shape."""
    if m.inputs:
        old, new = m.inputs[0].shape, _other_shape(m.inputs[0].shape, rng)
        for tensor in m.inputs:
            tensor.shape = new if tensor.shape == old else tensor.shape
        return f"the inputs have the shape {new}"


def _retype(tensor, type):
    values = values_of(tensor)
    tensor.type = type.removeprefix("Q")
    if type[0] != "Q":
        tensor.scale = tensor.zero_point = None
    elif np.size(tensor.scale) == 1:
        tensor.scale, tensor.zero_point = QUANTIZATION[tensor.type]
    if values is not None:
        tensor.data = encode(values.real, tensor.type)


def element_type(m, rng):
    if tensor := _pick(m, rng, lambda tensor: tensor.data is None or values_of(tensor) is not None):
        type = rng.choice(TYPES + ("INT32", "INT64") * 3)
        _retype(tensor, type)
        return f"{tensor.name} is {type}"


def scale(m, rng):
    if tensor := _pick(m, rng, lambda tensor: tensor.scale is not None):
        factor = rng.choice(_FACTORS)
        tensor.scale = np.multiply(tensor.scale, factor)
        return f"{tensor.name} has {factor:g} times its scale"


def zero_point(m, rng):
    if tensor := _pick(m, rng, lambda tensor: tensor.scale is not None):
        tensor.zero_point = rng.choice((0, 1, 5, 127, 255 if tensor.type == "UINT8" else -128))
        return f"{tensor.name} has the zero point {tensor.zero_point}"


def granularity(m, rng):
    """No scale, one scale, or one for each channel of some axis."""
    if tensor := _pick(m, rng, lambda tensor: tensor.type.startswith(("INT", "UINT"))):
        first = 0.05 if tensor.scale is None else np.ravel(tensor.scale)[0]
        axis = rng.randrange(-2, len(tensor.shape))
        if axis < 0:
            tensor.scale, tensor.axis = None if axis == -2 else first, 0
            return f"{tensor.name} has {'no' if axis == -2 else 'one'} scale"
        tensor.scale, tensor.axis = first * np.linspace(1, 2, tensor.shape[axis]), axis
        return f"{tensor.name} has scales along axis {axis}"


def index(m, rng):
    """One value of a constant such as an axis, a padding or a shape."""
    if tensor := _pick(
        m, rng, lambda tensor: tensor.type in ("INT32", "INT64") and tensor.data and not tensor.sparsity
    ):
        values = values_of(tensor).copy()
        at = rng.randrange(values.size)
        values.flat[at] = rng.choice((*_INTEGERS, values.flat[at] + 1, values.flat[at] - 1))
        tensor.data = values.tobytes()
        return f"{tensor.name} holds {values.ravel().tolist()[:8]}"


def operand_left_out(m, rng):
    op = rng.choice(m.operators)
    if op.inputs:
        at = rng.randrange(len(op.inputs))
        op.inputs = op.inputs[:at] if rng.random() < 0.5 else [*op.inputs[:at], None, *op.inputs[at + 1 :]]
        return f"it has {len(op.inputs)} inputs, without input {at}"


def constant_as_input(m, rng):
    """The draft keeps the values, which `judging` moves out of the model and feeds at run time."""
    if tensor := _pick(m, rng, lambda tensor: values_of(tensor) is not None):
        m.inputs.append(tensor)
        return f"{tensor.name} is an input"


def input_as_constant(m, rng):
    if m.inputs:
        tensor = m.inputs.pop(rng.randrange(len(m.inputs)))
        tensor.data = encode(np.resize([1, 3, 2, 5, 4], tensor.shape), tensor.type)
        return f"{tensor.name} is a constant"


CHANGES = (
    *(option, shape, element_type, scale) * 2,
    *(shape_of_the_inputs, zero_point, granularity, index, operand_left_out, constant_as_input, input_as_constant),
)


def change(m, rng):
    while not (done := rng.choice(CHANGES)(m, rng)):
        pass
    return done
