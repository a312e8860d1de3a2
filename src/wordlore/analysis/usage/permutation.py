"""The permutation test for a difference between groups' mean context vectors, and the false discovery rate.

With y the weighted residual of a row, and Y, W and Q a group's sums of y, of the weights and of |y|^2, the statistic is

    sum of |Y|^2 / W   divided by   sum of (1 - W / total weight) Q / W,

the variation between groups relative to what the variance of their units predicts. Like Welch's F, it is near 1 for any
group sizes and variances, so a difference in frequency alone doesn't make it large.

Whole units are permuted. Units that span k groups are exchanged only with each other, and their k rows are permuted
too. The test is exact when the units are exchangeable, and so are the rows of each unit.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from wordlore._runtime.jit import F32, I64, F32Out, I64Out, kernel, kernel_helper, random_bits, u64
from wordlore.analysis.usage.samples import Sample
from wordlore.types import Array

# The relative tolerance for ties, since the order of summation changes the rounding.
_TOLERANCE = 1e-4
# The number of rows summed per kernel call, which bounds the latency of Ctrl-C.
_ROWS_PER_CALL = 20_000_000


class PermutationOutcome(NamedTuple):
    """`extreme_count` of `shuffles` permutations gave at least the observed statistic, whose z-score is `z`."""

    extreme_count: int
    shuffles: int
    z: float

    @property
    def p(self) -> float:
        return (self.extreme_count + 1) / (self.shuffles + 1)


@kernel_helper
def _draw_index(key: int, position: int, count: int) -> int:
    return (random_bits(key, position) * count) >> 32


@kernel_helper
def _shuffle_units(order: I64Out, strata: I64, key: int, position: int) -> None:
    """Apply a Fisher-Yates shuffle to `order` within each stratum.

    `strata` has four values per stratum: its offset, unit count, rows per unit, and number of units to draw.
    """
    for index in range(0, len(strata), 4):
        offset, unit_count, span, draw_count = strata[index], strata[index + 1], strata[index + 2], strata[index + 3]
        for unit in range(draw_count):
            source = offset + unit * span
            target = source + _draw_index(key, position + 2 * source, unit_count - unit) * span
            for row in range(span):
                a, b = u64(source + row), u64(target + row)
                order[a], order[b] = order[b], order[a]
            for row in range(span - 1):
                a = u64(source + row)
                b = u64(source + row + _draw_index(key, position + 2 * (source + row) + 1, span - row))
                order[a], order[b] = order[b], order[a]


@kernel_helper
def _add_rows(sums: F32Out, rows: F32, order: I64, positions: I64) -> None:
    """Add the rows `order[positions]` to `sums`. Unrolling by four saves loads and stores of `sums`."""
    dim, unrolled_count = u64(len(sums)), len(positions) // 4 * 4
    for index in range(0, unrolled_count, 4):
        a, b = u64(order[u64(positions[index])]) * dim, u64(order[u64(positions[index + 1])]) * dim
        c, d = u64(order[u64(positions[index + 2])]) * dim, u64(order[u64(positions[index + 3])]) * dim
        for j in range(dim):
            sums[u64(j)] += (rows[a + u64(j)] + rows[b + u64(j)]) + (rows[c + u64(j)] + rows[d + u64(j)])
    for index in range(unrolled_count, len(positions)):
        a = u64(order[u64(positions[index])]) * dim
        for j in range(dim):
            sums[u64(j)] += rows[a + u64(j)]


@kernel
def _compute_statistics(
    rows: F32, totals: F32, strata: I64, positions: I64, bounds: I64, key: int, out: F32Out
) -> None:
    """Write the observed statistic to `out[0]`, and a permuted one to each other entry. A row is (y, weight, |y|^2).

    `bounds` partitions `positions` among all groups but the largest, whose sums are the remainder of `totals`.
    """
    dim = len(totals)
    order = np.arange(len(rows) // dim)
    sums, remainder = np.empty(dim, np.float32), np.empty(dim, np.float32)
    for shuffle in range(len(out)):
        if shuffle:
            _shuffle_units(order, strata, key, 2 * shuffle * len(order))
        for j in range(dim):
            remainder[j] = totals[j]
        between, within = 0.0, 1e-8
        for group in range(len(bounds)):
            if group < len(bounds) - 1:
                sums[:] = 0
                _add_rows(sums, rows, order, positions[bounds[group] : bounds[group + 1]])
                for j in range(dim):
                    remainder[j] -= sums[j]
            group_sums = sums if group < len(bounds) - 1 else remainder
            weight, squared_norm = group_sums[dim - 2], np.float32(0)
            for j in range(dim - 2):
                squared_norm += group_sums[j] * group_sums[j]
            between += squared_norm / weight
            within += (1 - weight / totals[dim - 2]) * group_sums[dim - 1] / weight
        out[shuffle] = between / within


def run_permutation_test(sample: Sample, shuffles: int, key: int) -> PermutationOutcome:
    """Test a sample from `Sample.select_comparable` with `shuffles` permutations, seeded by `key`."""
    spans, sizes = np.bincount(sample.units)[sample.units], np.bincount(sample.groups)
    in_largest = sample.groups == sizes.argmax()
    # Among single-group units, those of the largest group come last, so they need not be drawn.
    order = np.lexsort((sample.units, in_largest & (spans == 1), spans))
    weights = sample.weights
    residuals = (sample.means - sample.mean) * weights[:, None]
    squares = np.einsum("ij,ij->i", residuals, residuals) / (1 - weights / weights.sum())
    rows = np.column_stack([residuals, weights, squares]).astype(np.float32)[order]
    strata, offset = [], 0
    for span, count in enumerate(np.bincount(spans).tolist()):
        if count:
            draw_count = count // span if span > 1 else count - np.count_nonzero(in_largest & (spans == 1))
            strata += [offset, count // span, span, draw_count]
            offset += count
    positions = np.argsort(np.where(in_largest, len(sizes), sample.groups)[order], kind="stable")
    bounds = np.cumsum([0, *np.delete(sizes, sizes.argmax())])
    totals = rows.sum(axis=0, dtype=np.float64).astype(np.float32)
    batch_size, batches = max(_ROWS_PER_CALL // len(rows), 1), []
    for start in range(0, shuffles, batch_size):
        values = np.empty(1 + min(batch_size, shuffles - start), np.float32)
        _compute_statistics(rows.ravel(), totals, np.array(strata), positions, bounds, key ^ start, values)
        batches.append(values[1:])
    statistic, null_statistics = float(values[0]), np.concatenate(batches)
    extreme_count = np.count_nonzero(null_statistics >= statistic - _TOLERANCE * max(statistic, 1))
    return PermutationOutcome(
        int(extreme_count),
        shuffles,
        (statistic - float(null_statistics.mean())) / (float(null_statistics.std()) + _TOLERANCE),
    )


def compute_min_p(sample: Sample) -> float:
    """Return the lowest attainable p: the fraction of permutations that only reproduce or relabel the groups."""
    if sample.group_count < 2:
        return 1.0
    spans = np.bincount(sample.units)
    if spans.max() == 1:
        patterns = {(group,): count for group, count in enumerate(np.bincount(sample.groups).tolist())}
    else:
        by_unit = np.split(sample.groups[np.lexsort((sample.groups, sample.units))], np.cumsum(spans)[:-1])
        patterns = Counter(tuple(groups.tolist()) for groups in by_unit)
    # Two groups are interchangeable if they have equal numbers of units with each membership pattern.
    profiles: dict[int, list[tuple[tuple[int, ...], int]]] = {}
    for pattern, count in patterns.items():
        for group in pattern:
            profiles.setdefault(group, []).append((pattern if len(pattern) > 1 else (), count))
    profile_counts = Counter(frozenset(profile) for profile in profiles.values())
    log_equivalent = sum(math.lgamma(count + 1) for count in (*patterns.values(), *profile_counts.values()))
    log_total = sum(
        math.lgamma(unit_count + 1) + unit_count * math.lgamma(span + 1)
        for span, unit_count in enumerate(np.bincount(spans).tolist())
    )
    return math.exp(log_equivalent - log_total)


def compute_q_values(p: Array) -> Array:
    """Return the Benjamini-Hochberg q-values. Importing scipy.stats would take as long as scanning a small corpus."""
    order = np.argsort(-p, kind="stable")
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q
