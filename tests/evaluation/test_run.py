import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from wordlore import InvalidTypeError, InvalidValueError, Vectors, WordloreError
from wordlore._runtime.progress import ignore_progress
from wordlore.evaluation import catalog, evaluate, read_results, report

RNG = np.random.default_rng(0)
WORDS = [f"w{i}" for i in range(200)]
GOOD = Vectors(WORDS, RNG.normal(size=(200, 5)))
POOR = Vectors(WORDS[:120], GOOD.vectors[:120] + RNG.normal(size=(120, 5)))
GOLD = GOOD.cosines(range(0, 200, 2), range(1, 200, 2)) + RNG.normal(0, 0.2, 100)


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "mine.txt").write_text("".join(f"w{2 * i} w{2 * i + 1} {score}\n" for i, score in enumerate(GOLD)))
    return tmp_path / "mine.txt"


def compute_spearman(vectors, pair_count):
    cosines = vectors.cosines(range(0, 2 * pair_count, 2), range(1, 2 * pair_count, 2))
    return 100 * spearmanr(GOLD[:pair_count], cosines).statistic


def test_scores_vectors_on_their_covered_items(pairs):
    good, poor = evaluate([GOOD, POOR], pairs=pairs)
    assert (good.score, poor.score) == pytest.approx((compute_spearman(GOOD, 100), compute_spearman(POOR, 60)))
    assert good.interval[0] < good.score < good.interval[1]


def test_compares_vectors_on_items_that_both_cover(pairs):
    good, poor, again = evaluate([GOOD, POOR, GOOD], pairs=pairs)
    (difference,) = poor.differences
    assert (difference.other, difference.items, difference.significant) == (good.vectors, 60, True)
    assert difference.difference == pytest.approx(compute_spearman(POOR, 60) - compute_spearman(GOOD, 60))
    assert (again.differences[0].difference, again.differences[0].p) == (0, 1)


def test_unnamed_vectors_get_unique_names(pairs):
    assert len({result.vectors for result in evaluate([GOOD, POOR, GOOD], pairs=pairs)}) == 3


def test_results_convert_to_polars(pairs):
    frame = evaluate({"good": GOOD, "poor": POOR}, pairs=pairs).to_polars()
    assert frame.select("vectors", "covered", "items against good").rows() == [("good", 100, None), ("poor", 60, 60)]
    assert frame["score"].to_list() == pytest.approx([compute_spearman(GOOD, 100), compute_spearman(POOR, 60)])


def test_results_table_has_row_for_each_section(tmp_path):
    (tmp_path / "questions.txt").write_text(": one\nw0 w1 w2 w3\n: two\nw4 w5 w6 w7\nw4 w5 w6 unknown\n")
    evaluate(GOOD, analogies=tmp_path / "questions.txt").save(tmp_path / "results.csv")
    rows = pl.read_csv(tmp_path / "results.csv").select("section", "covered", "total").rows()
    assert rows == [(None, 2, 3), ("one", 1, 1), ("two", 1, 2)]


def test_reads_results_saved_as_json(tmp_path, pairs):
    results = evaluate([GOOD, POOR], pairs=pairs)
    results.save(tmp_path / "results.json")
    assert read_results(tmp_path / "results.json", "mine.txt") == results


@pytest.mark.parametrize(
    ("keywords", "error_type", "parameter"),
    [
        ({"tasks": "simlx"}, InvalidValueError, "tasks"),
        ({"unknown": "drop"}, InvalidValueError, "unknown"),
        ({"seeds": 0}, InvalidValueError, "seeds"),
        ({"resamples": 99}, InvalidValueError, "resamples"),
        ({"random_start": True}, InvalidValueError, "random_start"),
        ({"device": "cuda"}, InvalidValueError, "device"),
        ({"vectors": []}, InvalidValueError, "vectors"),
        ({"vectors": np.eye(2)}, InvalidTypeError, "vectors"),
    ],
)
def test_rejects_invalid_argument(pairs, keywords, error_type, parameter):
    with pytest.raises(error_type) as caught:
        evaluate(**{"vectors": GOOD, "pairs": pairs} | keywords)
    assert caught.value.parameter == parameter


def test_output_formats_have_same_scores(tmp_path, pairs, cli):
    GOOD.save(tmp_path / "good.lore")
    POOR.save(tmp_path / "poor.txt")
    command = ["evaluate", tmp_path / "good.lore", tmp_path / "poor.txt", "--pairs", pairs]
    results = evaluate(command[1:3], pairs=pairs)
    (tmp_path / "saved.json").write_text(cli(*command, "--json").out, encoding="utf-8")
    assert read_results([tmp_path / "saved.json"]) == results
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--csv").out)))
    assert [float(row["score"]) for row in rows] == pytest.approx([result.score for result in results], rel=1e-5)
    assert float(rows[1]["difference against good.lore"]) < 0
    assert f"| mine.txt | poor.txt | {results[1].score:.1f} |" in cli(*command, "--markdown").out
    assert f"mine.txt poor.txt {results[1].score:.1f}" in " ".join(cli(*command).out.split())


def test_output_formats_escape_names(tmp_path, pairs, cli):
    names = ["=1+1", "<b>x</b> | *y* [z](a) $x$"]
    results = evaluate(dict.fromkeys(names, GOOD), pairs=pairs)
    assert [row[0] for row in csv.reader(io.StringIO(report.to_csv(results)))][1:] == ["'=1+1", names[1]]
    markdown = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    assert "<td>&lt;b&gt;x&lt;/b&gt; | *y* [z](a) $x$</td>" in markdown.render(report.to_markdown(results))
    GOOD.save(tmp_path / "[bold].lore")
    assert "[bold].lore" in cli("evaluate", tmp_path / "[bold].lore", "--pairs", pairs).out


@pytest.mark.parametrize(
    ("arguments", "detail"),
    [
        (["--task", "simlx"], "Did you mean 'simlex'"),
        (["missing.lore"], "missing.lore does not exist"),
        (["--unknown", "drop"], "--unknown"),
        (["--seeds", "0"], "--seeds"),
        (["--random-start"], "--task pos"),
        (["--json", "--csv"], "Choose one"),
    ],
)
def test_command_reports_invalid_argument(tmp_path, pairs, cli, arguments, detail):
    GOOD.save(tmp_path / "v.lore")
    code, out, err = cli("evaluate", tmp_path / "v.lore", "--pairs", pairs, *arguments)
    assert (code, out) == (1, "")
    assert detail in err


@pytest.fixture
def empty_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLORE_DATA", str(tmp_path))
    monkeypatch.setenv("WORDLORE_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def only_ws353(empty_data_directory, tmp_path, pairs):
    (tmp_path / "wordsim353").mkdir()
    shutil.copy(pairs, tmp_path / "wordsim353" / "combined.tab")


def test_fails_if_no_default_benchmark_is_available(empty_data_directory):
    with pytest.raises(WordloreError, match="`pairs`"):
        evaluate(GOOD)


def test_skips_unavailable_default_benchmark(only_ws353, caplog):
    assert [result.task for result in evaluate(GOOD)] == ["ws353"]
    assert "simlex is skipped" in caplog.text


def test_fails_if_requested_benchmark_is_unavailable(only_ws353):
    with pytest.raises(WordloreError, match="simlex"):
        evaluate(GOOD, ["ws353", "simlex"])


def test_quick_tasks_import_no_heavy_library(tmp_path, pairs):
    GOOD.save(tmp_path / "v.lore")
    script = "import sys, wordlore.evaluation as e; e.evaluate(sys.argv[1], pairs=sys.argv[2]); print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "v.lore", pairs], capture_output=True, check=True
    )
    assert not {"numba", "scipy.stats", "sklearn", "torch"} & set(process.stdout.decode().split())


def test_default_tasks_have_published_sizes(data_directory, tmp_path, cli):
    GOOD.save(tmp_path / "v.lore")
    totals = {
        result["task"]: result["total"] for result in json.loads(cli("evaluate", tmp_path / "v.lore", "--json").out)
    }
    assert list(totals) == ["ws353", "rg65", "simlex", "simverb", "men", "rw", "google"]
    assert list(totals.values()) == [353, 65, 999, 3000, 1000, 2034, 19_544]


def test_tuning_sets_are_disjoint_from_test_sets(data_directory):
    def load_word_pairs(*names):
        word_pairs = set()
        for task in (catalog.load_task(name, ignore_progress) for name in names):
            word_pairs |= {pair[:2] for pair in getattr(task, "pairs", [])}
            for a, b, c, answers, _ in getattr(task, "questions", []):
                word_pairs |= {(a, b), *((c, answer) for answer in answers)}
        return {tuple(sorted(map(str.lower, pair))) for pair in word_pairs}

    tuning = load_word_pairs("simverb-dev", "men-dev", "msr-dev", "bats")
    assert len(tuning) > 3000
    assert not tuning & load_word_pairs(*catalog.QUICK_TASKS)
