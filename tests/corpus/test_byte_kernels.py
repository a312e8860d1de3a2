"""The kernels that read bytes agree with Python's own codecs, regular expressions and dictionaries."""

import re
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordlore
from wordlore._runtime.parallel import open_thread_pool
from wordlore.corpus.cleaning import clean_text
from wordlore.corpus.interning import BOUNDARY, NO_WORDS, UNKNOWN, WordTable, join_words, split_words
from wordlore.corpus.readers import utf8
from wordlore.corpus.scheduling import map_streams
from wordlore.corpus.searching import needs_cleaning

BOUNDARY_BYTES = bytes.fromhex("41 80 8f 90 9f a0 bf c1 c2 df e0 e1 ed ef f0 f1 f4 f5")
STREAMS = [[str(100 * index + item) for item in range(index % 7)] for index in range(200)]


def join_samples(*samples):
    return st.lists(st.sampled_from(samples), max_size=40).map("".join)


@pytest.mark.parametrize(("prefix_length", "suffix_length"), [(0, 0), (126, 0), (126, 200)])
def test_validates_utf8_as_python_does(prefix_length, suffix_length):
    for sequence in (bytes(values) for length in range(5) for values in product(BOUNDARY_BYTES, repeat=length)):
        data = b"a" * prefix_length + sequence + b"a" * suffix_length
        assert utf8.inspect_bytes(data)[0] == (data.decode(errors="ignore").encode() == data), sequence


@given(join_samples("\r", "\n", "\n" * 300, " ", "\t", "\0", "é", "中", "a" * 61))
def test_line_kernels_match_regular_expressions(text):
    data = text.encode()
    assert utf8.inspect_bytes(data) == (True, text.count("\n"), "\r" in text or "\0" in text)
    assert utf8.count_characters(data) == len(text)
    assert utf8.translate_newlines(data) == re.sub(rb"\r\n?", b"\n", data)
    assert utf8.replace_blank_lines(data, ord("|")) == re.sub(rb"\n[ \t]*\n", b"|", data)


@given(
    join_samples(
        *(
            "&",
            "amp;",
            "lt;",
            "#38;",
            "<",
            "/",
            "ſpan",
            "dİv",
            "BR",
            " a=b",
            ">",
            " ",
            "\n",
            "\x1b[0m",
            "字《かな》",
            "［＃注］",
        ),
        *("00:01,000 --> 00:02,000", "END OF THE PROJECT GUTENBERG"),
    )
)
def test_needs_cleaning_misses_no_change(text):
    assert needs_cleaning(text.encode()) or clean_text(text) == text


@pytest.mark.parametrize("substring", [b"\x1b", b"-->", b"GUTENBERG"])
def test_finds_substring_at_any_offset(substring):
    for prefix_length, suffix_length in product(range(4096, 4170), (0, 1, 100)):
        prefix, suffix = b"-" * prefix_length, b"G" * suffix_length
        assert utf8.contains_substring(prefix + substring + suffix, substring)
        assert not utf8.contains_substring(prefix + substring[:-1] + b" " + suffix, substring)


def test_word_table_assigns_ids_as_a_dictionary_does():
    random = np.random.default_rng(0)
    lengths = [*random.integers(1, 30, 60_000), 5000, 5000]
    words = ["".join("a\0é"[index] for index in random.integers(3, size=length)) for length in lengths] * 2
    expected = {word: word_id for word_id, word in enumerate(dict.fromkeys(words))}
    table = WordTable(1)
    assert table.scan_words(join_words(words)).tolist() == [expected[word] for word in words]
    assert split_words(table.text) == list(expected)
    assert table.scan_words(b"b\xfe\xfea", partition=NO_WORDS).tolist() == [UNKNOWN, BOUNDARY, BOUNDARY, expected["a"]]


@given(st.lists(join_samples("a", "abcdefg", "\0", "é", "\uffff", "😀").filter(bool), min_size=2))
def test_ranks_words_by_count_then_spelling(tokens):
    counts = Counter(tokens)
    expected = sorted(counts, key=lambda word: (-counts[word], word))
    assert wordlore.count([tokens], model="asymmetric", min_count=1).words == expected


@pytest.mark.parametrize("thread_count", [1, 16])
def test_map_streams_keeps_order(thread_count):
    with open_thread_pool(thread_count) as pool:
        assert map_streams(int, STREAMS, pool, thread_count) == [int(item) for stream in STREAMS for item in stream]


@pytest.mark.parametrize("thread_count", [1, 16])
def test_map_streams_raises_earliest_error(thread_count):
    with open_thread_pool(thread_count) as pool, pytest.raises(ValueError, match="first"):
        map_streams(int, [["1"] * 500 + ["first"], ["second"], *STREAMS], pool, thread_count)
