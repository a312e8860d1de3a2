"""Removal of Project Gutenberg's header and license, and of duplicate passages."""

import textwrap
from collections import Counter

import numpy as np
import pytest

import wordlore
from wordlore._io.storage import ArrayStore, SpillPolicy
from wordlore._runtime.parallel import open_thread_pool
from wordlore.corpus import batches
from wordlore.corpus.chunks import make_chunk
from wordlore.corpus.deduplication import MIN_SHINGLE_TOKENS, compute_shingles, remove_duplicates
from wordlore.corpus.readers import decoding
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.corpus.workspace import Workspace
from wordlore.tokenizer import Tokenizer

LICENSE_TEXT = "\n\nYou may redistribute this electronic work.\n\nThe Project Gutenberg licence has\nmore terms.\n\n"
BOOKS = [
    f"The Project Gutenberg EBook of X{LICENSE_TEXT}Title: X\n\n*** START OF THIS PROJECT GUTENBERG EBOOK X ***\n\n"
    "Produced by Ann Other\n\n{}\n\nEnd of the Project Gutenberg EBook of X\n\n"
    f"*** END OF THIS PROJECT GUTENBERG EBOOK X ***{LICENSE_TEXT}",
    "***START OF THE PROJECT GUTENBERG EBOOK TWO\nLINES***\n{}\n***END OF THE PROJECT GUTENBERG EBOOK TWO\nLINES***",
    f"Project Gutenberg Etext of X{LICENSE_TEXT}PROJECT GUTENBERG-tm\n"
    "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*\n\n"
    "{}\n\nEnd of Project Gutenberg Etext of X\n",
]
STORY = "Gutenberg built a press in Mainz"


def generate_text(seed, length):
    return " ".join(f"w{number}" for number in np.random.default_rng(seed).zipf(1.3, length) % 5000)


@pytest.mark.parametrize("book", BOOKS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_strips_gutenberg_header_and_license(write_file, count_pairs, book, line_end):
    assert count_pairs(write_file("a.txt", book.format(STORY).replace("\n", line_end))) == count_pairs([STORY])


def test_keeps_text_between_concatenated_books(write_file, count_words, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 3000)
    texts = [textwrap.fill(generate_text(seed, 2000)) for seed in range(6)]
    joined = [texts[0], *map(str.format, BOOKS, texts[1:]), texts[4], BOOKS[0].format(texts[5])]
    assert count_words(write_file("a.txt", "\n\n".join(joined))) == count_words(texts)


def test_whitespace_tokenizer_keeps_boilerplate(count_words):
    texts = [BOOKS[0].format(generate_text(0, 200))] * 2
    assert count_words(texts, tokenizer="whitespace", keep_case=True) == Counter(" ".join(texts).split())


@pytest.mark.parametrize("length", [MIN_SHINGLE_TOKENS, 51, 77, 400])
@pytest.mark.parametrize("batch_bytes", [300, 10**6])
def test_counts_duplicate_passage_once(count_pairs, monkeypatch, caplog, length, batch_bytes):
    caplog.set_level("INFO")
    monkeypatch.setattr(batches, "BATCH_BYTES", batch_bytes)
    notice, texts = generate_text(99, length), [f"{generate_text(seed, 30)} end{seed}" for seed in range(20)]
    corpus = [f"{text}\n{notice}\nfoot note{number}" for number, text in enumerate(texts)]
    corpus = [text.replace("\nfoot ", f"\nfoot{number} ") for number, text in enumerate(corpus)]
    expected_corpus = [corpus[0], *(text.replace(notice, "") for text in corpus[1:])]
    assert count_pairs(corpus) == count_pairs(expected_corpus, keep_repeats=True)
    assert f"Removed {19 * length:,} tokens" in caplog.text


def test_keeps_duplicates_shorter_than_shingle(count_words):
    text = generate_text(0, MIN_SHINGLE_TOKENS - 1)
    assert count_words([text, "x y", text]) == Counter(f"{text} x y {text}".split())


def test_keeps_duplicate_token_lists(count_words):
    tokens = generate_text(1, 200).split()
    assert count_words([tokens] * 2) == Counter(tokens * 2)


def test_keep_repeats_disables_deduplication(count_words):
    text = generate_text(1, 200)
    assert count_words([text] * 2, keep_repeats=True) == Counter(text.split() * 2)


def test_deduplication_ignores_case_and_line_breaks(count_words):
    text = generate_text(0, 3000)
    counts = count_words([text, "\n".join(textwrap.wrap(text.upper(), 300))])
    assert 3000 <= sum(counts.values()) < 3060


def test_removes_duplicate_inside_line_except_edges(count_words):
    corpus = [
        f"{generate_text(seed, 100)} {generate_text(99, 500)} {generate_text(seed + 50, 100)}" for seed in range(10)
    ]
    assert 2500 <= sum(count_words(corpus).values()) < 2500 + 9 * 80


@pytest.mark.parametrize("text", ["the cat sat on the mat", generate_text(0, 120)])
@pytest.mark.parametrize("join", [list, lambda texts: [" ".join(texts)]])
def test_keeps_duplicates_in_toy_corpus(count_words, text, join):
    assert count_words(join([text] * 100)) == Counter(text.split() * 100)
    assert len(wordlore.train(join([text] * 10), dim=4, epochs=1)) == len(set(text.split()))


def test_deduplication_is_independent_of_memory_and_threads(tmp_path):
    texts = ["\n".join(generate_text(seed, 90) for seed in range(start, start + 30)) for start in range(0, 100, 20)]
    chunks = [make_chunk(f"{text}\n".encode(), Tokenizer(), True, AdaptiveProcessPool()) for text in texts]
    results = []
    for threads, memory in ((1, 1e9), (3, 5000)):
        with open_thread_pool(threads) as pool, ArrayStore(SpillPolicy(memory, tmp_path)) as store:
            workspace = Workspace(store, store, pool, threads, memory)
            deduplicated = remove_duplicates(chunks, [compute_shingles(chunk, store) for chunk in chunks], 1, workspace)
            results.append([chunk.ids[:].tolist() for chunk in deduplicated])
    assert results[0] == results[1]
    assert sum(token >= 0 for ids in results[0] for token in ids) == 110 * 90


@pytest.mark.parametrize("length", range(11, 60, 7))
@pytest.mark.parametrize("copies", [5, 6, 9])
def test_keeps_duplicates_if_vocabulary_would_be_empty(count_words, length, copies):
    text = " ".join(f"w{number}" for number in range(length))
    assert count_words([" ".join([text] * copies)], min_count=5) == dict.fromkeys(text.split(), copies)


def test_deduplicates_small_corpus_dominated_by_license(count_words):
    corpus = [f"start{seed} {generate_text(seed, 98)} end{seed}\n{generate_text(99, 2000)}" for seed in range(20)]
    assert sum(count_words(corpus).values()) == 20 * 100 + 2000


def test_strips_terminal_color_codes(count_words):
    assert set(count_words(["\x1b[1;31mdisk\x1b[0m is \x1b[Kfull"])) == {"disk", "is", "full"}
