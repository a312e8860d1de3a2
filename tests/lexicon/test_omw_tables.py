import pytest

from wordlore.lexicon.sources import omw

CLEAN = """# Mine\tfra\thttps://example.org\tCC BY
02084071-n\tfra:lemma\tchien
02084071-n\tfra:def\t0\t"un animal, fidèle
07929519-n\tfra:lemma\tcafé noir
02114100-n\tfra:lemma\tloup
02114100-n\tfra:lemma\t
"""
ROWS = [line.split("\t") for line in CLEAN.splitlines() if ":def" not in line]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", " \t").replace(":def ", ":def").replace("-n", "-N"),
        *("\n".join(separator.join(row) for row in ROWS) for separator in ",;"),
        *("\n".join(separator.join(f'"{cell}"' for cell in row) for row in ROWS) for separator in ",\t"),
    ],
)
def test_reads_spreadsheet_dialects(tmp_path, text):
    (tmp_path / "wn.tab").write_text(text, encoding="utf-8")
    (wordnet,) = omw.read_linked_wordnets(tmp_path / "wn.tab")
    assert (wordnet.language, wordnet.author, wordnet.license) == ("fr", "Mine", "CC BY")
    assert wordnet.senses.rows() == [("chien", "02084071-n"), ("café noir", "07929519-n"), ("loup", "02114100-n")]
