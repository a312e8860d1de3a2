import numpy as np
import polars as pl
import pytest

import wordlore
from wordlore import WordloreError
from wordlore._io.tables.parquet import ParquetTable
from wordlore.evaluation import read_pairs


def test_vectors_are_loaded_without_converting_them_to_text(tmp_path, monkeypatch):
    values = np.random.default_rng(0).standard_normal((500, 3)).astype(np.float32)
    words = [f"w{index}" for index in range(500)]
    pl.DataFrame(values).insert_column(0, pl.Series("word", words)).write_parquet(tmp_path / "v.parquet")
    monkeypatch.setattr("wordlore.formats.delimited._VALUES_PER_BLOCK", 400)
    monkeypatch.delattr(ParquetTable, "_rows")
    vectors = wordlore.load(tmp_path / "v.parquet")
    assert list(vectors) == words
    np.testing.assert_array_equal(vectors.vectors, values)


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64, pl.String])
def test_blank_comment_and_total_rows_are_skipped(tmp_path, dtype):
    rows = [("a", "b", 0.1), (None, "", None), ("# note", "x", 7.0), ("c", "d", 0.25), ("Total", None, 0.35)]
    frame = pl.DataFrame(rows, ["word1", "word2", "score"], orient="row").cast({"score": dtype})
    frame.write_parquet(tmp_path / "pairs.parquet")
    assert [pair[:3] for pair in read_pairs(tmp_path / "pairs.parquet")] == [("a", "b", 0.1), ("c", "d", 0.25)]


@pytest.mark.parametrize("value", [None, float("inf")])
def test_an_invalid_number_is_reported_with_its_line(tmp_path, value):
    frame = pl.DataFrame({"word": [f"w{index}" for index in range(300)], "x": [0.5] * 299 + [value], "y": [1] * 300})
    frame.write_parquet(tmp_path / "v.parquet")
    with pytest.raises(WordloreError, match="line 301"):
        wordlore.load(tmp_path / "v.parquet")
