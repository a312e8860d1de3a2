"""Tables as corpora, and the conditions of `where`."""

import json
import shutil

import polars as pl
import pytest
import xlsxwriter

from wordlore import InvalidValueError, WordloreError
from wordlore.config import ReaderOptions
from wordlore.corpus.documents import iter_documents

FRAME = pl.DataFrame(
    {
        "year": [1944, 1945, 1990, None],
        "day": ["1944-06-06", "1945-05-08", "1990-10-03", ""],
        "party": ["Green", "Red", "Green", "Blue"],
        "text": ["a cat sat, too", "b dog ran off", "c hen was here", "d owl flew by"],
    }
)
TEXTS = FRAME["text"].to_list()


@pytest.fixture(params=["a.csv", "a.xlsx", "a.parquet", "a.ndjson"])
def table_path(request, write_file):
    """FRAME in each table format, in a directory with unrelated files."""
    write_file("in/README.md", 'About "these texts, and more.')
    path = write_file("in/people.csv", "name,born\nAda,1815\n").with_name(request.param)
    getattr(FRAME, "write_" + path.suffix[1:].replace("xlsx", "excel"))(path)
    return path


def test_reads_table_from_file_directory_and_archive(table_path, tmp_path, count_pairs):
    for corpus in (table_path, table_path.parent, shutil.make_archive(tmp_path / "all", "zip", table_path.parent)):
        assert count_pairs(corpus, field="text", where="party=green") == count_pairs(TEXTS[::2])


def test_every_table_format_requires_field(table_path, count_pairs):
    with pytest.raises(WordloreError, match=f"{table_path.name} is a table") as caught:
        count_pairs(table_path)
    assert caught.value.parameter == "field"


def test_selects_field_by_number(write_file, count_pairs):
    path = write_file("a.csv", FRAME.select("year", "party", "text").write_csv(include_header=False))
    assert count_pairs(path, field="3") == count_pairs(path, field=3, header=False) == count_pairs(TEXTS)
    assert count_pairs(path, field=3, header=True) == count_pairs(TEXTS[1:])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("year=1945..1990", "bc"),
        ("year=..1945", "ab"),
        ("year = 1946..", "c"),
        ("year>1944", "bc"),
        (["year>=1944", "year<1990"], "ab"),
        (["year=1900..1944", "year=1990"], "ac"),
        ({"year": range(1940, 1945)}, "a"),
        ("party!=green", "bd"),
        ("day<=1945", "ab"),
        ("day=1945-05..1990-10-02", "b"),
    ],
)
def test_where_selects_matching_rows(write_file, where, expected):
    documents = iter_documents(write_file("a.csv", FRAME.write_csv()), ReaderOptions(field="text", where=where))
    assert "".join(document.text[0] for document in documents) == expected


@pytest.mark.parametrize(("where", "message"), [("party>5", "'Green'"), ("year>x", "'year>x' needs")])
def test_rejects_comparison_of_non_numbers(count_pairs, where, message):
    with pytest.raises(InvalidValueError, match=message) as caught:
        count_pairs(FRAME, field="text", where=where)
    assert caught.value.parameter == "where"


def test_warns_of_unmatched_where_value(count_pairs, caplog):
    assert count_pairs(FRAME, field="text", where=["party=Green", "party=Labor"]) == count_pairs(TEXTS[::2])
    assert "No row has party=Labor" in caplog.text
    assert "No row has party=Green" not in caplog.text


def test_warns_of_mostly_empty_field(write_file, count_pairs, caplog):
    records = [{"text" if number < 5 else "body": "a b"} for number in range(100)]
    assert count_pairs(write_file("a.jsonl", "\n".join(map(json.dumps, records))), field="text") == {("a", "b"): 5}
    assert "'text' is empty in 95 of 100 records" in caplog.text


def test_documents_have_requested_fields(write_file):
    _, second, *_ = iter_documents(
        write_file("a.csv", FRAME.write_csv()), ReaderOptions(field="text"), ["Party", "file"]
    )
    assert (second.name, second.fields["Party"], second.fields["file"]) == ("a.csv, line 3", "Red", "a.csv")


def test_selects_sheet_by_name(tmp_path, count_pairs):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        FRAME[:2].write_excel(book, "early")
        FRAME[2:].write_excel(book, "late")
    assert count_pairs(tmp_path / "a.xlsx/late", field="text") == count_pairs(TEXTS[2:])


def test_range_skips_missing_values(write_file, count_words):
    table = write_file("a.csv", "year,text\n1950,oak elm\n-,ash yew\n#N/A,fir box\n")
    assert set(count_words(table, field="text", where="year>=1945")) == {"oak", "elm"}
