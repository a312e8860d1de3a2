"""Compare the scores and the speed of `evaluate` with gensim's.

    PYTHONPATH=src python3.13 benchmarks/evaluation.py VECTORS

gensim has no build for Python 3.14, so use a 3.13 environment that has gensim and wordlore's dependencies.
Both libraries get the same loaded vectors, and read the task's file themselves. They match words identically only if
the vocabulary is lowercase, as that of GloVe 6B is.
"""

from gensim.models import KeyedVectors
from measuring import create_parser, time_call

import wordlore
from wordlore.resources import locate

PAIR_FILES = {
    "ws353": ("wordsim353", "combined.tab"),
    "rg65": ("wordsim-faruqui", "EN-RG-65.txt"),
    "rw": ("wordsim-faruqui", "EN-RW-STANFORD.txt"),
}


def time_evaluation(words, matrix, task, **options):
    """Return the seconds and the score of `task`. New vectors ensure that no cached norms or case variants are used."""
    seconds, results = time_call(wordlore.evaluate, wordlore.Vectors(words, matrix), task, **options)
    return seconds, results[0].score


def main():
    parser = create_parser(__doc__)
    parser.add_argument("vectors")
    vectors = wordlore.load(parser.parse_args().vectors)
    words, matrix = vectors.index_to_key, vectors.vectors
    keyed_vectors = KeyedVectors(vectors.vector_size)
    keyed_vectors.add_vectors(words, matrix)
    print(f"{len(words):,} words x {vectors.vector_size}")

    for task, resource in PAIR_FILES.items():
        for unknown in ("skip", "zero"):
            _, spearman, _ = keyed_vectors.evaluate_word_pairs(
                locate(*resource), restrict_vocab=len(words), dummy4unknown=unknown == "zero"
            )
            _, score = time_evaluation(words, matrix, task, unknown=unknown)
            print(f"{task} ({unknown}): wordlore {score:.3f}, gensim {100 * spearman[0]:.3f}")

    questions = locate("google-analogies", "questions-words.txt")
    gensim_seconds, (accuracy, _) = time_call(
        keyed_vectors.evaluate_word_analogies, questions, restrict_vocab=len(words)
    )
    print(f"google, gensim: {100 * accuracy:.3f} in {gensim_seconds:.2f} s")
    for title in ("first call", "second call", "third call"):
        seconds, score = time_evaluation(words, matrix, "google")
        print(f"google, wordlore, {title}: {score:.3f} in {seconds:.3f} s, {gensim_seconds / seconds:.0f} times faster")


if __name__ == "__main__":
    main()
