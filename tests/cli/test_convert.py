import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import Part, Vectors
from wordlore.vectors import SourceLicense

TEXT = "the 1.0 0.5\nof 0.0 -1.0\ncat 2.0 0.25\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.txt").write_text(TEXT)
    return tmp_path / "in.txt"


def test_round_trips_through_every_format(cli, source, tmp_path):
    for name, *flags in (
        ["a.vec.gz"],
        ["b.bin"],
        ["c.lore"],
        ["d.csv"],
        ["e.npy"],
        ["f", "--to", "stanford"],
        ["g.txt"],
    ):
        code, out, err = cli("convert", source, tmp_path / name, *flags)
        assert (code, out) == (0, "")
        assert "3 words of dimension 2" in err
        source = tmp_path / name
    assert source.read_text() == TEXT


def test_words_option_selects_words(cli, source, tmp_path):
    (tmp_path / "list.txt").write_text("cat\nthe\ndog\n")
    assert "'dog'" in cli("convert", source, tmp_path / "a.txt", "--words", tmp_path / "list.txt").err
    assert (tmp_path / "a.txt").read_text() == "the 1.0 0.5\ncat 2.0 0.25\n"


def test_limit_option_keeps_first_words(cli, source, tmp_path):
    cli("convert", source, tmp_path / "a.vec", "--limit", 1)
    assert (tmp_path / "a.vec").read_text() == "1 2\nthe 1.0 0.5\n"


def test_validates_output_before_reading_input(cli, source, tmp_path):
    assert "out.xyz has no extension" in cli("convert", tmp_path / "absent", tmp_path / "out.xyz").err


def test_rejects_input_as_output(cli, source):
    assert cli("convert", source, source).code == 1
    assert source.read_text() == TEXT


def test_dense_option_preserves_cosines_and_licenses(cli, tmp_path):
    lexicon = Part(csr_array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]]), list("ABCD"))
    Vectors("xyz", {"lexicon": lexicon}, sources=[SourceLicense("mine", "me", "CC BY")]).save(tmp_path / "in.lore")
    assert "out.vec.NOTICE.txt" in cli("convert", tmp_path / "in.lore", tmp_path / "out.vec", "--dense", 2).err
    reduced = wordlore.load(tmp_path / "out.vec")
    assert (reduced.vector_size, reduced.sources) == (2, (SourceLicense("mine", "me", "CC BY"),))
    assert reduced.similarity("x", "z") == pytest.approx(0.5**0.5, abs=1e-5)


def test_unknown_input_format_error_names_the_flag(cli, source, tmp_path):
    assert "--from must be one of" in cli("convert", source, tmp_path / "a.txt", "--from", "onnx").err


def test_large_sparse_export_error_names_the_flags(cli, tmp_path):
    Vectors(map(str, range(1000)), csr_array((1000, 500_000))).save(tmp_path / "in.lore")
    message = cli("convert", tmp_path / "in.lore", tmp_path / "out.txt").err
    assert "wordlore convert --dense 300" in message
    assert "wordlore convert --force" in message


def test_words_option_skips_a_header_and_comments(cli, source, tmp_path):
    (tmp_path / "list.txt").write_text("# my list\nword\ncat\n")
    outcome = cli("convert", source, tmp_path / "a.txt", "--words", tmp_path / "list.txt")
    assert (tmp_path / "a.txt").read_text() == "cat 2.0 0.25\n"
    assert "'word'" not in outcome.err.replace("from 'word'", "")
    assert "my list" not in outcome.err
