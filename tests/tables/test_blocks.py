"""Bulk conversion of the rows after a table's sample, compared with Python's csv module."""

import csv
import io
import random

import numpy as np
import pytest

import wordlore
from wordlore import WordloreError
from wordlore._io.tables import Column, Schema, open_table
from wordlore._io.tables.blocks import iter_record_frames
from wordlore.formats import delimited as vector_tables

PAIRS = Schema("pairs", (Column("word", name_patterns=("word",)), Column("other", name_patterns=("other",))))
SPECIAL_WORDS = ["Käse", "猫", "a,b", "c;d", 'say "no"', "two\nlines", "ice cream", "#tag", "tab\tbed", "word", "7"]


def format_table(rng, header, rows, separator, extra_lines):
    """Return the text and the first line number of each row. `extra_lines` are inserted among the later rows."""
    stream, starts = io.StringIO(), []
    quoting = csv.QUOTE_MINIMAL if separator == " " else rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(header)
    for row_index, row in enumerate(rows):
        if row_index > 250 and rng.random() < 0.01:
            writer.writerow(header) if rng.random() < 0.3 else stream.write(rng.choice(extra_lines) + "\n")
        starts.append(stream.getvalue().count("\n") + 1)
        writer.writerow(row)
    return stream.getvalue().removesuffix(rng.choice(["", "\n"])), starts


@pytest.mark.parametrize("separator", ",;\t| ")
def test_blocks_preserve_cells_and_line_numbers(separator):
    special_words = [word for word in SPECIAL_WORDS if separator != " " or word.isprintable()]
    for seed in range(8):
        rng = random.Random(seed)
        rows = [
            [rng.choice(special_words) if n > 250 and rng.random() < 0.02 else f"w{n}", f"x{n}"] for n in range(800)
        ]
        text, starts = format_table(rng, ["word", "other"], rows, separator, ["", " ", separator, "# a note"])
        with open_table("t", PAIRS, content=io.StringIO(text)) as layout:
            actual = [
                (line, cells.split("\0")) for block in iter_record_frames(layout, 16) for line, cells in block.rows()
            ]
        assert actual == list(zip(starts, rows, strict=True))


@pytest.fixture
def load_csv(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_tables, "_VALUES_PER_BLOCK", 60)

    def load_text(text):
        (tmp_path / "v.csv").write_text(text, encoding="utf-8")
        return wordlore.load(tmp_path / "v.csv")

    return load_text


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("last", ["", "\n\n", "\n,,,\n"])
def test_loads_all_vectors_without_total_row(load_csv, separator, last):
    for seed in range(4):
        rng, words = random.Random(seed), [f"w{n}" for n in range(600 + seed)]
        for index, word in zip(rng.sample(range(250, 600), len(SPECIAL_WORDS)), SPECIAL_WORDS, strict=True):
            words[index] = word
        values = np.random.default_rng(seed).normal(size=(len(words), 3)).round(4)
        rows = [
            [word, *row]
            for word, row in zip([*words, "Total"], [*values.tolist(), values.sum(0).tolist()], strict=True)
        ]
        text, _ = format_table(rng, ["word", 0, 1, 2], rows, separator, ["", separator * 3])
        loaded = load_csv(text + last.replace(",", separator))
        assert loaded.index_to_key == words
        np.testing.assert_array_equal(loaded.vectors, values.astype(np.float32))


@pytest.mark.parametrize(
    ("value", "row", "cause"),
    [
        ("0.5", "x;1.5;", "missing"),
        ("0.5", ";1;2", "missing"),
        ("0.5", "x;1;2;3", "more cells"),
        ("0,5", "x;0.75;1", "decimal separator"),
    ],
)
def test_reports_line_of_error_beyond_sample(load_csv, value, row, cause):
    lines = ["word;p;q", *(f"w{n};{value};{n}" for n in range(600))]
    lines[499] = row
    with pytest.raises(WordloreError, match=f"line 500.*{cause}"):
        load_csv("\n".join(lines))
