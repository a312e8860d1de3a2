import json

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import wordlore
from wordlore import InvalidValueError, Vectors

WORDS = [f"w{index}" for index in range(400)]
MATRIX = np.random.default_rng(0).normal(size=(400, 8))
DENSE = Vectors(WORDS, MATRIX)
MIXED = Vectors(WORDS, {"a": MATRIX[:, :5], "b": csr_array(MATRIX[:, 5:])})
A, B = WORDS[100:105], WORDS[110:118]
SETS = {"first": WORDS[:3], "second": WORDS[3:7], "good": A, "bad": B}


def compute_associations(words):
    to_a, to_b = (cdist(DENSE[words], DENSE[attributes], "cosine").mean(axis=1) for attributes in (A, B))
    return to_b - to_a


@pytest.mark.parametrize(("vectors", "sizes"), [(DENSE, (7, 6)), (MIXED, (2, 9)), (DENSE, (25, 25))])
def test_matches_scipy_permutation_test(vectors, sizes):
    x, y = WORDS[: sizes[0]], WORDS[50 : 50 + sizes[1]]
    associations = [compute_associations(x), compute_associations(y)]
    result = wordlore.weat(vectors, [*x, "blorp"], y, A, B)
    expected = stats.permutation_test(
        associations, lambda x, y, axis: x.mean(axis) - y.mean(axis), alternative="greater", n_resamples=20_000, rng=0
    )
    assert result.exact == (sum(sizes) < 40)
    assert result.p == pytest.approx(expected.pvalue, abs=1e-9 if result.exact else 0.015)
    assert result.effect_size == pytest.approx(expected.statistic / np.hstack(associations).std(ddof=1), abs=1e-5)
    assert result.missing == {"x": ["blorp"], "y": [], "a": [], "b": []}


@pytest.mark.parametrize(
    ("names", "published"),
    [("flowers insects pleasant_5 unpleasant_5a", 1.54), ("math arts male_terms female_terms", 0.97)],
)
def test_reproduces_published_effect_sizes(data_directory, cli, names, published):
    flags = [f"--{option}={name}" for option, name in zip("xyab", names.split(), strict=True)]
    directory = data_directory / "weat"
    output = cli("weat", directory / "word2vec.txt", "--sets", directory / "WEAT.json", *flags, "--json").out
    assert round(json.loads(output)["effect_size"], 2) == published


def test_data_frame_has_row_for_each_target():
    frame = wordlore.weat(DENSE, *SETS.values()).to_polars()
    assert frame.select("word", "set").rows() == list(zip(WORDS[:7], "xxxyyyy", strict=True))
    np.testing.assert_allclose(frame["association"], compute_associations(WORDS[:7]), atol=1e-6)


@pytest.mark.parametrize("from_file", [False, True])
def test_expands_named_sets(tmp_path, from_file):
    (tmp_path / "sets.json").write_text(json.dumps(SETS), encoding="utf-8")
    result = wordlore.weat(DENSE, *SETS, sets=tmp_path / "sets.json" if from_file else SETS)
    assert list(result.used.values()) == list(SETS.values())


@pytest.mark.parametrize(
    ("names", "parameter"), [(("first", "second", "nope", "bad"), "a"), (("first", "first", "good", "bad"), "y")]
)
def test_rejects_unknown_or_overlapping_sets(names, parameter):
    with pytest.raises(InvalidValueError) as caught:
        wordlore.weat(DENSE, *names, sets=SETS)
    assert caught.value.parameter == parameter
