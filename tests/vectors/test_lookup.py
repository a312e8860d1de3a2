"""One rule finds a word's row, in every command, task and integration."""

import json

import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import Part, Vectors
from wordlore.integrations import TextVectorizer, sentence_vectors, to_frame
from wordlore.tokenizer import Tokenizer
from wordlore.vectors import SourceLicense
from wordlore.vectors.morphological_neighbors import MorphologicalNeighbors

WORDS = ["Dog", "dog", "red_oak", "new york", "well-being", "Paris", "café", "don't", "run", "birch*", "bi*", "Zero"]


def build_vectors(words, **options):
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), 4)), **options)


@pytest.mark.parametrize(
    ("word", "how", "matched"),
    [
        ("Dog", "exact", "Dog"),
        ("DOG", "variant", "dog"),
        (" dog\u00a0", "variant", "dog"),
        ("ｄｏｇ", "variant", "dog"),
        ("paris", "variant", "Paris"),
        ("red oak", "variant", "red_oak"),
        ("Red  Oak", "variant", "red_oak"),
        ("New_York", "variant", "new york"),
        ("well being", "variant", "well-being"),
        ("CAFE\u0301", "variant", "café"),
        ("don’t", "variant", "don't"),
        ("ran", "alias", "run"),
        ("Ran", "alias", "run"),
        ("Birches", "prefix", "birch*"),
        ("birds", "prefix", "bi*"),
        ("cafe", "unknown", None),
        ("dog.", "unknown", None),
        ("", "unknown", None),
    ],
)
def test_lookup_reports_match_type(word, how, matched):
    vectors = build_vectors(WORDS, aliases={"ran": "run"}, prefixes={"birch": "birch*", "bi": "bi*"})
    matches = vectors.lookup([word])
    assert list(matches) == [(word, how, matched)]
    assert matches.rows.tolist() == [WORDS.index(matched) if matched else -1]
    assert (word in vectors) == (word in ("Dog", "ran"))


def test_matches_convert_to_table():
    assert build_vectors(["cat", "dog"]).lookup(["DOG", "emu"]).to_dict() == {
        "word": ["DOG", "emu"],
        "how": ["variant", "unknown"],
        "matched": ["dog", None],
        "row": [1, -1],
    }


def test_unprefixed_word_matches_first_language_with_it():
    vectors = build_vectors(
        ["en:chat", "fr:chat", "fr:pain", "en:go"], aliases={"en:pain": "en:go"}, languages=["en", "fr"]
    )
    matched_words = [match.matched for match in vectors.lookup(["chat", "fr:Chat", "pain", "fr:go"])]
    assert matched_words == ["en:chat", "fr:chat", "fr:pain", None]


@pytest.mark.parametrize(
    ("word", "options"),
    [("น้ำ", {}), ("ＰＣ", {}), ("Don’t", {}), ("İzmir", {}), ("soft\u00adly", {}), ("IŞIK", {"language": "tr"})],
)
def test_a_word_copied_from_the_corpus_is_found(cli, tmp_path, word, options):
    wordlore.train([f"one {word} two three"] * 9, output=tmp_path / "v.lore", dim=4, epochs=1, **options)
    code, out, err = cli("similar", tmp_path / "v.lore", word, "--json")
    assert (code, "guess" in err) == (0, False)
    assert {neighbor["word"] for neighbor in json.loads(out)} == {"one", "two", "three"}


def test_a_phrase_with_a_space_finds_its_underscore_everywhere(cli, tmp_path):
    vectors = build_vectors(["red_oak", "elm", "ash", "yew", "fir"])
    vectors.save(path := tmp_path / "v.lore")
    answers = []
    for oak in ("red_oak", "red oak"):
        (tmp_path / "pairs.tsv").write_text(f"{oak}\telm\t1\n{oak}\tash\t3\nyew\tfir\t2\n")
        (tmp_path / "questions.tsv").write_text(f"{oak}\telm\tash\tyew\nelm\tash\tyew\t{oak}\n")
        (tmp_path / "within.txt").write_text(f"{oak}\n")
        commands = [
            ["similar", path, oak],
            ["similar", path, "elm", "--within", tmp_path / "within.txt"],
            ["analogy", path, oak, "elm", "ash"],
            ["explain", path, oak, "elm"],
            ["evaluate", path, "--pairs", tmp_path / "pairs.tsv", "--analogies", tmp_path / "questions.tsv"],
        ]
        calls = [
            vectors.similarity(oak, "elm"),
            vectors.most_similar(oak),
            vectors.get_mean_vector([oak]).tolist(),
            sentence_vectors(vectors, [[oak]], guess=False).tolist(),
            TextVectorizer(vectors, guess=False).fit_transform([[oak]]).tolist(),
            to_frame(vectors, [oak], library="polars").row(0)[1:],
        ]
        answers.append([*(json.loads(cli(*command, "--json").out) for command in commands), *calls])
    assert answers[0] == answers[1]


@pytest.mark.parametrize("name", ["v.lore", "v.txt", "v.bin", "v.csv", "v.npy"])
def test_load_prefers_exact_word_to_variant(tmp_path, name):
    build_vectors(["Elm", "red_oak", "ash", "Paris", "elm"]).save(tmp_path / name)
    assert list(wordlore.load(tmp_path / name, words=["red oak", "paris", "elm"])) == ["red_oak", "Paris", "elm"]


@pytest.mark.parametrize("tagged", ["oak_NOUN", "/c/en/oak", "oak|NOUN", "oak-n", "oak.n.01", "/c/en/oak/n"])
def test_tagged_form_is_suggested_instead_of_guessed(cli, tmp_path, tagged):
    build_vectors(["oaks", "soak_VERB", "oak_tree", tagged]).save(tmp_path / "v.lore")
    code, _, err = cli("similar", tmp_path / "v.lore", "oak")
    assert (code, f"Did you mean {tagged!r}" in err) == (1, True)


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_a_row_of_zeros_is_not_covered(tmp_path, layout):
    vectors = Vectors(["a", "b", "c", "zero", "C"], layout([[1, 0], [1, 1], [0, 1], [0, 0], [0, 0]]))
    assert vectors.lookup(["zero", "C"]).rows.tolist() == [-1, 2]
    (tmp_path / "pairs.txt").write_text("a b 2\na c 1\nb c 3\na zero 4\n")
    assert wordlore.evaluate(vectors, pairs=tmp_path / "pairs.txt")[0].covered == 3
    assert sentence_vectors(vectors, "a zero").sum() == 1


def test_vocabulary_word_without_occurrences_gets_no_vector(tmp_path):
    (tmp_path / "vocab.txt").write_text("one 9\ntwo 9\nthree 9\nnever 5\n")
    vectors = wordlore.train(["one two three"] * 9, vocabulary=tmp_path / "vocab.txt", dim=4, epochs=1)
    assert vectors.lookup(["one", "never"]).covered.tolist() == [True, False]


def test_no_cosine_exceeds_1():
    rows = np.random.default_rng(0).normal(size=(200, 7))
    vectors = Vectors(map(str, range(400)), np.vstack([rows, rows]))
    cosine_lists = [
        vectors.cosines(range(200), range(200, 400)),
        [near[0][1] for near in vectors.most_similar_batch(list(vectors))],
        [vectors.most_similar(word, topn=None).max() for word in vectors],
        [vectors.explain(word, word).cosine for word in vectors],
    ]
    assert all(0.99999 < min(cosines) <= max(cosines) <= 1 for cosines in cosine_lists)


def test_attributes_survive_copies_and_files(tmp_path):
    state = {
        "tokenizer": Tokenizer("whitespace", phrases=("red oak",)),
        "sources": (SourceLicense("list", "me", "CC BY"),),
        "prefixes": {"birch": "birch*"},
        "languages": ("fr",),
    }
    part = Part(csr_array(np.eye(3)), list("xyz"), labels={"fr": ["un", "", "trois"]})
    vectors = Vectors(
        ["birch*", "oak", "elm"],
        {"a": part},
        morphological_neighbors=MorphologicalNeighbors(np.frombuffer(b"\noak\toaks\n", np.uint8)),
        **state,
    )
    vectors.record.clear()
    vectors.take([1, 0]).part("a").save(tmp_path / "v.lore")
    loaded = wordlore.load(tmp_path / "v.lore")
    for copy in (loaded, loaded.dense(1), wordlore.align(loaded.dense(2), loaded.dense(2))):
        assert {name: getattr(copy, name) for name in state} == state
    assert (loaded.explain("oak").borrowed, loaded.explain("birches").features[0].label) == ((("oaks",),), "un")


def test_missing_gensim_attribute_has_hint(run_with_gensim):
    def list_public_names():
        from gensim.models import KeyedVectors

        return [name for name in dir(KeyedVectors) if not name.startswith("_")]

    vectors = build_vectors(["a"])
    for name in ["wv", *(name for name in run_with_gensim(list_public_names) if not hasattr(vectors, name))]:
        with pytest.raises(AttributeError, match=" Use ") as caught:
            getattr(vectors, name)
        assert "to_gensim" not in str(caught.value)


def test_gensim_class_method_has_hint():
    with pytest.raises(AttributeError, match=r"wordlore\.load"):
        Vectors.load_word2vec_format("vectors.bin")
