"""Many files, zips and bzip2 blocks are read by several threads, with the counts of the same text."""

import bz2
import io
import os
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wordlore import WordloreError
from wordlore.corpus import bzip2, sources

LINES = [" ".join(f"w{number}" for number in row) for row in np.random.default_rng(0).integers(5000, size=(300, 400))]
TEXT = "\n".join(LINES).encode()
EXPECTED_COUNTS = Counter(TEXT.decode().split())
# Level 1 has blocks of 100 kB.
COMPRESSED = bz2.compress(TEXT, 1)


def write_zip(path, compression):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for index, line in enumerate(LINES):
            archive.writestr(f"{index % 7}/{index}.txt", line)
    return path


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_reads_many_small_files_and_their_zip(tmp_path, count_words, compression):
    path = write_zip(tmp_path / "texts.zip", compression)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "texts")
    assert count_words(path, threads=3) == count_words(tmp_path / "texts", threads=3) == EXPECTED_COUNTS


def test_rejects_zip_member_with_wrong_checksum(tmp_path, count_words):
    path = write_zip(tmp_path / "texts.zip", zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(LINES[100].encode(), LINES[100].upper().encode()))
    with pytest.raises(WordloreError, match=r"texts\.zip is corrupt.*2/100\.txt"):
        count_words(path)


@pytest.mark.parametrize("read_bytes", [11, 1 << 18])
def test_splits_bzip2_streams_without_sequential_fallback(monkeypatch, read_bytes):
    monkeypatch.setattr(bzip2, "READ_BYTES", read_bytes)
    stream = io.BytesIO(COMPRESSED + bz2.compress(b"") + bz2.compress(b"end"))
    with ThreadPoolExecutor(3) as executor:
        blocks = list(bzip2.decompress_file(stream, pytest.fail, "text.bz2", executor, 4))
    assert len(blocks) > 5
    assert b"".join(blocks) == TEXT + b"end"


@pytest.mark.parametrize("trailer", [b"", b"\0" * 100])
def test_reads_large_bzip2_file(monkeypatch, write_file, count_words, trailer):
    monkeypatch.setattr(sources, "SMALL_BYTES", 1000)
    assert count_words(write_file("text.bz2", COMPRESSED + trailer), threads=3) == EXPECTED_COUNTS


@pytest.mark.parametrize(
    "content",
    [COMPRESSED[:-3], COMPRESSED[:100_000], COMPRESSED[:100_000] + COMPRESSED[100_001:], COMPRESSED[:-3] + b"abc"],
    ids=["truncated-crc", "truncated-block", "missing-byte", "wrong-crc"],
)
def test_rejects_corrupt_bzip2_file(monkeypatch, write_file, count_words, content):
    monkeypatch.setattr(sources, "SMALL_BYTES", 1000)
    with pytest.raises(WordloreError, match=r"text\.bz2 is corrupt"):
        count_words(write_file("text.bz2", content), threads=3, boundary="line")


def test_file_that_changes_after_listing_matches_no_fingerprint(write_file):
    path = write_file("text.txt", "a b")
    corpus = sources.find_corpus(path)
    original_fingerprint = corpus.compute_fingerprint()
    path.write_text("c d")
    os.utime(path, (0, 0))
    assert corpus.compute_fingerprint() not in (original_fingerprint, sources.find_corpus(path).compute_fingerprint())
