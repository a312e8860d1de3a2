"""The files of each release load completely in every later one. The sample files are never regenerated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import wordlore
from wordlore._io.container import VERSION
from wordlore.integrations import sentence_vectors
from wordlore.tokenizer import Tokenizer

# How the files in release-0.2.0 were trained and counted.
OPTIONS = {"dim": 20, "epochs": 6, "min_count": 1, "window": 4, "tokenizer": "whitespace"}


@pytest.fixture(params=range(1, VERSION + 1))
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"version-{request.param}"), tmp_path / "stored")


def test_loads_vectors(stored):
    vectors = wordlore.load(stored / "vectors.lore")
    assert (list(vectors), vectors.counts.tolist(), vectors.aliases) == (["run", "café"], [7, 3], {"ran": "run"})
    assert vectors.vectors.toarray().tolist() == [[0.5, -1, 1, 0, 3], [2, 0.25, 0, 2, 0]]
    senses = vectors.parts["senses"]
    assert (senses.features, senses.predicted.tolist()) == (["x", "y", "z"], [False, True])
    assert (list(vectors.parts), vectors.record) == (["text", "senses"], {"made_by": "hand"})


def test_loads_attributes_added_in_version_2():
    vectors = wordlore.load(Path(__file__).with_name("version-2") / "typed.lore")
    assert vectors.tokenizer == Tokenizer("words", True, True, "fr", ("a b",))
    assert (vectors.sources, vectors.languages) == ((("list", "me", "CC BY"),), ("fr",))
    assert (vectors.find("cafés"), vectors.explain("run").borrowed) == (1, (("runs",),))
    assert vectors.parts["senses"].labels == {"fr": ["un", "", "trois"]}


def test_loads_counts(stored):
    counts = wordlore.load_counts(stored / "corpus.counts")
    assert (counts.words, counts.word_counts.tolist()) == (list("abcd"), [4, 4, 3, 2])
    assert counts.left.toarray()[0].tolist() == [0, 1.5, 2, 0]
    fresh = wordlore.train(stored / "corpus.txt", window=2, min_count=1, dim=20)
    np.testing.assert_array_equal(wordlore.train(counts, dim=20).vectors, fresh.vectors)


def test_resumes_checkpoint(stored, caplog):
    caplog.set_level("INFO")
    options = {"model": "symmetric", "dim": 4, "epochs": 4, "min_count": 1, "all_cells": True}
    resumed = wordlore.train(stored / "corpus.txt", output=stored / "stopped.lore", resume=True, **options)
    assert "Resuming after epoch 2" in caplog.text
    np.testing.assert_allclose(resumed.vectors, wordlore.train(stored / "corpus.txt", **options).vectors, atol=1e-5)


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(Path(__file__).with_name("release-0.2.0"), tmp_path / "stored")


@pytest.mark.parametrize("name", ["trained", "lexicon", "fused"])
def test_vectors_of_a_release_survive_a_round_trip(release, name):
    expected = json.loads((release / "expected.json").read_text("utf-8"))[name]
    wordlore.load(release / f"{name}.lore").save(release / "again.lore")
    for vectors in (wordlore.load(release / f"{name}.lore"), wordlore.load(release / "again.lore")):
        assert list(vectors) == expected["words"]
        assert {name: part.dim for name, part in vectors.parts.items()} == expected["parts"]
        np.testing.assert_allclose(vectors.vectors.sum(axis=1), expected["row_sums"], atol=2e-5)
        assert vectors.similarity("bread", "rolls") == pytest.approx(expected["bread_rolls"], abs=2e-5)
        assert [source.name for source in vectors.sources] == ([] if name == "trained" else ["kinds.csv"])
        assert "sources" not in vectors.record
        assert vectors.tokenizer == (None if name == "lexicon" else Tokenizer("whitespace"))
        if name != "trained":
            assert {"boat", "ship", "ferry"} <= dict(vectors.words_with("vessel")).keys()


def test_fused_vectors_of_a_release_split_text_as_their_corpus_was(release):
    fused = wordlore.load(release / "fused.lore")
    difference = sentence_vectors(fused, ["c++ new_york"]) - sentence_vectors(fused, [["c++", "new_york"]])
    assert abs(difference).max() == 0


def test_vectors_of_a_release_can_be_fused_again(release):
    fused = wordlore.fuse(release / "lexicon.lore", release / "trained.lore")
    assert (fused.tokenizer, [source.name for source in fused.sources]) == (Tokenizer("whitespace"), ["kinds.csv"])


def correlate_cosines(first, second):
    """Return the correlation between the pairwise cosines of two sets of vectors."""
    assert list(first) == list(second)
    pairs = np.triu_indices(len(first), 1)
    return np.corrcoef(first.cosines(*pairs), second.cosines(*pairs))[0, 1]


def test_counts_of_a_release_train_the_default_model(release):
    trained = wordlore.train(release / "story.counts", dim=20, epochs=6)
    assert trained.tokenizer == Tokenizer("whitespace")
    assert correlate_cosines(trained, wordlore.train(release / "story.txt", **OPTIONS)) > 0.7


@pytest.mark.parametrize(("stopped", "fit"), [("first-fit", "symmetric"), ("second-fit", "sides")])
def test_a_blended_checkpoint_of_a_release_resumes(release, caplog, stopped, fit):
    caplog.set_level("INFO")
    resumed = wordlore.train(release / "story.txt", output=release / f"{stopped}.lore", resume=True, **OPTIONS)
    earlier = wordlore.load(release / "trained.lore")
    assert f"Resuming after epoch 4 of {fit}" in caplog.text
    assert resumed.record["losses"][fit][:4] == earlier.record["losses"][fit][:4]
    assert correlate_cosines(resumed, earlier) > 0.7
