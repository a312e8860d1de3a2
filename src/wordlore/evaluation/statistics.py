"""Scores, bootstrap intervals and significance tests.

A resample is represented by a weight for each unit, so resamples are scored in batches without sorting or copying.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wordlore.vectors import Array

SIGNIFICANCE_LEVEL = 0.05
_WEIGHTS_PER_BATCH = 1 << 17


class ItemScores(ABC):
    """The per-item data of a score. Correlated items form a unit, and the bootstrap resamples units."""

    test = "paired bootstrap"

    @property
    @abstractmethod
    def unit_count(self) -> int: ...

    @abstractmethod
    def select_items(self, mask: Array) -> "ItemScores":
        """Return the data of the items where `mask` is true."""

    @abstractmethod
    def compute_scores(self, weights: Array, rng: np.random.Generator | None = None) -> Array:
        """Return the score, or NaN, for each row of `weights`. With `rng`, the runs are resampled too."""

    def compute_score(self) -> float | None:
        value = self.compute_scores(np.ones((1, self.unit_count)))[0] if self.unit_count else np.nan
        return None if np.isnan(value) else float(value)

    def compute_interval(self, resamples: int, seed: int) -> tuple[float, float] | None:
        """Return the percentile bootstrap interval, or None if it is undefined."""
        if self.unit_count < 2 or not resamples:
            return None
        scores = _compute_bootstrap_scores([self], resamples, seed)[0]
        if not scores.size:
            return None
        low, high = np.quantile(scores, [SIGNIFICANCE_LEVEL / 2, 1 - SIGNIFICANCE_LEVEL / 2])
        return float(low), float(high)

    def compute_p_value(self, other: "ItemScores", resamples: int, seed: int) -> float | None:
        """Return twice the fraction of paired resamples in which the difference is zero or changes sign."""
        # With fewer than 6 units, even a sign test can't reach the significance level.
        if self.unit_count < 6 or not resamples:
            return None
        left, right = _compute_bootstrap_scores([self, other], resamples, seed)
        tail_count = min(np.count_nonzero(left <= right), np.count_nonzero(left >= right))
        return min(1.0, 2 * (int(tail_count) + 1) / (len(left) + 1))


@dataclass
class Correlation(ItemScores):
    """Spearman's ρ between the `gold` ratings and the `predicted` cosines."""

    gold: Array
    predicted: Array

    def __post_init__(self) -> None:
        self._rankers = _build_ranker(self.gold), _build_ranker(self.predicted)

    @property
    def unit_count(self) -> int:
        return len(self.gold)

    def select_items(self, mask: Array) -> "Correlation":
        return Correlation(self.gold[mask], self.predicted[mask])

    def compute_scores(self, weights: Array, rng: np.random.Generator | None = None) -> Array:
        x, y = (ranker(weights) for ranker in self._rankers)
        xy, xx, yy = (np.einsum("ij,ij,ij->i", weights, a, b) for a, b in ((x, y), (x, x), (y, y)))
        return _compute_percentage(xy, np.sqrt(xx * yy))


@dataclass
class Ratio(ItemScores):
    """Accuracy or F1: the sum of `numerators` over the sum of `denominators`, both of shape (items, runs).

    `unit_ids` has the resampling unit of each item.
    """

    numerators: Array
    denominators: Array
    unit_ids: Array

    def __post_init__(self) -> None:
        distinct_ids, unit_indices = np.unique(self.unit_ids, return_inverse=True)
        self._unit_numerators, self._unit_denominators = (
            np.column_stack([np.bincount(unit_indices, run, len(distinct_ids)) for run in values.T])
            for values in (self.numerators, self.denominators)
        )

    @classmethod
    def from_correct(cls, correct: Array, unit_ids: Array) -> "Ratio":
        """Return the accuracy of a single run, given whether each item is `correct`."""
        return cls(correct[:, None], np.ones((len(correct), 1)), unit_ids)

    @property
    def unit_count(self) -> int:
        return len(self._unit_numerators)

    def select_items(self, mask: Array) -> "Ratio":
        return type(self)(self.numerators[mask], self.denominators[mask], self.unit_ids[mask])

    def compute_run_scores(self) -> Array:
        return _compute_percentage(self._unit_numerators.sum(axis=0), self._unit_denominators.sum(axis=0))

    def compute_scores(self, weights: Array, rng: np.random.Generator | None = None) -> Array:
        runs = _compute_percentage(weights @ self._unit_numerators, weights @ self._unit_denominators)
        if rng is not None:
            runs = np.take_along_axis(runs, rng.integers(runs.shape[1], size=runs.shape), axis=1)
        return np.asarray(runs.mean(axis=1))


class ClassifierDecisions(Ratio):
    """A classifier's correct and incorrect predictions on independent items."""

    test = "McNemar"

    def compute_p_value(self, other: ItemScores, resamples: int, seed: int) -> float:
        """Return the p-value of McNemar's exact test, a binomial test on the discordant items."""
        from scipy.special import bdtr

        assert isinstance(other, ClassifierDecisions)
        wins = np.count_nonzero(self.numerators > other.numerators)
        losses = np.count_nonzero(self.numerators < other.numerators)
        return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def _compute_bootstrap_scores(all_scores: Sequence[ItemScores], resamples: int, seed: int) -> Array:
    """Return a row for each of `all_scores`, on the same resamples. Resamples that give a NaN are dropped."""
    rng = np.random.default_rng(seed)
    scores = np.hstack(
        [
            [item_scores.compute_scores(weights, rng) for item_scores in all_scores]
            for weights in _iter_resample_weights(all_scores[0].unit_count, resamples, rng)
        ]
    )
    return np.asarray(scores[:, ~np.isnan(scores).any(axis=0)])


def _iter_resample_weights(unit_count: int, resamples: int, rng: np.random.Generator) -> Iterator[Array]:
    batch_size = max(1, _WEIGHTS_PER_BATCH // unit_count)
    for start in range(0, resamples, batch_size):
        count = min(batch_size, resamples - start)
        sampled_units = rng.integers(unit_count, size=(count, unit_count)) + unit_count * np.arange(count)[:, None]
        yield (
            np.bincount(sampled_units.ravel(), minlength=count * unit_count)
            .reshape(count, unit_count)
            .astype(np.float64)
        )


def _build_ranker(values: Array) -> Callable[[Array], Array]:
    """Return a function from weights to the centered ranks of `values`, each repeated by its weight.

    Tied values get their average rank.
    """
    order = np.argsort(values)
    first, last = np.searchsorted(values[order], values, "left"), np.searchsorted(values[order], values, "right")

    def compute_centered_ranks(weights: Array) -> Array:
        cumulative_weights = np.zeros((len(weights), len(values) + 1))
        np.cumsum(weights.take(order, axis=1), axis=1, out=cumulative_weights[:, 1:])
        return np.asarray(
            (
                cumulative_weights.take(first, axis=1)
                + cumulative_weights.take(last, axis=1)
                - cumulative_weights[:, -1:]
            )
            / 2
        )

    return compute_centered_ranks


def _compute_percentage(numerators: Array, denominators: Array) -> Array:
    return np.asarray(
        100 * np.divide(numerators, denominators, out=np.full(denominators.shape, np.nan), where=denominators > 0)
    )
