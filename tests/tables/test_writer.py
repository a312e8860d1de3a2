import csv
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordlore import InvalidValueError
from wordlore._io.tables.writer import open_table_writer, write_table

INTERPRETED = ["=1+1", "+1", "-ing", "@home", " =1", "true", "FALSE", "007", "1e5", "1/2", "9:30", "50%", "1.10"]
INTERPRETED += ["sept2", "1-mar", "#N/A", "#DIV/0!", "1,000", "$5", "12345678901234567"]
PLAIN = ["café", "日本語", "1984", "0", "march", "may", "1st", "r2d2", "#tag", "a,b", 'say "hi"', "a;b", "x=1", "nan"]


def read_csv_rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter=delimiter))


def test_escapes_only_interpretable_text(tmp_path):
    write_table(tmp_path / "t.csv", ["=head"], [[word] for word in INTERPRETED + PLAIN])
    assert read_csv_rows(tmp_path / "t.csv") == [
        ["'=head"],
        *([f"'{word}"] for word in INTERPRETED),
        *([word] for word in PLAIN),
    ]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.skipif(not shutil.which("ssconvert"), reason="needs Gnumeric's ssconvert")
def test_spreadsheet_displays_words_unchanged(tmp_path):
    write_table(tmp_path / "t.csv", ["word", "value"], [[word, 0.5] for word in INTERPRETED + PLAIN])
    subprocess.run(["ssconvert", "t.csv", "back.csv"], cwd=tmp_path, check=True, capture_output=True)
    exported_rows = read_csv_rows(tmp_path / "back.csv")[1:]
    assert [(word.removeprefix("'"), value) for word, value in exported_rows] == [
        (word, "0.5") for word in INTERPRETED + PLAIN
    ]


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=2, max_size=4))
def test_text_round_trips_without_starting_formula(tmp_path, words):
    write_table(tmp_path / "t.csv", ["h"] * len(words), [words])
    for word, written in zip(words, read_csv_rows(tmp_path / "t.csv")[1], strict=True):
        assert written in (word, f"'{word}")
        assert not written.lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize(
    ("name", "decimal_comma", "delimiter", "expected"),
    [("t.csv", False, ",", "-0.5"), ("t.csv", True, ";", "-0,5"), ("t.tsv", False, "\t", "-0.5")],
)
def test_formats_numbers_in_every_dialect(tmp_path, name, decimal_comma, delimiter, expected):
    with open_table_writer(tmp_path / name, list("abcde"), decimal_comma=decimal_comma) as writer:
        writer.write_row(
            writer.format_cells(["a.m.", -0.5, None]), *writer.format_numbers(np.array([[np.nan, -0.5]], np.float32))
        )
    assert read_csv_rows(tmp_path / name, delimiter)[1] == ["a.m.", expected, "", "", expected]


@pytest.mark.parametrize("decimal_comma", [False, True])
def test_cosines_match_python_formatting(tmp_path, decimal_comma):
    values = np.array([np.nan, -1, 1, 0, -1e-9, 0.9999996, -0.01, 1e-6, *np.random.default_rng(0).uniform(-1, 1, 999)])
    with open_table_writer(tmp_path / "t.tsv", [], decimal_comma=decimal_comma) as writer:
        writer.write_row(*writer.format_cosines(values[None]))
    expected = ["", *(f"{value:z.6f}".replace(".", "," if decimal_comma else ".") for value in values[1:])]
    assert read_csv_rows(tmp_path / "t.tsv", "\t")[1] == expected


def test_rejects_workbook_extension(tmp_path):
    with pytest.raises(InvalidValueError) as caught:
        write_table(tmp_path / "t.xlsx", ["a"], [])
    assert caught.value.parameter == "path"
    assert not list(tmp_path.iterdir())
