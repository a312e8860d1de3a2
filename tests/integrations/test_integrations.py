import pickle
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from wordlore import InvalidTypeError, InvalidValueError, Part, Vectors
from wordlore.integrations import TextVectorizer, from_gensim, sentence_vectors, to_frame, to_torch
from wordlore.tokenizer import Tokenizer

WORDS = ["good", "bad", "film", "run"]
CORPUS = np.array([[3, 4], [3, 4], [0, 2], [1, 0]], np.float32)
TEXTS = ["Good film!", "a good, good run", "good", "It ran good", "bad film", "BAD run", "bad", "so bad a film"]
LABELS = [1, 1, 1, 1, 0, 0, 0, 0]


@pytest.fixture
def plain():
    return Vectors(WORDS, CORPUS.copy(), counts=[4, 3, 2, 1], aliases={"ran": "run"})


@pytest.fixture
def fused():
    lexicon = Part(csr_array([[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 2]]), ["Pol.Pos", "Pol.Neg", "Motion"])
    return Vectors(WORDS, {"corpus": CORPUS, "lexicon": lexicon}, aliases={"ran": "run"})


def test_gensim_round_trip(plain, tmp_path, run_with_gensim):
    def convert_vectors(vectors, path):
        from gensim.models import KeyedVectors

        from wordlore.integrations import from_gensim, to_gensim

        keyed = to_gensim(vectors)
        answers = keyed.most_similar("film", topn=1)[0][1], keyed["ran"].tolist(), keyed.get_vecattr("bad", "count")
        keyed.save_word2vec_format(path)
        keyed.unit_normalize_all()
        keyed.add_vectors(["new"], [[1, 1]])
        return answers, vectors, from_gensim(KeyedVectors.load_word2vec_format(path))

    answers, original, restored = run_with_gensim(convert_vectors, plain, tmp_path / "v.vec")
    assert answers == (pytest.approx(0.8), [1, 0], 3)
    assert (len(original), original.vectors.tolist()) == (4, CORPUS.tolist())
    assert (list(restored), restored.vectors[:4].tolist()) == ([*WORDS, "ran"], CORPUS.tolist())


def test_an_embedding_follows_the_users_vocabulary(plain):
    torch = pytest.importorskip("torch")
    layer, ids, missing = to_torch(plain, ["Film", "<pad>", "zebra", "ran"])
    assert (ids, missing) == ({"Film": 0, "<pad>": 1, "zebra": 2, "ran": 3, "<unk>": 4}, ["zebra"])
    assert layer(torch.arange(5)).tolist() == [[0, 2], [0, 0], [0.5, 1], [1, 0], [0.5, 1]]
    assert (layer.padding_idx, layer.weight.requires_grad) == (1, False)


def test_embedding_preserves_ids_of_mapping(plain):
    pytest.importorskip("torch")
    layer, ids, _ = to_torch(plain, {"good": 3, "[PAD]": 0}, padding="[PAD]", unknown=None)
    assert (layer.weight.tolist(), ids) == ([[0, 0], [0, 0], [0, 0], [3, 4]], {"good": 3, "[PAD]": 0})


def test_embedding_has_all_words_by_default(plain):
    pytest.importorskip("torch")
    assert list(to_torch(plain).ids) == [*WORDS, "ran", "<pad>", "<unk>"]


def test_training_modifies_neither_padding_nor_vectors(plain):
    torch = pytest.importorskip("torch")
    layer, ids, _ = to_torch(plain, [*WORDS, "x", "y"], freeze=False)
    assert not torch.equal(layer.weight[ids["x"]], layer.weight[ids["y"]])
    layer(torch.tensor([0, ids["<pad>"]])).sum().backward()
    torch.optim.SGD(layer.parameters(), 1).step()
    assert (layer.weight[0].tolist(), layer.weight[ids["<pad>"]].tolist()) == ([2, 3], [0, 0])
    np.testing.assert_array_equal(plain.vectors, CORPUS)


@pytest.mark.parametrize(
    ("vocabulary", "error"),
    [
        ({"good", "bad"}, InvalidTypeError),
        (["good", "good"], InvalidValueError),
        ({"good": 1, "bad": 1}, InvalidValueError),
        ({0: "good"}, InvalidTypeError),
        (["x"], InvalidValueError),
    ],
)
def test_to_torch_rejects_invalid_vocabulary(plain, vocabulary, error):
    pytest.importorskip("torch")
    with pytest.raises(error) as caught:
        to_torch(plain, vocabulary)
    assert caught.value.parameter == "vocabulary"


def test_from_gensim_rejects_other_object(plain):
    with pytest.raises(InvalidTypeError) as caught:
        from_gensim(plain)
    assert caught.value.parameter == "keyed"


def test_accepts_vector_path(plain, tmp_path):
    plain.save(path := tmp_path / "v.lore")
    assert sentence_vectors(path, "film").tolist() == [0, 1]
    assert to_frame(path, "film", library="polars").rows() == [("film", 0, 2)]


@pytest.mark.parametrize(
    ("parameter", "value", "error"), [("weighting", "tfidf", InvalidValueError), ("guess", "no", InvalidTypeError)]
)
def test_vectorizer_validates_parameters_in_fit(plain, parameter, value, error):
    with pytest.raises(error) as caught:
        TextVectorizer(plain).set_params(**{parameter: value}).fit(TEXTS)
    assert caught.value.parameter == parameter


def test_polars_frame_omits_unused_features(fused):
    assert to_frame(fused, ["ran", "bad"], library="polars").to_dict(as_series=False) == {
        "word": ["ran", "bad"],
        "corpus_0": [1, 3],
        "corpus_1": [0, 4],
        "Pol.Neg": [0, 1],
        "Motion": [2, 0],
    }


def test_pandas_frame_is_indexed_by_word(plain):
    pytest.importorskip("pandas")
    frame = to_frame(plain)
    assert (list(frame.index), frame.loc["film"].to_dict()) == ([*WORDS, "ran"], {"vectors_0": 0, "vectors_1": 2})


def test_rejects_oversized_dense_copy():
    with pytest.raises(InvalidValueError, match=r"2\.0 GB.*dense\(300\)") as caught:
        to_frame(Vectors(map(str, range(5000)), csr_array((5000, 100_000))), library="polars")
    assert caught.value.parameter == "vectors"


def test_sentence_vectors_are_word_means(plain, fused):
    texts = ["Good film, unheard of!", ["ran", "film"], "", "unheard"]
    np.testing.assert_allclose(sentence_vectors(plain, texts), [[0.3, 0.9], [0.5, 0.5], [0, 0], [0, 0]], atol=1e-6)
    np.testing.assert_allclose(sentence_vectors(plain, "good film", pre_normalize=False), [1.5, 3])
    np.testing.assert_allclose(sentence_vectors(plain, "run film", post_normalize=True), [0.5**0.5] * 2, atol=1e-6)
    assert sentence_vectors(fused, ["ran bad"], pre_normalize=False).toarray().tolist() == [[2, 2, 0, 0.5, 1]]
    np.testing.assert_allclose(sentence_vectors(plain, texts * 4000)[-4:], sentence_vectors(plain, texts), atol=1e-6)


def test_sentence_vectors_reports_position_of_missing_text(plain):
    with pytest.raises(InvalidTypeError, match="2 is nan") as caught:
        sentence_vectors(plain, ["good", float("nan")])
    assert caught.value.parameter == "texts"


def test_texts_are_split_as_in_training():
    vectors = Vectors(["c++", "c"], np.eye(2), tokenizer=Tokenizer("whitespace"))
    assert sentence_vectors(vectors, "C++").tolist() == [1, 0]
    vectors = Vectors(["new", "york", "new_york"], np.eye(3), tokenizer=Tokenizer(phrases=("new york",)))
    assert sentence_vectors(vectors, "New York").tolist() == [0, 0, 1]


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_a_typo_counts_as_its_word_unless_guessing_is_off(layout):
    vectors = Vectors(["payment", "refund", "card"], layout(np.eye(3)))
    clean, typed = ["payment refund", "payment card", "12345"], ["paymnet refund", "payments card", "12345"]
    for convert in (partial(sentence_vectors, vectors), TextVectorizer(vectors, weighting="idf").fit(clean).transform):
        assert abs(convert(typed) - convert(clean)).max() < 1e-6
    assert sentence_vectors(vectors, typed, guess=False).sum(axis=0).tolist() == [0, 1, 1]


def test_grid_search_selects_informative_part(fused):
    pipeline = make_pipeline(TextVectorizer(fused), LogisticRegression(alpha=0.01))
    grid = {"textvectorizer__parts": ["corpus", ["lexicon"]], "textvectorizer__weighting": ["uniform", "idf"]}
    best = pickle.loads(pickle.dumps(GridSearchCV(pipeline, grid, cv=2).fit(TEXTS, LABELS).best_estimator_))
    assert best.predict(["a bad run", "good film"]).tolist() == [0, 1]
    assert best[:-1].get_feature_names_out()[best[-1].coef_.argmax()] == "Pol.Pos"
    assert clone(pipeline)[0].vectors is fused


def test_idf_weights_match_scikit_learn(tmp_path):
    Vectors(WORDS, np.eye(4)).save(tmp_path / "v.txt")
    vectorizer = TextVectorizer(tmp_path / "v.txt", weighting="idf", guess=False)
    with pytest.raises(NotFittedError):
        vectorizer.transform(TEXTS)
    expected = TfidfVectorizer(vocabulary=WORDS, norm="l1").fit_transform(TEXTS).toarray()
    np.testing.assert_allclose(vectorizer.fit_transform(iter(TEXTS)), expected, atol=1e-6)
    np.testing.assert_allclose(clone(vectorizer).fit(TEXTS).transform(TEXTS), expected, atol=1e-6)


def test_vectorizer_works_in_column_transformer(plain):
    frame = pytest.importorskip("pandas").DataFrame({"text": TEXTS})
    columns = ColumnTransformer([("v", TextVectorizer(plain), "text")]).set_output(transform="pandas")
    assert list(columns.fit_transform(frame).columns) == ["v__vectors_0", "v__vectors_1"]


def test_vectorizer_rejects_data_frame(plain):
    frame = pytest.importorskip("pandas").DataFrame({"text": TEXTS})
    with pytest.raises(InvalidTypeError) as caught:
        TextVectorizer(plain).fit_transform(frame)
    assert caught.value.parameter == "X"
