import json

import numpy as np
import pytest
from scipy.stats import spearmanr

from wordlore import InvalidValueError, Vectors
from wordlore.evaluation import evaluate

WORDS = ["garden", "violin", "harbour", "pepper", "window"]
VECTORS = Vectors(WORDS, np.random.default_rng(0).normal(size=(5, 8)))


def write_file(tmp_path, text):
    (tmp_path / "rows.txt").write_text(text)
    return tmp_path / "rows.txt"


@pytest.fixture
def pairs(tmp_path):
    return write_file(
        tmp_path, "garden violin 1\ngardens pepper 2\nharbour violins 3\nwindow pepper 4\nwindow 12345 5\n"
    )


def test_guessed_words_are_scored(pairs):
    (skipped,), (guessed,) = (evaluate(VECTORS, pairs=pairs, unknown=policy) for policy in ("skip", "guess"))
    assert (skipped.covered, skipped.guessed, guessed.covered, guessed.guessed) == (2, [], 4, ["gardens", "violins"])
    cosines = [*VECTORS.cosines([0, 0, 2, 4], [1, 3, 1, 3]), 0]
    assert guessed.score == pytest.approx(100 * spearmanr(range(5), cosines).statistic)


def test_every_output_format_lists_guessed_words(cli, tmp_path, pairs):
    VECTORS.save(tmp_path / "v.lore")
    for flags in ([], ["--csv"], ["--markdown"]):
        assert (
            "gardens, violins"
            in cli("evaluate", tmp_path / "v.lore", "--pairs", pairs, "--unknown", "guess", *flags).out
        )


def test_guessed_word_is_analogy_query_but_not_candidate(tmp_path):
    vectors = Vectors(WORDS, [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1], [-1, 0, 0]])
    rows = "gardens violin harbour pepper\ngarden violin harbour peppers\npeppers violin harbour garden\n"
    (result,) = evaluate(vectors, analogies=write_file(tmp_path, rows), unknown="guess")
    assert (result.covered, result.score) == (2, pytest.approx(200 / 3))


@pytest.fixture
def bilingual():
    words = ["fr:a", "fr:b", "fr:c", "de:a", "de:b", "de:c"]
    return Vectors(words, [[1, 0], [1, 1], [0, 1], [1, 0], [0, 1], [1, 1]], languages=["fr", "de"])


def test_multilingual_vectors_require_language(bilingual, pairs):
    with pytest.raises(InvalidValueError, match="fr,de") as caught:
        evaluate(bilingual, pairs=pairs)
    assert caught.value.parameter == "language"


def test_language_selects_rows_for_pairs(bilingual, tmp_path):
    pairs = write_file(tmp_path, "a a 3\na b 2\na c 1\n")
    scores = [evaluate(bilingual, pairs=pairs, language=code)[0].score for code in ("fr", "de", "fr,de", "de,fr")]
    assert scores == pytest.approx([100, 50, 50, 100])


def test_similar_command_accepts_language(bilingual, cli, tmp_path):
    bilingual.save(tmp_path / "v.lore")
    neighbors = json.loads(cli("similar", tmp_path / "v.lore", "b", "--language", "de", "--json").out)
    assert [neighbor["word"] for neighbor in neighbors] == ["de:c", "de:a", "de:b"]
