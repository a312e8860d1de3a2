import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from wordlore.vectors import svd


def build_skewed_matrix(row_count, column_count):
    random = np.random.default_rng(0)
    matrix = (
        random_array((row_count, column_count), density=0.1, rng=random).toarray()
        / np.arange(1, column_count + 1) ** 0.7
    )
    return matrix.astype(np.float32)


@pytest.mark.parametrize("max_exact_size", [2048, 10])
@pytest.mark.parametrize("shape", [(300, 90), (90, 300)])
@pytest.mark.parametrize("weighted", [False, True])
def test_svd_matches_lapack(monkeypatch, max_exact_size, shape, weighted):
    monkeypatch.setattr(svd, "_MAX_EXACT_SIZE", max_exact_size)
    matrix = build_skewed_matrix(*shape)
    row_weights = np.arange(len(matrix)) % 3 if weighted else None
    _, values, right = np.linalg.svd(matrix * row_weights[:, None] if weighted else matrix, full_matrices=False)
    expected = matrix @ right[:8].T / values[:8]
    left, actual_values = svd.truncated_svd([matrix[:, :20], csr_array(matrix[:, 20:])], 8, row_weights=row_weights)
    np.testing.assert_allclose(actual_values, values[:8], rtol=1e-4)
    np.testing.assert_allclose(left * np.sign((left * expected).sum(axis=0)), expected, atol=1e-3)


@pytest.mark.parametrize("max_exact_size", [2048, 10])
def test_columns_past_the_rank_are_zero(monkeypatch, max_exact_size):
    monkeypatch.setattr(svd, "_MAX_EXACT_SIZE", max_exact_size)
    matrix = np.tile(build_skewed_matrix(3, 80), (30, 1))
    left, values = svd.truncated_svd([csr_array(matrix)], 6)
    assert np.count_nonzero(values) == 3
    assert not left[:, 3:].any()
    np.testing.assert_allclose((left * values**2) @ left.T, matrix @ matrix.T, atol=1e-5)
