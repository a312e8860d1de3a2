"""The parameters of one fit, laid out so that each group of the grid is contiguous."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from wordlore._runtime.jit import random_key
from wordlore.training.models import Fit
from wordlore.vectors import Array

# The number of floats in a cache line. Rows are aligned to it, and padded with zeros that stay zero.
LANES = 16
WORD, CONTEXT = 0, 1
BIAS, ACCUMULATOR = 0, 1


def allocate_aligned(shape: tuple[int, ...]) -> Array:
    """Return an uninitialized float32 array that is aligned to a cache line."""
    size = int(np.prod(shape))
    buffer = np.empty(size + LANES, np.float32)
    offset = -buffer.ctypes.data % (LANES * buffer.itemsize) // buffer.itemsize
    return buffer[offset : offset + size].reshape(shape)


def pad_dim(dim: int) -> int:
    """Return `dim` rounded up to a multiple of `LANES`."""
    return dim + -dim % LANES


class Parameters(NamedTuple):
    """Two arrays indexed by `[role, group, row]`, where the role is `WORD` or `CONTEXT`. `rows` has padded vectors."""

    rows: Array
    bias_and_accumulator: Array

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.bias_and_accumulator.nbytes

    def locate_words(self, ids: Array) -> tuple[Array, Array]:
        """Return the group and the row of each of the word `ids`."""
        return ids % self.rows.shape[1], ids // self.rows.shape[1]


def initialize_parameters(
    fit: Fit, word_count: int, group_count: int, map_tasks: Callable[..., Iterable[None]] = map
) -> Parameters:
    """Return rows that are uniform in ±0.5 / dim, as in Stanford's GloVe. `map_tasks` may be a pool's `map`."""
    shape = (2, group_count, -(-word_count // group_count))
    rows, bias_and_accumulator = allocate_aligned((*shape, pad_dim(fit.dim))), np.zeros((*shape, 2), np.float32)

    def fill_group(index: int) -> None:
        group, bit_generator = (
            rows[divmod(index, group_count)],
            np.random.PCG64(random_key("start", fit.seed, fit.name)),
        )
        # All groups draw from one stream, whose every step gives two floats.
        np.random.Generator(bit_generator.advance(index * group.size // 2)).random(dtype=np.float32, out=group)
        group -= 0.5
        group /= fit.dim
        group[:, fit.dim :] = 0

    list(map_tasks(fill_group, range(2 * group_count)))
    bias_and_accumulator[..., ACCUMULATOR] = 1
    return Parameters(rows, bias_and_accumulator)
