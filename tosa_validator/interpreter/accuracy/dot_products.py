"""The accuracy of sums of products, which is measured against the sum of the products' sizes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import ceil, log2, sqrt

import numpy as np

from tosa_rules.accuracy import AccuracyRule, Terms
from tosa_rules.tables import OperatorTable
from tosa_validator.graph.nodes import Node
from tosa_validator.graph.packing import BLOCK_SCALED
from tosa_validator.interpreter.accuracy.bounds import Bounds, format_of
from tosa_validator.interpreter.accuracy.terms import is_factor
from tosa_validator.interpreter.arrays import Array, block_scaled, converted, real_values
from tosa_validator.interpreter.limits import check_time
from tosa_validator.interpreter.runner import evaluate

# The specification's data sets whose errors should cancel out, and how many variances the square of their sum may be.
_UNBIASED_DATA_SETS = (3, 4, 5)
_BIAS_VARIANCES = 10
# The specification reads a value times its block's scale as this type.
_SCALED_VALUE_TYPE = "fp32"


@dataclass(frozen=True)
class Spread:
    """How large the errors of a whole output may be together. `unit` is one rounding, or 0 where none is measured."""

    reference: Array
    unit: Array
    variance: float

    def fault(self, values: Array, data_set: int) -> str | None:
        """Says what is wrong with the errors on one of the specification's data sets, if anything is."""
        measured = self.unit > 0
        errors = (real_values(values)[measured] - self.reference[measured]) / self.unit[measured]
        variance, bias = np.square(errors).sum() / values.size, abs(errors.sum())
        if variance > self.variance:
            return f"the errors have a mean square of {variance:.4g} roundings, and {self.variance:.4g} is allowed"
        most = sqrt(_BIAS_VARIANCES * self.variance * values.size)
        if data_set in _UNBIASED_DATA_SETS and bias > most:
            return f"the errors lean one way: they add up to {bias:.4g} roundings, and {most:.4g} is allowed"
        return None


def roundings(length: int, at: Terms) -> int:
    """Counts the roundings in the output's type that a dot product is allowed, which is the specification's `ksb`."""
    spare_bits = log2(at.eps / format_of(at.acc_t).eps)
    return ceil(length / sqrt(2**spare_bits)) + int(np.any(real_values(vars(at).get("bias", np.zeros(1)))))


def dot_product_bounds(reference: Array, sizes: Array, rule: AccuracyRule, at: Terms) -> tuple[Bounds, Spread]:
    """Bounds one output, given the sum of the sizes of each element's terms."""
    most, is_nan = rule.error(at), np.isnan(reference)
    unit = np.where(sizes == 0, 0, np.maximum(sizes * at.eps / 2, at.tiny))
    may_overflow = ~np.isfinite(real_values(converted(sizes * (1 + most * at.eps / 2), at.out_t)))
    bounds = Bounds(reference, reference - most * unit, reference + most * unit, nan=is_nan)
    spread = Spread(reference, np.where(may_overflow | is_nan, 0, unit), rule.variance(at))
    return bounds.unbounded(may_overflow & ~is_nan), spread


def summed_sizes(node: Node, table: OperatorTable, operands: Sequence[Array], at: Terms) -> list[Array]:
    """Computes a node on its operands' sizes. Unless it has a `local_bound`, every input counts as the largest."""
    factors = [argument.name for argument in table.inputs if is_factor(argument)]
    sizes = {argument.name: array for argument, array in zip(table.inputs, operands, strict=True)}
    for name, x in zip(list(sizes), node.inputs, strict=True):
        if name.endswith("_data"):
            scale = name.replace("_data", "_scale")
            sizes[name] = block_scaled(real_values(sizes[name]), real_values(sizes[scale]))
            sizes[scale] = np.ones(sizes[scale].shape)
        if name in (*factors, "bias"):
            # A subnormal counts as the least normal number, so that flushing it stays within the bound.
            least = format_of(_SCALED_VALUE_TYPE if sizes[name].dtype.names else x.dtype).tiny
            sizes[name] = np.maximum(np.abs(real_values(sizes[name])), least)
    if not vars(at).get("local_bound", True):
        inputs = [name for name in factors if name.startswith("input")]
        largest = reduce(np.maximum, (sizes[name].max() for name in inputs))
        sizes |= {name: np.full(sizes[name].shape, largest) for name in inputs}
    if "input_real" in sizes:
        return _fourier_sizes(sizes["input_real"], sizes.get("input_imag"), node.outputs[0].shape, at.tiny)
    pairs = zip(node.inputs, sizes.values(), strict=True)
    unscaled = [block_scaled(size, np.ones_like(size)) if x.dtype in BLOCK_SCALED else size for x, size in pairs]
    [total] = evaluate(node, unscaled, precise=True)
    for argument in table.inputs:
        if argument.name.startswith("weight") and is_factor(argument):
            # An implementation may multiply the padding too, which a weight that is not finite turns into NaN.
            weight = sizes[argument.name]
            channels = weight.reshape(len(weight), -1).T if argument.shape.startswith("[OC") else weight
            total = np.where(np.isfinite(channels.reshape(-1, total.shape[-1])).all(0), total, np.nan)
    return [total]


def _fourier_sizes(real: Array, imag: Array | None, shape: tuple[int, ...], tiny: float) -> list[Array]:
    """Sums the inputs' sizes times those of their coefficients, for the real output and the imaginary one."""
    _, height, width = real.shape
    y, x = np.ogrid[:height, :width]
    angles = 2 * np.pi * np.arange(height * width) / (height * width)
    cosines, sines = np.maximum(np.abs([np.cos(angles), np.sin(angles)]), tiny)
    if imag is None:
        sines[angles % np.pi == 0] = tiny  # RFFT2D has an exact zero at each half turn.
    sizes = np.empty((2, *shape))
    for oy, ox in np.ndindex(*shape[1:]):
        check_time()
        phase = (y * oy * width + x * ox * height) % (height * width)
        both = np.stack([cosines[phase], sines[phase]])[:, None]
        sizes[..., oy, ox] = (both * real if imag is None else both * real + both[::-1] * imag).sum((2, 3))
    return list(sizes)
