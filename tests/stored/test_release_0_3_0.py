"""Files that release 0.3.0 stored. Its grid had one group for this corpus, and later releases use two."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import wordlore

# The options with which the files were trained.
OPTIONS = {"dim": 20, "epochs": 6, "window": 4, "phrases": ["new york"]}


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(Path(__file__).with_name("release-0.3.0"), tmp_path / "stored")


@pytest.mark.parametrize("name", ["trained", "lexicon", "fused"])
def test_vectors_keep_their_values(release, name):
    expected = json.loads((release / "expected.json").read_text("utf-8"))[name]
    vectors = wordlore.load(release / f"{name}.lore")
    assert list(vectors) == expected["words"]
    assert {part_name: part.dim for part_name, part in vectors.parts.items()} == expected["parts"]
    np.testing.assert_allclose(vectors.vectors.sum(axis=1), expected["row_sums"], atol=2e-5)
    assert vectors.similarity("bread", "rolls") == pytest.approx(expected["bread_rolls"], abs=2e-5)


def test_fused_vectors_keep_their_tokenizer_and_sources(release):
    fused = wordlore.load(release / "fused.lore")
    assert fused.tokenizer("in New York") == ["in", "new_york"]
    assert [source.name for source in fused.sources] == ["kinds.csv"]


def test_counts_train_the_same_vectors_as_their_text(release):
    from_counts = wordlore.train(release / "story.counts", dim=20, epochs=6)
    np.testing.assert_array_equal(from_counts.vectors, wordlore.train(release / "story.txt", **OPTIONS).vectors)


@pytest.mark.parametrize(("checkpoint", "fit"), [("first-fit", "symmetric"), ("second-fit", "sides")])
def test_checkpoint_resumes_from_its_saved_epoch(release, checkpoint, fit):
    resumed = wordlore.train(release / "story.txt", output=release / f"{checkpoint}.lore", resume=True, **OPTIONS)
    uninterrupted = wordlore.load(release / "trained.lore")
    assert resumed.record["losses"][fit][:4] == uninterrupted.record["losses"][fit][:4]
    pairs = np.triu_indices(len(resumed), 1)
    assert np.corrcoef(resumed.cosines(*pairs), uninterrupted.cosines(*pairs))[0, 1] > 0.9
