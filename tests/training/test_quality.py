"""The default model on 4.4 million tokens of Wikipedia. The thresholds are slightly below its scores."""

import bz2
import csv
from itertools import islice

import numpy as np
import pytest

import wordlore


@pytest.fixture(scope="module")
def vectors(data_directory):
    with bz2.open(data_directory / "enwiki-2015" / "AA.txt.bz2", "rt", encoding="utf-8") as lines:
        return wordlore.train(islice((line for line in lines if line[0] not in "<\n"), 85_000), dim=150)


def test_the_default_keeps_its_scores(vectors):
    thresholds = {"men-dev": 66, "simverb-dev": 20.5, "msr-dev": 70, "bats": 5}
    scores = {result.task: result.score for result in wordlore.evaluate(vectors, thresholds, resamples=0)}
    assert {task: score for task, score in scores.items() if score < thresholds[task]} == {}


def test_words_that_only_start_alike_are_hardly_more_similar_than_unrelated_ones(vectors, data_directory):
    rows = csv.reader((data_directory / "spelling-controls" / "pairs.csv").read_text(encoding="utf-8").splitlines()[1:])
    pairs = [(relation, vectors.similarity(a, b)) for a, b, relation in rows if a in vectors and b in vectors]
    means = {relation: np.mean([cosine for other, cosine in pairs if other == relation]) for relation in dict(pairs)}
    assert means["form"] - means["unrelated"] < 0.12 * (means["semantic"] - means["unrelated"])


def test_neighbors_are_inflected_forms_only(vectors):
    assert "violin" in vectors.morphological_neighbors.get_neighbors("violins")
    assert "butter" not in vectors.morphological_neighbors.get_neighbors("butterfly")
    assert "cabinet" not in vectors.morphological_neighbors.get_neighbors("cabin")
