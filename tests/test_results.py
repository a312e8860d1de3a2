import json

import numpy as np
import polars as pl
import pytest

import wordlore
from wordlore import TabularResult


class Scores(TabularResult):
    def to_polars(self):
        return pl.DataFrame({"word": ["café", "=1"], "score": [0.5, float("nan")]})


def test_to_dict_replaces_nan_with_none():
    assert Scores().to_dict() == {"word": ["café", "=1"], "score": [0.5, None]}


@pytest.mark.parametrize(
    ("name", "decimal_comma", "expected"),
    [
        ("a.csv", False, "word,score\ncafé,0.5\n'=1,\n"),
        ("a.csv", True, "word;score\ncafé;0,5\n'=1;\n"),
        ("a.tsv", False, "word\tscore\ncafé\t0.5\n'=1\t\n"),
    ],
)
def test_saves_text_table(tmp_path, name, decimal_comma, expected):
    Scores().save(tmp_path / name, decimal_comma=decimal_comma)
    assert (tmp_path / name).read_text("utf-8-sig") == expected


def test_saves_json(tmp_path):
    Scores().save(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_bytes()) == {"word": ["café", "=1"], "score": [0.5, None]}


def test_saves_parquet(tmp_path):
    Scores().save(tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").row(0) == ("café", 0.5)


def test_pair_table_keeps_source_columns(tmp_path):
    (tmp_path / "pairs.csv").write_text("word1,word2,rating\na,b,1\na,c,2.5\n", encoding="utf-8")
    result = wordlore.similarity(wordlore.Vectors(["a", "b"], np.array([[1.0, 0], [3, 4]])), tmp_path / "pairs.csv")
    assert result.to_polars().select("word2", "rating", "similarity").rows() == [("b", 1, 0.6), ("c", 2.5, None)]
