import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

from wordlore import Vectors
from wordlore.vectors.cosine_matrix import compute_cosine_matrix


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 1e-12)])
@pytest.mark.parametrize("other_rows", [None, [5, 0, 5, 299]])
def test_cosine_matrix_equals_scikit_learn(dtype, tolerance, other_rows):
    values = np.random.default_rng(0).standard_normal((300, 6)).astype(np.float32)
    values[5] = 0
    vectors = Vectors(map(str, range(300)), {"dense": values[:, :2], "sparse": csr_array(values[:, 2:])})
    cosines = compute_cosine_matrix(vectors, range(300), other_rows, dtype)
    expected = cosine_similarity(values.astype(np.float64))[:, other_rows or slice(None)]
    assert cosines.dtype == dtype
    np.testing.assert_allclose(cosines, expected, rtol=0, atol=tolerance)
