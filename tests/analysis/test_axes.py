import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cosine
from sklearn.preprocessing import normalize

import wordlore
from wordlore import InvalidValueError, Vectors

WORDS = [f"w{index}" for index in range(400)]
MATRIX = np.random.default_rng(0).normal(size=(400, 8))
DENSE = Vectors(WORDS, MATRIX)
MIXED = Vectors(WORDS, {"a": MATRIX[:, :5], "b": csr_array(MATRIX[:, 5:])})
ASCENDING = [WORDS[row] for row in MATRIX[:, 0].argsort()]
LOW, HIGH = [*ASCENDING[:5], ASCENDING[-9]], ASCENDING[-4:]


def compute_direction(low, high):
    return normalize(DENSE[high]).mean(axis=0) - normalize(DENSE[low]).mean(axis=0)


@pytest.fixture(params=[DENSE, MIXED], ids=["dense", "mixed"])
def result(request):
    return wordlore.axis(request.param, [*LOW, "blorp"], ",".join(HIGH).upper(), ["W7", "nope", ASCENDING[0]])


def test_positions_are_cosines_with_axis(result):
    expected = [1 - cosine(DENSE[word], compute_direction(LOW, HIGH)) for word in ("w7", ASCENDING[0])]
    np.testing.assert_allclose(result.positions, [expected[0], np.nan, expected[1]], atol=1e-5)


def test_lists_missing_words(result):
    assert result.missing == ["blorp", "nope"]


def test_agreement_matches_leave_pair_out(result):
    def is_ordered(low_word, high_word):
        direction = compute_direction(sorted(set(LOW) - {low_word}), sorted(set(HIGH) - {high_word}))
        return cosine(DENSE[high_word], direction) < cosine(DENSE[low_word], direction)

    assert result.agreement == pytest.approx(np.mean([is_ordered(low, high) for low in LOW for high in HIGH]))
    assert set(result.misordered) <= {ASCENDING[-9]}


@pytest.mark.parametrize("vectors", [DENSE, MIXED])
def test_agreement_is_none_for_single_word_pole(vectors):
    assert wordlore.axis(vectors, "w1", "w2,w3").agreement is None


def test_data_frame_has_null_for_missing_word(result):
    first, _, last = (pytest.approx(value, abs=1e-6) for value in result.positions)
    assert result.to_polars().rows() == [("W7", first), ("nope", None), (ASCENDING[0], last)]


def test_saves_json(result, tmp_path):
    result.save(tmp_path / "axis.json")
    saved = json.loads((tmp_path / "axis.json").read_text(encoding="utf-8"))
    assert (saved["high"], saved["words"][1]) == (HIGH, {"word": "nope", "position": None})


@pytest.mark.parametrize("path_type", [str, lambda path: path], ids=["string", "path"])
def test_reads_pole_from_file(tmp_path, path_type):
    (tmp_path / "low.txt").write_text("\n".join(LOW), encoding="utf-8")
    assert wordlore.axis(DENSE, path_type(tmp_path / "low.txt"), HIGH).low == LOW


@pytest.mark.parametrize(("low", "high", "parameter"), [("w1", "W1", "high"), ("blorp", "w1", "low")])
def test_rejects_overlapping_or_unknown_poles(low, high, parameter):
    with pytest.raises(InvalidValueError) as caught:
        wordlore.axis(DENSE, low, high)
    assert caught.value.parameter == parameter


@pytest.fixture
def vectors_path(tmp_path):
    matrix = [[-1, 0.1], [-1, 0], [1, 0], [1, 0.3], [1, 0.2], [1, -0.3], [0, 1]]
    Vectors(["a", "b", "c", "x", "y", "z", "u"], matrix).save(tmp_path / "v.lore")
    return tmp_path / "v.lore"


def test_command_reports_misordered_pole_word(vectors_path, cli):
    output = cli("axis", vectors_path, "--low", "a,b", "--low", "c", "--high", "x,y,z,gone").out
    assert "Misordered: c\nMissing: gone\n" in output
    assert output.splitlines()[-1].split()[0] == "u"


def test_command_error_names_pole_flags(vectors_path, cli):
    assert "--low or --high" in cli("axis", vectors_path, "--low", "a", "--high", "A").err
