from dataclasses import replace

import numpy as np
import pytest

import wordlore
from wordlore._runtime.parallel import open_thread_pool
from wordlore.config import ModelOptions, RuntimeOptions
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.checkpoint import Checkpoint
from wordlore.training.cooccurrence.counts import load_stripe
from wordlore.training.cooccurrence.stripes import compute_grid_size
from wordlore.training.grid import StripeBuilder, unpack_cells
from wordlore.training.models import plan_fits, resolve_learning_rate
from wordlore.training.parameters import initialize_parameters
from wordlore.training.sampling import PROBABILITY_SCALE, Sampling, decode_counts

(FIT,) = plan_fits(resolve_learning_rate(ModelOptions(model="symmetric", window=15, epochs=4)), token_count=1)
FIT = replace(FIT, sampling=1)


@pytest.mark.parametrize("alpha", [0, 0.4, 0.75, 3, 1e9])
@pytest.mark.parametrize("x_max", [1e-9, 10, 1e15])
@pytest.mark.parametrize(("epochs", "threshold"), [(1, 1), (15, 1), (100_000, 0.5), (15, 0)])
def test_a_cell_weighs_on_average_what_the_paper_says(alpha, x_max, epochs, threshold):
    sampling = Sampling(replace(FIT, alpha=alpha, x_max=x_max, epochs=epochs, sampling=threshold))
    expected = np.minimum(1, decode_counts() / x_max) ** alpha
    np.testing.assert_allclose(
        (sampling.keep_probabilities * sampling.visit_rates / PROBABILITY_SCALE * sampling.weights)[1:],
        expected[1:],
        atol=1e-20,
    )
    assert sampling.weights.max() < 1.1
    assert (sampling.visit_rates[1:] * epochs >= PROBABILITY_SCALE).all()


@pytest.fixture(scope="module")
def counts(topical_corpus):
    return wordlore.count(topical_corpus, model="symmetric")


def decode_stored_cells(counts, fit):
    """Return the counts in the training cells as a dense matrix."""
    build_stripe, matrix = StripeBuilder(fit, counts.vocabulary), np.zeros((len(counts.words),) * 2)
    for group in range(build_stripe.size):
        stripe = build_stripe(load_stripe(counts, fit.spec, group, build_stripe.size), group)
        for partner in range(build_stripe.size):
            codes, rows, columns = unpack_cells(stripe.get_block(partner))
            np.add.at(
                matrix,
                (rows * build_stripe.size + group, columns * build_stripe.size + partner),
                decode_counts()[codes],
            )
    return matrix


def test_with_all_cells_the_blocks_hold_every_count_once(counts):
    np.testing.assert_allclose(
        decode_stored_cells(counts, replace(FIT, sampling=0)), counts.symmetric.toarray(), rtol=5e-4
    )


def test_cells_with_less_than_one_visit_are_stored_in_proportion(counts):
    matrix, is_stored = counts.symmetric.toarray(), decode_stored_cells(counts, FIT) > 0
    visits = FIT.epochs * (matrix / 10) ** 0.75
    assert is_stored[visits > 1.1].all()
    for light in ((visits > 0) & (visits < 0.3), (visits >= 0.3) & (visits < 1)):
        assert is_stored[light].sum() == pytest.approx(visits[light].sum(), rel=0.08)
    # If an entry and its transpose each have a probability above 0.5, at least one of them is stored.
    assert (is_stored | is_stored.T)[np.triu(visits, 1) > 0.55].all()


@pytest.mark.parametrize("words", [65_536, 65_537, 3_000_000])
def test_rows_of_a_group_fit_in_16_bits(words):
    assert 32_768 < words / compute_grid_size(Vocabulary([""] * words, np.ones(1))) <= 65_536


def test_initialization_is_independent_of_threads():
    with open_thread_pool(3) as pool:
        rows = initialize_parameters(FIT, 100, 4, pool.map).rows
    assert (rows == initialize_parameters(FIT, 100, 4).rows).all()
    assert len(np.unique(rows[..., 0])) == 200


def test_restores_parameters_into_a_larger_grid(tmp_path):
    words, checkpoint = np.arange(21), Checkpoint(tmp_path, RuntimeOptions())
    saved = initialize_parameters(FIT, len(words), 2)
    checkpoint.save_parameters("a", saved, [1.0])
    restored = checkpoint.restore_parameters("a", initialize_parameters(FIT, len(words), 8))
    np.testing.assert_array_equal(restored.rows[:, words % 8, words // 8], saved.rows[:, words % 2, words // 2])
