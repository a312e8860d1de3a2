import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from wordlore import InvalidValueError, Part, UnknownWordError, Vectors


@pytest.fixture
def vectors():
    named = Part(csr_array([[3, 0, 1], [3, 0, -1], [0, 2, 0], [0, 0, 0]]), ["Animal", "[b]Tool", "Tame"])
    corpus = Part(np.array([[2, 1], [1, 2], [0, 0], [0, 0]]), predicted=np.array([False, True, False, False]))
    return Vectors(["dog", "wolf", "saw", "nil"], {"kinds": named, "corpus": corpus}, aliases={"dogs": "dog"})


def test_contributions_match_hand_computation(vectors):
    explanation = vectors.explain("dogs", "wolf", top=2)
    assert (explanation.words, explanation.cosine) == (("dog", "wolf"), pytest.approx(12 / 15))
    assert [(part.part, part.share, part.predicted) for part in explanation.parts] == [
        ("kinds", pytest.approx(8 / 15), ()),
        ("corpus", pytest.approx(4 / 15), ("wolf",)),
    ]
    assert [(feature.feature, feature.values) for feature in explanation.features] == [
        ("Animal", (3, 3)),
        ("dimension 0", (2, 1)),
    ]
    assert (explanation.rest, explanation.unlisted) == (pytest.approx(1 / 15), 2)


@given(st.integers(0, 1000), st.none() | st.integers(0, 8))
def test_contributions_sum_to_cosine(seed, top):
    random = np.random.default_rng(seed)
    a, b = rows = random.normal(size=(2, 12)) * (random.random((2, 12)) < 0.7)
    explanation = Vectors("ab", {"x": csr_array(rows[:, :7]), "y": rows[:, 7:]}).explain("a", "b", top=top)
    cosine = pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-6)
    assert sum(part.share for part in explanation.parts) == cosine
    assert sum(feature.share for feature in explanation.features) + explanation.rest == cosine


def test_one_word_lists_its_strongest_features(vectors):
    explanation = vectors.explain("dog")
    assert (explanation.features[0].feature, explanation.features[0].share) == ("Animal", pytest.approx(9 / 15))
    assert explanation.cosine == pytest.approx(1)


def test_explain_lists_words_absent_from_part(vectors):
    assert vectors.explain("saw").parts[1].absent == ("saw",)


def test_zero_vector_has_no_contributions(vectors):
    explanation = vectors.explain("nil", "dog")
    assert (explanation.cosine, explanation.features) == (0, ())


def test_words_with_sorts_by_value(vectors):
    assert vectors.words_with("tame") == [("dog", 1), ("wolf", -1)]


def test_words_with_suggests_similar_feature(vectors):
    with pytest.raises(InvalidValueError, match="Did you mean 'Animal'") as caught:
        vectors.words_with("Animals")
    assert caught.value.parameter == "feature"


def test_words_with_rejects_vectors_without_features(vectors):
    with pytest.raises(InvalidValueError, match="no named features") as caught:
        vectors.part("corpus").words_with("Animal")
    assert caught.value.parameter == "feature"


def test_explain_rejects_unknown_word(vectors):
    with pytest.raises(UnknownWordError):
        vectors.explain("dog", "cat")


def test_explanation_converts_to_table(vectors):
    assert vectors.explain("dog", "wolf", top=1).to_polars().to_dicts() == [
        {
            "part": "kinds",
            "feature": "Animal",
            "label": None,
            "share": pytest.approx(9 / 15),
            "value": 3,
            "other_value": 3,
        }
    ]


def test_command_prints_explanation(vectors, tmp_path, cli):
    vectors.save(tmp_path / "v.lore")
    text = cli("explain", tmp_path / "v.lore", "dogs", "wolf").out
    assert "dogs stands for dog" in text
    assert "is 0.800" in text
    assert "predicted for wolf" in text
    assert "[b]Tool" in cli("explain", tmp_path / "v.lore", "saw").out


def test_command_prints_all_features_as_json(vectors, tmp_path, cli):
    vectors.save(tmp_path / "v.lore")
    explanation = json.loads(cli("explain", tmp_path / "v.lore", "dog", "wolf", "--json").out)
    assert sum(feature["share"] for feature in explanation["features"]) == pytest.approx(0.8)
