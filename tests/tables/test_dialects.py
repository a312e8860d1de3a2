import csv

import pytest

from wordlore import InvalidValueError, WordloreError
from wordlore._io.tables import Column, Schema, open_table
from wordlore._io.tables.cells import parse_number
from wordlore._io.tables.schema import PAIR_COLUMNS


def read_rows(path, column=None):
    schema = Schema("texts", (Column("text", "text"),)) if column else Schema("pairs", PAIR_COLUMNS)
    with open_table(path, schema, columns={"text": column}) as table:
        return list(table.iter_rows())


CLEAN = [["cat", "dog", 7.5], ["car", "bus", 6.25], ["sun", "pen", 1.0]]


@pytest.mark.parametrize(
    "text",
    [
        "cat,dog,7.5\ncar,bus,6.25\nsun,pen,1",
        "\ufeffcat;dog;7,5\r\ncar;bus;6,25\r\n;;\r\nsun;pen;1,0\r\n",
        "cat\tdog\t7,5\t\n\ncar\tbus\t6,25\t\nsun\tpen\t1,0\t\n",
        'sep=;\n"cat"; "dog";7.5\ncar ;bus;6.25\nsun;pen;1\n',
        "cat  dog 7.5\ncar bus 6.25\nsun pen 1\n",
        "cat dog 7,5\ncar bus 6,25\nsun pen 1,0\n",
        'cat, dog, "7,5"\ncar, bus, "6,25"\nsun, pen, 1\n',
    ],
)
def test_dialects_give_same_rows(tmp_path, text):
    (tmp_path / "t").write_bytes(text.encode())
    assert [[*row.cells[:2], parse_number(row.cells[2])] for row in read_rows(tmp_path / "t")] == CLEAN


def test_selected_column_finds_header_below_title(tmp_path):
    (tmp_path / "t").write_text('Speeches, with text\n\nID;Text\n1;"two\nlines, here"\n2;more\n')
    assert read_rows(tmp_path / "t", column="text") == [
        (4, ["1", "two\nlines, here"]),
        (6, ["2", "more"]),
    ]


def test_single_column_keeps_spaces(tmp_path):
    (tmp_path / "t").write_text("text\nnew york\nice cream\nhot dog\n")
    assert read_rows(tmp_path / "t", column="text")[0].cells == ["new york"]


def test_long_cell_does_not_change_field_size_limit(tmp_path):
    limit, long_text = csv.field_size_limit(), "a, b\n" * 100_000 + "end"
    (tmp_path / "t").write_text(f'id,text\n1,"{long_text}"\n')
    assert len(long_text) > limit
    assert read_rows(tmp_path / "t", column="text") == [(2, ["1", long_text])]
    assert csv.field_size_limit() == limit


def test_missing_column_error_lists_header(tmp_path):
    (tmp_path / "t").write_text("id,body\n1,x\n")
    with pytest.raises(InvalidValueError, match=r"id.*body") as caught:
        read_rows(tmp_path / "t", column="text")
    assert caught.value.parameter == "column"


def test_unclosed_quote_error_names_line(tmp_path):
    (tmp_path / "t").write_text('id,text\n1,"open\n2,b\n3,c\n')
    with pytest.raises(WordloreError, match="line 2"):
        read_rows(tmp_path / "t", column="text")


def test_unbalanced_quotes_in_tsv_are_literal(tmp_path):
    rows = [["id", "text"], ["1", '"Hello," she said'], ["2", '"never closed'], ["3", 'a 12"'], ["4", '"']]
    (tmp_path / "t").write_text("".join("\t".join(row) + "\n" for row in rows))
    assert [row.cells for row in read_rows(tmp_path / "t", column="text")] == rows[1:]


@pytest.mark.parametrize("order", [1, -1])
def test_quoted_tsv_cells_keep_newlines_and_quotes(tmp_path, order):
    texts = ['"Hello," she said', "two\nlines", "two\n\nparagraphs", "a\ttab", 'ends\n"quoted"', "plain"]
    rows = [row[::order] for row in [["id", "text"], *([str(index), text] for index, text in enumerate(texts))]]
    with (tmp_path / "t").open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(rows)
    assert [row.cells for row in read_rows(tmp_path / "t", column="text")] == rows[1:]
