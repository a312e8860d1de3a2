import csv

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

import wordlore
from wordlore import InvalidValueError, Part, Vectors, WordloreError

WORDS = [f"w{index}" for index in range(400)]
MATRIX = np.random.default_rng(0).normal(size=(400, 8))
DENSE = Vectors(WORDS, MATRIX)
MIXED = Vectors(WORDS, {"a": MATRIX[:, :5], "b": csr_array(MATRIX[:, 5:])})


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_predictions_match_scikit_learn_kernel_ridge(monkeypatch):
    monkeypatch.setattr("wordlore.analysis.regression._PENALTIES", np.array([0.3]))
    ratings, rows = MATRIX[:300, 0] + MATRIX[:300, 1] ** 2, normalize(MATRIX)
    result = wordlore.predict(DENSE, dict(zip(WORDS, ratings, strict=False)), WORDS[300:])
    rows = normalize(rows - rows[:300].mean(axis=0))
    model = KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(rows[:300], ratings - ratings.mean())
    np.testing.assert_allclose(result.predicted, model.predict(rows[300:]) + ratings.mean(), atol=0.03)


@pytest.mark.parametrize(("landmark_count", "max_error"), [(40, 0.25), (150, 0.1)])
def test_approximate_predictions_are_close_to_kernel_ridge(monkeypatch, landmark_count, max_error):
    monkeypatch.setattr("wordlore.analysis.regression._PENALTIES", np.array([0.3]))
    monkeypatch.setattr("wordlore.analysis.regression._MAX_EXACT_PAIRS", 0)
    for module in ("regression", "kernel_approximation"):
        monkeypatch.setattr(f"wordlore.analysis.{module}.LANDMARK_COUNT", landmark_count)
    ratings, rows = MATRIX[:300, 0] + MATRIX[:300, 1] ** 2, normalize(MATRIX)
    predicted = wordlore.predict(DENSE, dict(zip(WORDS, ratings, strict=False)), WORDS[300:]).predicted
    rows = normalize(rows - rows[:300].mean(axis=0))
    model = KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(rows[:300], ratings - ratings.mean())
    expected = model.predict(rows[300:]) + ratings.mean()
    assert 0.005 < np.sqrt(np.mean((predicted - expected) ** 2)) / expected.std() < max_error


@pytest.mark.parametrize("partition_size", [1000, 120])
def test_cross_validated_r_matches_r_of_unseen_words(monkeypatch, partition_size):
    monkeypatch.setattr("wordlore.analysis.regression._MAX_PARTITION_SIZE", partition_size)
    ratings = MATRIX[:, 0] + 0.4 * np.random.default_rng(1).normal(size=400)
    result = wordlore.predict(MIXED, dict(zip(WORDS[:300], ratings, strict=False)))
    assert result.r == pytest.approx(np.corrcoef(result.predicted[:300], ratings[:300])[0, 1])
    assert result.r == pytest.approx(np.corrcoef(result.predicted[300:], ratings[300:])[0, 1], abs=0.06)
    assert result.r > 0.8


@pytest.mark.parametrize("partition_size", [1000, 120])
def test_variant_spellings_do_not_leak_between_folds(monkeypatch, caplog, partition_size):
    monkeypatch.setattr("wordlore.analysis.regression._MAX_PARTITION_SIZE", partition_size)
    noise = np.random.default_rng(1).normal(size=400)
    ratings = {spelling: value for word, value in zip(WORDS, noise, strict=True) for spelling in (word, word.upper())}
    assert wordlore.predict(DENSE, ratings).r < 0.1
    assert "no better than chance" in caplog.text


def test_reports_features_with_largest_weights():
    has_feature = np.random.default_rng(0).random((400, 30)) < 0.2
    lexicon = Vectors(WORDS, Part(csr_array(has_feature), [f"f{index}" for index in range(30)]))
    features = wordlore.predict(
        lexicon, dict(zip(WORDS, 5.0 + has_feature[:, 3] - has_feature[:, 7], strict=True))
    ).features
    assert (features[0][0], min(features, key=lambda feature: feature[1])[0]) == ("f3", "f7")


@pytest.fixture
def command(tmp_path):
    DENSE.save(tmp_path / "v.lore")
    norms = "".join(f"{word};{value:.3f};1\n" for word, value in zip(WORDS[:300], MATRIX[:, 0], strict=False))
    (tmp_path / "norms.csv").write_text("Word;valence;sd\n" + norms.replace(".", ","))
    (tmp_path / "items.csv").write_text("item,prime,target,rt\n007,w1,W350,-0.5\n008,blorp,w351,612\n")
    return ["predict", tmp_path / "v.lore", "--ratings", tmp_path / "norms.csv", "-o", tmp_path / "out.csv"]


def test_command_requires_rating_column_if_ambiguous(command, cli):
    assert "--rating-column" in cli(*command).err


def test_command_prints_cross_validated_r(command, cli):
    assert "Cross-validated r = 0.9" in cli(*command, "--rating-column", "valence").out


def test_command_appends_results_for_each_word_column(command, tmp_path, cli):
    command += ["--rating-column", "valence"]
    cli(*command)
    expected = {row["word"]: row["predicted"] for row in read_rows(tmp_path / "out.csv")}
    cli(*command, "--words", tmp_path / "items.csv", "--column", "prime", "--column", "target")
    first, second = read_rows(tmp_path / "out.csv")
    assert ",".join(first) == "item,prime,target,rt,predicted_prime,predicted_target,rated_prime,rated_target"
    assert (first["rt"], first["rated_prime"], second["predicted_prime"]) == ("-0.5", f"{MATRIX[1, 0]:.3f}", "")
    assert float(first["predicted_target"]) == pytest.approx(float(expected["w350"]), abs=1e-4)


def test_command_adds_no_suffix_for_single_word_column(command, tmp_path, cli):
    cli(*command, "--rating-column", "valence", "--words", tmp_path / "items.csv", "--column", "prime")
    rows = read_rows(tmp_path / "out.csv")
    assert [(row["word"], bool(row["predicted"])) for row in rows] == [("w1", True), ("blorp", False)]


def test_data_frame_has_null_for_missing_values():
    frame = wordlore.predict(DENSE, dict(zip(WORDS[:40], range(40), strict=True)), ["w3", "w99", "blorp"]).to_polars()
    assert frame["rated"].to_list() == [3, None, None]
    assert frame["predicted"].is_null().to_list() == [False, False, True]


def test_rejects_too_few_ratings():
    with pytest.raises(InvalidValueError) as caught:
        wordlore.predict(DENSE, {"w1": 1, "w2": 2})
    assert caught.value.parameter == "ratings"


def test_header_applies_to_ratings_without_words_file(tmp_path):
    (tmp_path / "norms.csv").write_text("word,1\n" + "".join(f"{word},{n % 7}\n" for n, word in enumerate(WORDS[:40])))
    with pytest.raises(WordloreError, match=r"norms\.csv.*header"):
        wordlore.predict(DENSE, tmp_path / "norms.csv")
    assert wordlore.predict(DENSE, tmp_path / "norms.csv", header=True).learned_from == 40
