"""Each document format yields its text and nothing else."""

import io
import json
import sys
import zipfile
from collections import namedtuple

import pandas as pd
import polars as pl
import pytest

from wordlore import InvalidTypeError, InvalidValueError, WordloreError, tokenize
from wordlore.config import ReaderOptions
from wordlore.corpus import workers
from wordlore.corpus.documents import iter_documents
from wordlore.corpus.encoder import encode_documents
from wordlore.corpus.readers import decoding
from wordlore.tokenizer import Tokenizer

TEXTS = ["The café sat by the sea", "AT&T runs far away"]
HTML = """<!DOCTYPE html><html><head><title>Site</title><style>p {color: red}</style></head><body>
<nav><a href="/">Home</a></nav><div class="x"><p><b>T</b>he caf&eacute;&nbsp;sat
by<br>the sea<script>var a = "<p>"</script><!-- note --><p>AT&amp;T runs <i>far</i> away</div>"""
TEI = """<?xml version="1.0"?><!DOCTYPE TEI SYSTEM "tei.dtd"><TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><title>A novel</title></teiHeader><text><body><p><hi>T</hi>he ca-
<lb break="no"/>f&eacute; <choice><sic>sta</sic><corr>sat</corr></choice> <fw>12</fw>by the <del>big </del>sea</p>
<lg><l><w>AT&amp;T</w><w>runs</w></l><l>far away</l></lg></body></text></TEI>"""
DOCX = """<w:document xmlns:w="w"><w:body><w:p><w:r><w:t>The ca</w:t></w:r><w:r><w:t>fé sat</w:t><w:tab/><w:t>by </w:t>
</w:r><w:del><w:delText>big</w:delText></w:del><w:instrText>PAGE</w:instrText><w:t>the sea</w:t></w:p>
<w:tbl><w:p><w:t>AT&amp;T runs far away</w:t></w:p></w:tbl></w:body></w:document>"""
ODT = """<o:c xmlns:o="o" xmlns:t="t"><t:h>The café<t:s/>sat by the <t:span>s</t:span>ea<o:annotation><t:p>why</t:p>
</o:annotation></t:h><t:p>AT&amp;T runs far away</t:p></o:c>"""
EPUB_PARTS = {
    "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
    "book/index.opf": '<package xmlns="p"><item id="b" href="a%20b.xhtml"/><item id="a" href="z.xhtml"/>'
    '<item id="c" href="toc.xhtml"/><itemref idref="a"/><itemref idref="b"/></package>',
    "book/z.xhtml": f"<html><head><title/></head><body><p>{TEXTS[0]}</p></body></html>",
    "book/a b.xhtml": "<html><body>AT&amp;T runs far away</body></html>",
    "book/toc.xhtml": "<html><body>Contents</body></html>",
}


def make_zip(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def make_conllu(*sentences):
    rows = (
        ["\t".join([number, form, "lemma", "NOUN", *"______"]) for number, form in sentence] for sentence in sentences
    )
    return "".join("# sent_id = 1\n" + "\n".join(lines) + "\n\n" for lines in rows)


def number_tokens(text):
    return [(str(number), word) for number, word in enumerate(text.split(), 1)]


def make_pdf(pages):
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with rc_context({"pdf.fonttype": 42}), PdfPages(buffer := io.BytesIO()) as file:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            file.savefig(figure)
    return buffer.getvalue()


FILES = {
    "a.html": HTML,
    "page": HTML,
    "old.htm": HTML.replace("<head>", '<head><meta charset="iso-8859-1">').replace("&eacute;", "é").encode("cp1252"),
    "a.xml": TEI,
    "wide.xml": TEI.encode("utf-16"),
    "reviews.xml": "<all><one><a>The café</a><b>sat by the sea</b></one><one>AT&amp;T runs far away</one></all>",
    "roots.xml": '<?xml version="1.0"?>\n<!-- <a> --><a>The café sat by the sea</a>\n<a>AT&amp;T runs far away</a>',
    "ap880212": "<DOC>\n<DOCNO> AP-1 </DOCNO><TEXT>The café sat by the sea</TEXT></DOC>\n<DOC><TEXT>AT&T runs far away",
    "a.conllu": make_conllu(*map(number_tokens, TEXTS)),
    "wiki_00": f'<doc id="1" url="u" title="T">\n{TEXTS[0]}\nAT&amp;T&amp;nbsp;runs&lt;br&gt;far away\n</doc>\n',
    "a.docx": make_zip({"word/document.xml": DOCX}),
    "a.odt": make_zip({"content.xml": ODT}),
    "a.epub": make_zip(EPUB_PARTS),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("block_size", [40, 1000])
def test_extracts_only_text(write_file, count_pairs, monkeypatch, name, block_size):
    monkeypatch.setattr(decoding, "BLOCK_SIZE", block_size)
    path = write_file(name, FILES[name])
    assert count_pairs(path) == count_pairs(TEXTS)
    assert tokenize("".join(document.text for document in iter_documents(path))) == tokenize(" ".join(TEXTS))


@pytest.fixture
def mixed_directory(write_file, tmp_path, monkeypatch):
    """Files of all formats, for which worker processes start immediately."""
    for name, content in {**FILES, "zh.txt": "我喜欢学习中文"}.items():
        write_file(name, content)
    monkeypatch.setattr(workers, "START_DELAY_SECONDS", 0)
    monkeypatch.setattr(workers, "MIN_GIL_FRACTION", 0)
    return tmp_path


def test_worker_processes_match_single_thread(mixed_directory, count_pairs):
    assert count_pairs(mixed_directory, threads=2) == count_pairs(mixed_directory, threads=1)


def test_reports_errors_from_worker_processes(mixed_directory, write_file, count_pairs):
    write_file("broken.xml", "<a>\n<b></a>")
    write_file("broken.docx", make_zip({"other": ""}))
    with pytest.raises(WordloreError, match=r"(?s)broken\.docx is corrupt.*broken\.xml, line 2"):
        count_pairs(mixed_directory, threads=2)


def test_reads_pdf_text_layer(write_file, count_pairs):
    pytest.importorskip("pypdfium2")
    assert count_pairs(write_file("a.pdf", make_pdf(["The café sat\nby the sea", TEXTS[1]]))) == count_pairs(TEXTS)


def test_rejects_scanned_pdf(write_file, count_pairs):
    pytest.importorskip("pypdfium2")
    with pytest.raises(WordloreError, match=r"scan\.pdf is a scanned PDF.*OCR"):
        count_pairs(write_file("scan.pdf", make_pdf([""])))


def test_rejects_truncated_pdf(write_file, count_pairs):
    pytest.importorskip("pypdfium2")
    with pytest.raises(WordloreError, match=r"truncated\.pdf is a corrupt PDF"):
        count_pairs(write_file("truncated.pdf", b"%PDF-1.4\n"))


@pytest.fixture
def image_only_epub(write_file):
    index = '<package><item id="a" href="1.jpg" media-type="image/jpeg"/><itemref idref="a"/></package>'
    return write_file("comic.epub", make_zip({**EPUB_PARTS, "book/index.opf": index, "book/1.jpg": b"\xff\xd8\xff"}))


def test_rejects_image_only_epub(image_only_epub, count_pairs):
    with pytest.raises(WordloreError, match=r"comic\.epub is a book with images and no text"):
        count_pairs(image_only_epub)


def test_skips_image_only_epub_in_directory(image_only_epub, write_file, count_pairs):
    write_file("a.epub", make_zip(EPUB_PARTS))
    assert count_pairs(image_only_epub.parent) == count_pairs(TEXTS)


@pytest.mark.parametrize("text", ["<a>one</a>\n<a>two", "<a>one</a>\n</a>"])
def test_rejects_xml_with_unbalanced_roots(write_file, count_pairs, text):
    with pytest.raises(WordloreError, match="line 2: not valid XML"):
        count_pairs(write_file("a.xml", text))


def test_pdf_error_names_missing_extra(write_file, count_pairs, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(WordloreError, match=r"pip install.*\[documents\]"):
        count_pairs(write_file("a.pdf", b"%PDF-1.4\n"))


def test_rejects_external_xml_entity(write_file, count_pairs):
    other = write_file("other.txt", "private words")
    with pytest.raises(WordloreError, match="not defined"):
        count_pairs(write_file("a.xml", f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other.as_uri()}">]><a>one &e; two</a>'))


def test_rejects_exponential_xml_entities(write_file, count_pairs):
    levels = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(WordloreError, match="expand past the limit"):
        count_pairs(write_file("b.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha ">{levels}]><a>&e9;</a>'))


def test_conllu_yields_surface_forms(write_file):
    sentence = [("1-2", "au"), ("1", "à"), ("2", "le"), ("2.1", "va"), ("3", "lit")]
    (document,) = iter_documents(write_file("a.conllu", "# newdoc id = night\n" + make_conllu(sentence)))
    assert (document.name, document.text.split()) == ("night", ["au", "lit"])


def test_conllu_text_matches_treebank_comments(data_directory):
    path = data_directory / "ud-english-ewt/en_ewt-ud-dev.conllu"
    expected_sentences = [
        line[9:] for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("# text = ")
    ]
    assert "".join(document.text for document in iter_documents(path)).split() == " ".join(expected_sentences).split()


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,000 --> 00:00:02,500\nGood\n\n2\n01:00:03,000 --> 01:00:04,000\n<i>old</i> friend\n",
        "WEBVTT\nKind: captions\n\n00:01.000 --> 00:02.000 align:start\nGood\n00:03.000 --> 00:04.000\nold friend\n",
    ],
)
def test_strips_subtitle_timestamps(write_file, text):
    assert "".join(document.text for document in iter_documents(write_file("film", text))).split() == [
        "Good",
        "old",
        "friend",
    ]


def test_strips_aozora_annotations_but_not_chinese_titles(write_file):
    path = write_file("a.txt", "吾輩《わがはい》は｜一番獰悪《どうあく》な［＃「な」に傍点］猫。鲁迅的《狂人日记》")
    assert [document.text for document in iter_documents(path)] == ["吾輩は一番獰悪な猫。鲁迅的《狂人日记》"]


def test_whitespace_tokenizer_keeps_entities_and_tags(write_file, count_words):
    path = write_file("a.txt", "AT&amp;T <br>")
    assert set(count_words(path, tokenizer="whitespace", keep_case=True)) == {"AT&amp;T", "<br>"}


def test_plain_text_keeps_html_tags(write_file, count_words):
    assert "div" in count_words(write_file("a.html", HTML), plain_text=True)


RECORDS = [{"title": "first one", "text": TEXTS[0]}, {"title": "second one", "text": TEXTS[1]}]
Post = namedtuple("Post", "title text")


RECORD_CORPORA = [
    (RECORDS, "text"),
    (pd.DataFrame([*RECORDS, {"title": "none"}]), "text"),
    (pl.DataFrame(RECORDS), "text"),
    ({"title": ["a", "b"], "text": TEXTS}, "text"),
    (dict(enumerate(RECORDS)), "text"),
    ([Post(**record) for record in RECORDS], "text"),
    ([("good", text) for text in TEXTS], 2),
    (list(enumerate(TEXTS)), 2),
]


@pytest.mark.parametrize(("corpus", "field"), RECORD_CORPORA)
def test_reads_only_selected_field_of_records(count_pairs, corpus, field):
    assert count_pairs(corpus, field=field) == count_pairs(TEXTS)


@pytest.mark.parametrize("corpus", [corpus for corpus, _ in RECORD_CORPORA])
def test_records_require_field(count_pairs, corpus):
    with pytest.raises(InvalidValueError) as caught:
        count_pairs(corpus)
    assert caught.value.parameter == "field"


@pytest.mark.parametrize("corpus", [corpus for corpus, _ in RECORD_CORPORA])
def test_rejects_field_that_no_record_has(count_pairs, corpus):
    with pytest.raises(InvalidValueError, match="'body'") as caught:
        count_pairs(corpus, field="body")
    assert caught.value.parameter == "field"


def test_rejects_dictionary_of_texts(count_pairs):
    with pytest.raises(InvalidTypeError, match=r"\.values\(\)") as caught:
        count_pairs({"a": TEXTS[0], "b": TEXTS[1]})
    assert caught.value.parameter == "corpus"


def test_rejects_zero_based_field_number(count_pairs):
    with pytest.raises(InvalidValueError, match="field=2") as caught:
        count_pairs([("good", text) for text in TEXTS], field=1)
    assert caught.value.parameter == "field"


def test_reads_tuple_of_words_as_tokens(count_pairs):
    assert count_pairs([("a", "b")]) == {("a", "b"): 1}


@pytest.fixture
def lone_surrogate_file(write_file):
    return write_file("a.jsonl", "\n".join(json.dumps({"text": text}) for text in ["a b", "c d \ud83d"]))


def test_rejects_lone_surrogate_in_file(lone_surrogate_file, count_pairs):
    with pytest.raises(WordloreError, match=r"a\.jsonl, line 2.*replace_bad_bytes=True"):
        count_pairs(lone_surrogate_file, field="text")


def test_rejects_lone_surrogate_in_string(count_pairs):
    with pytest.raises(WordloreError, match="Item 1") as caught:
        count_pairs(["a b", "c d \ud83d"])
    assert caught.value.parameter == "replace_bad_bytes"


def test_replace_bad_bytes_replaces_lone_surrogate(lone_surrogate_file, count_pairs):
    assert count_pairs(lone_surrogate_file, field="text", replace_bad_bytes=True) == count_pairs(["a b", "c d"])


@pytest.mark.parametrize("boundary", ["line", "paragraph", "file"])
def test_encoded_documents_match_tokenizer(write_file, monkeypatch, boundary):
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 16)
    tokenizer = Tokenizer(phrases=("the sea",))
    corpus = [TEXTS[0], "", ["a\nb", "c"], "x\n\ny\nl'eau", write_file("a.txt", "\n".join(TEXTS * 3))]
    batches = list(encode_documents(corpus, ReaderOptions(boundary=boundary), tokenizer))
    assert [document for batch in batches for document in batch.documents] == list(iter_documents(corpus))
    for documents, words, ids, starts in batches:
        for document, start, stop in zip(documents, starts, starts[1:], strict=False):
            assert [words[i] for i in ids[start:stop] if i >= 0] == (document.tokens or tokenizer(document.text))
