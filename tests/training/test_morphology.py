import string
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from rapidfuzz.distance import Prefix

import wordlore
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.blending import blend_parts
from wordlore.training.morphology.candidates import find_candidates

SUFFIXES = ["", "ka", "lun", "mi"]


def generate_strings(generator, count, length, alphabet=string.ascii_lowercase):
    return list(dict.fromkeys(map("".join, generator.choice(list(alphabet), (count, length)))))


@pytest.fixture(scope="module")
def language():
    """Words, meanings and noisy rows. Each stem has four forms, but the first 20 words in -mi mean something else."""
    generator = np.random.default_rng(0)
    stems = generate_strings(generator, 600, 6)
    meanings = np.repeat(generator.normal(size=(len(stems), 100)), len(SUFFIXES), axis=0)
    meanings[3:80:4] = generator.normal(size=(20, 100))
    words = [stem + suffix for stem in stems for suffix in SUFFIXES]
    words += [a + b for a, b in zip(stems[100:200], stems[200:300], strict=True)] + [f"item{n}" for n in range(100)]
    compounds = (meanings[400:800:4] + meanings[800:1200:4]) / 2**0.5
    meanings = np.vstack([meanings, compounds, generator.normal(size=(100, 100))])
    return words, meanings, (meanings + 0.8 * generator.normal(size=meanings.shape)).astype(np.float32)


def blend_rows(words, rows, *, counts=20, threads=1, morphology=True):
    parts = {"symmetric": rows.copy(), "left": rows[:, :10].copy(), "right": rows[:, 10:20].copy()}
    vocabulary = Vocabulary(words, np.full(len(words), counts))
    neighbors = blend_parts(
        parts, vocabulary, threads, find_candidates(words, vocabulary.counts) if morphology else None
    )
    return wordlore.Vectors(words, parts, morphological_neighbors=neighbors)


def test_neighbors_of_a_word_are_its_forms(language):
    words, _, rows = language
    vectors = blend_rows(words, rows)
    actual = {
        (words[row], neighbor)
        for row in range(80, 2400, 4)
        for neighbor in vectors.morphological_neighbors.get_neighbors(words[row])
    }
    forms = {(words[row], form) for row in range(80, 2400, 4) for form in words[row + 1 : row + 4]}
    assert actual <= forms
    assert len(actual) > 0.99 * len(forms)


def test_words_with_only_similar_spelling_have_no_neighbors(language):
    words, _, rows = language
    neighbors = blend_rows(words, rows).morphological_neighbors
    assert not any(neighbors.get_neighbors(word) for word in words[3:80:4])


def test_neighbors_of_a_compound_are_its_members(language):
    words, _, rows = language
    neighbors = blend_rows(words, rows).morphological_neighbors
    assert np.mean([set(neighbors.get_neighbors(word)) == {word[:6], word[6:]} for word in words[2400:2500]]) > 0.8


def test_smoothing_moves_rows_toward_their_meanings(language):
    words, meanings, rows = language
    plain, smoothed = blend_rows(words, rows, morphology=False), blend_rows(words, rows)
    truth = meanings / np.linalg.norm(meanings, axis=1, keepdims=True)
    before, after = (
        (vectors.parts["symmetric"].matrix * truth).sum(axis=1)[80:2400].mean() for vectors in (plain, smoothed)
    )
    assert after > 1.1 * before


def test_smoothing_leaves_words_without_neighbors_unchanged(language):
    words, _, rows = language
    plain, smoothed = blend_rows(words, rows, morphology=False), blend_rows(words, rows)
    untouched = words[3:80:4] + words[2500:]
    assert (smoothed[untouched] == plain[untouched]).all()
    assert plain.morphological_neighbors is None
    np.testing.assert_allclose(smoothed.norms, 1, rtol=1e-5)


def test_result_is_independent_of_threads(language):
    words, _, rows = language
    assert (blend_rows(words, rows, threads=3).vectors == blend_rows(words, rows).vectors).all()


@pytest.mark.parametrize("clusters", [3, 10, 100])
def test_alphabetic_codes_are_not_smoothed(clusters):
    generator = np.random.default_rng(0)
    words = generate_strings(generator, 6000, 5, "abcdefgh")
    rows = generator.normal(size=(clusters, 40))[generator.integers(clusters, size=len(words))]
    rows = (rows + 0.5 * generator.normal(size=rows.shape)).astype(np.float32)
    assert (blend_rows(words, rows).vectors == blend_rows(words, rows, morphology=False).vectors).all()


def test_suffix_candidates_match_brute_force():
    generator = np.random.default_rng(0)
    words = [
        stem + suffix
        for stem in generate_strings(generator, 150, 4)
        for suffix in ("", "s", "ed", "er", "ing", "fulness")
    ]
    words = [word for word in words if generator.random() < 0.7] + ["ab", "abs", "x100", "x100s"]
    rules = {}
    for a, b in combinations(sorted(filter(str.isalpha, words)), 2):
        stem = Prefix.similarity(a, b)
        if stem >= 3 and max(len(a), len(b)) - stem <= 6:
            rules[a, b] = a[stem:], b[stem:]
    rule_counts = Counter(rules.values())
    actual = find_candidates(words, np.ones(len(words)))
    rule_ids = {(words[a], words[b]): rule for a, b, rule, _, mutual in zip(*actual, strict=True) if mutual}
    assert set(rule_ids) == {pair for pair, rule in rules.items() if rule_counts[rule] >= 4}
    assert len({(rules[pair], rule_id) for pair, rule_id in rule_ids.items()}) == len(set(rule_ids.values())) == 10


def test_candidates_stay_few_where_nearly_every_string_is_a_word():
    words = generate_strings(np.random.default_rng(0), 30_000, 7, "acgt")
    assert len(find_candidates(words, np.ones(len(words))).rule) <= 16 * len(words)


def test_explain_lists_neighbors_of_stored_vectors(language, tmp_path, cli):
    words, _, rows = language
    blend_rows(words, rows).take([401, 2550]).save(tmp_path / "two.lore")
    output = cli("explain", tmp_path / "two.lore", words[401], words[2550]).out
    assert all(neighbor in output for neighbor in words[402:404])
    assert output.count("borrowed") == 1


@pytest.mark.parametrize("text", ["cat dog " * 20, "1 2 3 " * 20])
def test_a_tiny_vocabulary_trains(text):
    np.testing.assert_allclose(wordlore.train([text], epochs=2).norms, 1, rtol=1e-5)


def test_words_that_never_occur_change_nothing(language):
    words, _, rows = language
    occurs = np.arange(len(words)) % 7 > 0
    occurring = np.array(words)[occurs].tolist()
    np.testing.assert_allclose(
        blend_rows(words, rows, counts=20 * occurs)[occurring], blend_rows(occurring, rows[occurs]).vectors, atol=1e-6
    )
