import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from wordlore.fusion import prediction


@pytest.mark.parametrize("min_compiled_operations", [0, np.inf], ids=["numba", "scipy"])
@pytest.mark.parametrize("dim", [5, 53])
def test_sparse_ridge_with_duplicate_rows_matches_scikit_learn(monkeypatch, min_compiled_operations, dim):
    monkeypatch.setattr(prediction, "_MIN_COMPILED_OPERATIONS", min_compiled_operations)
    random = np.random.default_rng(0)
    rows = normalize(random_array((150, 400), density=0.02, format="csr", dtype=np.float32, rng=random))
    input_ids = np.sort(random.integers(100, size=160))
    targets = normalize(random.standard_normal((160, dim), np.float32))
    mean = targets.sum(axis=0) / (len(targets) + 1)
    model = Ridge(1.0, fit_intercept=False).fit(rows[input_ids].toarray(), targets - mean)
    expected = model.predict(rows[100:].toarray()) + mean
    actual = prediction.predict_rows(rows[input_ids], targets, rows[100:], input_ids, check_cancelled=lambda: None)
    np.testing.assert_allclose(actual, expected, atol=2e-3)
