"""Common tables whose header, columns or numbers are ambiguous."""

import csv
import io
import json
import logging

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import wordlore
from wordlore import Vectors, WordloreError
from wordlore._io.tables import read_words
from wordlore.evaluation import read_pairs


@pytest.fixture
def write_file(tmp_path):
    def write_text(text, name="table.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_text


def load_as_dict(path, **options):
    vectors = wordlore.load(path, **options)
    return {word: pytest.approx(vectors[word].tolist()) for word in vectors}


def build_lexicon_dict(path, **options):
    vectors = wordlore.build_lexicon(files=path, **options)
    (part,) = vectors.parts.values()
    rows = zip(vectors, part.matrix.toarray().tolist(), strict=True)
    return {
        word: {name: round(value, 5) for name, value in zip(part.features, row, strict=True) if value}
        for word, row in rows
    }


@pytest.mark.parametrize(
    "text",
    [
        'word,freq\nthe,"12,500"\nelm,987\noak,"1,234"\n',
        "word;freq\nthe;12.500\nelm;987,0\noak;1.234\n",
        "word\tfreq\nthe\t12,500.0\nelm\t987\noak\t1,234\n",
        "word;freq\nthe;12\u202f500\nelm;987\noak;1'234\n",
    ],
)
def test_parses_thousands_separators(write_file, text):
    assert load_as_dict(write_file(text)) == {"the": [12500], "elm": [987], "oak": [1234]}
    assert build_lexicon_dict(write_file(text)) == {"the": {"freq": 12500}, "elm": {"freq": 987}, "oak": {"freq": 1234}}


@pytest.mark.parametrize("read", [load_as_dict, build_lexicon_dict])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("word;freq\nthe;12.500\nelm;987\n", "could be 12.5 or 12500"),
        ("word\tfreq\nthe\t12,500\nelm\t987\n", "could be 12.5 or 12500"),
        ("the\t12,500\nelm\t987\n", "could be 12.5 or 12500"),
        ("word\tfreq\nthe\t12.500\nelm\t987\n", "could be 12.5 or 12500"),
        ("word;freq\nthe;0,5\nelm;1,25\noak;0.75\n", "line 4.*decimal separator"),
    ],
)
def test_rejects_ambiguous_numbers(write_file, read, text, cause):
    with pytest.raises(WordloreError, match=cause):
        read(write_file(text))


def test_detects_decimal_separator_beyond_sample(write_file):
    text = "word;x\n" + "".join(f"w{row};{row}\n" for row in range(3000)) + "a;1,234\nb;0,5\n"
    assert load_as_dict(write_file(text))["a"] == [1.234]


PAIR_ROWS = "related,king,queen,9\nsimilar,city,town,8\n"
PAIRS = [("king", "queen", 9), ("city", "town", 8)]


def test_selects_pair_columns_by_name(write_file, caplog):
    caplog.set_level(logging.INFO, "wordlore")
    assert read_pairs(write_file("condition,left,right,rating\n" + PAIR_ROWS)) == PAIRS
    assert "word1 from 'left', word2 from 'right', score from 'rating'" in caplog.text


@pytest.mark.parametrize("header", ["", "Bedingung,links,rechts,Note\n"])
def test_ambiguous_pair_columns_require_selection(write_file, header):
    with pytest.raises(WordloreError) as caught:
        read_pairs(write_file(header + PAIR_ROWS))
    assert caught.value.parameter == "columns"
    assert read_pairs(write_file(header + PAIR_ROWS), columns=["2", "3"]) == PAIRS


@pytest.mark.parametrize("fourth", ["first,second", "stimulus,response", "word1,word2"])
@pytest.mark.parametrize("score", ["", ",5"])
def test_header_must_precede_data(write_file, fourth, score):
    rows = ["cat,dog", "sun,moon", "car,bus", fourth, "oak,elm"]
    result = wordlore.similarity(Vectors(["cat"], [[1]]), write_file("".join(f"{row}{score}\n" for row in rows)))
    assert [f"{a.word},{b.word}" for a, b in result.pairs] == rows


@pytest.mark.parametrize("header", ["", "word,category\n"])
def test_keeps_phrases_in_csv(write_file, header):
    expected = {"ice cream": {"food": 1}, "hot tea": {"drink": 1}}
    assert build_lexicon_dict(write_file(header + "ice cream,food\nhot tea,drink\n")) == expected


@pytest.mark.parametrize("index", [0, 2])
def test_synonym_line_is_not_header(write_file, index):
    lines = ["big large huge", "fast quick rapid", "cold icy chilly", "sad blue down"]
    lines.insert(index, "label tag term" if index else "term period time")
    assert list(build_lexicon_dict(write_file("\n".join(lines)))) == [line.split()[0] for line in lines]


ANIMAL_ROWS = "dog,animal\ncat,animal\n"
ANIMALS = {"dog": {"animal": 1}, "cat": {"animal": 1}}


def test_recognizes_lexicon_header(write_file):
    assert build_lexicon_dict(write_file("concept,feature\n" + ANIMAL_ROWS)) == ANIMALS


def test_ambiguous_header_requires_header_argument(write_file):
    path = write_file("Begriff,Art\n" + ANIMAL_ROWS)
    with pytest.raises(WordloreError) as caught:
        build_lexicon_dict(path)
    assert caught.value.parameter == "header"
    assert (
        build_lexicon_dict(path, header=True, feature_column="2")
        == build_lexicon_dict(path, feature_column="Art")
        == ANIMALS
    )
    assert build_lexicon_dict(path, header=False) == {"Begriff": {"Art": 1}} | ANIMALS


@pytest.mark.parametrize("header", ["", "word,feature,weight\n"])
def test_rejects_missing_weight(write_file, header):
    with pytest.raises(WordloreError, match="weight is missing"):
        build_lexicon_dict(write_file(header + "dog,animal,0.5\ncat,animal,\nowl,bird,1\n"))


@pytest.mark.parametrize("words", [["route 66", "apollo 11", "vitamin c"], ["vitamin c", "route 66", "apollo 11"]])
def test_phrase_may_end_in_number(write_file, words):
    assert read_words(write_file("\n".join(words))) == words


def test_skips_leading_semicolon_comments(write_file):
    get_bom_prefix = ';;;;;;\n; Opinion words, by "us"; see the paper\n;\n;;;;;;\n\n'
    assert read_words(write_file(get_bom_prefix + "good\nfine\n")) == ["good", "fine"]
    assert list(build_lexicon_dict(write_file(get_bom_prefix + "good pos\nbad neg\n"))) == ["good", "bad"]
    assert list(build_lexicon_dict(write_file("; comment\ngood;pos\nbad;neg\n"))) == ["good", "bad"]


TREES = {"oak": [0.5, 0.1, 2], "elm": [0.4, 0.2, 3]}
FRAME = pd.DataFrame(TREES).T


@pytest.mark.parametrize(
    "text",
    [
        "word,id,d0,d1,d2\noak,1,0.5,0.1,2\nelm,2,0.4,0.2,3\n",
        *(FRAME.to_csv(sep=sep, index_label=label) for sep in ", \t;" for label in (None, "item", False)),
        *(
            (header + '"oak" 0.5 0.1 2\n"elm" 0.4 0.2 3\n').replace('"', quote).replace(" ", separator)
            for header in ('"V1" "V2" "V3"\n', "")
            for quote in ('"', "")
            for separator in " \t"
        ),
    ],
)
def test_loads_pandas_and_r_vectors(write_file, text):
    assert load_as_dict(write_file(text)) == TREES
    assert wordlore.load(write_file(text)).parts["vectors"].features is None


def test_pandas_header_is_not_word2vec_header(write_file):
    assert load_as_dict(write_file(FRAME[[0, 1]].to_csv(sep=" "))) == {"oak": [0.5, 0.1], "elm": [0.4, 0.2]}


def test_header_option_resolves_ascending_first_row(write_file, cli, tmp_path):
    path = write_file("Begriff,0,1,2\noak,0.5,0.1,2\nelm,0.4,0.2,3\n")
    assert "wordlore convert --header or wordlore convert --no-header" in cli("info", path).err
    assert cli("convert", path, tmp_path / "v.lore", "--header").code == 0
    assert load_as_dict(tmp_path / "v.lore") == TREES
    assert list(load_as_dict(path, header=False)) == ["Begriff", *TREES]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("oak [0.5, 0.1]\nelm [0.5, 0.2]\n", "brackets"),
        ('word,vector\noak,"[0.5, 0.1, 0.3]"\nelm,"[0.5, 0.2, 0.3]"\n', "brackets"),
        (
            "Rain fell all day.\nNobody went out.\nWe sat by a fire, reading.\nThen came a knock.\nIt was Tom!\n",
            "running",
        ),
        (
            "rain fell on the roof\nwe sat by the fire\nthen came a knock\nit was the boy\nhe had news of war\n",
            "running",
        ),
    ],
)
def test_rejects_other_text_as_features(write_file, text, cause):
    with pytest.raises(WordloreError, match=cause):
        wordlore.load(write_file(text))


def test_feature_names_round_trip_through_csv(write_file, tmp_path):
    lexicon = wordlore.build_lexicon(files=write_file("dog Synset.dog.n.01 Synset.dog.n.02\nhound Synset.dog.n.01\n"))
    lexicon.save(tmp_path / "v.csv")
    assert wordlore.load(tmp_path / "v.csv").parts["vectors"].features == ["Synset.dog.n.01", "Synset.dog.n.02"]


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (load_as_dict, "word,id,d0,d1\noak,1,0.123456789012,1.5e-12\nelm,2,12500,0\n"),
        (build_lexicon_dict, "word,category\nice cream,food\nhot tea,drink\n"),
        (build_lexicon_dict, "word,freq,joy\nthe,12500,\nelm,1.234,1\n"),
        (read_pairs, "condition,left,right,rating\nrelated,king,queen,9\nsimilar,city,town,8.5\n"),
        (read_words, "word\nroute 66\napollo 11\nvitamin c\n"),
    ],
)
def test_workbook_and_parquet_match_csv(write_file, tmp_path, read, text):
    frame = pl.read_csv(text.encode())
    frame.write_parquet(tmp_path / "t.parquet")
    write_workbook(tmp_path / "t.xlsx", Empty=[], Data=[["A title"], [], frame.columns, *frame.rows()])
    read_exactly = (lambda path: wordlore.load(path).vectors.tolist()) if read is load_as_dict else read
    assert read_exactly(tmp_path / "t.xlsx") == read_exactly(tmp_path / "t.parquet") == read_exactly(write_file(text))


@pytest.fixture
def two_sheet_workbook(tmp_path):
    return write_workbook(tmp_path / "t.xlsx", One=[["cat"], ["007"]], Two=[[], ["a", "b", 1], ["c", "d", "high"]])


def test_selects_sheet_by_name(two_sheet_workbook):
    assert read_words(two_sheet_workbook / "One") == ["cat", "007"]


def test_selects_only_sheet_with_header(tmp_path):
    assert read_words(write_workbook(tmp_path / "u.xlsx", About=[["Made in May"]], Data=[["word"], ["cat"]])) == ["cat"]


def test_error_names_sheet_and_row(two_sheet_workbook):
    with pytest.raises(WordloreError, match="Two, line 3"):
        read_pairs(two_sheet_workbook / "Two")


def test_ambiguous_or_missing_sheet_error_lists_sheets(two_sheet_workbook):
    for path in (two_sheet_workbook, two_sheet_workbook / "Three"):
        with pytest.raises(WordloreError, match="One, Two"):
            read_words(path)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_rejects_corrupt_workbook_or_parquet(write_file, name):
    with pytest.raises(WordloreError, match=f"{name} is not a readable"):
        read_words(write_file("word\ncat\n", name))


def test_similarity_output_keeps_input_columns(write_file, cli, tmp_path):
    rows = [
        ["item", "prime", "target", "condition", "rt"],
        ["007", "oak", "elm", "near", -512.5],
        [8, "oak", "x", "", 9],
    ]
    path, source = write_workbook(tmp_path / "t.xlsx", Trials=rows), write_file("oak 1 0\nelm 3 4\n")
    outcome = cli("similarity", source, "--pairs", path, "-o", tmp_path / "o.csv", "--json")
    assert "word1 from 'prime', word2 from 'target'" in outcome.err
    written = list(csv.reader(io.StringIO((tmp_path / "o.csv").read_text(encoding="utf-8-sig"))))
    assert [row[:6] for row in written] == [
        [*rows[0], "similarity"],
        ["'007", "oak", "elm", "near", "-512.5", "0.6"],
        ["8", "oak", "x", "", "9", ""],
    ]
    assert {"word1": "oak", "rt": -512.5, "similarity": 0.6}.items() <= json.loads(outcome.out)[0].items()


@pytest.mark.parametrize("score", ["about 7.5", "#DIV/0!", "７．５", "NULL"])
def test_malformed_first_score_is_not_header(write_file, score):
    with pytest.raises(WordloreError, match="line 1"):
        read_pairs(write_file(f"cat\tdog\t{score}\nsun\tmoon\t1\ncar\tbus\t2\n"))


def test_decimal_fractions_are_not_words(write_file):
    with pytest.raises(WordloreError, match="no column for the word"):
        build_lexicon_dict(write_file("size,joy\n0.5,1\n1.25,0\n"))


def test_integers_may_be_words(write_file):
    assert list(build_lexicon_dict(write_file("code,joy\n911,1\n112,2\n"))) == ["911", "112"]
