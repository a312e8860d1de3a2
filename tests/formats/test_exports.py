"""Each export format, read without wordlore and, if it is installed, by the library that the format is for."""

import csv
import json
import struct
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import InvalidValueError, Part, Vectors, WordloreError
from wordlore.formats import resolve_output_format
from wordlore.formats.stanford import read_vocabulary, write_vocabulary
from wordlore.tokenizer import Tokenizer, tokenize
from wordlore.vectors import SourceLicense

WORDS = ["the", "café", "don't", "run", "οδός", "किताब"]
VALUES = np.random.default_rng(0).standard_normal((6, 4)).astype(np.float32)
SPELLINGS, ROWS = [*WORDS, "ran"], VALUES[[0, 1, 2, 3, 4, 5, 3]]
SOURCES = [{"name": "nrc-emotion", "made_by": "Mohammad & Turney", "terms": "non-commercial; no redistribution"}]
NOTICE_TARGETS = [("v.txt.gz", None), ("v.npy", None), ("model", "sentence-transformers")]


@pytest.fixture
def vectors():
    parts = {"left": VALUES[:, :3], "right": VALUES[:, 3:]}
    return Vectors(WORDS, parts, counts=[60, 50, 40, 30, 20, 10], aliases={"ran": "run"})


@pytest.mark.parametrize(
    ("name", "options"), [("v.txt", {"no_header": True}), ("v.vec.gz", {}), ("V.BIN", {"binary": True})]
)
def test_gensim_reads_exports(vectors, tmp_path, name, options, load_with_gensim):
    vectors.save(tmp_path / name)
    words, values = load_with_gensim(tmp_path / name, **options)
    assert words == SPELLINGS
    np.testing.assert_array_equal(values, ROWS)


def test_npy_has_matrix_and_word_list(vectors, tmp_path):
    vectors.save(tmp_path / "v.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), ROWS)
    assert (tmp_path / "v.npy.words.txt").read_text(encoding="utf-8").splitlines() == SPELLINGS


def test_csv_has_named_columns_and_escaped_words(tmp_path):
    parts = {"corpus": [[1], [2]], "lexicon": Part(csr_array([[0, 1], [0.5, 0]]), ["Emo.Fear", "noun,neutral"])}
    Vectors(["=1+1", 'a"b'], parts).save(tmp_path / "v.csv")
    with (tmp_path / "v.csv").open(encoding="utf-8-sig", newline="") as text:
        assert list(csv.reader(text)) == [
            ["word", "corpus_0", "Emo.Fear", "noun,neutral"],
            ["'=1+1", "1.0", "0.0", "1.0"],
            ['a"b', "2.0", "0.5", "0.0"],
        ]


@pytest.fixture
def stanford_parameters(tmp_path):
    parameters = np.random.default_rng(1).standard_normal((6, 4))
    parameters.tofile(tmp_path / "vectors.bin")
    (tmp_path / "vocab.txt").write_text("the 9\nof 5\n66 1\n")
    return parameters


def test_stanford_loads_word_plus_context_rows(stanford_parameters, tmp_path):
    loaded = wordlore.load(tmp_path / "vectors.bin")
    assert (list(loaded), loaded.counts.tolist()) == (["the", "of", "66"], [9, 5, 1])
    np.testing.assert_allclose(loaded.vectors, stanford_parameters[:3, :3] + stanford_parameters[3:, :3], atol=1e-6)


def test_stanford_requires_vocabulary(stanford_parameters, tmp_path):
    (tmp_path / "vocab.txt").unlink()
    with pytest.raises(WordloreError, match=r"vocab\.txt in the same directory"):
        wordlore.load(tmp_path / "vectors.bin")


def test_stanford_rejects_mismatched_vocabulary(stanford_parameters, tmp_path):
    (tmp_path / "other.txt").write_text("a 1\nb 1\nc 1\nd 1\ne 1\n")
    with pytest.raises(WordloreError, match="5 words") as caught:
        wordlore.load(tmp_path / "vectors.bin", vocab=tmp_path / "other.txt")
    assert caught.value.parameter == "vocab"


@pytest.mark.parametrize(("name", "message"), [("vocab.txt", "is a vocabulary"), ("cooccurrence.bin", "doesn't match")])
def test_rejects_other_stanford_files(stanford_parameters, tmp_path, name, message):
    (tmp_path / "cooccurrence.bin").write_bytes(struct.pack("<iid", 1, 2, 0.5) * 12)
    with pytest.raises(WordloreError, match=message):
        wordlore.load(tmp_path / name)


def test_stanford_export_has_parameters_and_vocabulary(vectors, tmp_path):
    vectors.save(tmp_path / "vectors.bin", "stanford")
    words, contexts = np.fromfile(tmp_path / "vectors.bin").reshape(2, 7, 5)
    np.testing.assert_array_equal((words + contexts)[:, :4], ROWS)
    assert (tmp_path / "vocab.txt").read_text(encoding="utf-8").startswith("the 60\ncafé 50\n")


def test_stanford_export_keeps_existing_vocabulary(vectors, tmp_path):
    vectors.save(tmp_path / "vectors.bin", "stanford")
    vocabulary = (tmp_path / "vocab.txt").read_text(encoding="utf-8")
    Vectors(["x"], [[1, 2]]).save(tmp_path / "other.bin", "stanford")
    assert (tmp_path / "vocab.txt").read_text(encoding="utf-8") == vocabulary
    assert list(wordlore.load(tmp_path / "other.bin")) == ["x"]


def test_vocabulary_round_trips(tmp_path):
    write_vocabulary(tmp_path / "vocab.txt", ["the", "a\u00a0b"], [2**40, 1])
    words, counts = read_vocabulary(tmp_path / "vocab.txt")
    assert (words, counts.tolist()) == (["the", "a\u00a0b"], [2**40, 1])


def test_write_vocabulary_rejects_spaces(tmp_path):
    with pytest.raises(WordloreError, match="'a b'"):
        write_vocabulary(tmp_path / "vocab.txt", ["a b"], [1])


@pytest.mark.parametrize(
    ("content", "message"), [("a 1\nb\n", "line 2"), ("a 1\na 2\n", "line 2: 'a' is listed twice"), ("", "no words")]
)
def test_read_vocabulary_rejects_malformed_file(tmp_path, content, message):
    (tmp_path / "vocab.txt").write_text(content)
    with pytest.raises(WordloreError, match=message):
        read_vocabulary(tmp_path / "vocab.txt")


def test_projector_export_has_tensors_and_metadata(vectors, tmp_path):
    vectors.save(tmp_path / "log", "projector")
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "log/tensors.tsv", np.float32, delimiter="\t"), VALUES)
    assert (tmp_path / "log/metadata.tsv").read_text(encoding="utf-8").startswith("word\tcount\nthe\t60\n")


def test_projector_export_replaces_only_its_files(vectors, tmp_path):
    vectors.save(tmp_path / "log", "projector")
    (tmp_path / "log/events").write_text("kept")
    Vectors(["a", "b"], np.eye(2)).save(tmp_path / "log", "projector")
    assert (tmp_path / "log/metadata.tsv").read_text() == "a\nb\n"
    assert len(list((tmp_path / "log").iterdir())) == 4


def test_tensorboard_serves_projector_export(vectors, tmp_path):
    plugin = pytest.importorskip("tensorboard.plugins.projector.projector_plugin")
    from tensorboard.plugins.base_plugin import TBContext
    from werkzeug.test import Client

    vectors.save(tmp_path / "log", "projector")
    routes = plugin.ProjectorPlugin(TBContext(logdir=str(tmp_path / "log"))).get_plugin_apps()
    tensor, metadata = (Client(routes[route]).get("/?run=.&name=words").data for route in ("/tensor", "/metadata"))
    assert tensor == VALUES.tobytes()
    assert [line.split("\t")[0] for line in metadata.decode().splitlines()[1:]] == WORDS


def test_spacy_imports_export(vectors, tmp_path):
    spacy = pytest.importorskip("spacy")
    vectors.save(tmp_path / "v.txt.gz", "spacy")
    command = [sys.executable, "-m", "spacy", "init", "vectors", "xx", tmp_path / "v.txt.gz", tmp_path / "model"]
    subprocess.run(command, check=True, capture_output=True)
    vocabulary = spacy.load(tmp_path / "model").vocab
    np.testing.assert_array_equal([vocabulary[word].vector for word in SPELLINGS], ROWS)


def test_static_embedding_has_weights_and_vocabulary(vectors, tmp_path):
    vectors.save(tmp_path / "model", "sentence-transformers")
    raw = (tmp_path / "model/model.safetensors").read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    entry = json.loads(raw[8:start])["embedding.weight"]
    assert entry == {"dtype": "F32", "shape": [8, 4], "data_offsets": [0, len(raw) - start]}
    assert raw[start:] == ROWS.tobytes() + bytes(16)
    model = json.loads((tmp_path / "model/tokenizer.json").read_bytes())["model"]
    assert list(model["vocab"].items()) == list(zip([*SPELLINGS, model["unk_token"]], range(8), strict=True))


def test_sentence_transformers_matches_mean_vectors(vectors, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    library = pytest.importorskip("sentence_transformers")
    vectors.save(tmp_path / "model", "sentence-transformers")
    texts = ["The CAFE\u0301 ran.", "Don’t run, ΟΔΌΣ!", "किताब (the)"]
    *encoded, with_unknown_word = library.SentenceTransformer(str(tmp_path / "model")).encode([*texts, "run unheard"])
    np.testing.assert_allclose(encoded, [vectors[tokenize(text)].mean(axis=0) for text in texts], atol=1e-6)
    np.testing.assert_allclose(with_unknown_word, vectors["run"] / 2, atol=1e-6)


@pytest.mark.parametrize(("name", "to"), NOTICE_TARGETS)
def test_license_notice_round_trips(vectors, tmp_path, name, to):
    notice = tmp_path / ("model/NOTICE.txt" if to else f"{name}.NOTICE.txt")
    vectors = vectors.replace(sources=[SourceLicense(**SOURCES[0])])
    vectors.save(tmp_path / name, to)
    assert all(value in notice.read_text() for value in SOURCES[0].values())
    assert to or wordlore.load(tmp_path / name).sources == (SourceLicense(**SOURCES[0]),)


@pytest.mark.parametrize(("name", "to"), NOTICE_TARGETS)
def test_export_without_sources_removes_stale_notice(vectors, tmp_path, name, to):
    vectors.replace(sources=[SourceLicense(**SOURCES[0])]).save(tmp_path / name, to)
    (notice,) = tmp_path.rglob("*NOTICE.txt")
    Vectors(["a"], [[1]]).save(tmp_path / name, to)
    assert not notice.exists()


def test_sparse_export_logs_its_size(tmp_path, caplog):
    matrix = csr_array(([1, -0.25, 3], ([0, 0, 2], [0, 19_999, 7])), shape=(3, 20_000), dtype=np.float32)
    Vectors("abc", matrix).save(tmp_path / "v.txt")
    assert "240.0 kB" in caplog.text
    assert "Vectors.dense" in caplog.text
    assert (tmp_path / "v.txt").stat().st_size == pytest.approx(240_000, rel=0.01)
    assert (wordlore.load(tmp_path / "v.txt").vectors != matrix).nnz == 0


def test_large_sparse_export_requires_force(tmp_path):
    with pytest.raises(InvalidValueError, match=r"2\.0 GB.*Vectors\.dense") as caught:
        Vectors(map(str, range(1000)), csr_array((1000, 500_000))).save(tmp_path / "huge.txt")
    assert caught.value.parameter == "force"
    assert not (tmp_path / "huge.txt").exists()


def test_features_format_rejects_weights(tmp_path):
    with pytest.raises(WordloreError, match="0 or 1"):
        Vectors(["a"], {"x": Part(csr_array([[0.5]]), ["F"])}).save(tmp_path / "f.txt", "features")


@pytest.mark.parametrize(("word", "to"), [("0;", "glove"), ("a,1", "features")])
def test_rejects_word_that_makes_file_load_as_table(tmp_path, word, to):
    vectors = Vectors([word], {"x": Part(csr_array([[1]]), ["F"])})
    with pytest.raises(WordloreError, match=repr(word)):
        vectors.save(tmp_path / "v.txt", to)
    assert not list(tmp_path.iterdir())


def test_word2vec_binary_rejects_spaces(tmp_path):
    with pytest.raises(WordloreError, match=r"'new york'.*underscores=True"):
        Vectors(["new york", "b"], np.eye(2)).save(tmp_path / "v.bin")


def test_underscores_replace_spaces(tmp_path):
    vectors = Vectors(["new york", "b"], np.eye(2), aliases={"big apple": "new york"})
    vectors.save(tmp_path / "v.bin", underscores=True)
    assert list(wordlore.load(tmp_path / "v.bin")) == ["new_york", "b", "big_apple"]


def test_underscores_reject_colliding_words(tmp_path):
    with pytest.raises(InvalidValueError, match="'a b' and 'a_b'") as caught:
        Vectors(["a b", "a_b"], np.eye(2)).save(tmp_path / "v.bin", underscores=True)
    assert caught.value.parameter == "underscores"


@pytest.mark.parametrize(
    ("name", "to", "parameter"),
    [
        ("v.xyz", None, "path"),
        ("v.txt", "onnx", "to"),
        ("v.lore.gz", None, "path"),
        ("v.zip", "glove", "path"),
        ("in.txt", "projector", "path"),
    ],
)
def test_rejects_invalid_output_format(tmp_path, name, to, parameter):
    (tmp_path / "in.txt").touch()
    with pytest.raises(InvalidValueError) as caught:
        resolve_output_format(tmp_path / name, to=to)
    assert caught.value.parameter == parameter


@pytest.mark.parametrize(("name", "message"), [("absent/v.txt", "Can't write"), ("in.txt", "also an input")])
def test_rejects_unwritable_output(tmp_path, name, message):
    (tmp_path / "in.txt").touch()
    with pytest.raises(WordloreError, match=message):
        resolve_output_format(tmp_path / name, [tmp_path / "in.txt"])


def test_sentence_transformers_matches_phrases(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    library = pytest.importorskip("sentence_transformers")
    tokenizer = Tokenizer(phrases=("new york", "new york times"))
    vectors = Vectors(["new", "york", "times", "yorker", "new_york", "new_york_times"], VALUES, tokenizer=tokenizer)
    vectors.save(tmp_path / "model", "sentence-transformers")
    texts = ["New York, New York Times", "new yorker times", "york new york"]
    encoded = library.SentenceTransformer(str(tmp_path / "model")).encode(texts)
    np.testing.assert_allclose(encoded, [vectors[tokenizer(text)].mean(axis=0) for text in texts], atol=1e-6)
