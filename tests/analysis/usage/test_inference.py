from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy import stats

from wordlore.analysis.usage.effects import Effect, estimate_position
from wordlore.analysis.usage.permutation import compute_min_p, compute_q_values, run_permutation_test
from wordlore.analysis.usage.samples import Sample


def make_sample(groups, units=None, seed=0, gap=0.0, counts=None, dim=12):
    """Return a sample with a random effect per unit, in which group g is offset by g × `gap` in dimension 0."""
    rng, groups = np.random.default_rng(seed), np.array(groups)
    units = np.arange(len(groups)) if units is None else np.array(units)
    counts = rng.geometric(0.25, len(groups)) if counts is None else counts
    means = rng.normal(size=(len(groups), dim)) / np.sqrt(counts)[:, None]
    means += 0.3 * rng.normal(size=means.shape)[units]
    means[:, 0] += gap * groups
    return Sample(units, groups, counts, means.astype(np.float32))


def compute_statistic(sample, groups):
    weights = np.sqrt(sample.counts)
    residuals = sample.means - np.average(sample.means, axis=0, weights=weights)
    squares = weights**2 * (residuals**2).sum(axis=1) / (1 - weights / weights.sum())
    between = within = 0
    for mask in (np.array(groups) == group for group in set(groups)):
        between += ((weights[mask] @ residuals[mask]) ** 2).sum() / weights[mask].sum()
        within += (1 / weights[mask].sum() - 1 / weights.sum()) * squares[mask].sum()
    return between / within


# Three units in one group each, and three that span two.
SPANNING = [0, 1, 1, 0, 1, 0, 2, 1, 2], [0, 1, 2, 3, 3, 4, 4, 5, 5]


def enumerate_labelings(groups, units):
    if units is None:
        return set(permutations(groups))
    pairs = [groups[offset : offset + 2] for offset in (3, 5, 7)]
    spans = [
        [group for pair, step in zip(order, steps, strict=True) for group in pair[::step]]
        for order in permutations(pairs)
        for steps in product((1, -1), repeat=3)
    ]
    return {
        (*single_labels, *spanning_labels) for single_labels in permutations(groups[:3]) for spanning_labels in spans
    }


@pytest.mark.parametrize(
    ("groups", "units"), [([0, 1] * 4, None), ([1, 0, 1, 1, 0, 1, 1], None), ([0, 1, 2, 2, 1, 0, 2], None), SPANNING]
)
def test_p_values_match_exhaustive_enumeration(groups, units):
    for gap in (0.4, 50):
        sample = make_sample(groups, units, gap=gap)
        observed = compute_statistic(sample, groups)
        exact = np.mean(
            [compute_statistic(sample, labels) >= observed - 1e-9 for labels in enumerate_labelings(groups, units)]
        )
        assert run_permutation_test(sample, 40_000, 1).p == pytest.approx(exact, abs=4 * np.sqrt(exact / 40_000))
    assert compute_min_p(sample) <= exact if units else compute_min_p(sample) == pytest.approx(exact)


@pytest.mark.parametrize("sizes", [(20, 20), (5, 45)])
@pytest.mark.parametrize("rates", [(0.25, 0.25), (0.08, 0.7), (0.7, 0.08)])
def test_false_positive_rate_is_nominal(sizes, rates):
    groups, rng = np.repeat([0, 1], sizes), np.random.default_rng(0)
    samples = (make_sample(groups, seed=seed, counts=rng.geometric(np.take(rates, groups))) for seed in range(600))
    rate = np.mean([run_permutation_test(sample, 199, key).p <= 0.05 for key, sample in enumerate(samples)])
    assert (0.025 if rates[0] == rates[1] else 0.005) < rate < 0.085


def test_identical_contexts_give_null_result():
    sample = Sample(np.arange(20), np.arange(20) // 10, np.arange(1, 21), np.full((20, 4), 0.3, np.float32))
    assert run_permutation_test(sample, 500, 0).p == 1
    assert Effect(sample).compute_interval(0) == pytest.approx((0, 0), abs=1e-9)


@pytest.mark.parametrize(("groups", "units"), [([0, 1, 2] * 3, None), SPANNING])
def test_effect_averages_products_of_distinct_units(groups, units):
    sample = make_sample(groups, units, gap=1)

    def compute_mean_product(a, b):
        pairs = [(i, j) for i, j in product(range(9), repeat=2) if (groups[i], groups[j]) == (a, b)]
        pairs = [(i, j) for i, j in pairs if sample.units[i] != sample.units[j]]
        weights = [np.sqrt(sample.counts[i] * sample.counts[j]) for i, j in pairs]
        return np.average(
            [(sample.means[i] - sample.mean) @ (sample.means[j] - sample.mean) for i, j in pairs], weights=weights
        )

    expected = np.mean(
        [
            compute_mean_product(a, a) + compute_mean_product(b, b) - 2 * compute_mean_product(a, b)
            for a, b in combinations(range(3), 2)
        ]
    )
    assert Effect(sample).value == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("sizes", "gap"), [((6, 30), 0), ((10, 10), 1), ((150, 150), 0.3)])
def test_effect_estimate_is_calibrated(sizes, gap, monkeypatch):
    monkeypatch.setattr("wordlore.analysis.usage.effects._RESAMPLE_COUNT", 300)
    effects = [Effect(make_sample(np.repeat([0, 1], sizes), seed=seed, gap=gap)) for seed in range(300)]
    assert stats.ttest_1samp([effect.value for effect in effects], gap**2).pvalue > 0.01
    intervals = [effect.compute_interval(key) for key, effect in enumerate(effects)]
    assert 0.91 <= np.mean([low <= gap**2 <= high for low, high in intervals]) <= 0.985


def test_equal_weights_give_t_interval():
    sample = make_sample([0] * 9, counts=np.full(9, 4), dim=1)
    expected = stats.ttest_1samp(sample.means[:, 0], 0).confidence_interval()
    assert estimate_position(sample)[1] == pytest.approx(expected, abs=1e-5)


def test_q_values_match_scipy():
    p = np.random.default_rng(0).random(200).round(2) ** 3
    np.testing.assert_allclose(compute_q_values(p), stats.false_discovery_control(p))
