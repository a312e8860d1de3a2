"""The effect size of a contrast and each group's position on an axis, with 95% confidence intervals.

The effect is the squared distance between two groups' mean context vectors, averaged over all pairs of groups. The
plain squared distance is biased upward by the sampling variance of the means, so it grows as groups shrink. The bias
comes entirely from the products of a unit with itself. Omitting those gives an unbiased estimate (a U-statistic), which
is negative about half of the time under the null hypothesis.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from wordlore._runtime.jit import F32, I64, F64Out, kernel, u64
from wordlore.analysis.usage.samples import Sample
from wordlore.types import Array

Interval = tuple[float, float]

# With fewer units in a group, its variance estimate is too poor for the interval to keep its coverage.
MIN_UNITS_FOR_INTERVAL = 4
_TAIL_PROBABILITY = 0.025
_RESAMPLE_COUNT = 1000
# More units than this are pooled into this many clusters, which are still independent.
_MAX_CLUSTERS = 256
_STEP = 0.05


@kernel
def _pool_rows(means: F32, center: F32, weights: F32, slots: I64, sums: F64Out) -> None:
    """Add each centered, weighted row of `means`, followed by its weight, to row `slots[row]` of `sums`."""
    dim = len(center)
    for row in range(len(slots)):
        offset = slots[row] * (dim + 1)
        for j in range(dim):
            sums[u64(offset + j)] += weights[row] * (means[u64(row * dim + j)] - center[j])
        sums[offset + dim] += weights[row]


class Effect:
    """The effect size of a sample from `Sample.select_comparable`."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        unit_count, group_count = int(sample.units.max()) + 1, sample.group_count
        # Clusters are assigned round-robin within each group, so that a small group's units stay separate.
        unit_groups = np.empty(unit_count, np.intp)
        unit_groups[sample.units] = sample.groups
        clusters = (unit_groups.argsort(kind="stable").argsort() % _MAX_CLUSTERS)[sample.units]
        unit_count = min(unit_count, _MAX_CLUSTERS)
        pooled = np.zeros((unit_count, group_count, sample.means.shape[1] + 1))
        _pool_rows(
            sample.means.ravel(), sample.mean, sample.weights, clusters * group_count + sample.groups, pooled.ravel()
        )
        self._sums, self._weights = pooled[:, :, :-1], pooled[:, :, -1:]
        self.value = float(self._compute_reweighted(np.ones((1, unit_count)))[0])

    def compute_interval(self, key: int) -> Interval | None:
        """Return the 95% interval from a multiplier bootstrap of units seeded by `key`, or None for too few units.

        The estimation error has a linear term, which grows with the square root of the effect, and a quadratic term,
        which doesn't. Percentile intervals would count the quadratic term three times. Evaluating each resample with
        both signs separates the terms. The interval holds the effects under which the estimate is in neither tail.
        """
        if np.bincount(self._sample.groups).min() < MIN_UNITS_FOR_INTERVAL:
            return None
        weights = (self._weights / self._weights.sum(axis=0))[:, :, 0]
        leverage = weights.max(axis=1)
        draws = np.random.default_rng(key).choice([-1, 1], (_RESAMPLE_COUNT, len(weights))) / np.sqrt(1 - leverage)
        positive, negative = (self._compute_reweighted(1 + sign * _STEP * draws) for sign in (1, -1))
        linear, quadratic = (positive - negative) / (2 * _STEP), (positive + negative) / (2 * _STEP**2)
        quadratic -= quadratic.mean()
        means = self._sums.sum(axis=0) / self._weights.sum(axis=0)
        uncorrected = 2 * means.var(axis=0, ddof=1).sum()
        if not uncorrected > 1e-12:
            return self.value, self.value
        variances = (weights**2).sum(axis=0)
        degrees_of_freedom = variances.sum() ** 2 / (variances**3 / (1 - variances)).sum()
        t_correction = stdtrit(degrees_of_freedom, _TAIL_PROBABILITY) / ndtri(_TAIL_PROBABILITY)

        # The variance of the linear term per unit of effect is estimated along the observed difference, and along the
        # directions of highest noise, where a larger difference could be undetected. The skew of the quadratic term
        # measures that noise. Noise in other directions dilutes the observed difference, and adds twice the variance of
        # the quadratic term.
        undiluted = (linear.var() - 2 * quadratic.var()) / max(self.value, quadratic.std(), 1e-12)
        observed_slope = max(linear.var() / uncorrected, undiluted)
        noise_slope = max(np.mean(quadratic**3) / max(quadratic.var(), 1e-30) - observed_slope, 0)
        linear *= t_correction / max(linear.std(), 1e-30)
        quadratic *= np.where(quadratic > 0, t_correction, 1)

        def solve_bound(tail: float) -> float:
            effect = self.value
            for _ in range(12):
                variance = observed_slope * max(effect, 0) + noise_slope * max(effect - max(self.value, 0), 0)
                errors = np.sqrt(variance) * linear + quadratic
                effect = (effect + self.value - float(np.quantile(errors, tail))) / 2
            return effect

        return solve_bound(1 - _TAIL_PROBABILITY), solve_bound(_TAIL_PROBABILITY)

    def _compute_reweighted(self, factors: Array) -> Array:
        """Return the effect for each row of `factors`, which multiply the weights of the units."""
        products = _sum_cross_products(self._sums, factors) / _sum_cross_products(self._weights, factors)
        group_count = products.shape[1]
        return np.asarray(
            2 / (group_count - 1) * (np.trace(products, axis1=1, axis2=2) - products.sum(axis=(1, 2)) / group_count)
        )


def _sum_cross_products(values: Array, factors: Array) -> Array:
    """Return, for each row of `factors` and each pair of groups, the sum of dot products between distinct units."""
    unit_count, group_count, _ = values.shape
    sums = (factors @ values.reshape(unit_count, -1)).reshape(len(factors), group_count, -1)
    self_products = factors**2 @ (values @ values.mT).reshape(unit_count, -1)
    return np.asarray(sums @ sums.mT - self_products.reshape(-1, group_count, group_count))


def estimate_position(sample: Sample) -> tuple[float, Interval | None]:
    """Return the mean of a one-dimensional sample, with a t interval that is robust to unequal weights."""
    weights = sample.weights / sample.weights.sum(dtype=np.float64)
    mean = float(sample.mean[0])
    if len(weights) < 2:
        return mean, None
    standard_error = np.sqrt((weights**2 * (sample.means[:, 0] - mean) ** 2 / (1 - weights)).sum())
    margin = float(standard_error * stdtrit(max(1 / (weights**2).sum() - 1, 1), 1 - _TAIL_PROBABILITY))
    return mean, (mean - margin, mean + margin)
