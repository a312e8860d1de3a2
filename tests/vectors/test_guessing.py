import string

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from scipy.sparse import csr_array

from wordlore import InvalidTypeError, Part, Vectors
from wordlore.vectors.oov.inference import compute_guess_weights

WORDS = ["the", "card", "receive", "house", "violin", "garden", "happy", "new", "york", "violinist", "cart"]
WORDS += ["happiness", "sku1234", "книга", "电脑", "网络"]


def build_one_hot(words, layout=np.asarray):
    """Return vectors in which the columns of a guess identify its source words."""
    return Vectors(words, layout(3 * np.eye(len(words), dtype=np.float32)))


@pytest.mark.parametrize(
    ("word", "sources"),
    [
        ("recieve", ["receive"]),
        ("Hpapy", ["happy"]),
        ("carx", ["card", "cart"]),
        ("violins", ["violin"]),
        ("unhappiness", ["happiness"]),
        ("gardenhouse", ["garden", "house"]),
        ("New York", ["york", "new"]),
        ("new-yorkk", ["york", "new"]),
        ("книгами", ["книга"]),
        ("电脑网络", ["电脑", "网络"]),
    ],
)
def test_guess_uses_expected_sources(word, sources):
    strongest = np.argsort(-build_one_hot(WORDS).guess([word])[word], kind="stable")[: len(sources)]
    assert [WORDS[row] for row in strongest] == build_one_hot(WORDS).guessed_from(word)[: len(sources)] == sources


@pytest.mark.parametrize(
    "word", ["xqzjvw", "", " ", "?!", "th", "sku1235", "48213", "xqzjvw new", "a" * 10_000, "\ud800"], ids=range(10)
)
def test_dissimilar_word_gets_no_guess(word):
    assert len(build_one_hot(WORDS).guess([word])) == 0


def test_guess_preserves_rows_of_vocabulary_words():
    vectors = build_one_hot(WORDS)
    guessed = vectors.guess(iter(["violins", "xqzjvw", "card", "HOUSE", "violins"]))
    assert list(guessed) == ["violins", "card", "HOUSE"]
    assert (guessed[["card", "HOUSE"]] == vectors[["card", "house"]]).all()


def test_guess_is_marked_as_predicted():
    assert build_one_hot(WORDS).guess(["violins", "card", "HOUSE"]).parts["vectors"].predicted.tolist() == [
        True,
        False,
        False,
    ]


def test_guess_has_norm_of_its_sources():
    np.testing.assert_allclose(build_one_hot(WORDS).guess(["violins", "card", "HOUSE"]).norms, 3, rtol=1e-6)


def test_guess_accepts_single_word():
    assert list(build_one_hot(WORDS).guess("violins")) == ["violins"]


def test_guess_does_not_extend_vocabulary():
    vectors = build_one_hot(WORDS)
    vectors.guess("violins")
    with pytest.raises(KeyError):
        vectors["violins"]


def test_guess_rejects_non_string():
    with pytest.raises(InvalidTypeError) as caught:
        build_one_hot(WORDS).guess([None])
    assert caught.value.parameter == "words"


def test_sparse_and_fused_vectors_guess_as_dense_ones_do():
    rows, queries = np.random.default_rng(0).normal(size=(len(WORDS), 6)), ["gardenhouses", "the", "crad"]
    fused = Vectors(WORDS, {"text": rows[:, :4], "lexicon": csr_array(rows[:, 4:])}).guess(queries)
    assert [part.is_sparse for part in fused.parts.values()] == [False, True]
    np.testing.assert_allclose(fused.vectors.toarray(), Vectors(WORDS, rows).guess(queries).vectors, atol=1e-6)


def test_typo_prefers_more_frequent_source():
    assert build_one_hot(WORDS).replace(counts=range(len(WORDS))).guessed_from("carx") == ["cart", "card"]


def test_zero_row_is_never_a_source():
    assert Vectors(["cart", "card"], np.array([[0.0], [1.0]])).guessed_from("carx") == ["card"]


def test_prefixed_word_uses_sources_of_its_language():
    vectors = build_one_hot(["en:house", "en:gift", "en:de", "de:haus", "de:garten"]).replace(languages=["en", "de"])
    assert vectors.guessed_from("de:hause") == ["de:haus"]
    assert vectors.guessed_from("en:hause") == ["en:house"]
    assert list(vectors.guess(["de:gift", "de:garten haus"])) == ["de:garten haus"]


def test_unprefixed_word_uses_sources_of_any_language():
    vectors = build_one_hot(["en:house", "en:gift", "de:haus"]).replace(languages=["en", "de"])
    assert set(vectors.guessed_from("hause")) == {"en:house", "de:haus"}


def test_an_alphabetical_list_does_not_make_its_last_words_rare():
    words = [f"a{number:05}" for number in range(30_000)] + ["zebra"]
    assert Vectors(words, np.ones((len(words), 1))).guessed_from("zbra") == ["zebra"]


@pytest.mark.parametrize("words", [[], ["1", "2"]])
def test_vectors_without_words_of_letters_guess_nothing(words):
    assert len(build_one_hot(words).guess(["violins"])) == 0


@given(
    st.lists(st.text("abcя", min_size=2, max_size=4), min_size=2, unique=True), st.text("abcя", min_size=3, max_size=3)
)
def test_sources_of_short_word_are_one_edit_away(words, word):
    vocabulary = [other for other in words if other != word]
    expected = {other for other in vocabulary if OSA.distance(word, other) == 1}
    assert {other for other in vocabulary if build_one_hot([other]).guessed_from(word)} == expected
    sources = set(build_one_hot(vocabulary).guessed_from(word))
    assert sources <= expected
    # A source is omitted only beside one with 50 times its weight. Among few words, that needs a more probable edit.
    if not any(len(other) > len(word) or sorted(other) == sorted(word) for other in expected) and len(vocabulary) < 12:
        assert sources == expected
    assert bool(sources) == bool(expected)


def test_guess_is_independent_of_batch():
    generator = np.random.default_rng(0)
    words = list(dict.fromkeys("".join(generator.choice(list(string.ascii_lowercase[:6]), 7)) for _ in range(3000)))
    vectors, queries = Vectors(words[:1500], np.ones((1500, 1))), words[1500:]
    batch_weights = compute_guess_weights(vectors, queries)
    assert batch_weights.nnz > len(queries)
    for index in range(0, len(queries), 100):
        np.testing.assert_allclose(
            batch_weights[[index]].toarray(), compute_guess_weights(vectors, [queries[index]]).toarray(), atol=1e-6
        )


def test_a_guess_keeps_the_translated_names_of_features():
    part = Part(csr_array(np.eye(2)), ["Def.house", "Def.garden"], labels={"fr": ["maison", "jardin"]})
    guessed = Vectors(["maison", "jardin"], {"definitions": part}, languages=["fr"]).guess(["maisons"])
    assert [feature.label for feature in guessed.explain("maisons").features] == ["maison"]
