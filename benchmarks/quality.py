"""Print the five test scores of English vectors, their mean, and the spelling effect.

python benchmarks/quality.py VECTORS...

The spelling effect is (form - unrelated) / (semantic - unrelated), of the mean cosines of three types of pairs: words
that only have a common prefix, unrelated words, and words of related meaning. It requires spelling-controls/pairs.csv
in WORDLORE_DATA.
"""

import csv
import os
import statistics
from collections import defaultdict
from pathlib import Path

from measuring import compute_test_scores, create_parser, print_scores

import wordlore


def compute_spelling_effect(vectors):
    """Return the spelling effect, in percent."""
    cosines = defaultdict(list)
    with (Path(os.environ["WORDLORE_DATA"]) / "spelling-controls" / "pairs.csv").open(encoding="utf-8") as lines:
        for prime, target, condition in csv.reader(lines):
            if prime in vectors and target in vectors:
                cosines[condition].append(vectors.similarity(prime, target))
    form, unrelated, semantic = (statistics.mean(cosines[name]) for name in ("form", "unrelated", "semantic"))
    return 100 * (form - unrelated) / (semantic - unrelated)


def report_quality(path):
    vectors = wordlore.load(path)
    scores = compute_test_scores(vectors)
    del scores["google"]
    summary = {"mean": statistics.mean(scores.values()), "spelling %": compute_spelling_effect(vectors)}
    print_scores(path.stem, scores | summary)


def main():
    parser = create_parser(__doc__)
    parser.add_argument("vectors", nargs="+", type=Path)
    for path in parser.parse_args().vectors:
        report_quality(path)


if __name__ == "__main__":
    main()
