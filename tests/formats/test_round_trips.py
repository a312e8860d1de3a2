"""Words and values round-trip through each format or are rejected, and corrupt files raise `WordloreError`."""

import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

import wordlore
from wordlore import Part, Vectors, WordloreError

TARGETS = [
    *[(name, None) for name in ("v.lore", "v.txt", "v.vec", "v.bin", "v.csv", "v.tsv", "v.npy")],
    *[(name, None) for name in ("v.txt.gz", "v.vec.bz2", "v.bin.xz")],
    ("vectors.bin", "stanford"),
]
EDGE_CASE_WORDS = [
    "my name",
    "a\nb",
    "",
    " ",
    "route 66",
    "web 2.0",
    "3",
    "nan",
    "\ufeff",
    "<unk>",
    "=1+1",
    "'=1",
    '"',
    ",",
]
EDGE_CASE_WORDS += [
    "a,1",
    "word",
    "\ud800",
    "\u00a0",
    "\0",
    "a\rb",
    "a\tb",
    "x^",
    "BZh",
    "<html>",
    "{",
    "sep=;",
    "a;b|c",
]
WORDS = st.lists(
    st.sampled_from(EDGE_CASE_WORDS) | st.text(min_size=1, max_size=5), min_size=1, max_size=4, unique=True
)
NUMBERS = st.floats(width=32, allow_nan=False, allow_infinity=False)


def check_round_trip(vectors, path, to):
    try:
        vectors.save(path, to)
    except WordloreError as error:
        assert any(repr(word) in str(error) for word in vectors)
        assert not list(path.parent.iterdir())
        return False
    loaded = wordlore.load(path)
    assert loaded.index_to_key == vectors.index_to_key
    assert loaded.vectors.tobytes() == vectors.vectors.tobytes()
    return True


@pytest.mark.parametrize(("name", "to"), TARGETS)
@given(words=WORDS, data=st.data())
def test_arbitrary_vectors_round_trip(tmp_path_factory, name, to, words, data):
    values = data.draw(arrays(np.float32, (len(words), data.draw(st.integers(1, 4))), elements=NUMBERS))
    check_round_trip(Vectors(words, values), tmp_path_factory.mktemp("trip") / name, to)


@pytest.mark.parametrize(("name", "to"), TARGETS)
def test_edge_case_words_round_trip(tmp_path_factory, name, to):
    preserved_words = set()
    for word in EDGE_CASE_WORDS:
        for words in ([word], [word, "z"], ["z", word]):
            vectors = Vectors(words, np.arange(2 * len(words)).reshape(-1, 2))
            if check_round_trip(vectors, tmp_path_factory.mktemp("trip") / name, to):
                preserved_words.add(word)
    assert preserved_words >= {"3", "nan", "<unk>", "=1+1", '"', ",", "word", "<html>"}
    assert name != "v.lore" or preserved_words == set(EDGE_CASE_WORDS)


@pytest.mark.parametrize(("name", "to"), TARGETS)
def test_nan_is_rejected_and_existing_file_is_unchanged(tmp_path, name, to):
    Vectors(["a"], [[1, 2]]).save(tmp_path / name, to)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(WordloreError, match="'b' contains a NaN"):
        Vectors(["a", "b"], [[1, 2], [np.nan, 0]]).save(tmp_path / name, to)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@given(words=WORDS, data=st.data())
def test_binary_features_round_trip(tmp_path_factory, words, data):
    matrix = data.draw(arrays(bool, (len(words), 3)))
    matrix[0] = True
    path = tmp_path_factory.mktemp("trip") / "features.txt"
    try:
        Vectors(words, {"x": Part(csr_array(matrix), ["Emo.Fear", "noun,neutral", "é"])}).save(path, "features")
    except WordloreError as error:
        assert any(repr(word) in str(error) for word in words)
    else:
        loaded = wordlore.load(path)
        assert loaded.index_to_key == words
        np.testing.assert_array_equal(loaded.vectors.toarray(), matrix)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    vectors = Vectors(["the", "café", "of", "x"], np.random.default_rng(0).standard_normal((4, 3)))
    paths = {}
    for name, to in TARGETS:
        paths[name] = tmp_path_factory.mktemp("whole") / name
        vectors.save(paths[name], to)
    paths["v.zip"] = paths["v.vec"].with_name("v.zip")
    with zipfile.ZipFile(paths["v.zip"], "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(paths["v.vec"], "v.vec")
    return {name: (path, path.read_bytes()) for name, path in paths.items()}


def load_corrupt_file(path, content):
    # Unlink first, because a memory-mapped .lore file must not be modified.
    path.unlink()
    path.write_bytes(content)
    try:
        return wordlore.load(path)
    except WordloreError as error:
        assert path.name in str(error)
        return None


@pytest.mark.parametrize("name", [*dict(TARGETS), "v.zip"])
@settings(max_examples=100)
@given(data=st.data())
def test_corrupt_file_gives_finite_vectors_or_wordlore_error(files, name, data):
    path, original = files[name]
    start = data.draw(st.integers(0, len(original) - 1))
    inserted = data.draw(st.binary(max_size=3))
    end = start + data.draw(st.sampled_from([len(inserted), 0, 1, 7, len(original)]))
    vectors = load_corrupt_file(path, original[:start] + inserted + original[end:])
    assert vectors is None or vectors.is_sparse or np.isfinite(vectors.vectors).all()


@pytest.mark.parametrize("name", ["v.lore", "v.bin", "v.npy", "v.txt.gz", "v.vec.bz2", "v.bin.xz", "v.zip"])
def test_detects_truncation(files, name):
    path, original = files[name]
    for end in range(0, len(original) - 1, 1 + len(original) // 150):
        assert load_corrupt_file(path, original[:end]) is None, end
