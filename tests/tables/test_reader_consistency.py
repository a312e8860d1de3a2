"""All readers handle titles, totals, units, remarks and Markdown in the same way."""

import pytest

import wordlore
from wordlore._io.tables import read_words
from wordlore.evaluation import EvaluationOptions, read_pairs
from wordlore.evaluation.labeled import read_labeled_sentences
from wordlore.evaluation.questions import read_questions
from wordlore.evaluation.tagging.conll import read_tagged_sentences


def load_words(path):
    return wordlore.load(path).index_to_key


def build_lexicon_words(path):
    return wordlore.build_lexicon(files=path).index_to_key


def make_first_word_reader(read):
    return lambda path: [item[0] for item in read(path)]


NUMBERS = "word,size,joy\ncat,0.5,1\ndog,1.25,0\nowl,2,1\n"
WORDS = ["cat", "dog", "owl"]
TABLES = [
    (load_words, NUMBERS),
    (build_lexicon_words, NUMBERS),
    (read_words, NUMBERS),
    (make_first_word_reader(read_pairs), "word1,word2,score\ncat,a,1\ndog,b,2\nowl,c,4\n"),
    (make_first_word_reader(read_questions), "word1,word2,word3,word4\ncat,e,f,g\ndog,h,i,j\nowl,k,l,m\n"),
]
LINES = [
    (read_words, "cat\ndog\nowl\n"),
    (load_words, "cat pet\ndog pet loud\nowl bird\n"),
    (build_lexicon_words, "cat pet\ndog pet loud\nowl bird\n"),
    (lambda path: list(read_tagged_sentences(path)[0].words), "cat N\ndog N\nowl N\n"),
]


@pytest.fixture
def write_file(tmp_path):
    def write_text(text):
        (tmp_path / "file").write_text(text, encoding="utf-8")
        return tmp_path / "file"

    return write_text


@pytest.mark.parametrize(("read", "text"), TABLES + LINES)
def test_skips_code_fence(write_file, read, text):
    assert read(write_file(f"\n```csv\n{text}```\n")) == WORDS


@pytest.mark.parametrize(("read", "text"), TABLES)
def test_reads_markdown_table(write_file, read, text):
    header, *rows = (f"| {line.replace(',', ' | ')} |" for line in text.splitlines())
    assert read(write_file("\n".join([header, "|:---" * (header.count("|") - 1) + "|", *rows]))) == WORDS


@pytest.mark.parametrize("read", [load_words, build_lexicon_words, read_words])
def test_keeps_total_row_that_is_not_a_sum(write_file, read, caplog):
    assert read(write_file(NUMBERS + "Total,3.75,1\n")) == [*WORDS, "Total"]
    assert "is the sum" not in caplog.text


@pytest.mark.parametrize("read", [load_words, build_lexicon_words, read_words])
def test_skips_total_row(write_file, read, caplog):
    assert read(write_file(NUMBERS + "Total,3.75,2\n")) == WORDS
    assert "line 5 is skipped: 'Total' is the sum" in caplog.text
    assert read(write_file(NUMBERS.replace(",", ";").replace(".", ",") + "Summe;3,8;2\n")) == WORDS


@pytest.mark.parametrize("read", [build_lexicon_words, read_words, load_words])
def test_skips_units_row(write_file, read):
    assert read(write_file(NUMBERS.replace("\n", "\n,cm,-\n", 1))) == WORDS


def test_pair_reader_skips_units_row(write_file):
    assert read_pairs(write_file("word1,word2,score\n,,0-10\ncat,dog,1\ncar,bus,2\n")) == [
        ("cat", "dog", 1),
        ("car", "bus", 2),
    ]


@pytest.mark.parametrize(
    "remarks",
    [
        ["Remarks", "checked", "", "checked"],
        ["Bemerkungen", "ok", "ok", "ok"],
        ["definition", "a small pet that purrs", "a pet that barks", "a bird of the night"],
    ],
)
def test_ignores_remark_column(write_file, remarks):
    clean = wordlore.build_lexicon(files=write_file(NUMBERS))
    path = write_file("".join(f"{line},{remark}\n" for line, remark in zip(NUMBERS.splitlines(), remarks, strict=True)))
    for vectors in (wordlore.build_lexicon(files=path), wordlore.load(path)):
        assert [list(part.features) for part in vectors.parts.values()] == [["size", "joy"]]
        assert vectors.similarity("cat", "owl") == pytest.approx(clean.similarity("cat", "owl"))


@pytest.mark.parametrize("header", ["id,word", "No.,Word", ",word", "Unnamed: 0,word", "#,term"])
def test_ignores_row_number_column(write_file, header):
    path = write_file(f"{header},size,joy\n1,cat,0.5,1\n2,dog,1.25,0\n7,owl,2,1\n")
    for vectors in (wordlore.build_lexicon(files=path), wordlore.load(path)):
        assert [list(part.features) for part in vectors.parts.values()] == [["size", "joy"]]
        assert list(vectors) == WORDS


def test_finds_words_after_row_numbers_under_unknown_name(write_file):
    assert build_lexicon_words(write_file("Nr;Begriff;Größe\n1;cat;0,5\n2;dog;1\n3;owl;2\n")) == WORDS


SPELLINGS = ["Grün", "grün", "Gru\u0308n", "Grün.", "Ｇｒün", "Grün"]


def test_normalizes_lexicon_categories(write_file):
    path = write_file(
        "word,size,colour\n" + "".join(f"w{row},1,{spelling}\n" for row, spelling in enumerate(SPELLINGS))
    )
    assert wordlore.build_lexicon(files=path).parts["file"].features == ["size", "colour.Grün"]


def test_normalizes_where_values(write_file):
    path = write_file("party,text\nRot,c d\n" + "".join(f"{spelling},a b\n" for spelling in SPELLINGS))
    counts = wordlore.count(path, field="text", where="party=grün", min_count=1)
    assert (counts.words, counts.word_counts.tolist()) == (["a", "b"], [6, 6])


def test_keeps_long_repeated_category(write_file):
    text = "word,size,home\nowl,3,lives in a tree\n" + "".join(f"{word},1,lives in the sea\n" for word in "abcd")
    assert "home.lives in the sea" in wordlore.build_lexicon(files=write_file(text)).parts["file"].features


@pytest.mark.parametrize("remarks", [["ok", "ok", "ok"], ["seen", "ok", "ok"]])
def test_remark_column_is_not_tag_column(write_file, remarks):
    text = "".join(f"{word} {tag} {remark}\n" for word, tag, remark in zip(WORDS, "NVN", remarks, strict=True))
    assert read_tagged_sentences(write_file(text)) == [(tuple(WORDS), tuple("NVN"))]


def test_keeps_constant_chunk_tag_column(write_file):
    assert read_tagged_sentences(write_file("cat N O\nruns V O\nhome N O\n"))[0].tags == ("O", "O", "O")


def test_keeps_total_row_with_single_terms(write_file):
    assert build_lexicon_words(write_file("word,joy,fear\ncat,1,0\ndog,0,1\ntotal,1,1\n")) == ["cat", "dog", "total"]


def test_pair_reader_skips_total_row(write_file):
    assert len(read_pairs(write_file("cat,dog,1\ncar,bus,2.5\nTotal,,3.5\n"))) == 2


def test_skips_column_group_row(write_file):
    assert read_words(write_file("Details,,Values\nid,word,freq\n1,cat,120\n2,dog,35\n3,owl,8\n")) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        'word,tag\nYes,UH\n",",PUNCT\nsir,N\n,\nGo,V\n',
        "Yes;UH\n,;PUNCT\nsir;N\n;\nGo;V\n",
        "# Exported: 2019-12-05\nYes UH\n, PUNCT\nsir N\n\nGo V\n",
    ],
)
def test_reads_tagged_spreadsheet_export(write_file, text):
    assert read_tagged_sentences(write_file(text)) == [(("Yes", ",", "sir"), ("UH", "PUNCT", "N")), (("Go",), ("V",))]


def test_normalizes_unicode_labels(write_file):
    labels = ["café", "cafe\u0301", "café", "bar", "bar", "bar"]
    text = "text,label\n" + "".join(f"sentence {row},{label}\n" for row, label in enumerate(labels))
    assert [sentence.label for sentence in read_labeled_sentences([write_file(text)], EvaluationOptions())[0]] == [
        "café"
    ] * 3 + ["bar"] * 3
