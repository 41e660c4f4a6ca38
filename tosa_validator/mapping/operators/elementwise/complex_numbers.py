"""The operators that make or take complex numbers, which are carried as a trailing pair of floats."""

from __future__ import annotations

from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.conversions import join_parts, part


@maps("REAL", "IMAG", also=("COMPLEX64",))
def real_or_imaginary(op: Call, g: Builder) -> Tensor:
    """SLICE of the pair of floats that carries a complex number."""
    return part(g, op.operand(0).value, 0 if op.type == "REAL" else 1)


@maps("COMPLEX_ABS", also=("COMPLEX64",))
def magnitude(op: Call, g: Builder) -> Tensor:
    """MUL, REDUCE_SUM, RSQRT and RECIPROCAL."""
    x = op.operand(0)
    return g.sqrt(g.reshape(g.reduce("REDUCE_SUM", g.mul(x.value, x.value), (len(x.shape),)), x.shape))


@maps("RFFT2D", also=("COMPLEX64",))
def real_fft(op: Call, g: Builder) -> Tensor:
    """RFFT2D, after the input is cropped or padded to the transform's lengths."""
    x, lengths = op.operand(0), op.operand(1).values("the length of the transform")
    if len(x.shape) < 2:
        raise Invalid(f"the input has the shape {list(x.shape)}, but must have rank 2 or more")
    if len(lengths) != 2 or any(length < 1 or length.bit_count() != 1 for length in lengths):
        raise Invalid("the transform needs two lengths, each a power of two", "Pad the input to such lengths.")
    batch, (height, width) = x.shape[:-2], lengths
    planes = g.reshape(x.value, (prod(batch), *x.shape[-2:]))
    for axis, length in enumerate(lengths, 1):
        kept = min(length, planes.shape[axis])
        planes = g.pad_axis(g.slice_axis(planes, axis, 0, kept), axis, 0, length - kept)
    real, imaginary = (Tensor("fp32", (prod(batch), height, width // 2 + 1)) for _ in range(2))
    g.emit("RFFT2D", (planes,), (real, imaginary), {"local_bound": False})
    return g.reshape(join_parts(g, real, imaginary), (*batch, *real.shape[1:], 2))
