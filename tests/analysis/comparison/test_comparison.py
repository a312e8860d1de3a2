import bz2
import json
import re

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_array
from scipy.spatial.distance import cosine
from scipy.stats import ortho_group

import wordlore
from wordlore import InvalidValueError, Part, Vectors
from wordlore.analysis.comparison import align, compare
from wordlore.tokenizer import Tokenizer

WORDS = [f"w{i}" for i in range(600)]


def draw_matrix(dim, seed=0):
    return np.random.default_rng(seed).normal(size=(len(WORDS), dim))


def rotate_randomly(matrix, seed=1):
    return matrix @ ortho_group.rvs(matrix.shape[1], random_state=seed)


@pytest.fixture
def swapped():
    """Two sets that differ by a rotation and noise, except that w3 and w7 are swapped and the rare w599 is negated."""
    first = draw_matrix(12)
    second = first + 0.1 * draw_matrix(12, seed=5)
    second[[3, 7]], second[599] = second[[7, 3]], -second[599]
    counts = [1000] * 599 + [5]
    return Vectors(WORDS, first, counts=counts), Vectors(
        WORDS[::-1], rotate_randomly(second)[::-1], counts=counts[::-1]
    )


def test_alignment_recovers_rotated_parts(tmp_path, cli):
    # Scales that span three orders of magnitude, as in real vectors, expose a single-precision product.
    parts = {"left": rotate_randomly(draw_matrix(40) * np.geomspace(5, 0.005, 40), 3), "right": draw_matrix(8, seed=2)}
    lexicon = Part(csr_array(draw_matrix(3) > 1), ["a", "b", "c"])
    Vectors(WORDS[:500], {name: matrix[:500] for name, matrix in parts.items()}).save(tmp_path / "target.lore")
    copy = {"right": rotate_randomly(parts["right"]), "lexicon": lexicon, "left": rotate_randomly(parts["left"])}
    source = Vectors(WORDS, copy, counts=range(600), aliases={"x": "w1"}, record={"sources": [{"name": "s"}]})
    source.take(range(599, -1, -1)).save(tmp_path / "source.lore")
    assert cli("align", tmp_path / "source.lore", tmp_path / "target.lore", "-o", tmp_path / "out.lore").code == 0
    aligned = wordlore.load(tmp_path / "out.lore")
    for name, matrix in parts.items():
        np.testing.assert_allclose(aligned.part(name)[WORDS], matrix, atol=1e-4, rtol=0)
    assert (aligned.part("lexicon")[WORDS] != lexicon.matrix).nnz == 0
    assert (aligned.counts[0], aligned.aliases, aligned.record["sources"]) == (599, {"x": "w1"}, [{"name": "s"}])


def test_matches_scipy_procrustes(swapped):
    a, b = swapped
    before = a.vectors.copy()
    expected = a[WORDS] @ orthogonal_procrustes(a[WORDS], b[WORDS])[0]
    np.testing.assert_allclose(align(a, b).vectors, expected, atol=1e-4)
    for shift in compare(a, b, top=600, min_count=0):
        assert shift.distance == pytest.approx(cosine(expected[a.get_index(shift.word)], b[shift.word]), abs=1e-5)
    np.testing.assert_array_equal(a.vectors, before)


def test_alignment_pairs_target_rows_once():
    target = Vectors(WORDS, draw_matrix(4))
    rows = np.vstack([-target["w0"], rotate_randomly(target.vectors)])
    source = Vectors(["W0", "w0", *(word.upper() for word in WORDS[1:])], rows, tokenizer=Tokenizer(keep_case=True))
    np.testing.assert_allclose(align(source, target).vectors[1:], target.vectors, atol=1e-4)


def test_alignment_keeps_source_tokenizer():
    tokenizer = Tokenizer(keep_case=True)
    assert (
        align(Vectors(WORDS, draw_matrix(4), tokenizer=tokenizer), Vectors(WORDS, draw_matrix(4))).tokenizer
        == tokenizer
    )


def test_aligns_concatenated_with_separate_parts():
    target = Vectors(WORDS, {"left": draw_matrix(4), "right": draw_matrix(4, seed=2)})
    np.testing.assert_allclose(
        align(Vectors(WORDS, rotate_randomly(target.vectors)), target).vectors, target.vectors, atol=1e-4
    )


@pytest.fixture
def unequal_dims():
    return Vectors(WORDS, draw_matrix(5)), Vectors(WORDS, rotate_randomly(np.pad(draw_matrix(5), [(0, 0), (0, 3)])))


def test_aligns_onto_higher_dimension(unequal_dims):
    np.testing.assert_allclose(align(*unequal_dims).vectors, unequal_dims[1].vectors, atol=1e-4)


def test_compares_unequal_dimensions_in_either_order(unequal_dims):
    assert max(compare(*unequal_dims)[0].distance, compare(*unequal_dims[::-1])[0].distance) < 1e-5


def test_rejects_alignment_onto_lower_dimension(unequal_dims):
    with pytest.raises(InvalidValueError) as caught:
        align(*unequal_dims[::-1])
    assert caught.value.parameter == "source"


def test_named_features_are_matched_by_name():
    a = Vectors(["x", "y", "none"], Part(csr_array([[1, 0], [1, 1], [0, 0]]), ["f", "g"]))
    b = Vectors(["x", "y", "none"], Part(csr_array([[0, 0, 1], [1, 1, 0], [1, 0, 0]]), ["h", "g", "f"]))
    assert [(shift.word, shift.distance) for shift in compare(a, b)] == [("y", pytest.approx(0.5)), ("x", 0)]


def test_min_count_excludes_rare_words(swapped):
    assert {shift.word for shift in compare(*swapped, top=2)} == {"w3", "w7"}
    assert compare(*swapped, min_count=5)[0].word == "w599"


def test_max_rank_excludes_rare_words_without_counts(swapped):
    a, b = (Vectors(WORDS, vectors[WORDS]) for vectors in swapped)
    assert "w599" not in {shift.word for shift in compare(a, b, max_rank=500, top=600)}


def test_warns_about_requested_rare_word(swapped, caplog):
    assert compare(*swapped, "w599").distance > 1.9
    assert "too rare" in caplog.text


def test_data_frame_has_row_for_each_shift(swapped):
    shifts = compare(*swapped, top=3)
    assert shifts.to_polars().select("word", "excess").rows() == [(shift.word, shift.excess) for shift in shifts]
    assert shifts[0].to_polars()["neighbours_a"].item().split() == [word for word, _ in shifts[0].neighbours_a]


@pytest.mark.parametrize(
    ("counts", "ranked_count"),
    [(10**6 // np.arange(1, 20_001), 10_000), (20_000 // np.arange(1, 20_001), 1052), (None, 2000)],
)
def test_default_threshold_depends_on_corpus_size(caplog, counts, ranked_count):
    caplog.set_level("INFO", "wordlore")
    vectors = Vectors(map(str, range(20_000)), np.random.default_rng(0).normal(size=(20_000, 2)), counts=counts)
    compare(vectors, vectors)
    assert f"Ranking {ranked_count:,} of 20,000" in caplog.text


@pytest.mark.parametrize("has_counts", [True, False])
def test_ranks_by_excess_over_typical_distance(has_counts):
    counts, first = 100_000 // np.arange(1, 601), np.sign(draw_matrix(40))
    noise = draw_matrix(40, seed=5) * np.sqrt(100 / counts)[:, None]
    noise[20] *= 8
    a, b = (
        Vectors(WORDS, matrix, counts=counts if has_counts else None)
        for matrix in (first, rotate_randomly(first + noise))
    )
    shifts = {shift.word: shift for shift in compare(a, b, top=600)}
    assert next(iter(shifts)) == "w20"
    for row in (100, 300, 500):
        shift = shifts[f"w{row}"]
        assert shift.typical == pytest.approx(1 - (1 + 100 / counts[row]) ** -0.5, rel=0.15)
        assert shift.excess == pytest.approx(shift.distance - shift.typical)
        assert compare(a, b, shift.word).typical == pytest.approx(shift.typical, abs=1e-6)


def test_detects_words_swapped_in_real_corpus(data_directory):
    with bz2.open(data_directory / "enwiki-2015/AA.txt.bz2", "rt", encoding="utf-8") as text:
        lines = text.read(1_500_000).lower().splitlines()
    replacements = {"water": "government", "government": "water"}
    copy = [re.sub(r"\b(water|government)\b", lambda match: replacements[match[0]], line) for line in lines]
    shifts = compare(wordlore.train(lines, dim=50, seed=1), wordlore.train(copy, dim=50, seed=2), top=5)
    assert set(replacements) <= {shift.word for shift in shifts}


@pytest.fixture
def command(swapped, tmp_path):
    paths = [tmp_path / "a.lore", tmp_path / "b.lore"]
    for vectors, path in zip(swapped, paths, strict=True):
        vectors.save(path)
    return ["compare", *paths]


def test_command_lists_shifted_words(command, cli):
    words = [entry["word"] for entry in json.loads(cli(*command, "--json").out)]
    assert set(words[:2]) == {"w3", "w7"}
    assert [line.split()[0] for line in cli(*command).out.splitlines()[1:]] == words


def test_command_lists_neighbors_of_word(swapped, command, cli):
    rows = [line.split() for line in cli(*command, "W3", "--top", "4").out.splitlines()[3:]]
    for vectors, column in zip(swapped, (0, 2), strict=True):
        nearest = sorted(WORDS, key=lambda word, vectors=vectors: cosine(vectors["w3"], vectors[word]))
        assert [row[column] for row in rows] == nearest[1:5]


def test_command_names_vectors_that_lack_word(command, cli):
    assert "In the first vectors, 'nope'" in cli(*command, "nope").err


def test_command_suggests_contrast(command, cli):
    assert "wordlore contrast" in cli(*command).err


def test_command_error_names_threshold_flag(command, cli):
    assert "--min-count" in cli(*command, "--min-count", "5000").err


def test_rejects_disjoint_vocabularies():
    with pytest.raises(InvalidValueError, match="share no words"):
        compare(Vectors(WORDS, draw_matrix(5)), Vectors(["other"], np.ones((1, 5))))


def test_rejects_dense_with_sparse_vectors():
    with pytest.raises(InvalidValueError, match="no part in common"):
        compare(Vectors(WORDS, draw_matrix(5)), Vectors(WORDS, csr_array(draw_matrix(5))))


def test_warns_about_few_shared_words(caplog):
    dense = Vectors(WORDS, draw_matrix(5))
    align(dense, dense.take(range(4)))
    assert "Only 4 words are shared" in caplog.text
