import pytest

from wordlore import WordloreError
from wordlore._io.tables import read_words

WORDS = ["dog", "café", "ice cream", "dog"]


def write_and_read_words(tmp_path, text, **options):
    (tmp_path / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_words(tmp_path / "list.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        "dog\ncafé\nice cream\ndog",
        "\ufeffWord\r\n dog \r\n\r\ncafé\u00a0\r\nice cream\r\ndog\r\n\r\n",
        "My stimuli, May\n\nword\ndog\ncafé\nice cream\ndog\n",
        "Stimuli\n\nword\ndog\ncafé\nice cream\ndog\n",
        '"word"\n"dog"\n"café"\n"ice cream"\n"dog"\n',
        "word;;\ndog;;\n;;\ncafé;;\nice cream;;\ndog;;\n",
        "dog,\ncafé,\nice cream,\ndog,\n",
        "dog, café, ice cream, dog\n",
        "id;Wort;RT\n1;dog;0,5\n;;\n2;café;1,5\n3;ice cream;\n4;dog;2\n",
        "Nomen;Häufigkeit\ndog;1\ncafé;2\nice cream;3\ndog;4\n",
        "Experiment 1;;\n;;\ncondition;WORD;rt\na;dog;1\nb;café;2\na;ice cream;3\nb;dog;4\n",
        "item,condition\ndog,a\ncafé,b\nice cream,a\ndog,b\n",
        "item,word\n1,dog\n2,café\n3,ice cream\n4,dog\n",
        '"","x"\n"1","dog"\n"2","café"\n"3","ice cream"\n"4","dog"\n',
        "dog\tNA\ncafé\t2\nice cream\t3\ndog\t4\n",
        "dog;\ncafé;2\nice cream;3\ndog;4\n",
        "sep=;\nword;rt\ndog;1\ncafé;2\nice cream;3\ndog;4\n",
        ";word\n;dog\n;café\n;ice cream\n;dog\n",
        "word;1990;2000\ndog;1;2\ncafé;2;3\nice cream;3;4\ndog;4;5\n",
    ],
)
def test_dialects_give_same_words(tmp_path, text):
    assert write_and_read_words(tmp_path, text) == WORDS


@pytest.mark.parametrize(
    "words",
    [
        ["ice cream", "hot dog", "new york"],
        ["target", "dog"],
        ["dog", "word", "cat"],
        ["route 66", "dog", "cat"],
        ["route 66", "dog"],
        ["1984", "007", "=1+1", "nan", "true"],
        ["ice cream", "hot dog", "word", "cat"],
        ["dog"],
        ["the", ",", '"', "#", ";", '"tis', "of"],
    ],
)
def test_plain_list_keeps_every_word(tmp_path, words):
    assert write_and_read_words(tmp_path, "\n".join(words)) == words


def test_reads_space_separated_frequency_list(tmp_path):
    assert (
        write_and_read_words(tmp_path, "dog 10\ncat 5\n")
        == write_and_read_words(tmp_path, "word count\ndog 10\ncat 5\n")
        == ["dog", "cat"]
    )


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_frequency_list_keeps_punctuation(tmp_path, separator):
    words = ["the", ",", '"', "#", ";", "of"]
    assert (
        write_and_read_words(tmp_path, "".join(f"{word}{separator}{90 - index}\n" for index, word in enumerate(words)))
        == words
    )


def test_sparse_remark_column_is_split_from_words(tmp_path):
    assert write_and_read_words(tmp_path, "word;remark\n" + "dog;\n" * 30 + "cat;too easy\n") == ["dog"] * 30 + ["cat"]


def test_empty_word_cell_gives_empty_string(tmp_path):
    assert write_and_read_words(tmp_path, "word,rt\ndog,1\n,2\ncat,3\n") == ["dog", "", "cat"]


def test_header_false_keeps_first_row(tmp_path):
    assert write_and_read_words(tmp_path, "word\ndog\n", header=False) == ["word", "dog"]


@pytest.mark.parametrize("column", ["target", "TARGET", "2"])
def test_selects_column_by_name_or_number(tmp_path, column):
    assert write_and_read_words(tmp_path, "prime;target\ndog;cat\nsun;moon\n", column=column) == ["cat", "moon"]


@pytest.mark.parametrize(
    ("text", "options", "parameter", "detail"),
    [
        ("prime;target\ndog;cat\n", {}, "column", r"1 \(prime\), 2 \(target\)"),
        ("dog;cat\nsun;moon\n", {}, "column", r"1 \(dog\), 2 \(cat\)"),
        ("word\ndog\n", {"column": "nope"}, "column", "'nope'"),
        ("word\ndog\n", {"column": "3"}, "column", "'3'"),
        ("id,word,rt\n1,,2\n", {}, "column", "no words"),
        ("", {}, None, "no words"),
        ("id,word,rt\n", {}, None, "no words"),
        ("word\n\n", {}, None, "no words"),
    ],
)
def test_rejects_ambiguous_or_empty_list(tmp_path, text, options, parameter, detail):
    with pytest.raises(WordloreError, match=detail) as caught:
        write_and_read_words(tmp_path, text, **options)
    assert caught.value.parameter == parameter


@pytest.mark.parametrize("content", ["café".encode("cp1252"), "dog\n".encode("utf-16-le")])
def test_rejects_undeclared_encoding(tmp_path, content):
    with pytest.raises(WordloreError, match=r"list\.csv.*encoding"):
        write_and_read_words(tmp_path, content)
