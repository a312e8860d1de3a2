import random
import zipfile
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from reproduce.faruqui_dyer import published, sections
from reproduce.faruqui_dyer.__main__ import main
from reproduce.faruqui_dyer.experiments import TASKS
from reproduce.faruqui_dyer.lsa import train_lsa
from tests.lexicon.conftest import lexicon_data  # noqa: F401

WORDS = ["dog", "wolf", "mouse", "animal", "car", "run", "happy", "glad", "sad", "beast"]


def generate_sentences(count, length):
    choices = random.Random(0).choices
    return [choices(WORDS, range(1, len(WORDS) + 1), k=length) for _ in range(count)]


@pytest.fixture
def arguments(lexicon_data, tmp_path):  # noqa: F811
    """The command's inputs, with small lexicons and benchmarks in their published formats."""
    pairs = "".join(f"{a}\t{b}\t{number % 7}\n" for number, (a, b) in enumerate(combinations(WORDS, 2)))
    phrases = (
        f"{number % 3}\t{'_'.join(f'{word}-n' for word in words)}\t{'LR'[words[0] in WORDS[6:9]]}\n"
        for number, words in enumerate(generate_sentences(60, 3))
    )
    files = {
        **dict.fromkeys(["wordsim353/combined.tab", "wordsim-faruqui/EN-RG-65.txt", "simlex999/SimLex-999.txt"], pairs),
        "np-bracketing/dataset.txt": "Fold_id\ttrigram\ttype_of_bracketing\n" + "".join(phrases),
        "sst/corpus.txt": "".join(" ".join(words) + "\n" for words in generate_sentences(200, 4)),
    }
    for name, text in files.items():
        (lexicon_data / name).parent.mkdir(exist_ok=True)
        (lexicon_data / name).write_text(text, encoding="utf-8")
    with zipfile.ZipFile(lexicon_data / "sst/trainDevTestTrees_PTB.zip", "w") as archive:
        for part in ("train", "dev", "test"):
            trees = (f"({4 if a in WORDS[6:8] else 0} (2 {a}) (2 {b}))\n" for a, b in generate_sentences(40, 2))
            archive.writestr(f"trees/{part}.txt", "".join(trees))
    for seed, name in enumerate(("skipgram", "glove")):
        wordlore.Vectors(WORDS, np.random.default_rng(seed).normal(size=(10, 5))).save(tmp_path / f"{name}.txt")
    inputs = [f"--{name}={tmp_path / name}.txt" for name in ("skipgram", "glove")]
    return [*inputs, f"--corpus={lexicon_data / 'sst/corpus.txt'}", "--dim=4", f"--folder={tmp_path}"]


def test_report_matches_direct_evaluation(arguments, tmp_path, read_report_table):
    main(arguments)
    assert "not run" not in (tmp_path / "report.md").read_text(encoding="utf-8")

    paper, skipgram = wordlore.build_lexicon("paper"), tmp_path / "skipgram.txt"
    expected_vectors = {
        "GloVe": tmp_path / "glove.txt",
        "Ling Sparse": paper,
        "Ling Dense": wordlore.build_lexicon("paper", dense=4),
        "Skip-Gram ⊕ Ling Sparse": wordlore.fuse(paper, skipgram, method="plain"),
        "Skip-Gram fused with Enriched": wordlore.fuse(wordlore.build_lexicon(), skipgram),
    }
    for row, vectors in expected_vectors.items():
        expected = [f"{result.score:.1f}" for result in wordlore.evaluate(vectors, TASKS)]
        assert [cell.split()[0] for cell in read_report_table(tmp_path, "Table 3")[row]] == expected

    assert read_report_table(tmp_path, "Table 1")["Emotion"] == ["1", "6,468", "2", "10"]
    mean_feature_count = (paper.vectors.toarray() != 0).sum(axis=1).mean()
    assert read_report_table(tmp_path, "Verdicts")["34 features a word"] == [
        "doesn't hold",
        f"{mean_feature_count:.1f}",
    ]
    baseline, ablated = wordlore.evaluate([paper, wordlore.build_lexicon("paper", without="emotion")], "ws353")
    change = read_report_table(tmp_path, "Ablation of Ling Sparse")["without emotion"][0]
    assert change.rstrip("\\*") == f"{ablated.score - baseline.score:+.1f}"


def test_second_run_uses_only_cache(arguments, tmp_path, monkeypatch):
    main(arguments)
    first = (tmp_path / "report.md").read_text(encoding="utf-8")
    for name in ("build_lexicon", "count", "fuse", "evaluate"):
        monkeypatch.setattr(wordlore, name, None)
    main(arguments)
    assert (tmp_path / "report.md").read_text(encoding="utf-8") == first


def test_custom_file_replaces_one_source(arguments, tmp_path, read_report_table):
    (tmp_path / "emotions.txt").write_text("wolf emotion_fear\ndog emotion_joy\ncar emotion_trust\n")
    main([*arguments, f"--source=emotion={tmp_path / 'emotions.txt'}"])
    rows = read_report_table(tmp_path, "Table 1")
    assert (rows["Emotion"][0], rows["Connotation"][0]) == ("3", "1")


def test_rejects_malformed_source_argument(arguments):
    with pytest.raises(SystemExit, match="NAME=FILE"):
        main([*arguments, "--source=feelings"])


def test_rescales_skipgram_to_reference_norm(arguments, tmp_path, read_report_table):
    (tmp_path / "real.txt").write_text("a 3 4\nb 0 9\n")
    main([*arguments, f"--real-lengths={tmp_path / 'real.txt'}"])
    rows = wordlore.load(tmp_path / "skipgram.txt").vectors
    scaled = wordlore.Vectors(WORDS, 7 * rows / np.linalg.norm(rows, axis=1, keepdims=True))
    joined = wordlore.fuse(wordlore.build_lexicon("paper"), scaled, method="plain")
    cells = read_report_table(tmp_path, "Table 3")["Skip-Gram at real length ⊕ Ling Sparse"]
    assert [cell.split()[0] for cell in cells] == [f"{result.score:.1f}" for result in wordlore.evaluate(joined, TASKS)]


def test_empty_cache_gives_no_verdicts(arguments, tmp_path, read_report_table):
    main([*arguments, "--cached"])
    assert {row[0] for row in read_report_table(tmp_path, "Verdicts").values()} == {"Verdict", "---", "not run"}


def test_mismatched_cell_shows_both_values():
    matrix = np.array(list(published.TABLE_2.values()), np.float32)
    matrix[1, 0] = 1
    part = wordlore.Part(csr_array(matrix), list(published.FEATURES))
    text, claims = sections.report_examples(wordlore.Vectors(published.TABLE_2, {"all": part}))
    assert "| hate | **1** (0) | 0 | 1 | 1 | 0 | 0 |" in text
    assert claims[0][1:] == ["doesn't hold", "29 of 30 cells agree"]


def test_lsa_matches_numpy_reference():
    corpus, counts = generate_sentences(30, 9), np.zeros((10, 10))
    vectors = train_lsa(corpus, 4, 1)
    for rows in ([vectors.get_index(word) for word in words] for words in corpus):
        for (i, a), (j, b) in combinations(enumerate(rows), 2):
            counts[a, b] += (j - i <= 5) / (j - i)
            counts[b, a] += (j - i <= 5) / (j - i)
    pmi = np.log(np.maximum(counts * counts.sum() / np.outer(counts.sum(0), counts.sum(0)), 1))
    left, values, _ = np.linalg.svd(pmi / np.linalg.norm(pmi, axis=1, keepdims=True))
    expected = left[:, :4] * values[:4]
    assert vectors.vectors @ vectors.vectors.T == pytest.approx(expected @ expected.T, abs=1e-3)
