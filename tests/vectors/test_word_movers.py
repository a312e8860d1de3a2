import math

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from wordlore import Vectors

WORDS = [f"w{row}" for row in range(40)]
VALUES = np.random.default_rng(0).standard_normal((40, 6), np.float32)
DOCUMENT_PAIRS = [
    (["w1", "w2", "w2", "unknown"], ["w3", "w2", "w5", "w6", "w7"]),
    (["w1"], ["w2"]),
    (["w1"], ["w1", "w1"]),
    (["w1", "w2"], ["w2", "w1"]),
    (WORDS[:30], WORDS[17:] + WORDS[35:]),
    (["unknown"], ["w1"]),
]


@pytest.fixture(params=[np.array, csr_array])
def vectors(request):
    return Vectors(WORDS, {"first": VALUES[:, :2], "second": request.param(VALUES[:, 2:])})


@pytest.fixture(scope="module")
def gensim_distances(run_with_gensim):
    def compute_distances(words, values, document_pairs):
        from importlib.util import find_spec

        from gensim.models import KeyedVectors

        if find_spec("ot") is None:
            return None
        keyed = KeyedVectors(values.shape[1])
        keyed.add_vectors(words, values)
        return {norm: [float(keyed.wmdistance(*pair, norm=norm)) for pair in document_pairs] for norm in (True, False)}

    return run_with_gensim(compute_distances, WORDS, VALUES, DOCUMENT_PAIRS) or pytest.skip("gensim needs POT")


@pytest.mark.parametrize("norm", [True, False])
def test_wmdistance_agrees_with_gensim(vectors, gensim_distances, norm):
    actual = [vectors.wmdistance(*pair, norm=norm) for pair in DOCUMENT_PAIRS]
    assert actual == pytest.approx(gensim_distances[norm], abs=1e-6)


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_wmdistance_of_equal_lengths_is_optimal_assignment(scale):
    costs = cdist(VALUES[:20], VALUES[20:])
    actual = Vectors(WORDS, VALUES * scale).wmdistance(WORDS[:20], WORDS[20:], norm=False)
    assert actual / scale == pytest.approx(costs[linear_sum_assignment(costs)].mean())


def test_wmdistance_is_infinite_without_vocabulary_words(vectors):
    assert vectors.wmdistance([], ["w1"]) == math.inf
