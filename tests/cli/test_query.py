import json
import os
import subprocess
import sys

import pytest

from wordlore import Vectors
from wordlore._io import container
from wordlore.vectors import SourceLicense


@pytest.fixture
def path(tmp_path):
    parts = {"meaning": [[1, 0], [1, 0.1], [0, 1], [0.1, 1], [-1, 0]], "sex": [[1], [-1], [1], [-1], [0]]}
    record = {"options": {"seed": 0}, "losses": {"fit": [0.5, 0.25]}}
    Vectors(
        ["king", "queen", "man", "woman", "[bold]"], parts, record=record, sources=[SourceLicense("wiki", "me", "CC")]
    ).save(tmp_path / "v.lore")
    return tmp_path / "v.lore"


def parse_words(outcome):
    return [neighbor["word"] for neighbor in json.loads(outcome.out)]


def test_similar_prints_table(cli, path):
    assert cli("similar", path, "king", "--top", 1).out.split() == ["word", "cosine", "man", "0.500"]


def test_part_selects_columns(cli, path):
    assert json.loads(cli("similar", path, "king", "--part", "meaning", "--top", 1, "--json").out) == [
        {"word": "queen", "similarity": pytest.approx(0.995037)}
    ]


def test_markup_in_word_is_printed_verbatim(cli, path):
    assert "[bold]" in cli("similar", path, "king").out


def test_limit_restricts_vocabulary(cli, path):
    assert parse_words(cli("similar", path, "king", "--limit", 2, "--json")) == ["queen"]


@pytest.mark.parametrize("flags", [[], ["--cosmul"]])
def test_analogy_equals_sum_of_words(cli, path, flags):
    assert parse_words(cli("analogy", path, "man", "king", "woman", "--json", *flags)) == ["queen", "[bold]"]
    assert parse_words(cli("similar", path, "king", "woman", "--minus", "man", "--json", *flags))[0] == "queen"


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", 'woman\r\n\n"\n queen'), ("vocab.txt", "woman 5\nqueen 2\n"), ("a.csv", "id;word\n1;woman\n2;queen\n")],
)
def test_within_reads_word_list(cli, path, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert parse_words(cli("similar", path, "king", "--within", tmp_path / name, "--json")) == ["queen", "woman"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["12345"], "not in the vocabulary"),
        (["king", "--part", "x"], "The parts are: meaning, sex"),
        (["[bold]", "--part", "sex"], "all zeros in the part sex"),
        (["king", "--minus", "king"], "cancel out"),
    ],
)
def test_invalid_query_exits_with_message(cli, path, arguments, message):
    code, out, err = cli("similar", path, *arguments)
    assert (code, out) == (1, "")
    assert message in err


def test_unknown_word_is_guessed_with_warning(cli, path):
    outcome = cli("similar", path, "queens", "--top", 1, "--json")
    assert (parse_words(outcome), "guessed from queen" in outcome.err) == (["queen"], True)


def test_analogy_excludes_source_of_typo(cli, path):
    assert parse_words(cli("analogy", path, "man", "kinng", "woman", "--json")) == ["queen", "[bold]"]


def test_explain_suggests_instead_of_guessing(cli, path):
    assert "Did you mean 'queen'" in cli("explain", path, "queens").err


def test_info_describes_vectors(cli, path):
    summary = json.loads(cli("info", path, "--json").out)
    assert (summary["words"], summary["width"], summary["parts"]["sex"]) == (5, 3, {"width": 1, "sparse": False})
    assert all(text in cli("info", path).out for text in ("meaning", "seed", "0.5 0.25", "terms: CC"))


def test_info_describes_counts(cli, tmp_path):
    container.write_container(tmp_path / "c", "counts", {"tokens": 1234}, {})
    assert cli("info", tmp_path / "c").out.split() == ["format", "counts", "tokens", "1,234"]


@pytest.fixture
def query_process(tmp_path):
    """A finished `similar` process that ran in the C locale and logged its imports."""
    (tmp_path / "v.txt").write_bytes("a 1 0\n\u201d 1 1\n".encode())
    command = [sys.executable, "-X", "importtime", "-m", "wordlore", "similar", tmp_path / "v.txt", "a"]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    return subprocess.run(command, env=os.environ | locale, capture_output=True, check=True)


def test_query_prints_unicode_in_c_locale(query_process):
    assert "\u201d" in query_process.stdout.decode()


def test_query_imports_only_numpy(query_process):
    imported = {line.split("|")[-1].strip() for line in query_process.stderr.decode().splitlines()}
    assert imported & {"numpy", "numba", "scipy", "sklearn", "polars"} == {"numpy"}
