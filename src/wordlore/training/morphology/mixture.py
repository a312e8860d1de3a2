"""The probability that each candidate pair is related, from a two-component mixture that is fitted by EM.

A pair's prior depends on the other pairs with its rule, and on the length of its words' common part. Its likelihood
compares its cosine with those of random pairs of similar counts. Thus corn and corner are rejected although their rule
is productive, and a rare form with a noisy row is accepted for its rule.
"""

from itertools import pairwise

import numpy as np

from wordlore._runtime.jit import F32, I32, I64, U8, F64Out, kernel, prefetch
from wordlore._runtime.parallel import Pool
from wordlore.training.backends.cpu.simd import (
    VECTOR_LANES,
    broadcast_quad,
    fill_quad,
    load_vector,
    sum_lanes,
    unpack_quad,
)
from wordlore.training.morphology.candidates import Candidates
from wordlore.types import Array

_EM_ITERATIONS = 20
_RANDOM_PAIRS = 30_000
_PREFETCH_PAIRS = 3
_PAIRS_PER_TASK = 1 << 16
# Words fall into bands of frequency. A pair's class is its words' two bands.
_BANDS, _BAND_RATIO = 6, 2.5
# Cosines are binned in standard deviations of the random pairs of their class.
_BIN_WIDTH = 0.25
_BINS = np.arange(-2, 8, _BIN_WIDTH)
# EM is initialized by labeling the pairs above this threshold as related.
_INITIAL_THRESHOLD = 1.25
# The prior of each rule: this many pseudo-pairs, of which this fraction is related.
_PRIOR_PAIRS, _PRIOR_FRACTION = 10, 0.03
_MAX_COMMON_LENGTH = 8


def estimate_probabilities(pairs: Candidates, rows: Array, counts: Array, pool: Pool) -> tuple[Array, Array]:
    """Return each pair's probability of being related, before and after its own cosine is seen.

    `rows` have unit norm, and `pairs` are sorted by rule.
    """
    if not len(pairs.rule):
        return np.empty(0), np.empty(0)
    # A batch holds whole rules. Its bounds depend on the pairs alone, so the sums are the same for any threads.
    starts = np.unique(np.searchsorted(pairs.rule, pairs.rule[::_PAIRS_PER_TASK])).tolist()
    batches = [slice(start, stop) for start, stop in pairwise([*starts, len(pairs.rule)])]
    cells, unrelated_density = _bin_cosines(pairs, batches, rows, counts, pool)
    lengths = np.minimum(pairs.common_length, _MAX_COMMON_LENGTH)
    odds, priors, posteriors = np.ones((3, len(cells)))
    length_odds = np.ones(_MAX_COMMON_LENGTH + 1)
    likelihood_ratios = np.tile(np.where(_BINS >= _INITIAL_THRESHOLD, 1e12, 0.01), (_BANDS**2, 1))

    def update_batch(batch: slice) -> Array:
        statistics = np.zeros(2 * len(length_odds) + likelihood_ratios.size)
        inputs = pairs.rule[batch], cells[batch], lengths[batch], length_odds, likelihood_ratios.ravel()
        _update_probabilities(*inputs, odds[batch], priors[batch], posteriors[batch], statistics)
        return statistics

    for _ in range(_EM_ITERATIONS + 1):
        statistics = np.sum(list(pool.map(update_batch, batches)), axis=0)
        gradient, curvature, weights = np.split(statistics, [len(length_odds), 2 * len(length_odds)])
        # One Newton step of a logistic regression on the common length.
        length_odds *= np.exp(np.clip(gradient / (curvature + 1), -1, 1))
        # A cosine is no stronger evidence than any higher one. Clustered items have many high ones by chance.
        ratios = _fit_related_density(weights.reshape(-1, len(_BINS))) / unrelated_density
        likelihood_ratios = np.ascontiguousarray(np.minimum.accumulate(ratios[:, ::-1], axis=1)[:, ::-1])
    return priors, posteriors


@kernel
def _update_probabilities(
    rules: I64,
    cells: I32,
    lengths: U8,
    length_odds: F64Out,
    likelihood_ratios: F64Out,
    odds: F64Out,
    priors: F64Out,
    posteriors: F64Out,
    statistics: F64Out,
) -> None:
    """Run one E step, and then update each pair's `odds` and prior from the other pairs of its rule.

    `statistics` receives the gradient and the curvature for `length_odds`, and then the posterior mass of each cell.
    """
    start = 0
    while start < len(rules):
        stop, related_count = start, _PRIOR_PAIRS * _PRIOR_FRACTION
        while stop < len(rules) and rules[stop] == rules[start]:
            posterior_odds = odds[stop] * length_odds[lengths[stop]] * likelihood_ratios[cells[stop]]
            posteriors[stop] = posterior_odds / (1 + posterior_odds)
            related_count += posteriors[stop]
            stop += 1
        for index in range(start, stop):
            related_others = related_count - posteriors[index]
            odds[index] = related_others / (stop - start - 1 + _PRIOR_PAIRS - related_others)
            prior_odds = odds[index] * length_odds[lengths[index]]
            prior = priors[index] = prior_odds / (1 + prior_odds)
            statistics[lengths[index]] += posteriors[index] - prior
            statistics[len(length_odds) + lengths[index]] += prior * (1 - prior)
            statistics[2 * len(length_odds) + cells[index]] += posteriors[index]
        start = stop


def _bin_cosines(
    pairs: Candidates, batches: list[slice], rows: Array, counts: Array, pool: Pool
) -> tuple[Array, Array]:
    """Return each pair's cell, which combines its class and the bin of its cosine, and the density of random pairs."""
    bands = np.log(np.maximum(counts, 1) / counts[counts > 0].min()) / np.log(_BAND_RATIO)
    bands = np.clip(bands.astype(np.int32), 0, _BANDS - 1)

    def measure_pairs(first: Array, second: Array) -> tuple[Array, Array]:
        cosines = np.empty(len(first))
        _compute_row_products(rows.ravel(), rows.shape[1], first, second, cosines)
        return np.maximum(bands[first], bands[second]) * _BANDS + np.minimum(bands[first], bands[second]), cosines

    random_pairs = np.random.default_rng(0).integers(len(pairs.rule), size=(2, _RANDOM_PAIRS))
    random_classes, random_cosines = measure_pairs(pairs.first[random_pairs[0]], pairs.second[random_pairs[1]])
    means = _compute_class_means(random_cosines, random_classes)
    deviations = np.sqrt(_compute_class_means((random_cosines - means[random_classes]) ** 2, random_classes) + 1e-12)

    def assign_bins(classes: Array, cosines: Array) -> Array:
        standardized = (cosines - means[classes]) / deviations[classes]
        return np.asarray(np.clip(np.rint((standardized - _BINS[0]) / _BIN_WIDTH), 0, len(_BINS) - 1), np.int32)

    def assign_cells(batch: slice) -> Array:
        classes, cosines = measure_pairs(pairs.first[batch], pairs.second[batch])
        return np.asarray(classes * len(_BINS) + assign_bins(classes, cosines))

    histogram = np.bincount(assign_bins(random_classes, random_cosines), minlength=len(_BINS)) + 1
    return np.concatenate(list(pool.map(assign_cells, batches))), histogram / (histogram.sum() * _BIN_WIDTH)


@kernel
def _compute_row_products(rows: F32, dim: int, first: I32, second: I32, products: F64Out) -> None:
    """Write the dot product of each pair of rows. `rows` is a flattened matrix of `dim` columns."""
    vectorized = dim - dim % VECTOR_LANES
    for index in range(len(products)):
        left, right, lanes = first[index] * dim, second[index] * dim, broadcast_quad(fill_quad(0))[0]
        upcoming = min(index + _PREFETCH_PAIRS, len(products) - 1)
        for column in range(0, vectorized, VECTOR_LANES):
            prefetch(rows, first[upcoming] * dim + column)
            prefetch(rows, second[upcoming] * dim + column)
            lanes = lanes + load_vector(rows, left + column) * load_vector(rows, right + column)
        product = unpack_quad(sum_lanes(lanes, lanes, lanes, lanes))[0]
        for column in range(vectorized, dim):
            product += rows[left + column] * rows[right + column]
        products[index] = product


def _compute_class_means(values: Array, classes: Array) -> Array:
    """Return the mean of `values` in each class, shrunk toward the overall mean."""
    sums, sizes = (np.bincount(classes, weights, _BANDS**2) for weights in (values, None))
    return np.asarray((sums + 2 * values.mean()) / (sizes + 2))


def _fit_related_density(weights: Array) -> Array:
    """Return each class's normal density over the bins, fitted to `weights`, and constant above its mean."""
    weights = weights + 2 * weights.sum(axis=0) / weights.sum()
    mean = np.average(np.broadcast_to(_BINS, weights.shape), 1, weights, keepdims=True)
    variance = np.maximum(np.average((_BINS - mean) ** 2, 1, weights, keepdims=True), 1)
    return np.asarray(np.exp(-(np.minimum(_BINS - mean, 0) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance))
