import numpy as np
import pytest

import wordlore
from wordlore._runtime.progress import ignore_progress
from wordlore.analysis.usage.corpus_context import open_corpus
from wordlore.config import TrainingOptions


@pytest.mark.parametrize("block_size", [200, 1 << 20])
def test_vectors_trained_on_the_index_equal_those_trained_on_the_text(tmp_path, monkeypatch, block_size):
    monkeypatch.setattr("wordlore.corpus.readers.decoding.BLOCK_SIZE", block_size)
    rng = np.random.default_rng(0)
    words = [f"Wörd{index}" for index in range(60)]
    for index in range(4):
        lines = [" ".join(rng.choice(words, 90)) for _ in range(20)]
        (tmp_path / f"{index}.txt").write_text("\n".join(lines), encoding="utf-8")
    expected = wordlore.train(tmp_path, dim=96)
    with open_corpus(tmp_path, ["file"], None, None, ignore_progress, TrainingOptions()) as context:
        monkeypatch.delattr("wordlore.corpus.encoder.make_chunk")
        vectors = context.space.vectors
    assert list(vectors) == list(expected)
    np.testing.assert_array_equal(vectors.vectors, expected.vectors)
