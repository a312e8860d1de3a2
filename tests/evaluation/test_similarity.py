import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import spearmanr

import wordlore
from wordlore import Vectors, WordloreError
from wordlore.evaluation import Pair, evaluate, read_pairs

PAIRS = [Pair("cat", "dog", 7.5), Pair("cat", "car", 1.25), Pair("sun", "moon", 6.0), Pair("nan", "1984", 0.5)]
CLEAN = "cat\tdog\t7.5\ncat\tcar\t1.25\nsun\tmoon\t6\nnan\t1984\t0.5\n"
SEMICOLONS = CLEAN.replace("\t", ";").replace(".", ",")


def write_file(tmp_path, text, name="pairs.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", " "),
        CLEAN.replace("\t", ", "),
        SEMICOLONS,
        SEMICOLONS.replace(";", " "),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "Word 1\tWord 2\tHuman (mean)\n" + CLEAN,
        "Ratings of May 2024;;\n;;\nWort A;Wort B;Note\n" + SEMICOLONS + ";;\n",
        "# From a survey\n# word word score\n" + CLEAN,
        ",word1,word2,similarity\n0,cat,dog,7.5\n1,cat,car,1.25\n2,sun,moon,6\n3,nan,1984,0.5\n",
        "1,cat,dog,7.5\n2,cat,car,1.25\n3,sun,moon,6\n4,nan,1984,0.5\n",
        "7.5 cat dog\n1.25 cat car\n6 sun moon\n0.5 nan 1984\n",
        "set,prime,target,n,rating\na,cat,dog,9,7.5\na,cat,car,9,1.25\nb,sun,moon,8,6\nb,nan,1984,9,0.5\n",
        CLEAN.replace("7.5", "7.5\tcheck this"),
    ],
)
def test_reads_pairs_in_common_layouts(tmp_path, text):
    assert read_pairs(write_file(tmp_path, text)) == PAIRS


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ("", "no pairs"),
        ("cat dog\nsun moon\n", "no column for the score"),
        (CLEAN + "a\tb\n", "line 5"),
        (CLEAN + "a\tb\thigh\n", "line 5"),
        ("a\tb\tn/a\n" + CLEAN, "line 1"),
        (CLEAN.replace("\t", " ") + "new york city 5\n", "line 5"),
        ("a,b,7,5\nc,d,1,25\n", "score_column"),
        ("word1,word2,score\na,b,7,5\nc,d,1,25\n", "line 2"),
        ("a,b,7\nc,d,1,25\ne,f,2\n", "line 2"),
    ],
)
def test_rejects_invalid_pair_file(tmp_path, text, detail):
    with pytest.raises(WordloreError, match=detail):
        read_pairs(write_file(tmp_path, text))


def test_score_column_selects_ratings(tmp_path):
    raters = write_file(tmp_path, "x,y,Ann,Bo\ncat,dog,1,2\n")
    assert read_pairs(raters, score_column="bo") == read_pairs(raters, score_column="4") == [Pair("cat", "dog", 2)]


def test_prefers_exact_match_to_case_variant(tmp_path):
    vectors = Vectors(["CAT", "cat", "dog", "Sun"], [[0, 1], [1, 0], [1, 0.1], [1, 1]])
    # cat/dog is 0.995 and comes first; with CAT it would be 0.1 and come last.
    (result,) = evaluate(vectors, pairs=write_file(tmp_path, "cat dog 9\nsun dog 5\nCAT cat 1\n"))
    assert (result.score, result.covered) == (pytest.approx(100), 3)


def test_normalizes_accents_and_apostrophes(tmp_path):
    vectors = Vectors(["caf\u00e9", "don't"], np.eye(2))
    assert evaluate(vectors, pairs=write_file(tmp_path, "cafe\u0301 Don\u2019t 1\n"))[0].covered == 1


@pytest.fixture
def arguments(tmp_path):
    """A command with one task that is not covered at all, and one that is partly covered."""
    path = write_file(tmp_path, "cat 1 0\ndog 1 0.1\ncar 0 1\nsun 1 1\nmoon 1 2\n", "v.txt")
    arguments = ["evaluate", path, "--pairs", write_file(tmp_path, "x y 1\ny z 2\n", "none.txt")]
    return [*arguments, "--pairs", write_file(tmp_path, CLEAN)]


def test_prints_coverage_and_policy(arguments, cli):
    text = cli(*arguments).out
    assert "3 of 4 pairs" in text
    assert "unknown word are skipped" in text
    assert "n/a 0 of 2" in " ".join(text.split())


def test_uncovered_task_does_not_stop_others(arguments, cli):
    uncovered, covered = json.loads(cli(*arguments, "--json").out)
    assert (uncovered["task"], uncovered["score"], uncovered["covered"], uncovered["total"]) == ("none.txt", None, 0, 2)
    assert (covered["score"], covered["covered"], covered["total"]) == (pytest.approx(100), 3, 4)


def test_scores_fused_vectors_as_unmodified_concatenated_rows(tmp_path):
    random = np.random.default_rng(0)
    dense, sparse = random.normal(size=(30, 4)), random.normal(size=(30, 9)) * (random.random((30, 9)) < 0.3)
    vectors = Vectors([f"w{i}" for i in range(30)], {"a": dense, "b": csr_array(sparse)})
    before = vectors.vectors.toarray()
    first, second, gold = np.arange(15), np.arange(15, 30), random.integers(5, size=15)
    path = write_file(
        tmp_path, "".join(f"w{a} w{b} {score}\n" for a, b, score in zip(first, second, gold, strict=True))
    )
    unit = before / np.linalg.norm(before, axis=1, keepdims=True)
    expected = spearmanr(gold, (unit[first] * unit[second]).sum(axis=1)).statistic
    assert evaluate(vectors, pairs=path)[0].score == pytest.approx(100 * expected)
    assert np.array_equal(vectors.rows(range(30)).toarray(), before)


@pytest.mark.parametrize("unknown", ["skip", "zero"])
def test_ws353_equals_gensim(data_directory, unknown, run_with_gensim):
    def evaluate_pairs(words, values, path, unknown):
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(values.shape[1])
        keyed.add_vectors(words, values)
        _, spearman, missing_percent = keyed.evaluate_word_pairs(path, dummy4unknown=unknown == "zero")
        return spearman.statistic, missing_percent

    vectors = wordlore.load(data_directory / "glove-6b-50d" / "glove.6B.50d.top100k.txt.gz", limit=8000)
    path = data_directory / "wordsim353" / "combined.tab"
    rho, missing = run_with_gensim(evaluate_pairs, vectors.index_to_key, vectors.vectors, path, unknown)
    (result,) = evaluate(vectors, "ws353", unknown=unknown)
    assert result.score == pytest.approx(100 * rho, abs=0.01)
    assert 100 - 100 * result.covered / result.total == pytest.approx(missing)
