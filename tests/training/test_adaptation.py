import bz2
from itertools import islice

import numpy as np
import pytest

import wordlore
from wordlore import InvalidValueError, Vectors
from wordlore.config import MODELS


@pytest.fixture(scope="module")
def initial(topical_corpus):
    """Trained vectors at another scale, without each topic's word 5, and with a word that the corpus lacks."""
    trained = wordlore.train(topical_corpus, dim=20, epochs=20, seed=7)
    words = [word for word in trained if not word.endswith("w5")]
    return Vectors([*words, "elsewhere"], 40 * np.vstack([trained[words], np.ones(20)]))


@pytest.fixture(scope="module", params=MODELS)
def adapted(request, topical_corpus, initial):
    return wordlore.train(topical_corpus, init=initial, model=request.param, epochs=30)


def test_words_absent_from_the_corpus_are_unchanged(adapted, initial):
    assert len(adapted) == 401
    assert (adapted["elsewhere"] == initial["elsewhere"]).all()


def test_new_words_are_nearest_to_their_topic(adapted, initial):
    for topic in range(10):
        assert initial.index_to_key[np.argmax(initial.vectors[:-1] @ adapted[f"t{topic}w5"])][:2] == f"t{topic}"


def test_a_stronger_pull_keeps_words_closer(topical_corpus, initial):
    words = initial.index_to_key
    distances = [
        np.linalg.norm(wordlore.train(topical_corpus, init=initial, pull=pull, epochs=10)[words] - initial.vectors)
        for pull in (0, 5, 1e6)
    ]
    assert distances[0] > distances[1] > 1000 * distances[2]


def test_rejects_dim_that_differs_from_init(topical_corpus, initial):
    with pytest.raises(InvalidValueError) as caught:
        wordlore.train(topical_corpus, init=initial, dim=30)
    assert caught.value.parameter == "dim"


def test_rejects_init_without_any_corpus_word(initial):
    with pytest.raises(InvalidValueError) as caught:
        wordlore.train(["x y"], init=initial, min_count=1)
    assert caught.value.parameter == "init"


def test_adapting_beats_training_from_scratch_on_a_small_real_corpus(data_directory):
    with bz2.open(data_directory / "enwiki-2015" / "AC.txt.bz2", "rt", encoding="utf-8") as lines:
        text = ["".join(islice(lines, 10_000))]
    scratch = wordlore.train(text, dim=50)
    adapted = wordlore.train(text, init=data_directory / "glove-6b-50d" / "glove.6B.50d.top100k.txt.gz").take(
        range(len(scratch))
    )
    before, after = wordlore.evaluate([scratch, adapted], ["men-dev"], resamples=0)
    assert before.covered == after.covered
    assert after.score > before.score + 5


def test_preserves_prefixes_and_language_of_init():
    initial = wordlore.Vectors(["oak", "birch*"], np.eye(2, 16), prefixes={"birch": "birch*"}, languages=["en"])
    adapted = wordlore.train(["the oak stands by the elm"] * 10, init=initial, epochs=2)
    assert (adapted.find("birches"), list(adapted.languages)) == (adapted.get_index("birch*"), ["en"])
