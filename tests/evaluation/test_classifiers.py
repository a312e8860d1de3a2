import json
import zipfile

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import wordlore
from wordlore import Part, Vectors, WordloreError
from wordlore.evaluation import EvaluationOptions, evaluate
from wordlore.evaluation.classifier import plan_cross_validation
from wordlore.evaluation.labeled import LabeledSentence, read_labeled_sentences, read_treebank
from wordlore.evaluation.logistic import Examples, fit_logistic_model
from wordlore.tokenizer import Tokenizer

WORDS = ["good", "fine", "bad", "poor", "film", "plot", "cast", "the"]
FEATURES = np.array([[1, 0, 0]] * 2 + [[0, 1, 0]] * 2 + [[0, 0, 1]] * 4)
LEXICON = Vectors(WORDS, {"mood": Part(csr_array(FEATURES), ["Praise", "Blame", "Thing"])})
CONSTANT_VECTORS = Vectors(WORDS, np.ones((8, 2)))


def make_reviews(count, seed=0):
    random = np.random.default_rng(seed)
    return [
        ("pos" if i < 2 else "neg", " ".join([*random.choice(WORDS[4:], 5), WORDS[i]])) for i in np.arange(count) % 4
    ]


def write_file(tmp_path, text, name="rows.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(("label_count", "slot_count"), [(2, 1), (2, 3), (4, 1), (3, 2)])
def test_logistic_model_matches_scikit_learn(label_count, slot_count):
    random = np.random.default_rng(label_count)
    matrix = random.normal(size=(40, 12)) * (random.random((40, 12)) < 0.5)
    matrix[:, 1] = 0
    parts = {"a": csr_array(matrix[:, :4]), "b": matrix[:, 4:7], "c": csr_array(matrix[:, 7:])}
    slots = random.integers(200 * slot_count, size=900)
    rows = random.integers(40, size=900)
    weights = random.random(900)
    examples = Examples.from_weighted_words(Vectors(map(str, range(40)), parts), slots, rows, weights, 200, slot_count)
    design_matrix = np.zeros((200 * slot_count, 12))
    np.add.at(design_matrix, slots, weights[:, None] * matrix[rows])
    design_matrix = design_matrix.reshape(200, -1) / np.sqrt(np.square(weights[:, None] * matrix[rows]).sum() / 200)
    targets = (design_matrix[:, 2 : 2 + label_count] + random.normal(0, 0.2, (200, label_count))).argmax(axis=1)
    reference = LogisticRegression(alpha=1 / 5, tol=1e-9, max_iter=2000).fit(design_matrix, targets)
    actual = fit_logistic_model(examples, targets, label_count, 5)
    assert softmax(actual.compute_logits(examples), axis=1) == pytest.approx(
        reference.predict_proba(design_matrix), abs=2e-3
    )
    by_column = reference.coef_[-1].reshape(slot_count, 12).T[examples.columns].ravel()
    assert actual.label_weights[-1] == pytest.approx(by_column, abs=0.01)


def test_cross_validation_reserves_fold_0_for_tuning():
    folds = np.arange(50) % 10
    plan = plan_cross_validation(folds)
    assert set(folds[plan.dev]) == {0}
    assert sorted(plan.test_indices) == list(np.flatnonzero(folds))
    assert all(sorted([*train, *test]) == list(range(50)) for train, test in plan.rounds)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0} {1}\n"),
        ("", "__label__{0} {1}\n"),
        ("", "{1}\t{0}\r\n"),
        ("", "{1},{0}\n"),
        ("", "{0}, {1}\n"),
        ("label text\n", "{0} {1}\n"),
        ("Reviews of 2024\n\nid;Text;Label\n", '{2};"{1}";{0}\n;;\n'),
        ("Meinung,Klasse\n", "{1},{0}\n"),
        ("sentence\tlabel\n", "{1}\t{0}\n"),
    ],
)
def test_reads_labeled_sentences_in_common_layouts(tmp_path, header, row):
    rows = make_reviews(24)
    path = write_file(tmp_path, header + "".join(row.format(label, text, i) for i, (label, text) in enumerate(rows)))
    assert read_labeled_sentences([path], EvaluationOptions()) == [
        [LabeledSentence(tuple(text.split()), label, text) for label, text in rows]
    ]


def test_merges_labels_that_differ_in_case(tmp_path):
    path = write_file(tmp_path, 'Pos\t"Fine" film\nneg\t"bad\n' * 3 + "POS\tgood\n")
    (rows,) = read_labeled_sentences([path], EvaluationOptions())
    assert [row.label for row in rows] == ["Pos", "neg"] * 3 + ["Pos"]


def test_keeps_quotes_in_tab_separated_text(tmp_path):
    path = write_file(tmp_path, 'Pos\t"Fine" film\nneg\t"bad\n' * 3)
    (rows,) = read_labeled_sentences([path], EvaluationOptions())
    assert rows[0].words == ('"', "fine", '"', "film")


TWO_LABEL_COLUMNS = "text,mood,stars\n" + "".join(
    f"{text},{label},{i % 3}\n" for i, (label, text) in enumerate(make_reviews(24))
)


def test_rejects_ambiguous_label_column(tmp_path):
    path = write_file(tmp_path, TWO_LABEL_COLUMNS)
    with pytest.raises(WordloreError, match=r"mood.*stars.*label_column"):
        read_labeled_sentences([path], EvaluationOptions())


def test_label_column_selects_labels(tmp_path):
    path = write_file(tmp_path, TWO_LABEL_COLUMNS)
    assert {row.label for row in read_labeled_sentences([path], EvaluationOptions(label_column="stars"))[0]} == set(
        "012"
    )


def test_rejects_row_with_extra_cell(tmp_path):
    with pytest.raises(WordloreError, match="line 26"):
        read_labeled_sentences(
            [write_file(tmp_path, TWO_LABEL_COLUMNS + "good, fine,pos,1\n")], EvaluationOptions(label_column="mood")
        )


@pytest.mark.parametrize("file_count", [1, 2, 3])
def test_classifies_custom_sentences(tmp_path, file_count):
    paths = [
        write_file(tmp_path, "".join(f"{a}\t{b}\n" for a, b in make_reviews(80, i)), f"{i}.tsv")
        for i in range(file_count)
    ]
    disjoint = Vectors(["x"], np.ones((1, 2)))
    constant, lexicon, uncovered = evaluate(
        {"constant": CONSTANT_VECTORS, "lexicon": LEXICON, "none": disjoint}, sentences=paths
    )
    assert (lexicon.score, uncovered.score, uncovered.covered) == (100, None, 0)
    assert constant.score < 60
    assert (lexicon.features["pos"][0][0], lexicon.features["neg"][0][0]) == ("Praise (mood)", "Blame (mood)")
    (difference,) = lexicon.differences
    error_count = round(constant.total * (1 - constant.score / 100))
    assert (difference.test, difference.p) == ("McNemar", pytest.approx(2 * 0.5**error_count))


def test_evaluates_benchmarks_from_published_formats(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("WORDLORE_DATA", str(tmp_path))
    for directory in ("sst", "np-bracketing"):
        (tmp_path / directory).mkdir()
    with zipfile.ZipFile(tmp_path / "sst" / "trainDevTestTrees_PTB.zip", "w") as archive:
        for name, copies in (("train", 9), ("dev", 2), ("test", 3)):
            trees = "(4 (2 The) (3 (3 good) (2 film)))\n(2 (2 the) (2 plot))\n(1 (1 Poor) (2 cast))\n"
            archive.writestr(f"trees/{name}.txt", trees * copies)
    phrases = "".join(f"{i} \tgood-j_film-n_plot-n \tR\n{i} \tfilm-n_good-n_sub-plot-n \tL\n" for i in range(10))
    write_file(tmp_path, "Fold_id\ttrigram\ttype_of_bracketing\n" + phrases, "np-bracketing/dataset.txt")
    LEXICON.save(tmp_path / "v.lore")
    sst, bracketing = json.loads(cli("evaluate", tmp_path / "v.lore", "--task", "sst", "--task", "np", "--json").out)
    assert (sst["score"], sst["covered"], sst["total"]) == (100, 6, 6)
    assert (bracketing["score"], bracketing["covered"], bracketing["total"]) == (100, 9, 18)
    assert "word 1: Praise (mood)" in dict(bracketing["features"]["right"])
    assert "Blame (mood)" in cli("evaluate", tmp_path / "v.lore", "--task", "sst").out


def test_treebank_matches_published_binary_split(data_directory):
    splits = read_treebank(data_directory / "sst" / "trainDevTestTrees_PTB.zip")
    assert list(map(len, splits)) == [6920, 872, 1821]
    published = (data_directory / "sst" / "stsa.binary.dev").read_text(encoding="utf-8")
    published = published.replace("-lrb-", "(").replace("-rrb-", ")").replace("\\", "")
    actual = [f"{int(label == 'positive')} {' '.join(words)}" for words, label, _ in splits.dev]
    assert sorted(actual) == sorted(published.splitlines())


def test_np_matches_scikit_learn_protocol(data_directory):
    vectors = wordlore.load(data_directory / "glove-6b-50d" / "glove.6B.50d.top100k.txt.gz", limit=20_000)
    rows = [line.split() for line in (data_directory / "np-bracketing" / "dataset.txt").read_text().splitlines()[1:]]
    words = [word[:-2].lower() for row in rows for word in row[1].split("_")]
    x = np.array([vectors[word] if word in vectors else np.zeros(50) for word in words]).reshape(-1, 150)
    x /= np.sqrt(np.square(x).sum() / len(x))
    folds, y = np.array([int(row[0]) for row in rows]), np.array([row[2] for row in rows])
    (result,) = evaluate(vectors, "np")
    model = LogisticRegression(alpha=1 / result.tuned["C"], solver="newton-cholesky")
    scores = [model.fit(x[folds != k], y[folds != k]).score(x[folds == k], y[folds == k]) for k in range(1, 10)]
    assert (result.score, result.total) == (pytest.approx(100 * np.mean(scores), abs=0.11), 2004)


def test_sentences_are_split_by_the_tokenizer_of_the_vectors(tmp_path):
    rows = [f"{label}\t{text} {index}\n" for index in range(30) for label, text in (("a", "c++"), ("b", "new york"))]
    vectors = Vectors(["c++", "new_york"], np.eye(2), tokenizer=Tokenizer("whitespace", phrases=("new york",)))
    (result,) = evaluate(vectors, sentences=write_file(tmp_path, "label\ttext\n" + "".join(rows)))
    assert (result.score, result.covered) == (100, result.total)
