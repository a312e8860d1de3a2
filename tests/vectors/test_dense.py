import numpy as np
import pytest
from scipy.stats import spearmanr

from wordlore import Part
from wordlore.vectors import dense
from wordlore.vectors.algebra import build_sparse_matrix, normalize_rows

WORD_COUNT = 2400


def build_lexicon_matrix():
    """Words in 12 topics, each with a synonym (the next word) and a pair of opposites (the two after that)."""
    words, random = np.arange(WORD_COUNT), np.random.default_rng(0)
    columns = np.concatenate([words // 4 % 12, 12 + words // 4, 12 + WORD_COUNT + words])
    signs = np.where(words % 4 < 2, 1, -1)
    values = np.concatenate(
        [np.full(WORD_COUNT, 0.3), signs * random.uniform(0.3, 1, WORD_COUNT), np.full(WORD_COUNT, 0.3)]
    )
    return normalize_rows(build_sparse_matrix(np.tile(words, 3), columns, values, (WORD_COUNT, 12 + 2 * WORD_COUNT)))


def test_fit_separates_synonyms_from_antonyms(monkeypatch):
    monkeypatch.setattr(dense, "_CORE_SIZE", 2100)
    matrix = build_lexicon_matrix()
    # Each group's first word has the lowest weight, so that half of those are outside the core.
    rows = dense.reduce_to_dense({"words": Part(matrix)}, 48, fit_weights=np.where(np.arange(WORD_COUNT) % 4, 1, 0.9))
    cosines = rows[::4] @ rows.T - 9 * np.eye(WORD_COUNT)[::4]
    assert np.mean(cosines.argmax(axis=1) == np.arange(1, WORD_COUNT, 4)) > 0.9
    opposite, same_topic = (rows[1::4] * rows[2::4]).sum(axis=1), (rows[1:-48:4] * rows[49::4]).sum(axis=1)
    assert opposite.mean() < same_topic.mean() - 0.2
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)


@pytest.fixture(scope="module")
def mixed_fit():
    """The fitted rows of a sparse and a dense part whose first row is zero, and the dense part."""
    corpus = normalize_rows(np.random.default_rng(0).standard_normal((WORD_COUNT, 8), np.float32))
    filled = (np.arange(WORD_COUNT) > 0).astype(np.float32)[:, None]
    parts = {"words": Part(build_lexicon_matrix().multiply(filled)), "corpus": Part(0.4 * corpus * filled)}
    rows = dense.reduce_to_dense(parts, 64, fit_weights=np.ones(WORD_COUNT))
    return rows, corpus


def test_fit_preserves_zero_row(mixed_fit):
    assert not mixed_fit[0][0].any()


def test_fit_preserves_dense_cosines(mixed_fit):
    first, second = np.arange(1, 1000), np.arange(1005, 2004)
    assert spearmanr(*((matrix[first] * matrix[second]).sum(axis=1) for matrix in mixed_fit)).statistic > 0.7


def test_select_strongest_prefers_larger_value_to_ties():
    from wordlore.vectors.dense_kernels import select_strongest

    row, selected = build_sparse_matrix([0] * 4, range(4), [1, 1, 1, -5], (1, 4)), np.zeros(2, np.int32)
    select_strongest(row.indptr, row.indices, row.data, selected, 2)
    assert selected.tolist() == [0, 3]
