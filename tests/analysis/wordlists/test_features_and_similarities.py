import csv
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from wordlore import InvalidValueError, Part, Vectors
from wordlore.analysis.wordlists import features, similarity, similarity_matrix
from wordlore.fusion import fuse
from wordlore.vectors import SourceLicense


@pytest.fixture
def vectors():
    emotion = csr_array(([1, 0.5, 1, 0], [0, 1, 1, 0], [0, 2, 3, 4, 4, 4]), shape=(5, 3))
    corpus = Part([[1, 0], [1, 1], [0, -2], [3, 4], [0, 0]], predicted=np.arange(5) == 1)
    parts = {"emotion": Part(emotion, ["Emo.Fear", "Emo.Joy", "Emo.Trust"]), "corpus": corpus}
    return Vectors(["dog", "run", "café", "=1+1", "ice_cream"], parts, aliases={"ran": "run"})


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_wide_table_distinguishes_absent_from_zero(vectors, tmp_path, cli):
    vectors.save(tmp_path / "v.lore")
    (tmp_path / "w.csv").write_text("Word;rt\nDog;1\nran;2\n;\nzzz;3\ncafé;4\n=1+1;5\nDog;6\n", encoding="utf-8-sig")
    outcome = cli("features", tmp_path / "v.lore", "--words", tmp_path / "w.csv", "-o", tmp_path / "o.csv")
    assert (outcome.code, outcome.out) == (0, "")
    assert "Unknown, 1 of 6: 'zzz'" in outcome.err
    assert (tmp_path / "o.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "word,match,matched_as,not_in,predicted,Emo.Fear,Emo.Joy,corpus_0,corpus_1",
        "Dog,variant,dog,,,1.0,0.5,1.0,0.0",
        "ran,lemma,run,,corpus,0,1.0,1.0,1.0",
        "zzz,unknown,,emotion corpus,,,,,",
        "café,exact,café,,,0,0,0.0,-2.0",
        "'=1+1,exact,'=1+1,emotion,,,,3.0,4.0",
        "Dog,variant,dog,,,1.0,0.5,1.0,0.0",
    ]


def test_long_table_has_row_for_word_without_features(vectors, tmp_path):
    features(vectors, ["dog", "café", "=1+1", "zzz"], parts=["emotion"], long=True).save(tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "word,match,matched_as,part,status,feature,value",
        "dog,exact,dog,emotion,listed,Emo.Fear,1.0",
        "dog,exact,dog,emotion,listed,Emo.Joy,0.5",
        "café,exact,café,emotion,listed,,0.0",
        "'=1+1,exact,'=1+1,emotion,absent,,",
        "zzz,unknown,,emotion,absent,,",
    ]


@pytest.mark.parametrize(
    ("min_words", "expected"), [(0, ["Fear", "Joy", "Trust"]), (1, ["Fear", "Joy"]), (2, ["Joy"]), (3, [])]
)
@pytest.mark.parametrize("long", [False, True])
def test_min_words_counts_distinct_rows(vectors, tmp_path, min_words, expected, long):
    table = features(vectors, ["dog", "Dog", "run", "ran"], parts=["emotion"], min_words=min_words, long=long)
    assert table.columns == [f"Emo.{name}" for name in expected]
    table.save(tmp_path / "o.csv")
    assert len({len(row) for row in read_rows(tmp_path / "o.csv")}) == 1


@given(st.integers(0, 2**32 - 1), st.booleans())
def test_saved_table_has_exact_values(tmp_path, seed, long):
    random = np.random.default_rng(seed)
    full = (random.normal(size=(6, 7)) * (random.random((6, 7)) < 0.4)).astype(np.float32)
    parts = {"s": Part(csr_array(full[:, :5]), list("abcde")), "d": Part(full[:, 5:], list("fg"))}
    rows = random.integers(0, 6, 8)
    table = features(Vectors(list("uvwxyz"), parts), ["uvwxyz"[row] for row in rows], min_words=0, long=long)
    table.save(tmp_path / "o.csv")
    frame = table.to_polars()
    assert pl.read_csv(tmp_path / "o.csv", schema=frame.schema).equals(frame)
    expected = np.hstack([np.where(b.any(axis=1)[:, None], b, np.nan) for b in (full[rows, :5], full[rows, 5:])])
    np.testing.assert_array_equal(table.to_numpy(), expected)
    if long:
        values = {(w, f): v for w, f, v in frame.select("word", "feature", "value").rows() if v}
        assert values == {("uvwxyz"[i], "abcdefg"[j]): full[i, j] for i in rows for j in np.flatnonzero(full[i])}


def test_default_min_words_fits_wide_table_in_spreadsheet(caplog):
    matrix = np.zeros((2, 20_000))
    matrix[0], matrix[1, :3] = 1, 1
    vectors = Vectors(["a", "b"], {"p": Part(csr_array(matrix), [f"f{i}" for i in range(20_000)])})
    assert features(vectors, ["a", "b"]).columns == ["f0", "f1", "f2"]
    assert "fewer than 2 words" in caplog.text
    assert len(features(vectors, ["a", "b"], long=True).columns) == 20_000
    assert len(features(vectors, ["a", "b"], min_words=1).columns) == 20_000


def test_save_writes_license_notice(vectors, tmp_path):
    vectors = vectors.replace(sources=[SourceLicense("toy", "the tests", "no redistribution")])
    features(vectors, ["dog"]).save(tmp_path / "o.csv")
    assert "no redistribution" in (tmp_path / "o.csv.NOTICE.txt").read_text()


def test_omits_padding_part_of_fused_vectors():
    random, words = np.random.default_rng(0), [f"w{i}" for i in range(300)]
    lexicon = Part(csr_array(random.random((300, 30)) < 0.2), [f"f{i}" for i in range(30)])
    fused = fuse(
        Vectors([*words[1:], "dog"], {"toy": lexicon}), Vectors([*words[1:], "sun"], random.normal(size=(300, 8)))
    )
    assert "unknown" in fused.parts
    assert list(features(fused, ["dog", "sun"]).parts) == [name for name in fused.parts if name != "unknown"]


def test_qualifies_ambiguous_feature_names():
    parts = {"a": Part(csr_array([[1, 1, 1]]), ["x", "y", "word"]), "b": Part(csr_array([[1]]), ["x"])}
    assert features(Vectors(["dog"], parts), ["dog"]).columns == ["a:x", "y", "a:word", "b:x"]


@pytest.mark.parametrize(
    ("word", "how", "matched"),
    [
        ("Dog", "exact", "Dog"),
        ("DOG", "variant", "dog"),
        ("paris", "variant", "Paris"),
        ("cafe\u0301", "variant", "café"),
        ("don’t", "variant", "don't"),
        ("Ice  Cream", "variant", "ice_cream"),
        ("DOGS", "lemma", "dog"),
        ("", "unknown", None),
    ],
)
def test_reports_match_type(word, how, matched):
    vectors = Vectors(["Dog", "dog", "Paris", "café", "don't", "ice_cream"], np.eye(6), aliases={"dogs": "dog"})
    assert similarity_matrix(vectors, [word]).matches[0] == (word, how, matched)


def test_cosines_match_scipy(vectors, tmp_path):
    words = ["dog", "ran", "café", "=1+1", "ice cream", "zzz"]
    expected = np.full((6, 6), np.nan)
    expected[:4, :4] = 1 - cdist(*[vectors.vectors.toarray()[:4]] * 2, "cosine")
    matrix = similarity_matrix(vectors, words)
    np.testing.assert_allclose(matrix.values, expected, atol=1e-6)
    pairs = similarity(vectors, [(a, b) for a in words for b in words])
    np.testing.assert_allclose(pairs.values, expected.ravel(), atol=1e-6)
    matrix.save(tmp_path / "m.csv")
    header, *rows = read_rows(tmp_path / "m.csv")
    assert header[1:] == [row[0] for row in rows] == ["dog", "ran", "café", "'=1+1", "ice cream", "zzz"]
    np.testing.assert_allclose([[float(cell or "nan") for cell in row[1:]] for row in rows], expected, atol=1e-6)


def test_rejects_too_many_words_for_matrix(vectors):
    with pytest.raises(InvalidValueError) as caught:
        similarity_matrix(vectors, ["dog"] * 20_000)
    assert caught.value.parameter == "words"


def test_matrix_data_frame_has_unique_column_names(vectors):
    frame = similarity_matrix(vectors, ["dog", "word", "dog"]).to_polars()
    assert frame.columns == ["word", "dog", "word_3", "dog_4"]
    assert frame.row(0) == ("dog", pytest.approx(1), None, pytest.approx(1))


def test_feature_table_saves_parquet(vectors, tmp_path):
    features(vectors, ["dog", "zzz"]).save(tmp_path / "o.parquet")
    assert pl.read_parquet(tmp_path / "o.parquet")["Emo.Joy"].to_list() == [0.5, None]


@pytest.fixture
def command(vectors, tmp_path):
    vectors.save(tmp_path / "v.lore")
    return ["similarity", tmp_path / "v.lore", "--part", "corpus"]


def test_command_prints_cosine_of_two_words(command, cli):
    assert cli(*command, "Dog", "=1+1").out == "0.6000\n"


def test_command_suggests_spelling_for_unknown_word(command, cli):
    outcome = cli(*command, "dog", "dogg")
    assert outcome.code == 1 and "'dog'" in outcome.err


def test_command_prints_matrix_of_three_words(command, cli):
    assert cli(*command, "dog", "ran", "zzz").out.splitlines()[1].split() == ["dog", "1.0000", "0.7071", "n/a"]


@pytest.mark.parametrize("flags", [[], ["--column", "prime", "--column", "target"]])
def test_command_prints_json_for_pairs(command, tmp_path, cli, flags):
    (tmp_path / "p.csv").write_text("set;prime;target\nx;dog;ran\ny;dog;zzz\n")
    rows = json.loads(cli(*command, "--pairs", tmp_path / "p.csv", *flags, "--json").out)
    assert [(row["similarity"], row["match2"]) for row in rows] == [(0.707107, "lemma"), (None, "unknown")]
    assert [(row["set"], row["word1"], row["word2"]) for row in rows] == [("x", "dog", "ran"), ("y", "dog", "zzz")]


def test_command_saves_pairs_without_header(command, tmp_path, cli):
    (tmp_path / "p.csv").write_text("dog,ran\ndog,zzz\n")
    assert cli(*command, "--pairs", tmp_path / "p.csv", "-o", tmp_path / "o.csv").code == 0
    assert [row[:3] for row in read_rows(tmp_path / "o.csv")[1:]] == [["dog", "ran", "0.707107"], ["dog", "zzz", ""]]


def test_command_rejects_single_word(command, cli):
    assert "two or more words" in cli(*command, "dog").err


def test_command_does_not_overwrite_word_list(vectors, tmp_path, cli):
    vectors.save(tmp_path / "v.lore")
    (tmp_path / "w.csv").write_text("dog\n")
    for command in ("features", "similarity"):
        outcome = cli(command, tmp_path / "v.lore", "--words", tmp_path / "w.csv", "-o", tmp_path / "w.csv")
        assert "also an input" in outcome.err
    assert (tmp_path / "w.csv").read_text() == "dog\n"


@pytest.fixture
def animals():
    return Vectors(["elephant", "giraffe", "Paris"], [[1, 0], [3, 4], [0, 1]])


def test_similarity_guesses_only_on_request(animals):
    assert np.isnan(similarity(animals, [("elephants", "giraffe")]).values[0])
    assert similarity(animals, [("elephants", "giraffe")], unknown="guess").values[0] == pytest.approx(0.6)


def test_feature_table_marks_guessed_words(animals):
    table = features(animals, ["elephants", "PARIS", "qqqq"], unknown="guess", min_words=0)
    assert table.matches == [
        ("elephants", "guess", "elephant"),
        ("PARIS", "variant", "Paris"),
        ("qqqq", "unknown", None),
    ]
    np.testing.assert_allclose(table.to_numpy(), [[1, 0], [0, 1], [np.nan, np.nan]], atol=1e-6)
    assert table.to_polars()["predicted"].to_list() == ["vectors", None, None]


def test_matrix_is_nan_if_no_word_can_be_guessed(animals):
    assert np.isnan(similarity_matrix(animals, ["qqqq", "zzzz"], unknown="guess").values).all()


def test_command_guesses_only_on_request(animals, tmp_path, cli):
    animals.save(tmp_path / "v.lore")
    assert cli("similarity", tmp_path / "v.lore", "elephants", "giraffe").code == 1
    outcome = cli("similarity", tmp_path / "v.lore", "elephants", "giraffe", "--unknown", "guess")
    assert (outcome.out, "Guessed" in outcome.err) == ("0.6000\n", True)
