"""Classify Banking77 with typos, with and without guessed vectors, and time `Vectors.guess`.

    python benchmarks/typos.py [VECTORS]

Without VECTORS, they are trained on the training queries. In 30% of the test words of four letters or more, one letter
is deleted, transposed with the next, or substituted. The classifier is logistic regression on idf-weighted means.
"""

import csv
import os
import random
import re
import statistics
import string
from pathlib import Path

from measuring import create_parser, print_scores, time_call
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wordlore
from wordlore.integrations import TextVectorizer

TYPO_PROBABILITY, GUESS_COUNT = 0.3, 10_000


def read_split(split):
    """Return the texts and the labels of the split "train" or "test"."""
    with (Path(os.environ["WORDLORE_DATA"]) / "banking77" / f"{split}.csv").open(encoding="utf-8", newline="") as lines:
        return zip(*((row["text"], row["category"]) for row in csv.DictReader(lines)), strict=True)


def misspell_word(word, rng):
    index, swap_index = rng.randrange(len(word)), rng.randrange(len(word) - 1)
    deletion = word[:index] + word[index + 1 :]
    substitution = word[:index] + rng.choice(string.ascii_lowercase) + word[index + 1 :]
    transposition = word[:swap_index] + word[swap_index + 1] + word[swap_index] + word[swap_index + 2 :]
    return rng.choice([deletion, substitution, transposition])


def add_typos(texts, seed):
    rng = random.Random(seed)

    def replace_match(match):
        return misspell_word(match[0], rng) if rng.random() < TYPO_PROBABILITY else match[0]

    return [re.sub(r"[A-Za-z]{4,}", replace_match, text) for text in texts]


def time_guesses(vectors):
    rng = random.Random(0)
    words = [word for word in vectors if len(word) >= 4 and word.isalpha()]
    typos = sorted({misspell_word(word, rng) for word in rng.choices(words, k=4 * GUESS_COUNT)} - set(vectors))
    queries = typos[:: max(len(typos) // GUESS_COUNT, 1)][:GUESS_COUNT]
    for title in ("including index construction", "second call"):
        seconds, _ = time_call(vectors.guess, queries)
        print(f"{len(queries):,} guesses among {len(vectors):,} words, {title}: {seconds:.2f} s")


def main():
    parser = create_parser(__doc__)
    parser.add_argument("vectors", nargs="?", type=Path)
    path = parser.parse_args().vectors
    (train_texts, train_labels), (test_texts, test_labels) = read_split("train"), read_split("test")
    vectors = wordlore.load(path) if path else wordlore.train(train_texts)
    time_guesses(vectors)
    for guess in (False, True):
        encoder = TextVectorizer(vectors, weighting="idf", guess=guess)
        model = make_pipeline(encoder, StandardScaler(), LogisticRegression(alpha=10, max_iter=1000))
        model.fit(train_texts, train_labels)
        clean_accuracy = model.score(test_texts, test_labels)
        noisy_accuracy = statistics.mean(model.score(add_typos(test_texts, seed), test_labels) for seed in range(3))
        print_scores(f"guess={guess}", {"clean": 100 * clean_accuracy, "typos": 100 * noisy_accuracy})


if __name__ == "__main__":
    main()
