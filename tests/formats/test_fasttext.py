import gzip

import numpy as np
import pytest

import wordlore
from wordlore import WordloreError


def test_model_matches_its_vec_file(data_directory):
    model, text = (
        wordlore.load(data_directory / "vector-samples" / f"crime-and-punishment.{extension}")
        for extension in ("bin", "vec")
    )
    assert list(model) == list(text)
    np.testing.assert_allclose(model.vectors, text.vectors, atol=1e-4)


@pytest.mark.parametrize(("min_n", "max_n", "buckets"), [(3, 6, 5000), (1, 2, 50), (5, 5, 7), (3, 6, 0)])
def test_ngram_vectors_match_gensim(tmp_path, min_n, max_n, buckets, run_with_gensim):
    def train_model(words, path, options):
        from gensim.models.fasttext import FastText, save_facebook_model

        model = FastText([words] * 9, vector_size=4, workers=1, **options)
        save_facebook_model(model, str(path))
        return model.wv[words]

    words = ["a", "two", "Käse", "猫", "привет", "x😀y", "aaaaaaaa", "<b>"]
    options = {"min_n": min_n, "max_n": max_n, "bucket": buckets}
    expected = run_with_gensim(train_model, words, tmp_path / "m.bin", options)
    loaded = wordlore.load(tmp_path / "m.bin")
    assert loaded.counts.tolist() == [9] * len(words)
    np.testing.assert_allclose(loaded[words], expected, atol=1e-6)
    (tmp_path / "m.gz").write_bytes(gzip.compress((tmp_path / "m.bin").read_bytes()))
    selected = wordlore.load(tmp_path / "m.gz", words=["two"])
    assert (list(selected), selected.counts.tolist()) == (["two"], [9])
    np.testing.assert_allclose(selected["two"], expected[words.index("two")], atol=1e-6)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_loads_compressed_model(data_directory, tmp_path, compress):
    path = data_directory / "vector-samples" / "crime-and-punishment.bin"
    (tmp_path / "m").write_bytes(compress(path.read_bytes()))
    np.testing.assert_array_equal(wordlore.load(tmp_path / "m").vectors, wordlore.load(path).vectors)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_rejects_truncated_model(data_directory, tmp_path, compress):
    path = data_directory / "vector-samples" / "crime-and-punishment.bin"
    for length in (20, 200, 7000):
        (tmp_path / "m").write_bytes(compress(path.read_bytes()[:length]))
        with pytest.raises(WordloreError, match="truncated"):
            wordlore.load(tmp_path / "m")
