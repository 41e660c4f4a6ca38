"""Fourier transforms."""

from collections.abc import Iterator

import numpy as np

from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.limits import check_time
from tosa_validator.interpreter.registry import computes


@computes("FFT2D")
def fft2d(input_real: Array, input_imag: Array, inverse: bool) -> list[Array]:
    signal = input_real + 1j * input_imag
    output = np.fft.ifft2(signal, norm="forward") if inverse else np.fft.fft2(signal)
    for n, at, angle, _ in _term_by_term(signal, signal.shape[2]):
        cos, sin = np.cos(angle), np.sin(-angle if inverse else angle)
        real, imag = input_real[n], input_imag[n]
        output[at] = complex((real * cos + imag * sin).sum(), (imag * cos - real * sin).sum())
    return [output.real, output.imag]


@computes("RFFT2D")
def rfft2d(input_real: Array) -> list[Array]:
    output = np.fft.rfft2(input_real)
    for n, at, angle, has_sine in _term_by_term(input_real, output.shape[2]):
        real = input_real[n]
        output[at] = complex((real * np.cos(angle)).sum(), (-real * np.sin(angle)).sum(where=has_sine))
    return [output.real, output.imag]


def _term_by_term(signal: Array, columns: int) -> Iterator[tuple[int, tuple[int, int, int], Array, Array]]:
    """Yields each output of the batches that are not finite, where a fast transform would give other NaNs.

    With its batch and its index come the angle of each term, and whether that is other than a whole half turn.
    """
    _, height, width = signal.shape
    y, x = np.ogrid[:height, :width]
    for n in np.flatnonzero(~np.isfinite(signal).all((1, 2))).tolist():
        for oy, ox in np.ndindex(height, columns):
            check_time()
            turns_y, turns_x = y * oy % height / height, x * ox % width / width
            yield n, (n, oy, ox), 2 * np.pi * (turns_y + turns_x), (turns_y % 0.5 > 0) | (turns_x % 0.5 > 0)
