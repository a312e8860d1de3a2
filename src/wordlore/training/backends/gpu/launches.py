"""The launches of a fit, one per stratum, and the limit on the cells that each has in flight.

Concurrent updates of one row all start from the same value and are summed, so too many of them overshoot. A launch
therefore runs all K blocks of its stratum, which distributes its cells over the whole vocabulary, and its concurrency
is limited by the expected number of collisions.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from wordlore._runtime.jit import random_key
from wordlore.training.grid import CHUNK_SIZE, Stripe, unpack_cells
from wordlore.training.parameters import pad_dim
from wordlore.training.schedule import Schedule
from wordlore.types import Array

# A block's start, length, programs, partner and phase.
BLOCK_FIELDS = 5
# The maximum cells in flight on the most frequent row, and on the row of an average cell. Text reaches the first limit,
# and a tiny vocabulary the second. At four times these, the biases overshoot in the first epoch.
MAX_COLLISIONS, MEAN_COLLISIONS = 8, 1
# This leaves 8 floats of each of a pair's four rows to a thread, which its registers can hold.
_FLOATS_PER_WARP = 256
_MAX_WARPS = 16


class Shape(NamedTuple):
    """A launch has about `programs` programs, of `warps` warps and `pairs` pairs of cells at a time."""

    programs: int
    pairs: int
    warps: int = 1


def compute_span(dim: int) -> int:
    """Return the smallest power of two that holds a padded row."""
    return 1 << (pad_dim(dim) - 1).bit_length()


def compute_saturating_shape(dim: int, warps: int) -> Shape:
    """Return the shape that occupies `warps` warps. Short rows take two pairs at a time, to allow 16-byte loads."""
    # Sums across warps need registers too.
    program_warps = 1 if compute_span(dim) <= _FLOATS_PER_WARP else 2 * compute_span(dim) // _FLOATS_PER_WARP
    program_warps = min(program_warps, _MAX_WARPS)
    return Shape(max(1, warps // program_warps), 2 if compute_span(dim) < _FLOATS_PER_WARP // 2 else 1, program_warps)


def compute_max_in_flight(schedule: Schedule, blocks: Sequence[Array]) -> int:
    """Return how many cells of the stratum `blocks` can be trained concurrently within the collision limits."""
    max_visits, squares, total = 0.0, np.zeros(2), 0.0
    for codes, *ids in map(unpack_cells, filter(len, blocks)):
        visit_rates = schedule.sampling.visit_rates[codes].astype(np.float64)
        row_visits = [np.bincount(row_ids, visit_rates) for row_ids in ids]
        max_visits = max(max_visits, *(visits.max() for visits in row_visits))
        squares += [np.square(visits).sum() for visits in row_visits]
        total += visit_rates.sum()
    return round(min(MAX_COLLISIONS * total / max_visits, MEAN_COLLISIONS * total**2 / squares.max())) if total else 1


class Launches:
    """A fit's launches. `lengths` is indexed by stratum and group. `shape` is `max_shape`, limited by collisions."""

    def __init__(self, schedule: Schedule, stripes: Sequence[Stripe], max_shape: Shape) -> None:
        self._schedule, self._stripes, groups = schedule, stripes, range(schedule.size)
        self._partners = np.array([[schedule.get_partner(group, stratum) for group in groups] for stratum in groups])
        self.lengths: Array = np.diff([stripe.bounds for stripe in stripes])[groups, self._partners]
        self.stratum_lengths: Array = self.lengths.sum(axis=1)
        chunks = self.lengths // CHUNK_SIZE
        self._chunk_count_lcm = math.lcm(*np.unique(np.maximum(chunks, 1)).tolist())

        # Words are assigned to groups round-robin by frequency, so one stratum is a representative sample.
        in_flight = compute_max_in_flight(schedule, self.get_blocks(int(self.stratum_lengths.argmax())))
        pairs = min(max_shape.pairs, 1 << (max(1, in_flight // (2 * schedule.size)).bit_length() - 1))
        self.shape = Shape(min(max_shape.programs, max(1, in_flight // (2 * pairs))), pairs, max_shape.warps)
        # In proportion to the blocks' sizes, so that all end together.
        proportional_programs = -(-self.shape.programs * self.lengths // np.maximum(self.stratum_lengths, 1)[:, None])
        self.programs: Array = np.minimum(proportional_programs, chunks)

    def get_blocks(self, stratum: int) -> list[Array]:
        return [
            stripe.get_block(partner) for stripe, partner in zip(self._stripes, self._partners[stratum], strict=True)
        ]

    def build_block_table(self, starts: Array) -> Array:
        """Return the `BLOCK_FIELDS` of each block. `starts` has the offset of each stratum in the device's buffer."""
        block_starts = starts[:, None] + np.cumsum(self.lengths, axis=1) - self.lengths
        phases = self._schedule.phases[np.arange(self._schedule.size), self._partners]
        return np.stack([block_starts, self.lengths, self.programs, self._partners, phases], axis=-1)

    def compute_chunk_stride(self, epoch: int) -> int:
        """Return a random stride that is coprime to each block's chunk count, and so permutes its chunks."""
        fit = self._schedule.fit
        first = random_key("leap", fit.seed, fit.name, epoch) % (1 << 30)
        return next(stride for stride in count(first) if math.gcd(stride, self._chunk_count_lcm) == 1)
