"""Every form of a corpus gives the same counts as its plain text."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wordlore
from wordlore import InvalidTypeError, InvalidValueError, WordloreError, tokenize
from wordlore._runtime.parallel import open_thread_pool
from wordlore.config import VocabularyOptions
from wordlore.corpus import batches, sources
from wordlore.corpus.chunks import make_chunk
from wordlore.corpus.readers import decoding
from wordlore.corpus.vocabulary import build_vocabulary
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.tokenizer import Tokenizer

TEXTS = ["The cat, a tabby, sat down.", "A dog sat on the café's mat", 'She said "the end" and left']


def format_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


ROWS = [["id", "Party", "text"], *([number, "Green", text] for number, text in enumerate(TEXTS))]


@pytest.mark.parametrize("text", ["a b", "a b\n", "a b\r\n", "\ufeffa b", "\n\n a\tb \r"])
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_ignores_line_ends_and_byte_order_mark(text, tokenizer, write_file, count_pairs):
    assert count_pairs(write_file("a", text), tokenizer=tokenizer) == {("a", "b"): 1}


@pytest.mark.parametrize(
    ("name", "compress"),
    [("a.gz", gzip.compress), ("a.bz2", bz2.compress), ("a.xz", lzma.compress), ("a", gzip.compress)],
)
def test_reads_compressed_text(name, compress, write_file, count_pairs):
    assert count_pairs(write_file(name, compress("\n".join(TEXTS).encode()))) == count_pairs(TEXTS)


def test_all_corpus_types_give_equal_counts(tmp_path, monkeypatch, write_file, count_pairs):
    (tmp_path / "inner").mkdir()
    files = [write_file(name, text) for name, text in zip(["a", "b", "inner/c"], TEXTS, strict=True)]
    write_file(".DS_Store", b"\0\1")
    wordlore.train(TEXTS, min_count=1, dim=8, output=tmp_path / "earlier.lore")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(TEXTS).encode())))
    mixed = [TEXTS[0], tokenize(TEXTS[1]), files[2]]
    for corpus in (tmp_path, str(tmp_path), files, "-", iter(TEXTS), map(tokenize, TEXTS), mixed):
        assert count_pairs(corpus) == count_pairs(TEXTS)


def test_reads_token_lists_verbatim(count_pairs):
    assert count_pairs([["New York", "a\nb"], ["\0", "\0\0"]]) == {("New York", "a\nb"): 1, ("\0", "\0\0"): 1}


def test_rejects_list_of_file_names(write_file, count_pairs):
    with pytest.raises(InvalidValueError, match=r"Path\(name\)") as caught:
        count_pairs([str(write_file(name, "a b")) for name in "ab"])
    assert caught.value.parameter == "corpus"


def test_rejects_nan_item(count_pairs):
    with pytest.raises(InvalidTypeError, match=r"Item 1 .*nan") as caught:
        count_pairs(["a b", float("nan")])
    assert caught.value.parameter == "corpus"


TABLE_FILES = [
    ("a.csv", format_csv(ROWS)),
    ("a.csv", "\ufeffSpeeches of 1990\n\n" + format_csv([*ROWS[:2], ["", "", ""], *ROWS[2:]], ";")),
    ("a.tsv", format_csv(ROWS, "\t")),
    ("a.tsv", "".join("\t".join(map(str, row)) + "\n" for row in ROWS)),
    ("a.txt", format_csv(ROWS)),
    ("a.jsonl", "\n\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])),
    ("wiki_00", "\n".join(json.dumps({"id": 1, "text": text}) for text in TEXTS)),
]


@pytest.mark.parametrize(("name", "content"), TABLE_FILES)
def test_table_requires_field(name, content, write_file, count_pairs):
    with pytest.raises(WordloreError, match=r": id, .*text") as caught:
        count_pairs(write_file(name, content))
    assert caught.value.parameter == "field"


@pytest.mark.parametrize(("name", "content"), TABLE_FILES)
def test_reads_only_selected_field_of_table(name, content, write_file, count_pairs):
    assert count_pairs(write_file(name, content), field="TEXT") == count_pairs(TEXTS)


@pytest.mark.parametrize(("name", "content"), TABLE_FILES)
def test_plain_text_reads_all_columns(name, content, write_file, count_pairs):
    assert any("id" in pair for pair in count_pairs(write_file(name, content), plain_text=True))


@pytest.mark.parametrize("indent", [None, 2])
def test_reads_nested_field_of_json_array(indent, write_file, count_pairs):
    path = write_file("a.json", json.dumps([{"post": {"text": text}} for text in TEXTS], indent=indent))
    assert count_pairs(path, field="post.text") == count_pairs(TEXTS)


def test_reads_prose_with_regular_commas_as_text(write_file, count_pairs):
    assert count_pairs(write_file("a.txt", "Well, here we go again\nSo, there it goes now\n" * 5))["well", "here"] == 5


@pytest.fixture
def party_table(write_file):
    return write_file("a.csv", "year,party,text\n1990.0,Red,a b\n1990,blue,c d\n1990,x,e f\n5,red,g h\n")


def test_where_requires_one_value_of_every_field(party_table, count_pairs):
    counts = count_pairs(party_table, field="text", where={"party": ["red", "blue"], "year": 1990})
    assert counts == {("a", "b"): 1, ("c", "d"): 1}


def test_rejects_where_without_match(party_table, count_pairs):
    with pytest.raises(InvalidValueError, match="party=green") as caught:
        count_pairs(party_table, field="text", where="party=green")
    assert caught.value.parameter == "where"


def test_rejects_where_with_unknown_column(party_table, count_pairs):
    with pytest.raises(WordloreError, match="'side'") as caught:
        count_pairs(party_table, field="text", where="side=x")
    assert caught.value.parameter == "where"


def test_rejects_row_with_unquoted_separator(write_file, count_pairs):
    with pytest.raises(WordloreError, match=r"a\.csv.*line 3"):
        count_pairs(write_file("a.csv", "id,text\n1,a b\n2,c d, e f\n"), field="text")


@pytest.mark.parametrize("boundary", ["line", "paragraph", "file"])
def test_wikiextractor_tags_only_separate_documents(boundary, write_file, count_pairs):
    text = "".join(f'<doc id="1" url="http://x" title="T">\n{text}\n</doc>\n' for text in TEXTS)
    assert count_pairs(write_file("wiki_00", text), boundary=boundary) == count_pairs(TEXTS)


def test_windows_stop_at_boundary(write_file, count_pairs):
    files = [write_file("a", "a\nb\n \nc d"), write_file("b", "e f")]
    by_line = {("c", "d"), ("e", "f")}
    assert set(count_pairs(files, window=1)) == by_line
    assert set(count_pairs(files, window=1, boundary="paragraph")) == by_line | {("a", "b")}
    assert set(count_pairs(files, window=1, boundary="file")) == by_line | {("a", "b"), ("b", "c")}


def test_hard_wrapped_prose_defaults_to_paragraph_boundary(write_file, count_pairs):
    paragraphs = [" ".join(TEXTS[number % 3 :] * 6) for number in range(9)]
    assert count_pairs(write_file("a", "\n\n".join(map(textwrap.fill, paragraphs)))) == count_pairs(paragraphs)


@pytest.mark.parametrize(
    "content", ["café au lait".encode("cp1252"), "a b".encode("utf-16"), "a b".encode("utf-16-le"), b"PK\3\4\0\0abc"]
)
def test_rejects_undecodable_text_file(content, write_file, count_pairs):
    with pytest.raises(WordloreError, match=r"odd\.txt") as caught:
        count_pairs(write_file("odd.txt", content))
    assert caught.value.parameter == "encoding"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_reads_explicit_encoding(encoding, write_file, count_pairs):
    assert count_pairs(write_file("a", "\n".join(TEXTS).encode(encoding)), encoding=encoding) == count_pairs(TEXTS)


@pytest.mark.parametrize("text", ["今天天气很好我们去公园散步，然后回家吃饭。", "ภาษาไทยเขียนติดกันโดยไม่เว้นวรรคระหว่างคำ"])
def test_whitespace_tokenizer_rejects_unsegmented_script(text, count_pairs):
    with pytest.raises(InvalidValueError) as caught:
        count_pairs([text] * 10, tokenizer="whitespace")
    assert caught.value.parameter == "tokenizer"


def test_reads_segmented_chinese(count_pairs):
    assert count_pairs(["今天 天气"]) == {("今天", "天气"): 1}


@pytest.mark.parametrize(
    ("text", "parameter", "message"), [("", "corpus", "no words"), ("a b a", "min_count", "count of 2")]
)
@pytest.mark.parametrize("function", [wordlore.count, wordlore.train])
def test_rejects_empty_vocabulary_without_output(tmp_path, write_file, function, text, parameter, message):
    corpus = write_file("a", text)
    with pytest.raises(InvalidValueError, match=message) as caught:
        function(corpus, output=tmp_path / "out.lore", min_count=3)
    assert caught.value.parameter == parameter
    assert list(tmp_path.iterdir()) == [corpus]


@pytest.mark.parametrize("function", [wordlore.count, wordlore.train])
def test_rejects_zero_cooccurrences_without_output(tmp_path, write_file, function):
    corpus = write_file("a", "a\nb\n")
    with pytest.raises(WordloreError, match="window"):
        function(corpus, output=tmp_path / "out.lore", min_count=1)
    assert list(tmp_path.iterdir()) == [corpus]


def test_long_words_that_differ_in_one_byte_stay_distinct(count_pairs):
    first, second, third = "x" * 1200 + "a", "x" * 1200 + "b", "a" + "x" * 1200
    assert set(count_pairs([f"{first} {second} {third}"], window=1)) == {(first, second), (second, third)}


def test_unk_is_an_ordinary_word():
    vectors = wordlore.train(["a <unk> b <unk> a"], tokenizer="whitespace", min_count=1, dim=8)
    assert vectors.index_to_key == ["<unk>", "a", "b"]


@pytest.mark.parametrize("boundary", ["line", "paragraph", "file"])
def test_counts_are_independent_of_buffer_sizes(monkeypatch, boundary, write_file, count_pairs):
    pieces = np.random.default_rng(0).choice(
        ["a ", "bb ", "é’s ", "c.d ", "\n", "\n\n", "\r\n \r\n", "\n</doc>\n"], 4000
    )
    path = write_file("a", "".join(pieces))
    expected = count_pairs(path, boundary=boundary)
    monkeypatch.setattr(batches, "BATCH_BYTES", 50)
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 13)
    monkeypatch.setattr(sources, "SMALL_BYTES", 700)
    assert count_pairs(path, boundary=boundary, threads=3) == expected


def test_counts_line_with_million_tokens(write_file, count_pairs):
    counts = count_pairs(write_file("a", "alpha beta " * 500_000), window=1)
    assert counts == {("alpha", "beta"): 500_000, ("beta", "alpha"): 499_999}


@settings(max_examples=150)
@given(
    st.text("alI9'’ .-_$\n\tΣİé\u0301\u00ad\u00a0™한中文น้ำ·👍\u200d\ufe0f", max_size=60),
    st.sampled_from(["words", "whitespace"]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, "tr"]),
)
def test_reader_matches_tokenizer(text, tokenizer, keep_case, keep_punctuation, language):
    options = {
        "tokenizer": tokenizer,
        "keep_case": keep_case,
        "keep_punctuation": keep_punctuation,
        "language": language,
    }
    text += " end end"
    counts = wordlore.count([text], model="asymmetric", min_count=1, **options)
    assert dict(zip(counts.words, counts.word_counts, strict=True)) == Counter(tokenize(text, **options))


def test_vocabulary_is_exact_under_low_memory_limit():
    numbers = np.random.default_rng(0).integers(400_000, size=(8, 60_000))
    options = VocabularyOptions(min_count=4, max_vocab=5000)
    chunks = [make_chunk(" ".join(map(str, row)).encode(), Tokenizer(), True, AdaptiveProcessPool()) for row in numbers]
    expected = sorted((-count, str(word)) for word, count in Counter(numbers.ravel().tolist()).items())[:5000]
    with open_thread_pool(3) as pool:
        vocabulary = build_vocabulary(chunks, options, 2e6, pool)
    assert list(zip(-vocabulary.counts, vocabulary.words, strict=True)) == expected


def test_rejects_missing_file(count_pairs):
    with pytest.raises(WordloreError, match=r"nowhere\.txt does not exist"):
        count_pairs(Path("nowhere.txt"))


@pytest.mark.parametrize("name", ["earlier.txt", "earlier.vec.gz"])
def test_does_not_read_vector_file_as_text(tmp_path, name, count_pairs):
    (tmp_path / "book.txt").write_text("in 1990 it was 1.5 or 2.5\n" * 20)
    wordlore.train(tmp_path, dim=20, output=tmp_path / name)
    assert count_pairs(tmp_path) == count_pairs(tmp_path / "book.txt")
    with pytest.raises(WordloreError, match=f"{name} is a file of vectors"):
        wordlore.train(tmp_path / name)


def test_absent_vocabulary_word_is_not_covered(caplog):
    vectors = wordlore.train(TEXTS, vocabulary=["the", "unicorn", "sat", "cat"], dim=8)
    assert vectors.lookup(["the", "unicorn"]).covered.tolist() == [True, False]
    assert "never occur, such as 'unicorn'" in caplog.text


@pytest.mark.parametrize(("keyword", "hint"), [("vector_size", "dim="), ("workers", "threads="), ("sg", "model=")])
def test_gensim_keyword_error_names_equivalent(keyword, hint):
    with pytest.raises(InvalidTypeError, match=f"gensim.*{hint}") as caught:
        wordlore.train(TEXTS, **{keyword: 1})
    assert caught.value.parameter == keyword
