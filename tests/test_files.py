import os

import pytest

from wordlore import WordloreError
from wordlore._io.files import open_atomic_writer, open_text, validate_output_path

TEXT = "".join(f"line {number}\n" for number in range(5000))


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_compressed_text_round_trips(tmp_path, suffix):
    with open_atomic_writer(tmp_path / f"a.txt{suffix}") as stream:
        stream.write(TEXT.encode())
    assert ((tmp_path / f"a.txt{suffix}").stat().st_size < len(TEXT)) == bool(suffix)
    with open_text(tmp_path / f"a.txt{suffix}") as text:
        assert text.read() == TEXT


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_rejects_truncated_compressed_file(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with open_atomic_writer(path) as stream:
        stream.write(TEXT.encode())
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(WordloreError, match=f"a{suffix} is corrupt"), open_text(path) as text:
        text.read()


def test_failed_write_leaves_only_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_atomic_writer(tmp_path / "a") as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_rejects_output_that_is_an_input(tmp_path):
    (tmp_path / "a").write_text("text")
    with pytest.raises(WordloreError, match="also an input"):
        validate_output_path(tmp_path / "." / "a", [tmp_path / "a"])


def test_rejects_output_in_missing_directory(tmp_path):
    with pytest.raises(WordloreError, match="Can't write"):
        validate_output_path(tmp_path / "missing" / "a")


def test_output_validation_does_not_format_corpus(tmp_path):
    class Corpus(list):
        def __repr__(self):
            raise AssertionError("a large corpus would be copied in memory")

    validate_output_path(tmp_path / "out.lore", [Corpus(["a text"])])
