import bz2
import gzip
import random

import pytest

import wordlore
from reproduce import corpora
from reproduce.run_cache import RunCache
from reproduce.shi_li import neighbors, sections
from reproduce.shi_li.__main__ import main
from reproduce.shi_li.experiments import MODELS

STEMS = ["establish", "provid", "walk", "talk", "jump", "cook", "paint", "clean"]
TOWNS = ["rome", "oslo", "bern", "riga", "lima", "baku", "doha", "suva"]


def generate_sentences(count):
    choice = random.Random(0).choice
    for _ in range(count):
        stem, town = choice(list(zip(STEMS, TOWNS, strict=True)))
        yield choice(
            [
                [("he", "PRP", "B-NP"), (f"{stem}ed", "VBD", "B-VP"), (town, "NNP", "B-NP")],
                [("she", "PRP", "B-NP"), ("is", "VBZ", "B-VP"), (f"{stem}ing", "VBG", "I-VP"), (town, "NNP", "B-NP")],
                [(town, "NNP", "B-NP"), ("has", "VBZ", "B-VP"), ("established", "VBN", "I-VP")],
                [(town, "NNP", "B-NP"), ("is", "VBZ", "B-VP"), ("worse", "JJR", "B-ADJP")],
            ]
        )


def format_tagged_sentences(count, columns):
    return "".join(
        "".join("\t".join(word[:columns]) + "\n" for word in sentence) + "\n" for sentence in generate_sentences(count)
    )


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """A corpus, and small benchmarks in their published formats."""
    questions = [f"{a}ed {a}ing {b}ed {b}ing\n" for a in STEMS for b in STEMS if a != b]
    files = {
        "google-analogies/questions-words.txt": ": towns\nrome oslo bern riga\n: gram-ing\n" + "".join(questions),
        **{f"ark-twitter-pos/oct27.{part}": format_tagged_sentences(12, 2) for part in ("train", "dev", "test")},
        **{f"conll2000/{part}.txt.gz": format_tagged_sentences(40, 3) for part in ("train", "test")},
        "custom/corpus.txt": "".join(
            " ".join(word[0] for word in sentence) + "\n" for sentence in generate_sentences(1500)
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    monkeypatch.setenv("WORDLORE_DATA", str(tmp_path))
    monkeypatch.setenv("WORDLORE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "custom/corpus.txt"


def run_main(directory, *arguments):
    main([*map(str, arguments), "--folder", str(directory)])


def test_report_matches_direct_evaluation(corpus, tmp_path, read_report_table):
    pytest.importorskip("matplotlib")
    steps = ["analogies", "neighbours", "window", "width", "times", "preset"]
    run_main(tmp_path, corpus, "--steps", *steps, "--windows", 1, 10, "--widths", 8, 200, "--narrow", 8)
    assert "not run" not in (tmp_path / "report.md").read_text(encoding="utf-8")
    assert (tmp_path / "window.png").read_bytes() != (tmp_path / "width.png").read_bytes()

    def compute_expected_scores(**options):
        vectors = [wordlore.train(corpus, model=model, min_count=10, **options) for model in MODELS]
        return [f"{result.sections['syntactic'].score:.1f}" for result in wordlore.evaluate(vectors, "google")]

    assert read_report_table(tmp_path, "Analogies", 2)[f"{corpus} syntactic"] == [
        "56 of 56",
        *compute_expected_scores(dim=200, window=10),
    ]
    assert read_report_table(tmp_path, "Syntactic analogies by window")["1"] == compute_expected_scores(dim=8, window=1)
    assert read_report_table(tmp_path, "Syntactic analogies by width")["8"] == compute_expected_scores(dim=8, window=10)
    preset = read_report_table(tmp_path, "Analogies at the paper's settings", 2)[
        f"{corpus}, the paper's settings syntactic"
    ]
    assert preset[1:] == compute_expected_scores(dim=500, window=14, epochs=50, x_max=100, all_cells=True)

    vectors = wordlore.train(corpus, model="concatenated", dim=200, window=10, min_count=10)
    nearest = [word for word, _ in vectors.most_similar("providing")]
    count, neighbor_cell = read_report_table(tmp_path, "Neighbours", 2)["providing concatenated"]
    assert (int(count), neighbor_cell.replace("*", "")) == (
        sum(word.endswith("ing") for word in nearest),
        ", ".join(nearest),
    )


def test_taggers_are_scored_over_seeds(corpus, tmp_path, read_report_table):
    pytest.importorskip("torch")
    run_main(tmp_path, corpus, "--steps", "pos", "chunking", "--narrow", 8, "--seeds", 2, "--chunking-epochs", 1)
    vectors = wordlore.train(corpus, model="asymmetric", dim=8, window=10, min_count=10, keep_punctuation=True)
    (result,) = wordlore.evaluate(vectors, "chunking", seeds=2, epochs=1)
    rows = read_report_table(tmp_path, "Taggers")
    assert rows["chunking"][1] == f"{result.score:.1f} ± {result.spread:.2f}"
    assert all(float(cell.split()[0]) > 50 for cell in rows["pos"])


def test_trains_only_uncached_runs(corpus, tmp_path, read_report_table, monkeypatch):
    trained, train = [], wordlore.train

    def train_with_interrupt(text, **options):
        trained.append(options["model"])
        if len(trained) == 3:
            raise KeyboardInterrupt
        return train(text, **options)

    monkeypatch.setattr(wordlore, "train", train_with_interrupt)
    arguments = [corpus, "--steps", "neighbours"]
    with pytest.raises(SystemExit, match="Stopped"):
        run_main(tmp_path, *arguments)
    run_main(tmp_path, *arguments, "--cached")
    rows = read_report_table(tmp_path, "Neighbours", 2)
    assert [rows[f"worse {model}"][1] == "not run" for model in MODELS] == [False, False, True, True]
    run_main(tmp_path, *arguments)
    assert trained == [*MODELS[:3], *MODELS[2:]]
    corpus.write_text(corpus.read_text().replace("rome", "pisa"))
    run_main(tmp_path, *arguments)
    assert trained[5:] == list(MODELS)


def test_empty_cache_gives_no_verdicts(corpus, tmp_path, read_report_table):
    pytest.importorskip("matplotlib")
    pytest.importorskip("torch")
    run_main(tmp_path, corpus, "--cached")
    assert {row[0] for row in read_report_table(tmp_path, "Verdicts").values()} == {"Verdict", "---", "not run"}


@pytest.mark.parametrize(("arguments", "message"), [([], "no corpus"), (["missing.txt"], "not a file")])
def test_rejects_missing_corpus(tmp_path, arguments, message):
    with pytest.raises(SystemExit, match=message):
        run_main(tmp_path, *arguments, "--steps", "analogies")


def test_classifies_form_by_tag_or_suffix(corpus):
    forms = neighbors.read_forms()
    words = ["established", "walked", "worse", "rome", "harsher", "sang", "singing"]
    expected = ["past", "past", "comparative", "NNP", "comparative", None, "-ing"]
    assert [neighbors.classify_form(word, forms) for word in words] == expected


def test_time_verdicts_use_ratios():
    seconds = {model: {"counting": 2, "all": 10, "sampled": 4} for model in MODELS}
    rounds = [
        seconds | {"concatenated": {"counting": 1, "all": epoch_seconds, "sampled": 3}}
        for epoch_seconds in (5.5, 4.5, 5.2)
    ]
    _, claims = sections.report_times(rounds)
    assert [verdict for _, verdict, _ in claims] == ["holds", "holds", "doesn't hold", "within noise"]
    assert claims[1][2] == "0.52 times as long (0.45 to 0.55)"


def test_corpus_preparation_strips_markup(tmp_path):
    runs, dictionary, extract = RunCache(tmp_path / "runs"), tmp_path / "gcide.dict.dz", tmp_path / "AA.txt.bz2"
    dictionary.write_bytes(gzip.compress(b"Cat \\Cat\\, n. [AS.\n cat.]\n  A {beast}.\n  [1913 Webster]\n\nDog\n"))
    extract.write_bytes(bz2.compress(b'<doc id="1">\nCats, dogs.\n</doc>\n'))
    assert corpora.prepare_gcide(runs, dictionary).read_text() == "cat n a beast\ndog\n"
    assert corpora.prepare_wikipedia(runs, [extract, extract]).read_text() == "cats dogs\n" * 2
    assert corpora.prepare_punctuated_wikipedia(runs, extract).read_text() == "Cats, dogs.\n"
