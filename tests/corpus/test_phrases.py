"""Joining phrases from a list, and detecting them."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordlore
from wordlore._io.storage import ArrayStore, SpillPolicy
from wordlore._runtime.parallel import open_thread_pool
from wordlore.corpus.chunks import make_chunk
from wordlore.corpus.collocations import find_phrases
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.corpus.workspace import Workspace
from wordlore.integrations.texts import sentence_vectors
from wordlore.tokenizer import Tokenizer

EXPECTED_PHRASES = ["new york city", "new york", "statue of liberty", "eglin air force base", "social security"]


@pytest.fixture(scope="module")
def lines():
    random = np.random.default_rng(0)
    segments = [
        "of",
        "the",
        "of the",
        "new",
        "city",
        "york",
        *EXPECTED_PHRASES,
        *(f"w{number}" for number in range(600)),
    ]
    weights = np.array([60, 80, 20, 1, 1, 0.02, 0.5, 0.5, 0.5, 0.3, 0.5, *[1] * 600])
    return [" ".join(line) for line in random.choice(segments, (2000, 20), p=weights / weights.sum())]


def test_joins_leftmost_longest_phrase():
    tokenizer = Tokenizer(phrases=("a b", "a b c d", "b c"))
    assert tokenizer("a b c. A B C D, b c a") == ["a_b", "c", "a_b_c_d", "b_c", "a"]


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "é", "a_b"]), max_size=12).map(" ".join), max_size=5),
    st.lists(st.lists(st.sampled_from("abéz"), min_size=2, max_size=5).map(" ".join), min_size=1, max_size=6),
)
def test_reader_matches_tokenizer_phrases(count_words, texts, phrases):
    tokenizer, texts = Tokenizer(phrases=tuple(phrases)), [*texts, "x y"]
    assert count_words(texts, phrases=phrases) == Counter(token for text in texts for token in tokenizer(text))


def test_phrase_does_not_cross_boundary(count_words):
    assert count_words(["in new\nyork now"], phrases=["new york"]) == {"in": 1, "new": 1, "york": 1, "now": 1}


@pytest.fixture
def vector_path(lines, write_file, cli, tmp_path):
    """The file of vectors that were trained with a phrase list."""
    corpus = write_file("a.txt", "\n".join(lines))
    phrases = write_file("p.txt", "\ufeffSocial Security\r\n\r\nnew_york\r\n")
    assert cli("train", corpus, "-o", tmp_path / "v.lore", "--phrases", phrases, "--dim", 8, "--epochs", 1).code == 0
    return tmp_path / "v.lore"


def test_vectors_store_phrases_without_their_path(vector_path):
    vectors = wordlore.load(vector_path)
    assert set(vectors.tokenizer.phrases) == {"social security", "new york"}
    assert str(vector_path.parent) not in str(vectors.record)


def test_query_accepts_phrase_with_space(vector_path, cli):
    assert cli("similar", vector_path, "social security").code == 0


def test_sentence_vectors_join_phrases(vector_path):
    vectors = wordlore.load(vector_path)
    mean = sentence_vectors(vectors, "Social Security", pre_normalize=False)
    np.testing.assert_allclose(mean, vectors["social_security"])


def test_second_corpus_inherits_phrases_from_counts(lines, tmp_path):
    first = wordlore.count(lines, phrases="auto", output=tmp_path / "a.counts")
    both = first + wordlore.count(["the new york city"], vocabulary=tmp_path / "a.counts")
    row = first.words.index("new_york_city")
    assert both.word_counts[row] == first.word_counts[row] + 1
    assert set(wordlore.train(both, dim=8, epochs=1).tokenizer.phrases) == set(EXPECTED_PHRASES)


def find_reference_phrases(lines):
    ngram_counts = Counter(
        tuple(line[start : start + length])
        for line in map(str.split, lines)
        for length in (1, 2, 3, 4)
        for start in range(len(line) - length + 1)
    )
    tokens = sum(len(line.split()) for line in lines)
    candidates = []
    for ngram, count in ngram_counts.items():
        if len(ngram) > 1 and count >= 5:
            ratios = (
                count * tokens / ngram_counts[ngram[:split]] / ngram_counts[ngram[split:]]
                for split in range(1, len(ngram))
            )
            frequencies = [ngram_counts[word,] / tokens for word in ngram]
            has_function_words = max(frequencies[0], frequencies[-1]) > 1 / 400 or min(frequencies) > 1 / 1000
            if math.log(min(ratios)) / math.log(tokens / count) >= (0.75 if has_function_words else 0.5):
                candidates.append(" ".join(ngram))
    tokenizer = Tokenizer(phrases=tuple(candidates))
    joined = Counter(token for line in lines for token in tokenizer(line))
    return {phrase for phrase in candidates if joined[phrase.replace(" ", "_")] >= 5}


@pytest.mark.parametrize(("threads", "memory"), [(1, 1e9), (3, 5e5)])
def test_detected_phrases_match_reference(lines, tmp_path, threads, memory):
    chunks = [
        make_chunk("\n".join(lines[part::3]).encode(), Tokenizer(), True, AdaptiveProcessPool()) for part in range(3)
    ]
    with open_thread_pool(threads) as pool, ArrayStore(SpillPolicy(memory / 10, tmp_path)) as store:
        phrases = find_phrases(chunks, 1, Workspace(store, store, pool, threads, memory))
    assert set(phrases) == find_reference_phrases(lines) == set(EXPECTED_PHRASES)


def test_detects_no_phrases_in_tiny_corpus(count_words):
    assert count_words(["a b"], phrases="auto") == {"a": 1, "b": 1}


def test_rejects_missing_phrase_file(count_words):
    with pytest.raises(wordlore.InvalidValueError, match=r"nowhere\.txt") as caught:
        count_words(["a b"], phrases="nowhere.txt")
    assert caught.value.parameter == "phrases"


def test_resumed_run_with_phrases_writes_identical_file(lines, write_file, tmp_path, caplog):
    def interrupt_training(progress):
        if progress.stage.startswith("Training") and progress.done >= 1:
            raise KeyboardInterrupt

    caplog.set_level("INFO")
    corpus, options = write_file("a.txt", "\n".join(lines + lines[:50])), {"phrases": "auto", "dim": 8, "epochs": 3}
    wordlore.train(corpus, output=tmp_path / "whole.lore", threads=1, **options)
    with pytest.raises(KeyboardInterrupt):
        wordlore.train(corpus, output=tmp_path / "v.lore", checkpoint_every=0, progress=interrupt_training, **options)
    wordlore.train(corpus, output=tmp_path / "v.lore", resume=True, threads=3, **options)
    assert "the saved tokens" in caplog.text
    assert (tmp_path / "v.lore").read_bytes() == (tmp_path / "whole.lore").read_bytes()


@pytest.mark.parametrize(
    ("phrase_encoding", "encoding"), [("cp1252", "cp1252"), ("utf-8", ["cp1252", "list.txt=utf-8"])]
)
def test_phrase_file_uses_encoding_option(count_words, write_file, phrase_encoding, encoding):
    corpus, phrases = (
        write_file("a.txt", "un café noir".encode("cp1252")),
        write_file("list.txt", "café noir".encode(phrase_encoding)),
    )
    assert set(count_words(corpus, phrases=phrases, encoding=encoding)) == {"un", "café_noir"}
