"""Time the word-list commands on a real lexicon, and check `align` and `compare` on synthetic differences.

    python benchmarks/research.py LEXICON.lore [--corpus TEXT --swap WORD WORD]
    python benchmarks/research.py VECTORS --ratings warriner/ratings.csv.gz [--baseline OLD/src]

LEXICON.lore comes from `wordlore lexicon`. With a corpus, it also trains on that and on a copy with two words swapped,
and shows where `compare` ranks them. everything.py has the peers.

With `--ratings`, it only runs `predict` for all words, from nine tenths of Warriner's valence ratings, and scores the
other tenth. The predictions are approximated for vocabularies of about 110,000 words or more.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measuring import WORDLORE, add_baseline_argument, create_parser, make_environment, run_process
from scipy.stats import ortho_group

import wordlore


def write_inputs(directory, lexicon):
    rng = np.random.default_rng(0)
    words = [f"w{row}" for row in range(100_000)]
    original = rng.standard_normal((len(words), 300), np.float32)
    rotated = original @ ortho_group.rvs(300, random_state=0).astype(np.float32)
    aligned = wordlore.align(wordlore.Vectors(words, rotated), wordlore.Vectors(words, original))
    print(f"A rotated copy aligns back to within {np.abs(aligned.vectors - original).max():.1e}")
    for name, matrix in (("a", original), ("b", rotated + rng.standard_normal(original.shape, np.float32) / 4)):
        wordlore.Vectors(words, matrix, counts=np.full(len(words), 1000)).save(directory / f"{name}.lore")
    # The words with the most features are the common ones that researchers list, and the slowest to write.
    sparse = wordlore.load(lexicon)
    densest_rows = np.argsort(-np.diff(sparse.vectors.indptr))[:5000]
    (directory / "sparse.txt").write_text(
        "\n".join(["word", *(sparse.index_to_key[row] for row in densest_rows)]), "utf-8"
    )


def time_commands(directory, lexicon):
    for command in (
        "features LEXICON --words sparse.txt -o out.csv",
        "features LEXICON --words sparse.txt -o out.csv --long",
        "similarity LEXICON --words sparse.txt -o out.csv",
        "compare a.lore b.lore",
        "align a.lore b.lore -o out.lore",
    ):
        arguments = (lexicon if word == "LEXICON" else word for word in command.split())
        print(f"{command:56}{run_process(*WORDLORE, *arguments, cwd=directory).seconds:6.2f} s")


def rank_swapped_words(corpus, first, second):
    lines = corpus.read_text(encoding="utf-8").lower().splitlines()
    pattern = re.compile(rf"\b({re.escape(first)}|{re.escape(second)})\b")
    swapped_lines = [pattern.sub(lambda match: second if match[0] == first else first, line) for line in lines]
    shifts = wordlore.compare(wordlore.train(lines, seed=1), wordlore.train(swapped_lines, seed=2), top=5)
    print("Largest shifts:", ", ".join(f"{shift.word} {shift.distance:.2f}" for shift in shifts))


def score_predictions(directory, vectors, ratings_path, baseline):
    ratings = pl.read_csv(ratings_path, columns=["Word", "V.Mean.Sum"]).drop_nulls()
    ratings = ratings.select(word="Word", rating="V.Mean.Sum")
    is_test = np.random.default_rng(0).random(len(ratings)) < 0.1
    ratings.filter(~is_test).write_csv(directory / "train.csv")
    environments = {"baseline": make_environment(baseline)} if baseline else {}
    for release, environment in (environments | {"current": None}).items():
        output = directory / f"{release}.csv"
        result = run_process(
            *WORDLORE, "predict", vectors, "--ratings", directory / "train.csv", "-o", output, env=environment
        )
        predictions = pl.read_csv(output, columns=["word", "predicted"])
        test = ratings.filter(is_test).join(predictions, "word").drop_nulls()
        r = test.select(pl.corr("rating", "predicted")).item()
        print(f"{release}: r {r:.4f} on {len(test):,} of {len(predictions):,} words, {result.cpu_seconds:.1f} CPU s")


def main():
    parser = create_parser(__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--swap", nargs=2, default=["music", "water"])
    parser.add_argument("--ratings", type=Path)
    add_baseline_argument(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if arguments.ratings:
            score_predictions(Path(directory), arguments.vectors, arguments.ratings, arguments.baseline)
            return
        write_inputs(Path(directory), arguments.vectors)
        time_commands(Path(directory), arguments.vectors.resolve())
    if arguments.corpus:
        rank_swapped_words(arguments.corpus, *arguments.swap)


if __name__ == "__main__":
    main()
