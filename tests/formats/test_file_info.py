import json
import math

import pytest
from scipy.sparse import csr_array

import wordlore
from wordlore import Part, Vectors
from wordlore._io.container import write_container


@pytest.fixture
def path(tmp_path):
    parts = {"corpus": [[1, 2], [3, 4]], "lexicon": Part(csr_array([[0, 1, 0], [1, 0, 1]]), ["A", "B", "C"])}
    Vectors(["run", "cat"], parts, aliases={"ran": "run"}, record={"loss": math.nan}).save(tmp_path / "v.lore")
    return tmp_path / "v.lore"


def test_describes_vector_file(path):
    assert wordlore.describe_file(path).to_dict() == {
        "format": "lore",
        "words": 2,
        "aliases": 1,
        "width": 5,
        "first_words": ["run", "cat"],
        "parts": {"corpus": {"width": 2, "sparse": False}, "lexicon": {"width": 3, "sparse": True, "nonzero": 3}},
        "record": {"loss": None},
    }


def test_describes_counts_file(tmp_path):
    write_container(tmp_path / "c", "counts", {"tokens": 1234}, {})
    assert wordlore.describe_file(tmp_path / "c").to_polars().rows() == [("format", "counts"), ("tokens", "1,234")]


def test_decodes_words_with_encoding(tmp_path):
    (tmp_path / "v.txt").write_text("café 1 0\n", encoding="cp1252")
    file_info = wordlore.describe_file(tmp_path / "v.txt", encoding="cp1252")
    assert (file_info.format, file_info.properties["first_words"]) == ("glove", ["café"])


def test_info_command_prints_same_json(cli, path):
    assert json.loads(cli("info", path, "--json").out) == wordlore.describe_file(path).to_dict()
