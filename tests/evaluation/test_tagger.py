import gzip
import itertools
import json

import numpy as np
import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import InvalidValueError, Vectors
from wordlore.evaluation import evaluate
from wordlore.evaluation.splits import Splits
from wordlore.evaluation.tagging.conll import TaggedSentence
from wordlore.evaluation.tagging.task import TaggingTask

torch = pytest.importorskip("torch")

from wordlore.evaluation.tagging.crf import CRF  # noqa: E402
from wordlore.evaluation.tagging.training import EncodedText  # noqa: E402

# Only a word's vector predicts its class. Its spelling and position are uninformative.
WORDS = ["".join(letters) for letters in itertools.product("abcdefghij", repeat=3)]
CLASSES = np.random.default_rng(0).integers(2, size=len(WORDS))
CLASS_VECTORS = np.eye(2)[CLASSES].repeat(8, axis=1)
FAST_OPTIONS = {"seeds": 1, "epochs": 4, "threads": 1}


def format_tagged_text(words, tags):
    lines = [f"{WORDS[i]}\t{tags[CLASSES[i]]}\n" for i in words]
    return "\n".join("".join(lines[start : start + 4]) for start in range(0, len(lines), 4))


@pytest.fixture
def files(tmp_path):
    for name, words in (("train", range(600)), ("dev", range(600, 800)), ("test", range(800, 1000))):
        (tmp_path / f"oct27.{name}").write_text(format_tagged_text(words, "NV"))
    return [tmp_path / f"oct27.{name}" for name in ("train", "dev", "test")]


@pytest.mark.parametrize(("length", "scale"), [(1, 1), (2, 1), (5, 1), (5, 40)])
def test_crf_matches_enumeration_of_paths(length, scale):
    torch.manual_seed(length)
    crf = CRF(3).double()
    for weights in crf.parameters():
        torch.nn.init.normal_(weights, std=scale)
    emissions = (scale * torch.randn(length, 4, 3, dtype=torch.float64)).requires_grad_()
    tags = torch.randint(3, (length, 4))
    paths = list(itertools.product(range(3), repeat=length))
    scores = torch.stack(
        [
            sum(emissions[t, :, tag] for t, tag in enumerate(path))
            + sum(crf.transitions[step] for step in itertools.pairwise(path))
            + crf.start_scores[path[0]]
            + crf.end_scores[path[-1]]
            for path in paths
        ]
    )
    gold_paths = [paths.index(tuple(path)) for path in tags.T.tolist()]
    expected, actual = (scores.logsumexp(0) - scores[gold_paths, range(4)]).sum(), crf.compute_loss(emissions, tags)
    torch.testing.assert_close(actual, expected)
    inputs = [emissions, *crf.parameters()]
    gradients = [torch.autograd.grad(3 * loss, inputs, materialize_grads=True) for loss in (actual, expected)]
    torch.testing.assert_close(*gradients)
    assert crf.decode_paths(emissions).T.tolist() == [list(paths[i]) for i in scores.argmax(0)]


def test_chunk_f1_matches_nltk():
    util = pytest.importorskip("nltk.chunk.util")
    random, names = np.random.default_rng(0), ["O", "B-NP", "I-NP", "B-VP", "I-VP"]
    gold = random.integers(5, size=(60, 9))
    predicted = np.where(random.random(gold.shape) < 0.2, random.integers(5, size=gold.shape), gold)
    sentences = [TaggedSentence(tuple("abcdefghi"), tuple(names[i] for i in row)) for row in gold]
    reference = util.ChunkScore()
    for rows in zip(gold, predicted, strict=True):
        reference.score(*(util.conlltags2tree([(str(t), "X", names[i]) for t, i in enumerate(row)]) for row in rows))
    task = TaggingTask(Splits(sentences, sentences, sentences))
    actual = task.score_predictions(sentences, [[names[i] for i in predicted.ravel()]]).compute_score()
    assert actual == pytest.approx(100 * reference.f_measure())
    assert 50 < actual < 90


def test_batches_partition_sentences_without_padding():
    lengths = np.random.default_rng(0).integers(1, 9, size=200)
    batches = EncodedText(np.arange(lengths.sum()), lengths).make_batches(6, np.random.default_rng(1))
    sentences = sorted(sentence for batch in batches for sentence in batch.T.tolist())
    assert sentences == [piece.tolist() for piece in np.split(np.arange(lengths.sum()), lengths.cumsum()[:-1])]
    assert max(batch.shape[1] for batch in batches) == 6


def test_vectors_beat_random_baseline_on_unseen_words(files):
    vector_sets = {
        "dense": Vectors(WORDS, CLASS_VECTORS),
        "sparse": Vectors(WORDS, csr_array(CLASS_VECTORS)),
        "fused": Vectors(WORDS, {"a": np.ones((1000, 2)), "b": csr_array(CLASS_VECTORS)}),
    }
    *pretrained, baseline = evaluate(vector_sets, tagged=files, random_start=True, **FAST_OPTIONS)
    assert [(result.score > 95, result.covered) for result in pretrained] == [(True, 200)] * 3
    assert baseline.vectors == "random start"
    assert baseline.score < 65
    assert all(difference.significant and difference.items == 200 for difference in baseline.differences)


def test_training_does_not_modify_vectors(files):
    dense, sparse = Vectors(WORDS, CLASS_VECTORS.copy()), Vectors(WORDS, csr_array(CLASS_VECTORS))
    evaluate([dense, sparse], tagged=files, seeds=1, epochs=1, threads=1)
    assert np.array_equal(dense.vectors, CLASS_VECTORS)
    assert np.array_equal(sparse.vectors.toarray(), CLASS_VECTORS)


@pytest.fixture
def noisy():
    return Vectors(WORDS, CLASS_VECTORS + np.random.default_rng(0).normal(0, 2, CLASS_VECTORS.shape))


def test_reports_mean_and_standard_deviation_over_seeds(files, noisy):
    (result,) = evaluate(noisy, tagged=files, seeds=3, epochs=1, threads=3)
    assert (result.score, result.spread) == pytest.approx((np.mean(result.runs), np.std(result.runs, ddof=1)))
    assert result.spread > 0


def test_seed_determines_score(files, noisy):
    (result,) = evaluate(noisy, tagged=files, seeds=3, epochs=1, threads=3)
    assert evaluate(noisy, tagged=files, seed=2, seeds=1, epochs=1, threads=1)[0].runs == result.runs[2:]


def test_restores_global_torch_state(files, noisy):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    evaluate(noisy, tagged=files, seeds=3, epochs=1, threads=3)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


def test_stops_early_when_development_score_plateaus(files):
    reports = []
    (result,) = evaluate(Vectors(WORDS, CLASS_VECTORS), tagged=files, seeds=1, threads=1, progress=reports.append)
    assert result.tuned["development"] == [100]
    assert reports[-2].done < result.tuned["epochs"][0] + 10 < reports[-1].total == reports[-1].done


def test_evaluates_benchmarks_from_published_formats(tmp_path, files, monkeypatch, cli):
    monkeypatch.setenv("WORDLORE_DATA", str(tmp_path))
    for directory in ("ark-twitter-pos", "conll2000"):
        (tmp_path / directory).mkdir()
    for path in files:
        path.rename(tmp_path / "ark-twitter-pos" / path.name)
    for name, words in (("train", range(800)), ("test", range(800, 1000))):
        text = format_tagged_text(words, ["B-NP", "O"]).replace("\t", " NN ")
        (tmp_path / "conll2000" / f"{name}.txt.gz").write_bytes(gzip.compress(text.encode()))
    Vectors(WORDS, CLASS_VECTORS).save(tmp_path / "v.lore")
    flags = [f"--{name}={value}" for name, value in FAST_OPTIONS.items()]
    outcome = cli("evaluate", tmp_path / "v.lore", "--task", "pos,chunking", "--json", *flags)
    assert [(result["metric"], result["score"] > 90) for result in json.loads(outcome.out)] == [
        ("accuracy", True),
        ("F1", True),
    ]
    assert "chunking, seed 0" in outcome.err


def test_uncovered_task_has_no_score(files):
    (result,) = evaluate(Vectors(["x"], np.ones((1, 3))), tagged=files, **FAST_OPTIONS)
    assert (result.score, result.covered, result.total, result.runs) == (None, 0, 200, [])


def test_cuda_requires_available_device(files):
    if torch.cuda.is_available():
        assert (
            evaluate(Vectors(WORDS, csr_array(CLASS_VECTORS)), tagged=files, device="cuda", **FAST_OPTIONS)[0].score
            > 95
        )
    else:
        with pytest.raises(InvalidValueError) as caught:
            evaluate(Vectors(WORDS, CLASS_VECTORS), tagged=files, device="cuda", **FAST_OPTIONS)
        assert caught.value.parameter == "device"


def test_learns_ark_tweets_with_whitespace_token(data_directory):
    vectors = wordlore.load(data_directory / "glove-6b-50d" / "glove.6B.50d.top100k.txt.gz", limit=20_000)
    assert wordlore.evaluate(vectors, ["pos"], seeds=1, epochs=3)[0].score > 70
