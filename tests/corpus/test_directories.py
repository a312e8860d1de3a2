"""Reading directories, archives, and files that are not UTF-8."""

import gzip
import io
import shutil
import tarfile
import zipfile

import pytest

from wordlore import InvalidValueError, WordloreError, train
from wordlore._io import archives
from wordlore.config import ReaderOptions
from wordlore.corpus import sources
from wordlore.corpus.documents import iter_documents
from wordlore.corpus.readers import decoding

TEXTS = {"a.txt": "the cat sat down", "old/b.txt": "a dog ran off", "old/drafts/c": "кот спит дома"}


@pytest.fixture
def directory(write_file, tmp_path):
    for name, text in TEXTS.items():
        write_file(f"texts/{name}", text)
    return tmp_path / "texts"


def test_skips_and_logs_non_text_files(directory, write_file, count_pairs, caplog):
    caplog.set_level("INFO")
    non_text_files = {
        "photo.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF",
        "book.xlsx": b"PK\3\4" + bytes(40),
        "old/info.csv": "name,year\nThe nose,1836\n",
        "letter.rtf": r"{\rtf1\ansi Dear sir}",
        "model.dat": bytes(range(256)),
    }
    for name, content in {**non_text_files, "__MACOSX/._a.txt": b"\0\5", "~$open.docx": b"\5user"}.items():
        write_file(f"texts/{name}", content)
    assert count_pairs(directory) == count_pairs(TEXTS.values())
    assert "Read 3 files (3 text)" in caplog.text
    assert all(name in caplog.text for name in non_text_files)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rtf", r"{\rtf1\ansi Dear sir}", "is an RTF document. Save"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(50), "is an old Word"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(50), "is an image"),
        ("a.sav", bytes(range(256)), "binary file in an unknown format"),
        ("a.xml", '<mediawiki xmlns="x"><page><text>{{a}}</text></page>', "MediaWiki dump. Run WikiExtractor"),
    ],
)
def test_reports_unsupported_format_without_encoding_hint(write_file, count_pairs, name, content, message):
    path = write_file(f"only/{name}", content)
    for corpus in (path, path.parent):
        with pytest.raises(WordloreError, match=message) as caught:
            count_pairs(corpus)
        assert "encoding" not in str(caught.value)


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar", "xztar"])
@pytest.mark.parametrize("small_bytes", [5, 1000])
def test_reads_archive_like_directory(
    directory, write_file, tmp_path, count_pairs, monkeypatch, archive_format, small_bytes
):
    monkeypatch.setattr(sources, "SMALL_BYTES", small_bytes)
    write_file("texts/photo.jpg", b"\xff\xd8\xff\xe0")
    write_file("texts/d.txt.gz", gzip.compress(b"one more text"))
    (tmp_path / "outer").mkdir()
    archive = shutil.make_archive(tmp_path / "outer/texts", archive_format, directory)
    assert count_pairs(archive) == count_pairs(tmp_path / "outer") == count_pairs([*TEXTS.values(), "one more text"])
    assert sorted(document.name for document in iter_documents(archive)) == sorted([*TEXTS, "d.txt.gz"])


def test_documents_have_relative_name_and_directory_field(directory):
    actual = [(document.name, document.fields["folder"], document.text) for document in iter_documents(directory)]
    assert actual == list(zip(TEXTS, ["texts", "old", "old/drafts"], TEXTS.values(), strict=True))


def test_where_selects_by_directory(directory):
    documents = iter_documents(directory, ReaderOptions(where="folder=old"))
    assert [document.name for document in documents] == ["old/b.txt"]


@pytest.mark.parametrize("pattern", ["drafts", "drafts/", "old/drafts/*", "c", "*/c", "{}/old/drafts"])
def test_exclude_skips_matching_paths(directory, count_pairs, pattern):
    assert count_pairs(directory, exclude=pattern.format(directory)) == count_pairs(list(TEXTS.values())[:2])


def test_record_omits_excluded_files(directory):
    assert train(directory, exclude="old", min_count=1, dim=4, epochs=1).record["corpus"] == ["a.txt"]


def test_warns_of_exclude_pattern_without_match(directory, count_pairs, caplog):
    count_pairs(directory, exclude=["texts"])
    assert "exclude='texts' matches no" in caplog.text


def test_rejects_exclude_pattern_that_matches_all_files(directory, count_pairs):
    with pytest.raises(InvalidValueError) as caught:
        count_pairs(directory, exclude="*")
    assert caught.value.parameter == "exclude"


def test_rejects_archive_above_expansion_limit(write_file, count_pairs, monkeypatch):
    monkeypatch.setattr(archives, "EXPANSION_ALLOWANCE_BYTES", 10_000)
    text, zipped, nested, tarred = b"a b " * 100_000, io.BytesIO(), io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", text)
    with zipfile.ZipFile(nested, "w") as archive:
        archive.writestr("a.txt.gz", gzip.compress(text))
    with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
        archive.add(write_file("a.txt", text), "a.txt")
    for name, buffer in {"a.zip": zipped, "b.zip": nested, "a.tgz": tarred, "a.docx": zipped}.items():
        with pytest.raises(WordloreError, match="expands past the limit"):
            count_pairs(write_file(name, buffer.getvalue()))


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar"])
def test_rejects_truncated_archive(directory, write_file, tmp_path, count_pairs, archive_format):
    write_file("texts/z.txt", " ".join(map(str, range(20_000))))
    path = tmp_path / shutil.make_archive(tmp_path / "packed", archive_format, directory)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(WordloreError, match=rf"{path.name} is corrupt"):
        count_pairs(path)


@pytest.fixture
def undecodable_directory(directory, write_file, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 7)
    write_file("texts/ru.txt", "one\r\ntwo\r\nпёс бежит".encode("cp1251"))
    write_file("texts/stray.txt", "é\n\n\ncafé ".encode() + b"\xff au lait")
    write_file("texts/zero", b"a\nb c \0 d")
    return directory


def test_reports_all_undecodable_files_with_line_numbers(undecodable_directory, count_pairs):
    with pytest.raises(WordloreError, match=r"(?s)ru\.txt, line 3.*stray\.txt, line 4.*zero, line 2") as caught:
        count_pairs(undecodable_directory)
    assert caught.value.parameter == "encoding"


def test_combines_encoding_pattern_with_replace_bad_bytes(undecodable_directory, count_pairs):
    expected = count_pairs([*TEXTS.values(), "пёс бежит", "café au lait", "b c d"])
    assert count_pairs(undecodable_directory, encoding={"ru.*": "cp1251"}, replace_bad_bytes=True) == expected


def test_command_hint_for_undecodable_files_has_flags(undecodable_directory, cli, tmp_path):
    message = " ".join(cli("count", undecodable_directory, "-o", tmp_path / "c").err.split())
    assert "--encoding ru.txt=cp1252" in message
    assert "--replace-bad-bytes" in message


def test_command_accepts_encodings_by_pattern(directory, write_file, cli, tmp_path):
    write_file("texts/ru.txt", "пёс бежит".encode("cp1251"))
    write_file("texts/wide.txt", "très large".encode("utf-16"))
    options = ["--encoding", "ru.txt=cp1251", "--encoding", "wide*=utf-16", "--min-count", 1]
    assert cli("count", directory, "-o", tmp_path / "c", "--save-vocabulary", tmp_path / "v", *options).code == 0
    assert {"пёс", "très", "кот"} <= set((tmp_path / "v").read_text(encoding="utf-8").split())


def test_logs_replaced_byte_count(write_file, count_pairs, caplog):
    assert count_pairs(write_file("a.txt", b"a \xff\xff b"), replace_bad_bytes=True) == {("a", "b"): 1}
    assert "2 in a.txt" in caplog.text


def test_replace_bad_bytes_rejects_utf16(write_file, count_pairs):
    with pytest.raises(WordloreError) as caught:
        count_pairs(write_file("b.txt", "two words".encode("utf-16")), replace_bad_bytes=True)
    assert caught.value.parameter == "encoding"


def test_reads_russian_literature_with_mixed_encodings(data_directory):
    documents = iter_documents(data_directory / "ruslit", ReaderOptions(encoding="Руслан*=cp1251"))
    texts = {document.fields["file"]: document.text[:5000] for document in documents if not document.is_partial}
    assert "У лукоморья дуб" in texts["Руслан и Людмила.txt"]
    assert "info.csv" not in texts
