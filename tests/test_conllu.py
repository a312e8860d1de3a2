import pytest

from wordlore import WordloreError
from wordlore.corpus.documents import iter_documents
from wordlore.evaluation.tagging.conll import read_tagged_sentences
from wordlore.lexicon.sources import treebank

READERS = {
    "corpus": (lambda path: next(iter(iter_documents(path))).text.split(), ["du", "pain"]),
    "tagger": (lambda path: list(read_tagged_sentences(path)[0].tags), ["ADP", "DET", "NOUN"]),
    "lexicon": (lambda path: list(treebank.read_treebank(path)), ["de", "le", "pain"]),
}


def format_line(token_id, form, upos="_", column_count=10):
    return "\t".join([token_id, form, "_", upos, *"_" * (column_count - 4)]) + "\n"


def write_sentence(directory, last_line):
    lines = [format_line("1-2", "du"), format_line("1", "de", "ADP"), format_line("2", "le", "DET")]
    text = "".join(["# text = du pain\n", *lines, format_line("2.1", "bon", "ADJ"), last_line, "\n"])
    (directory / "a.conllu").write_text(text, encoding="utf-8")
    return directory / "a.conllu"


@pytest.mark.parametrize("column_count", [10, 11])
@pytest.mark.parametrize("reader", READERS)
def test_readers_accept_the_same_lines(tmp_path, reader, column_count):
    read, expected = READERS[reader]
    assert read(write_sentence(tmp_path, format_line("3", "pain", "NOUN", column_count))) == expected


@pytest.mark.parametrize("line", [format_line("3", "pain", "NOUN", 9), format_line("x", "pain", "NOUN")])
@pytest.mark.parametrize("reader", READERS)
def test_readers_reject_the_same_lines(tmp_path, reader, line):
    with pytest.raises(WordloreError, match="line 6"):
        READERS[reader][0](write_sentence(tmp_path, line))
