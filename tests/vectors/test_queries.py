import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from wordlore import InvalidTypeError, InvalidValueError, UnknownWordError, Vectors, WordloreError
from wordlore.vectors import search

WORDS = [f"w{row}" for row in range(300)]
RANDOM = np.random.default_rng(0)
VALUES = (RANDOM.standard_normal((300, 20)) * (RANDOM.random((300, 20)) < 0.6)).astype(np.float32)


def to_dense(matrix):
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


@pytest.fixture(params=["dense", "sparse", "mixed"])
def vectors(request):
    layouts = {
        "dense": {"a": VALUES[:, :8].copy(), "b": VALUES[:, 8:].copy()},
        "sparse": csr_array(VALUES),
        "mixed": {"a": csr_array(VALUES[:, :8]), "b": VALUES[:, 8:].copy()},
    }
    vectors = Vectors(WORDS, layouts[request.param], aliases={"alias": "w5"})
    yield vectors
    stored = np.hstack([to_dense(part.matrix) for part in vectors.parts.values()])
    np.testing.assert_array_equal(stored, VALUES, "a query changed the stored vectors")


QUERIES = [
    {"positive": "w1"},
    {"positive": ["w1", "w2"], "negative": ["w3"], "topn": 25},
    {"negative": ["w3"]},
    {"positive": [("w1", 0.2), "w2"], "negative": [("w3", -3)]},
    {"positive": VALUES[4]},
    {"positive": [VALUES[4], "w9"], "negative": VALUES[5:7]},
    {"positive": "w200", "restrict_vocab": 40},
    {"positive": "w1", "restrict_vocab": 5, "topn": 1000},
    {"positive": "w1", "topn": 0},
]
WORD_GROUPS = [[*WORDS[start : start + 5][::-1], "unknown"] for start in range(0, 50, 5)]
MEAN_ARGUMENTS = [
    (keys, options)
    for options in ({}, {"pre_normalize": False}, {"post_normalize": True}, {"weights": [2, -1, 5, 0.5]})
    for keys in (["w1", "w2", "unknown", VALUES[3]], list("wxyz"))
]


@pytest.fixture(scope="module")
def gensim_results(run_with_gensim):
    def run_queries(words, values, queries, word_groups, mean_arguments):
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(values.shape[1])
        keyed.add_vectors(words, values)
        return {
            "most_similar": [keyed.most_similar(**query) for query in queries],
            "cosmul": keyed.most_similar_cosmul(["w1", "w2"], "w3"),
            "cosines": keyed.most_similar("w1", topn=None),
            "n_similarity": keyed.n_similarity(["w1", "w2", "w2", "unknown"], ["w3", "w4"]),
            "ranks": [keyed.rank("w1", word) for word in words[:40]],
            "distances": [keyed.distances("w1"), keyed.distances(values[4], ["w9", "w2", "w9"])],
            "similarity": keyed.similarity("w1", "w2"),
            "doesnt_match": [keyed.doesnt_match(group) for group in word_groups],
            "means": [keyed.get_mean_vector(keys, **options) for keys, options in mean_arguments],
        }

    return run_with_gensim(run_queries, WORDS, VALUES, QUERIES, WORD_GROUPS, MEAN_ARGUMENTS)


def assert_same_neighbors(actual, expected):
    assert [word for word, _ in actual] == [word for word, _ in expected]
    np.testing.assert_allclose([score for _, score in actual], [score for _, score in expected], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("index", range(len(QUERIES)))
def test_most_similar_agrees_with_gensim(vectors, gensim_results, index):
    assert_same_neighbors(vectors.most_similar(**QUERIES[index]), gensim_results["most_similar"][index])


def test_n_similarity_agrees_with_gensim(vectors, gensim_results):
    actual = vectors.n_similarity(["w1", "w2", "w2", "unknown"], ["w3", "w4"])
    assert actual == pytest.approx(gensim_results["n_similarity"], abs=1e-6)


def test_n_similarity_is_zero_without_vocabulary_words(vectors):
    assert vectors.n_similarity(["unknown"], ["w1"]) == 0


def test_rank_agrees_with_gensim(vectors, gensim_results):
    assert [vectors.rank("w1", word) for word in WORDS[:40]] == gensim_results["ranks"]


def test_distances_agree_with_gensim(vectors, gensim_results):
    to_all, to_selected = gensim_results["distances"]
    np.testing.assert_allclose(vectors.distances("w1"), to_all, atol=1e-6)
    np.testing.assert_allclose(vectors.distances(VALUES[4], ["w9", "w2", "w9"]), to_selected, atol=1e-6)


def test_cosmul_agrees_with_gensim(vectors, gensim_results):
    assert_same_neighbors(vectors.most_similar_cosmul(["w1", "w2"], "w3"), gensim_results["cosmul"])


def test_all_cosines_agree_with_gensim(vectors, gensim_results):
    np.testing.assert_allclose(vectors.most_similar("w1", topn=None), gensim_results["cosines"], atol=1e-6)


def test_similarity_agrees_with_gensim(vectors, gensim_results):
    assert vectors.similarity("w1", "w2") == pytest.approx(gensim_results["similarity"], abs=1e-6)


def test_doesnt_match_agrees_with_gensim(vectors, gensim_results):
    assert [vectors.doesnt_match(group) for group in WORD_GROUPS] == gensim_results["doesnt_match"]


def test_mean_vector_agrees_with_gensim(vectors, gensim_results):
    for (keys, options), expected in zip(MEAN_ARGUMENTS, gensim_results["means"], strict=True):
        mean = vectors.get_mean_vector(keys, **options)
        assert isinstance(mean, np.ndarray) != vectors.is_sparse
        np.testing.assert_allclose(to_dense(mean), expected, atol=1e-6)


def test_alias_query_equals_word_query(vectors):
    assert_same_neighbors(vectors.most_similar("alias"), vectors.most_similar("w5"))


def test_vector_query_equals_word_query(vectors):
    assert_same_neighbors(vectors.most_similar(vectors["w5"], topn=11)[1:], vectors.most_similar("w5"))


def test_search_within_a_list(vectors):
    candidates = [*WORDS[::-7], "unknown", "w299"]
    for query in (vectors.most_similar, vectors.most_similar_cosmul):
        expected = [pair for pair in query("w5", "w6", topn=300) if pair[0] in candidates]
        assert_same_neighbors(query("w5", "w6", within=candidates), expected[:10])


def test_search_within_a_part():
    both = Vectors(WORDS, {"selected": VALUES, "other": VALUES[::-1]})
    unit_rows = VALUES / np.linalg.norm(VALUES, axis=1, keepdims=True)
    cosines = unit_rows @ unit_rows[1]
    expected = [(WORDS[row], cosines[row]) for row in np.argsort(-cosines)[1:11]]
    assert_same_neighbors(both.part("selected").most_similar("w1"), expected)


@pytest.mark.parametrize("within", [None, WORDS[::3]])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_equals_single_queries(vectors, monkeypatch, threads, within):
    positives, negatives = [[word, "w0"] for word in WORDS[1:90]], WORDS[100:189]
    expected = [vectors.most_similar(a, b, within=within) for a, b in zip(positives, negatives, strict=True)]
    monkeypatch.setattr(search, "_SCORES_PER_BLOCK", 500)
    monkeypatch.setattr(search, "_MAX_QUERY_BATCH_SIZE", 40)
    monkeypatch.setattr(search, "_MIN_THREADED_SCORES", 0)
    monkeypatch.setattr(search, "count_usable_cores", lambda: threads)
    for actual, single in zip(vectors.most_similar_batch(positives, negatives, within=within), expected, strict=True):
        assert_same_neighbors(actual, single)


@given(st.integers(0, 99), st.integers(1, 900), st.integers(1, 900), st.integers(1, 30), st.sampled_from([2, 9, 9999]))
def test_select_top_k_matches_a_stable_sort(seed, size, step, top, levels):
    scores = np.random.default_rng(seed).integers(0, levels, (3, size)).astype(np.float32)
    positions, best = search.select_top_k((scores[:, start : start + step] for start in range(0, size, step)), 3, top)
    np.testing.assert_array_equal(positions, np.argsort(-scores, kind="stable")[:, :top])
    np.testing.assert_array_equal(best, np.take_along_axis(scores, positions, 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_ranking_ignores_norms(layout):
    vectors = Vectors(["q", "near", "big", "zero"], layout([[1, 0], [1, 0.1], [100, 100], [0, 0]]))
    assert_same_neighbors(vectors.most_similar("q"), [("near", 0.995037), ("big", 0.707107), ("zero", 0)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_zero_vector_is_similar_to_nothing(layout):
    vectors = Vectors(["q", "near", "zero"], layout([[1, 0], [1, 0.1], [0, 0]]))
    assert vectors.most_similar("zero") == vectors.most_similar("q", "q") == []
    assert vectors.similarity("q", "zero") == 0


def test_a_case_variant_does_not_shadow_a_word():
    vectors = Vectors(["cat", "dog", "CAT"], [[1, 0], [1, 0.1], [0, 1]])
    assert vectors.similarity("cat", "dog") == pytest.approx(0.995, abs=1e-3)
    assert [vectors.find(word) for word in ("CAT", "Cat", "cow")] == [2, 0, None]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("paris", "Paris"),
        ("KING", "king"),
        ("new york", "New_York"),
        ("recieve", "receive"),
        ("acomodate", "accommodate"),
        ("Pariss", "Paris"),
        ("cafe", "café"),
        ("кошкв", "кошка"),
        ("rann", "ran"),
    ],
)
def test_an_unknown_word_suggests_near_spellings(typed, expected):
    words = ["king", "Paris", "New_York", "receive", "relieve", "accommodate", "café", "кошка", "run"]
    with pytest.raises(KeyError) as caught:
        Vectors(words, np.eye(9), aliases={"ran": "run"})[typed]
    assert f"Did you mean {expected!r}" in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        (lambda v: v["qqqqqqq"], UnknownWordError, r"vocabulary\.$"),
        (lambda v: v[0], UnknownWordError, "Words are strings"),
        (lambda v: v.most_similar(["w1", "nope"]), UnknownWordError, "'nope'"),
        (lambda v: v.get_mean_vector(["nope"], ignore_missing=False), UnknownWordError, "'nope'"),
        (lambda v: v.rank("w1", "nope"), UnknownWordError, "'nope'"),
        (lambda v: v.distances("w1", ["nope"]), UnknownWordError, "'nope'"),
        (lambda v: Vectors("ab", [[1], [np.nan]]).most_similar("a"), WordloreError, "'b' has no finite norm"),
    ],
)
def test_error_names_the_word(query, error, message):
    with pytest.raises(error, match=message):
        query(Vectors(WORDS, VALUES))


@pytest.mark.parametrize(
    ("query", "error", "parameter"),
    [
        (lambda v: v.most_similar(), InvalidValueError, "positive"),
        (lambda v: v.most_similar(np.ones(3)), InvalidValueError, "positive"),
        (lambda v: v.most_similar("w2", [("w1", np.nan)]), InvalidValueError, "negative"),
        (lambda v: v.most_similar("w1", within=["nope"]), InvalidValueError, "within"),
        (lambda v: v.most_similar("w1", restrict_vocab=-1), InvalidValueError, "restrict_vocab"),
        (lambda v: v.most_similar_cosmul([("w1", 2)]), InvalidValueError, "positive"),
        (lambda v: v.most_similar_batch(["w1"], []), InvalidValueError, "negatives"),
        (lambda v: v.doesnt_match("w1 w2"), InvalidTypeError, "words"),
        (lambda v: v.n_similarity(["w1"], []), InvalidValueError, "ws2"),
        (lambda v: v.wmdistance("w1 w2", ["w3"]), InvalidTypeError, "document1"),
        (lambda v: v.distances(np.ones(3)), InvalidValueError, "word_or_vector"),
        (lambda v: v.find(None), InvalidTypeError, "word"),
        (lambda v: v.part("nope"), InvalidValueError, "names"),
        (lambda v: v.dense(21), InvalidValueError, "width"),
    ],
)
def test_rejects_invalid_argument(query, error, parameter):
    with pytest.raises(error) as caught:
        query(Vectors(WORDS, VALUES))
    assert caught.value.parameter == parameter


def test_find_similar_guesses_unknown_word():
    vectors = Vectors(["queen", "king", "table"], [[1, 0], [0.6, 0.8], [0, 1]])
    assert_same_neighbors(vectors.find_similar("queens", top=2), [("queen", 1), ("king", 0.6)])


@pytest.mark.parametrize(("within", "expected"), [(None, ["fr:chien", "fr:chat"]), (["chat"], ["fr:chat"])])
def test_find_similar_searches_one_language(within, expected):
    vectors = Vectors(
        ["en:dog", "en:chat", "fr:chat", "fr:chien"], [[1, 0], [1, 0], [0, 1], [1, 1]], languages=["en", "fr"]
    )
    assert [word for word, _ in vectors.find_similar("dog", language="fr", within=within)] == expected


def test_dense_at_full_rank_keeps_every_cosine(vectors):
    reduced = vectors.dense(20)
    assert not reduced.is_sparse
    np.testing.assert_allclose(
        reduced.most_similar("alias", topn=None), vectors.most_similar("w5", topn=None), atol=1e-4
    )


def test_a_pickle_holds_no_caches(vectors):
    size = len(pickle.dumps(vectors))
    actual = vectors.most_similar("w1")
    assert vectors.vectors.shape == VALUES.shape
    assert len(pickle.dumps(vectors)) < 1.02 * size
    assert pickle.loads(pickle.dumps(vectors)).most_similar("w1") == actual


@pytest.mark.parametrize("size", [3, 500, 40_000])
@pytest.mark.parametrize("distinct_count", [2, 10**6])
def test_select_top_matches_a_stable_sort(size, distinct_count):
    scores = np.random.default_rng(0).integers(distinct_count, size=size).astype(np.float32)
    assert search.select_top(scores, 11).tolist() == np.argsort(-scores, kind="stable")[:11].tolist()


@pytest.mark.parametrize("max_joined_values", [0, 10**6])
def test_queries_on_several_dense_parts_match_numpy(monkeypatch, max_joined_values):
    monkeypatch.setattr("wordlore.vectors.core._MAX_JOINED_VALUES", max_joined_values)
    matrix = np.random.default_rng(0).standard_normal((50, 9), np.float32)
    vectors = Vectors(map(str, range(50)), {"first": matrix[:, :4].copy(), "second": matrix[:, 4:].copy()})
    units = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    query = units[1] + matrix[2] - units[3]
    cosines = vectors.most_similar(["1", matrix[2]], "3", topn=None)
    np.testing.assert_allclose(cosines, units @ query / np.linalg.norm(query), atol=1e-6)


@pytest.mark.parametrize("max_joined_values", [0, 10**6])
@pytest.mark.parametrize("order", ["C", "F"])
def test_getitem_returns_writable_copy(monkeypatch, max_joined_values, order):
    monkeypatch.setattr("wordlore.vectors.core._MAX_JOINED_VALUES", max_joined_values)
    matrix = np.random.default_rng(0).standard_normal((50, 9), np.float32)
    vectors = Vectors(map(str, range(50)), {"first": matrix[:, :4].copy(order), "second": matrix[:, 4:].copy(order)})
    for _ in range(3):
        vector = vectors["7"]
        np.testing.assert_array_equal(vector, matrix[7])
        vector += 1
