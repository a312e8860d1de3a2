"""Ablate each component of `blended`, or vary the sampling threshold of the papers' models. Uses development data only.

python benchmarks/ablation.py CORPUS [COMPONENT]...
python benchmarks/ablation.py CORPUS --sampling
"""

import statistics
from dataclasses import replace
from itertools import product
from unittest.mock import patch

from measuring import create_parser, print_scores

import wordlore
from wordlore.training import models
from wordlore.training import train as training

TASKS = ["men-dev", "simverb-dev", "msr-dev", "bats"]
# For each component, a function from the two fits of `blended` to the fits without that component.
ABLATIONS = {
    "nothing": lambda symmetric, left: [symmetric, left],
    "negative-samples": lambda symmetric, left: [replace(symmetric, zero_weight=0), left],
    "subsampling": lambda symmetric, left: [replace(symmetric, spec=replace(symmetric.spec, subsampling=0)), left],
    "decay": lambda symmetric, left: [replace(symmetric, decay=0), left],
    "morphology": lambda symmetric, left: [symmetric, left],
    "narrow-window": lambda symmetric, left: [symmetric, replace(left, spec=models.MatrixSpec("left", 15, False))],
}
SAMPLED_MODELS = [("symmetric", 50), ("symmetric", 300), ("concatenated", 200)]
SAMPLING_THRESHOLDS = (0.25, 0.5, 1)


def score_variant(title, modify_fits, corpus, **options):
    """Train on `corpus` with the fits that `modify_fits` returns, and print the scores."""

    def plan_modified_fits(*arguments, **keywords):
        return modify_fits(*models.plan_fits(*arguments, **keywords))

    with patch.object(training, "plan_fits", plan_modified_fits):
        vectors = wordlore.train(corpus, **options)
    scores = {result.task: result.score for result in wordlore.evaluate(vectors, TASKS, resamples=0)}
    print_scores(title, scores | {"mean": statistics.mean(scores.values())})


def main():
    parser = create_parser(__doc__)
    parser.add_argument("corpus")
    parser.add_argument("components", nargs="*", choices=ABLATIONS)
    parser.add_argument("--sampling", action="store_true")
    arguments = parser.parse_args()
    if arguments.sampling:
        for (model, dim), threshold in product(SAMPLED_MODELS, SAMPLING_THRESHOLDS):
            score_variant(
                f"{model}, {dim}d, threshold {threshold}",
                lambda fit, threshold=threshold: [replace(fit, sampling=threshold)],
                arguments.corpus,
                model=model,
                dim=dim,
            )
    else:
        for name in arguments.components or ABLATIONS:
            score_variant(f"without {name}", ABLATIONS[name], arguments.corpus, no_morphology=name == "morphology")


if __name__ == "__main__":
    main()
