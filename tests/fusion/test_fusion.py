import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import InvalidValueError, Part, Vectors
from wordlore.fusion import fuse
from wordlore.tokenizer import Tokenizer
from wordlore.vectors import SourceLicense


@pytest.fixture
def lexicon():
    part = Part(csr_array([[1, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]), ["Animal", "Tame", "Place"])
    sources = [SourceLicense("mine", "me", "research only")]
    aliases = {"dogs": "dog", "wolves": "wolf"}
    return Vectors(["dog", "wolf", "paris", "zoo"], {"kinds": part}, aliases=aliases, sources=sources)


@pytest.fixture
def corpus():
    rows = np.array([[30, 40], [4, 3], [3, 4.5], [-1, 0], [5, 5]])
    return Vectors(["dog", "wolf", "dogs", "Paris", "Lassie"], rows, counts=[9, 8, 7, 6, 5])


def to_dense(vectors):
    return vectors.vectors.toarray() if vectors.is_sparse else vectors.vectors


def test_plain_is_the_concatenation(lexicon, corpus):
    fused = fuse(lexicon, corpus, method="plain")
    assert dict(zip(fused, to_dense(fused).tolist(), strict=True)) == {
        "dog": [1, 1, 0, 30, 40],
        "wolf": [1, 0, 0, 4, 3],
        "paris": [0, 0, 1, 0, 0],
        "zoo": [1, 0, 1, 0, 0],
        "dogs": [1, 1, 0, 3, 4.5],
        "Paris": [0, 0, 0, -1, 0],
        "Lassie": [0, 0, 0, 5, 5],
    }


@pytest.mark.parametrize(("weights", "lexicon_weight"), [(None, 6 / 7), ([1, 3], 0.25), ([1, 0], 1)])
def test_the_weighted_cosine_is_a_weighted_mean(lexicon, corpus, weights, lexicon_weight):
    fused = fuse(lexicon, corpus, weights=weights)
    assert fused.similarity("dog", "wolf") == pytest.approx(lexicon_weight * 0.5**0.5 + (1 - lexicon_weight) * 0.96)
    np.testing.assert_allclose(fused.norms, 1, atol=1e-6)


def test_dense_inputs_split_one_weight(lexicon, corpus):
    assert fuse(lexicon, corpus, corpus).similarity("dog", "wolf") == pytest.approx(6 / 7 * 0.5**0.5 + 0.96 / 7)


def test_a_missing_word_is_estimated_from_its_forms():
    lexicon = Vectors(["cat", "dog", "oak"], Part(csr_array(np.eye(3)), list("abc")), aliases={"oaks": "oak"})
    corpus = Vectors(["cat", "dog", "oaks"], np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]]))
    alone = fuse(lexicon, corpus).part("side2")
    assert alone.similarity("oak", "oaks") > 0.95


def test_weighted_preserves_layouts_and_features(lexicon, corpus):
    fused = fuse(lexicon, corpus)
    assert (fused.parts["kinds"].is_sparse, fused.parts["vectors"].is_sparse) == (True, False)
    assert fused.parts["kinds"].features == ["Animal", "Tame", "Place"]


def test_weighted_matches_case_variants(lexicon, corpus):
    assert fuse(lexicon, corpus).similarity("paris", "Paris") == pytest.approx(1)


def test_weighted_merges_metadata(lexicon, corpus):
    fused = fuse(lexicon, corpus)
    assert fused.aliases == {"wolves": "wolf"}
    assert fused.counts.tolist() == [9, 8, 0, 0, 7, 6, 5]
    assert fused.sources == lexicon.sources != ()


def test_fuse_does_not_modify_inputs(lexicon, corpus):
    before = to_dense(lexicon).copy(), to_dense(corpus).copy()
    fuse(lexicon, corpus)
    assert np.array_equal(to_dense(lexicon), before[0])
    assert np.array_equal(to_dense(corpus), before[1])


def test_fusing_keeps_the_tokenizer_and_wildcards(lexicon, corpus):
    tokenizer = Tokenizer("whitespace", keep_case=True)
    fused = fuse(lexicon.replace(prefixes={"zoo": "zoo"}), corpus.replace(tokenizer=tokenizer))
    assert fused.tokenizer == tokenizer
    assert fused.lookup(["zookeeper"])[0].matched == "zoo"


def test_explain_marks_predicted_parts(lexicon, corpus):
    fused = fuse(lexicon, corpus)
    for vectors in (fused, fuse(fused, Vectors(fused, np.eye(len(fused))[:, :3] + 1, record={}))):
        marked = [part.predicted for part in vectors.explain("zoo", "Lassie").parts[:2]]
        assert marked == [("Lassie",), ("zoo",)]
    assert fused.most_similar("Lassie", topn=1)[0][0] in ("dog", "dogs", "wolf")


def sample_topic_rows(layout, random, topics):
    """Return noisy rows of words in 30 topics."""
    if layout == "dense":
        return 1 + 2 * random.normal(size=(30, 100))[topics] + 2 * random.normal(size=(len(topics), 100))
    probabilities = np.where(np.arange(900) // 30 == topics[:, None], 0.4, 0.006)
    return csr_array(random.random(probabilities.shape) < probabilities)


@pytest.mark.parametrize("layouts", ["sparse dense", "dense sparse", "dense dense", "sparse sparse"])
def test_predicted_words_have_comparable_similarities(layouts):
    random = np.random.default_rng(0)
    topics = random.integers(30, size=1500)
    first, second = (
        Vectors(map(str, range(1500)), sample_topic_rows(layout, random, topics)) for layout in layouts.split()
    )
    truth, fused = (to_dense(fuse(first, other, weights=[1, 1])) for other in (second, second.take(range(1200))))
    np.testing.assert_allclose(np.linalg.norm(fused, axis=1), 1, atol=1e-4)
    same = (topics[1200:, None] == topics) & (np.arange(1200, 1500)[:, None] != np.arange(1500))
    one_sided = np.arange(1500) >= 1200
    actual, expected, different = fused[1200:] @ fused.T, truth[1200:] @ truth.T, topics[1200:, None] != topics
    for others in (one_sided, ~one_sided):
        assert actual[different & others].mean() == pytest.approx(expected[different & others].mean(), abs=0.01)
        # An estimate is shrunk, which lowers the cosines of related words a little. Two estimates double the effect.
        assert 0.75 < actual[same & others].mean() / expected[same & others].mean() < 1.1


def test_rotated_input_is_recovered():
    random = np.random.default_rng(0)
    rows, rotation = random.normal(size=(200, 8)), np.linalg.qr(random.normal(size=(8, 8)))[0]
    first = Vectors(map(str, range(200)), rows)
    fused = fuse(first, Vectors(map(str, range(150)), rows[:150] @ rotation))
    assert (list(fused.parts), fused.vector_size) == (["side1", "side2"], 16)
    assert fused.similarity("170", "3") == pytest.approx(first.similarity("170", "3"), abs=0.005)


def test_mapping_names_parts(lexicon, corpus):
    fused = fuse({"a": corpus, "b": lexicon, "c": Vectors(["猫"], np.ones((1, 2)))})
    assert list(fused.parts) == ["a", "kinds", "c", "unknown"]


def test_disjoint_input_is_dissimilar_with_warning(lexicon, corpus, caplog):
    fused = fuse({"a": corpus, "b": lexicon, "c": Vectors(["猫"], np.ones((1, 2)))})
    assert fused.similarity("猫", "dog") == 0
    assert "c shares no word" in caplog.text


@pytest.mark.parametrize("method", ["plain", "weighted"])
def test_dense_at_full_rank_keeps_every_cosine(lexicon, corpus, method):
    matrix = to_dense(fuse(lexicon, corpus, method=method))
    reduced = fuse(lexicon, corpus, method=method, dense=min(matrix.shape)).vectors
    assert isinstance(reduced, np.ndarray)
    np.testing.assert_allclose(reduced @ reduced.T, matrix @ matrix.T, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        ["--weights", "1"],
        (["--weights", "a,b"]),
        (["--weights", "-1,2"]),
        (["--weights", "1,nan"]),
        (["--method", "sum"]),
        (["--dense", "99"]),
    ],
)
def test_command_rejects_invalid_option(lexicon, corpus, tmp_path, cli, options):
    lexicon.save(tmp_path / "a.lore")
    corpus.save(tmp_path / "b.vec")
    outcome = cli("fuse", tmp_path / "a.lore", tmp_path / "b.vec", "-o", tmp_path / "c.lore", *options)
    assert (outcome.code, options[0] in outcome.err) == (1, True)
    assert not (tmp_path / "c.lore").exists()


def test_rejects_single_input(lexicon):
    with pytest.raises(InvalidValueError) as caught:
        fuse(lexicon)
    assert caught.value.parameter == "vectors"


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("weights", [1]),
        ("weights", [-1, 2]),
        ("weights", [1, np.nan]),
        ("method", "sum"),
        ("dense", 99),
        ("language", "en"),
    ],
)
def test_rejects_invalid_argument(lexicon, corpus, parameter, value):
    with pytest.raises(InvalidValueError) as caught:
        fuse(lexicon, corpus, **{parameter: value})
    assert caught.value.parameter == parameter


def test_command_exports_dense_matrix_with_licenses(lexicon, corpus, tmp_path, cli):
    lexicon.save(tmp_path / "a.lore")
    corpus.save(tmp_path / "b.bin")
    outcome = cli("fuse", tmp_path / "a.lore", tmp_path / "b.bin", "--dense", 3, "-o", tmp_path / "c.vec")
    assert ["a", "0.857", "6", "1", "0"] in [line.split() for line in outcome.out.splitlines()]
    saved = wordlore.load(tmp_path / "c.vec")
    assert (saved.vector_size, "Lassie" in saved) == (3, True)
    assert saved.sources == lexicon.sources != ()
