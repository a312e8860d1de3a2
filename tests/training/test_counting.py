import bz2
import re
import struct
from collections import Counter, defaultdict
from fractions import Fraction

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import wordlore
from wordlore import InvalidValueError, WordloreError
from wordlore._io.container import Container
from wordlore._runtime import budget
from wordlore.training.cooccurrence.stripes import FIXED_POINT_ONE, CountRows, add_rows


def count_by_brute_force(lines, window, min_count):
    frequencies = Counter(word for line in lines for word in line)
    words = sorted((word for word in frequencies if frequencies[word] >= min_count), key=lambda w: (-frequencies[w], w))
    cells = defaultdict(Fraction)
    for line in lines:
        ids = [words.index(word) for word in line if word in words]
        for position, word in enumerate(ids):
            for distance in range(1, min(window, position) + 1):
                cells[word, ids[position - distance]] += Fraction(1, distance)
    left = np.zeros((len(words), len(words)))
    for cell, value in cells.items():
        left[cell] = value
    return words, left


def test_counts_match_the_papers_example():
    counts = wordlore.count(["i like basketball"], window=1, min_count=1)
    assert counts.words == ["basketball", "i", "like"]
    assert counts.left.toarray().tolist() == [[0, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert (counts.right.toarray() == counts.left.toarray().T).all()


@hypothesis.given(
    st.lists(st.lists(st.sampled_from("abcdefghij"), max_size=25), max_size=6),
    st.integers(1, 18),
    st.integers(1, 3),
    st.sampled_from([1, 2, 7, 1000]),
)
def test_counts_equal_a_brute_force_counter_for_any_shard_size(monkeypatch, lines, window, min_count, shard):
    monkeypatch.setattr(budget, "MAX_SHARD_TOKENS", shard)
    lines = [*lines, list("aaa")]
    words, left = count_by_brute_force(lines, window, min_count)
    one_side = wordlore.count(lines, model="concatenated", window=window, min_count=min_count)
    both_sides = wordlore.count(lines, model="symmetric", window=window, min_count=min_count)
    assert one_side.words == both_sides.words == words
    np.testing.assert_allclose(one_side.left.toarray(), left, rtol=1e-15)
    np.testing.assert_allclose(one_side.symmetric.toarray(), left + left.T, rtol=1e-15)
    np.testing.assert_allclose(both_sides.symmetric.toarray(), left + left.T, rtol=1e-15)


def test_a_matrix_of_several_stripes_is_in_the_order_of_its_words(topical_corpus):
    lines = [line.split() for line in topical_corpus.read_text().splitlines()]
    words, left = count_by_brute_force(lines, 2, 5)
    counts = wordlore.count(topical_corpus, model="asymmetric", window=2)
    assert counts.words == words
    np.testing.assert_array_equal(counts.left.toarray(), left)


def test_a_count_past_the_precision_of_float32_is_exact():
    counts = wordlore.count(["a " * (2**24 + 2)], model="asymmetric", window=1)
    assert counts.left[0, 0] == 2**24 + 1


def test_ids_whose_product_passes_32_bits_are_exact():
    words = [f"{index:06}" for index in range(70_000)]
    left = wordlore.count([words], model="asymmetric", window=1, min_count=1).left
    assert left.nnz == 69_999
    assert (left.diagonal(-1) == 1).all()


def test_adding_rows_is_exact_for_huge_counts():
    run = CountRows(np.array([0, 1]), np.array([0], np.int32), np.array([10**11 * FIXED_POINT_ONE + 1]))
    assert add_rows([run] * 5, 1).values.tolist() == [5 * (10**11 * FIXED_POINT_ONE + 1)]


def test_sum_of_partial_counts_equals_counts_of_the_corpus(tmp_path, topical_corpus, cli):
    lines = topical_corpus.read_text().splitlines()
    total = wordlore.count(topical_corpus, model="symmetric", output=tmp_path / "whole")
    for name, part in {"a": lines[:500], "b": lines[500:]}.items():
        wordlore.count(part, model="symmetric", vocabulary=tmp_path / "whole", output=tmp_path / name)
    assert cli("count", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "sum").code == 0
    added = wordlore.load_counts(tmp_path / "sum")
    assert (added.symmetric != total.symmetric).nnz == 0
    assert (added.word_counts == total.word_counts).all()
    parts = [wordlore.load_counts(tmp_path / name) for name in "ab"]
    options = {"dim": 8, "epochs": 2}
    assert (wordlore.train(parts, **options).vectors == wordlore.train(total, **options).vectors).all()


def count_text(text="a b a", **options):
    return wordlore.count([text], **{"model": "symmetric", "min_count": 1} | options)


def test_rejects_sum_of_counts_with_different_vocabularies():
    with pytest.raises(InvalidValueError) as caught:
        count_text() + count_text("a c a")
    assert caught.value.parameter == "vocabulary"


def test_rejects_sum_of_counts_with_different_windows():
    with pytest.raises(InvalidValueError, match="window 3"):
        count_text() + count_text(window=3)


@pytest.mark.parametrize(
    ("parameter", "value", "fact"), [("model", "concatenated", "model='concatenated'"), ("window", 4, "`window` 3")]
)
def test_rejects_option_that_conflicts_with_counts(parameter, value, fact):
    with pytest.raises(InvalidValueError, match=fact) as caught:
        wordlore.train(count_text(window=3), **{parameter: value})
    assert caught.value.parameter == parameter


def test_rejects_access_to_matrix_that_was_not_counted():
    with pytest.raises(InvalidValueError, match="not left"):
        _ = count_text().left


def test_rejects_corrupt_counts_file(tmp_path, topical_corpus):
    wordlore.count(topical_corpus, model="symmetric").save(tmp_path / "c")
    data = bytearray((tmp_path / "c").read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "broken").write_bytes(data)
    with pytest.raises(WordloreError, match=r"(?i)(corrupt|damaged).*broken|broken.*(corrupt|damaged)"):
        wordlore.train(tmp_path / "broken")


def test_stored_layout_is_unchanged(tmp_path):
    """A change here needs a new format version and a migration."""
    wordlore.count(["a b a"], model="asymmetric", window=2, min_count=1, output=tmp_path / "c")
    stored = Container(tmp_path / "c", "counts")
    assert stored.metadata["matrices"] == [{"name": "left", "window": 2, "symmetric": False, "thinning": 0}]
    arrays = [stored.read_array(f"left/0/{name}").tolist() for name in ("starts", "columns", "values")]
    assert arrays == [[0, 2, 3], [1, 0, 0], [12252240, 6126120, 12252240]]


def test_stanfords_records_hold_the_earlier_word_first_and_count_from_one(tmp_path):
    options = {"model": "asymmetric", "window": 2, "min_count": 1, "save_vocabulary": tmp_path / "vocab.txt"}
    wordlore.count(["b a a"], output=tmp_path / "c.bin", to="stanford", **options)
    assert (tmp_path / "vocab.txt").read_text() == "a 2\nb 1\n"
    assert sorted(struct.iter_unpack("<iid", (tmp_path / "c.bin").read_bytes())) == [(1, 1, 1.0), (2, 1, 1.5)]


@pytest.mark.parametrize("model", ["symmetric", "asymmetric"])
def test_shuffled_stanford_records_give_the_same_counts_and_pick_their_model(tmp_path, topical_corpus, model):
    records, vocabulary = tmp_path / "c.bin", tmp_path / "vocab.txt"
    wordlore.count(topical_corpus, model=model, output=records, to="stanford", save_vocabulary=vocabulary)
    np.random.default_rng(0).permutation(np.fromfile(records, "V16")).tofile(records)
    name = "symmetric" if model == "symmetric" else "left"
    read = wordlore.count(records, vocabulary=vocabulary).get_matrix(name)
    assert (read != wordlore.count(topical_corpus, model=model).get_matrix(name)).nnz == 0
    assert wordlore.train(records, vocabulary=vocabulary, dim=4, epochs=1).record["options"]["model"] == model


@pytest.fixture
def record_file(tmp_path):
    (tmp_path / "c.bin").write_bytes(struct.pack("<iid", 1, 3, 1.0))
    return tmp_path / "c.bin"


def test_stanford_records_require_vocabulary(record_file):
    with pytest.raises(InvalidValueError) as caught:
        wordlore.train(record_file)
    assert caught.value.parameter == "vocabulary"


def test_rejects_stanford_ids_outside_vocabulary(record_file, tmp_path):
    (tmp_path / "vocab.txt").write_text("a 5\nb 5\n")
    with pytest.raises(InvalidValueError, match="the 2 words") as caught:
        wordlore.train(record_file, vocabulary=tmp_path / "vocab.txt")
    assert caught.value.parameter == "vocabulary"


def test_wikipedia_has_the_cells_that_stanford_finds(data_directory, tmp_path):
    with bz2.open(data_directory / "enwiki-2015" / "AA.txt.bz2", "rt", encoding="utf-8") as lines:
        text = "\n".join(re.sub(r"[\W_]+", " ", line.lower()) for line in lines if not line.startswith("<"))
    (tmp_path / "wiki").write_text(text, encoding="utf-8")
    for model, cells in {"symmetric": {"symmetric": 61_759_053}, "asymmetric": {"left": 40_112_806}}.items():
        wordlore.count(tmp_path / "wiki", model=model, window=15, tokenizer="whitespace", output=tmp_path / "c")
        metadata = Container(tmp_path / "c", "counts").metadata
        assert (metadata["words"], metadata["cells"]) == (72_787, cells)
    (tmp_path / "c").unlink()


def test_counts_words_whose_ids_exceed_16_bits():
    words = [f"w{index:05}" for index in range(70_000)]
    counts = wordlore.count([words], model="asymmetric", window=1, min_count=1)
    left = counts.left.tocoo()
    assert counts.words == words
    assert (left.row.tolist(), left.col.tolist()) == (list(range(1, 70_000)), list(range(69_999)))
