import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wordlore.evaluation.statistics import ClassifierDecisions, Correlation, Ratio


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=30))
def test_weighted_spearman_matches_repeated_items(rows):
    gold, predicted, weights = np.array(rows).T
    actual = Correlation(gold, predicted).compute_scores(weights[None].astype(float))[0]
    x, y = np.repeat(gold, weights), np.repeat(predicted, weights)
    if len(set(x)) < 2 or len(set(y)) < 2:
        assert np.isnan(actual)
    else:
        assert actual == pytest.approx(100 * stats.spearmanr(x, y).statistic, abs=1e-9)


def test_correlation_interval_matches_scipy():
    gold, noise = np.random.default_rng(0).normal(size=(2, 150))
    reference = stats.bootstrap(
        (gold, gold + noise),
        lambda x, y, axis: stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis)[0],
        paired=True,
        method="percentile",
        n_resamples=4000,
        rng=1,
    )
    expected = 100 * np.array(reference.confidence_interval)
    assert Correlation(gold, gold + noise).compute_interval(4000, 0) == pytest.approx(expected, abs=0.7)


@pytest.mark.parametrize("copies", [1, 20])
def test_accuracy_interval_is_binomial_over_units(copies):
    correct = np.arange(400) < 300
    expected = stats.binom(400, 0.75).ppf([0.025, 0.975]) / 4
    assert Ratio.from_correct(correct.repeat(copies), np.arange(400).repeat(copies)).compute_interval(
        4000, 0
    ) == pytest.approx(expected, abs=0.3)


def test_seeds_that_disagree_widen_the_interval():
    accuracies = np.tile([0.6, 0.7, 0.95], (50, 1))
    low, high = Ratio(accuracies, np.ones_like(accuracies), np.arange(50)).compute_interval(1000, 0)
    assert low < 64
    assert high > 86


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 5))
def test_mcnemar_equals_statsmodels(wins, losses, both):
    tables = pytest.importorskip("statsmodels.stats.contingency_tables")
    actual, reference = (
        ClassifierDecisions.from_correct(np.repeat(correct, [wins, losses, both]), np.arange(wins + losses + both))
        for correct in ([True, False, True], [False, True, True])
    )
    assert actual.compute_p_value(reference, 1000, 0) == pytest.approx(
        tables.mcnemar([[both, wins], [losses, 0]]).pvalue
    )


def compute_rejection_rate(noise):
    rng = np.random.default_rng(0)
    rejections = 0
    for seed in range(150):
        gold, a, b = rng.normal(size=(3, 80))
        rejections += Correlation(gold, gold + a).compute_p_value(Correlation(gold, gold + noise * b), 300, seed) < 0.05
    return rejections / 150


def test_paired_bootstrap_keeps_significance_level():
    assert 0.005 < compute_rejection_rate(1) < 0.1


def test_paired_bootstrap_detects_real_difference():
    assert compute_rejection_rate(0.3) > 0.9
