import logging
import os
import subprocess
import sys

import numpy as np
import pytest

import wordlore
from wordlore import WordloreError
from wordlore.config import MODELS

SMALL = {"dim": 20, "epochs": 5, "window": 5}


def compute_objective(counts, fitted, x_max=10, alpha=0.75):
    """The paper's formula, as a mean over the non-zero cells."""
    cells = counts.tocoo()
    predicted = (fitted.word_rows[cells.row] * fitted.context_rows[cells.col]).sum(axis=1)
    errors = predicted + fitted.word_biases[cells.row] + fitted.context_biases[cells.col] - np.log(cells.data)
    return (np.minimum(1, (cells.data / x_max) ** alpha) * errors**2).mean()


@pytest.mark.parametrize("model", MODELS)
def test_neighbors_share_their_topic(topical_corpus, model):
    vectors = wordlore.train(topical_corpus, model=model, dim=24, epochs=20)
    nearest = [vectors.most_similar(word, topn=1)[0][0] for word in vectors]
    assert vectors.vector_size == 24
    assert np.mean([word[:2] == neighbor[:2] for word, neighbor in zip(vectors, nearest, strict=True)]) > 0.95


@pytest.mark.parametrize("all_cells", [True, False])
@pytest.mark.parametrize(
    ("model", "matrix"), [("symmetric", "symmetric"), ("asymmetric", "left"), ("concatenated", "left")]
)
def test_the_reported_loss_is_the_papers_objective_and_falls(topical_corpus, model, matrix, all_cells):
    counts = wordlore.count(topical_corpus, model=model, window=5)
    fitted = wordlore.fit(counts, dim=16, epochs=30, x_max=30, alpha=0.6, all_cells=all_cells).fits[model]
    assert fitted.losses[-1] == pytest.approx(compute_objective(counts.get_matrix(matrix), fitted, 30, 0.6), rel=0.08)
    assert fitted.losses[-1] < fitted.losses[0] / 3


def test_result_is_the_sum_of_word_and_context_rows(topical_corpus):
    for model in ("symmetric", "asymmetric"):
        trained = wordlore.fit(topical_corpus, model=model, **SMALL)
        assert (trained.vectors.vectors == trained.fits[model].word_rows + trained.fits[model].context_rows).all()


def test_concatenated_parts_are_word_and_context_rows(topical_corpus):
    trained = wordlore.fit(topical_corpus, model="concatenated", **SMALL)
    assert trained.vectors.part("left").vectors.shape == (400, 10)
    assert (trained.vectors.part("left").vectors == trained.fits["concatenated"].word_rows).all()
    assert (trained.vectors.part("right").vectors == trained.fits["concatenated"].context_rows).all()


def test_context_vectors_of_the_left_counts_are_word_vectors_of_the_right_counts():
    """Shi & Li's claim. Reversed text has the right counts as its left counts."""
    generator = np.random.default_rng(0)
    # Each word has one class as a predecessor and an unrelated one as a successor, so its two sides differ.
    successor_classes, words = generator.integers(4, size=40), [0]
    for _ in range(60_000):
        words.append(
            generator.integers(40)
            if generator.random() < 0.3
            else successor_classes[words[-1]] + 4 * generator.integers(10)
        )
    text = [f"w{word}" for word in words]
    options = {"model": "asymmetric", "window": 1, "dim": 4, "epochs": 300, "all_cells": True}
    on_left = wordlore.fit([text], **options).fits["asymmetric"]
    on_right = wordlore.fit([text[::-1]], seed=1, **options).fits["asymmetric"]

    right = wordlore.count([text], model="asymmetric", window=1).right
    assert compute_objective(right, on_right) == pytest.approx(compute_objective(right.T, on_left), rel=0.1)

    def compute_residual_fraction(a, b):
        design = np.column_stack([a, np.ones(len(a))])
        return ((b - design @ np.linalg.lstsq(design, b)[0]) ** 2).sum() / ((b - b.mean(axis=0)) ** 2).sum()

    assert compute_residual_fraction(on_left.context_rows, on_right.word_rows) < 0.1
    assert compute_residual_fraction(on_left.word_rows, on_right.word_rows) > 0.5


def test_blended_is_the_default_with_three_parts_and_unit_rows(topical_corpus, caplog):
    with caplog.at_level(logging.INFO, "wordlore"):
        vectors = wordlore.train(topical_corpus, epochs=2)
    assert {name: part.dim for name, part in vectors.parts.items()} == {"symmetric": 204, "left": 48, "right": 48}
    np.testing.assert_allclose(vectors.norms, 1, rtol=1e-5)
    assert "model='blended', dim=300" in caplog.text


def test_recorded_options_reproduce_the_vectors(topical_corpus):
    vectors = wordlore.train(topical_corpus, epochs=2)
    assert (vectors.vectors == wordlore.train(topical_corpus, **vectors.record["options"]).vectors).all()


def test_the_side_parts_find_a_words_class_and_the_symmetric_part_its_topic():
    generator = np.random.default_rng(0)
    classes = np.tile(np.arange(4), (5000, 3))
    is_on_topic = generator.random(classes.shape) < 0.7
    topics = np.where(is_on_topic, generator.integers(4, size=(5000, 1)), generator.integers(4, size=classes.shape))
    lines = zip(topics, classes, generator.integers(5, size=classes.shape), strict=True)
    vectors = wordlore.train([list(map("{}{}{}".format, *line)) for line in lines], dim=50)

    def compute_agreement(name, index):
        part = vectors.part(name)
        return np.mean(
            [word[index] == neighbor[index] for word in part for neighbor, _ in part.most_similar(word, topn=10)]
        )

    assert compute_agreement("symmetric", 0) > 0.9
    assert min(compute_agreement("left", 1), compute_agreement("right", 1)) > 1.5 * compute_agreement("symmetric", 1)


@pytest.mark.parametrize("model", MODELS)
def test_result_is_independent_of_threads(topical_corpus, model):
    expected = wordlore.train(topical_corpus, model=model, threads=1, **SMALL).vectors
    for threads in (2, 5):
        assert (wordlore.train(topical_corpus, model=model, threads=threads, **SMALL).vectors == expected).all()


@pytest.mark.parametrize("model", MODELS)
def test_stored_counts_give_the_vectors_of_their_text(topical_corpus, tmp_path, model):
    expected = wordlore.train(topical_corpus, model=model, **SMALL).vectors
    wordlore.count(topical_corpus, model=model, window=5, output=tmp_path / "counts")
    assert (wordlore.train(tmp_path / "counts", **SMALL).vectors == expected).all()


@pytest.mark.parametrize("model", MODELS)
def test_seed_changes_the_result(topical_corpus, model):
    first, second = (wordlore.train(topical_corpus, model=model, seed=seed, **SMALL).vectors for seed in (0, 1))
    assert (first != second).any()


def test_another_hash_seed_gives_the_same_bytes(topical_corpus, tmp_path):
    for number in "12":
        command = [sys.executable, "-m", "wordlore", "train", topical_corpus, "-o", tmp_path / f"{number}.lore"]
        options = ["--dim", "20", "--epochs", "2", "--seed", "0", "--threads", number]
        subprocess.run([*command, *options], env=os.environ | {"PYTHONHASHSEED": number}, check=True)
    assert (tmp_path / "1.lore").read_bytes() == (tmp_path / "2.lore").read_bytes()


@pytest.mark.parametrize("model", MODELS)
def test_a_huge_rate_gives_finite_vectors_or_an_error_and_no_file(topical_corpus, tmp_path, model):
    try:
        wordlore.train(topical_corpus, model=model, learning_rate=1e6, output=tmp_path / "v.lore", **SMALL)
    except WordloreError as error:
        assert error.parameter == "learning_rate"
        assert not list(tmp_path.iterdir())
    else:
        assert np.isfinite(wordlore.load(tmp_path / "v.lore").norms).all()


@pytest.mark.parametrize("model", MODELS)
def test_huge_counts_among_few_words_train_at_the_default_rate(model):
    vectors = wordlore.train(["a b c " * 300_000], model=model)
    # All pairs occur here, so the negative samples of `blended` contradict its observed cells, and leave a loss.
    gain = 2 if model == "blended" else 100
    assert all(losses[-1] < losses[0] / gain for losses in vectors.record["losses"].values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--x-max 0", "--x-max must be greater than 0"),
        ("--learning-rate nan", "--learning-rate must be"),
        ("--model concatenated --dim 7", "must be even"),
        ("--model skipgram", "one of 'blended'"),
        ("--dim 0", "--dim must be at least 1"),
        ("--memory 5", "such as 2GB"),
        ("--memory 10MB", "Raise --memory"),
        ("--where a=b", "No row has a=b"),
        ("--pull 3", "--init"),
        ("--encoding nope", "--encoding nope is unknown"),
    ],
)
def test_a_bad_option_gives_one_message_and_no_file(cli, topical_corpus, tmp_path, arguments, message):
    outcome = cli("train", topical_corpus, "-o", tmp_path / "v.lore", *arguments.split())
    assert outcome.code == 1
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_rejects_unknown_keyword():
    with pytest.raises(wordlore.InvalidTypeError) as caught:
        wordlore.train(["a b"], breadth=5)
    assert caught.value.parameter == "breadth"


def test_rejects_invalid_output_before_reading(topical_corpus, tmp_path):
    for output, message in {topical_corpus: "also an input", tmp_path / "no" / "v.lore": "Can't write"}.items():
        with pytest.raises(WordloreError, match=message):
            wordlore.train(topical_corpus, output=output, progress=pytest.fail)


def test_every_stage_reports_and_training_shows_its_loss(topical_corpus, tmp_path):
    reports = []
    wordlore.train(topical_corpus, model="symmetric", output=tmp_path / "v.txt", progress=reports.append, **SMALL)
    last = {report.stage: report for report in reports}
    assert list(last) == ["Reading", "Counting", "Training", "Saving"]
    assert all(report.done == report.total for report in last.values())
    assert last["Training"].note.startswith("epoch 5 of 5, loss 0.")


def test_demo_suggests_commands_that_work(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo.lore").write_text("an existing file")
    outcome = cli("demo")
    assert (tmp_path / "demo.lore").read_text() == "an existing file"
    assert "matrices" in next(line for line in outcome.out.splitlines() if line.startswith("matrix"))
    suggestions, _, last = outcome.out.partition("Next, try:\n")[2].partition("\n\n")
    assert last.strip().endswith(str(next(tmp_path.glob("*.html"))))
    steps = [line.rpartition("wordlore ")[2].split() for line in suggestions.splitlines()]
    assert [cli(*step).code for step in steps if step[0] != "train"] == [0, 0, 0]


def test_run_demo_returns_its_files_and_neighbors(tmp_path, monkeypatch):
    paragraphs = [f"the {word} is in the file number {index}" for word in ("error", "matrix") for index in range(9)]
    monkeypatch.setattr("wordlore.demo._iter_paragraphs", lambda _: iter(paragraphs))
    result = wordlore.run_demo(output=tmp_path / "v.lore")
    assert set(tmp_path.iterdir()) == {result.vectors_path, result.page_path}
    saved = wordlore.load(tmp_path / "v.lore")
    assert result.to_polars().rows() == [
        (word, neighbor) for word in ("error", "matrix", "file") for neighbor, _ in saved.most_similar(word, topn=6)
    ]


def test_gensim_corpus_keyword_gets_a_hint():
    with pytest.raises(WordloreError, match="first argument"):
        wordlore.train(sentences=[["a", "b"]])


@pytest.mark.parametrize("dim", [20, 100])
def test_frequent_items_that_never_cooccur_are_dissimilar(dim):
    random = np.random.default_rng(0)
    baskets = [[f"{shop}{item}" for item in random.integers(20, size=10)] for shop in "abcd" * 600]
    vectors = wordlore.train(baskets, dim=dim)
    assert all(other[0] == item[0] for item in vectors for other, _ in vectors.most_similar(item, topn=10))
