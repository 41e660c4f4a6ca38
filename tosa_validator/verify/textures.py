"""Inputs with structure, and changes to them. A trained network ignores white noise, but not patches and bands.

A texture has values from 0 to 1, and its first axis is that of the calls.
"""

import numpy as np

from tosa_validator.verify.runner_types import Array

_FAINTEST = 1 / 64
_MOST_LAYERS = 3


def texture(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Patches of a few sizes and strengths, around some level. Zero is mostly at the low end or in the middle."""
    level = rng.choice([0.0, 0.5, rng.random()])
    layers = (_patches(shape, rng) for _ in range(rng.integers(_MOST_LAYERS) + 1))
    values: Array = np.clip(sum(layers, np.full(shape, level, np.float32)), 0, 1)
    return values


def changed(values: Array, rng: np.random.Generator) -> Array:
    """A copy in which one box is new, or has patches added."""
    result = values.copy()
    box = result[(..., *(_span(size, rng) for size in values.shape))]
    box[...] = texture(box.shape, rng) if rng.integers(2) else np.clip(box + _patches(box.shape, rng), 0, 1)
    return result


def _patches(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    cells = [_some_of(size, rng) for size in shape]
    coarse = rng.uniform(-1, 1, cells).astype(np.float32) * _FAINTEST ** rng.random() ** 2
    patches: Array = coarse[np.ix_(*(np.arange(size) * n // size for size, n in zip(shape, cells, strict=True)))]
    return patches


def _span(size: int, rng: np.random.Generator) -> slice:
    length = size if rng.integers(2) else _some_of(size, rng)
    start = int(rng.integers(size - length + 1))
    return slice(start, start + length)


def _some_of(size: int, rng: np.random.Generator) -> int:
    """From 1 to `size`, with each order of magnitude as likely as the next."""
    return min(size, int((size + 1) ** rng.random()))
