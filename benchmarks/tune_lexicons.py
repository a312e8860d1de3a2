"""Tune the enriched recipe's weights and the weight of a fusion's sparse input, on development pairs.

    python benchmarks/tune_lexicons.py CORPUS_VECTORS

It scores only SimVerb's and MEN's development pairs, without those that occur in any test set. CORPUS_VECTORS were
the Google News skip-gram vectors. It prints the weights that differ from the initial ones, for enriched/weights.py,
and then the scores for each weight of the sparse input in a fusion.
"""

from dataclasses import asdict, replace

import numpy as np
from measuring import create_parser
from scipy.stats import spearmanr

import wordlore
from wordlore._runtime.progress import ignore_progress
from wordlore.evaluation.catalog import load_task
from wordlore.lexicon.enriched import PARTS, Weights
from wordlore.lexicon.enriched.assembly import read_recipe
from wordlore.lexicon.enriched.recipe import compute_part_weight
from wordlore.lexicon.enriched.vocabulary import WeightedWords
from wordlore.lexicon.lexicon_options import resolve_lexicon_options
from wordlore.lexicon.source_loader import SourceLoader

INITIAL_WEIGHTS = {
    **{"count_power": 0.5, "rank_power": 0.2, "hypernym": 0.6, "hyponym": 0.3, "similar": 0.6, "see_also": 0.5},
    **{"derived": 0.5, "whole": 0.2, "piece": 0.1, "fan_power": 0.5, "ancestor": 0.35, "decay": 0.7, "opposite": 0.6},
    **{
        "specificity_power": 1.0,
        "synset_power": 0.8,
        "lemma_weight": 1.0,
        "typicality_power": 0.3,
        "synset_size_power": 0.3,
    },
    **{"position_power": 0.3, "example": 0.15, "rarity_power": 1.5, "neighbor_words": 0.4, "opposite_words": 0.4},
    **{"definition_power": 0.8, "head": 0.7, "paragraph": 1.0, "smallness_power": 1.0, "parent_frame": 0.4},
    **{"self_antonym": 1.0, "definitions": 0.8, "roget": 0.4, "antonyms": 0.15, "frames": 0.08, "fields": 0.02},
}
# The objective favors similarity. Relatedness is weighted mostly after fusion, where corpus vectors supply it.
TASK_WEIGHTS = {"simverb-dev": 1.0, "men-dev": 0.25, "simverb-dev fused": 0.25, "men-dev fused": 0.5}
# There are few pairs, so the objective penalizes the squared log distance from the initial weights.
PENALTY, MIN_GAIN, STEP_FACTORS = 0.25, 0.02, (1.5, 1.25, 1.25)


class DevelopmentSet:
    def __init__(self, corpus):
        self.recipe = read_recipe(SourceLoader(resolve_lexicon_options(), ignore_progress))
        vocabulary = self.recipe.vocabulary
        rows = {alias: vocabulary.rows[word] for alias, word in vocabulary.aliases.items()} | vocabulary.rows
        pairs = [
            (task, *pair) for task in ("simverb-dev", "men-dev") for pair in load_task(task, ignore_progress).pairs
        ]
        pairs = [pair for pair in pairs if pair[1] in rows and pair[2] in rows]
        self.tasks, self.ratings = np.array([pair[0] for pair in pairs]), np.array([pair[3] for pair in pairs])
        self.rows, inverse = np.unique([[rows[pair[1]], rows[pair[2]]] for pair in pairs], return_inverse=True)
        self.left_indices, self.right_indices = inverse.reshape(-1, 2).T
        corpus_rows = [(corpus.find(pair[1]), corpus.find(pair[2])) for pair in pairs]
        self.corpus_cosines = np.array(
            [np.nan if None in pair else corpus.cosines(pair[:1], pair[1:])[0] for pair in corpus_rows]
        )

    def compute_scores(self, weights, sparse_weight=4):
        words = WeightedWords(*(column[self.rows] for column in self.recipe.vocabulary.apply_weights(weights)))
        parts = {
            name: self.recipe.build_part_matrix(name, weights, words) * compute_part_weight(name, weights) ** 0.5
            for name in PARTS
        }
        cosines = wordlore.Vectors(map(str, self.rows), parts).cosines(self.left_indices, self.right_indices)
        scores = {}
        for task in np.unique(self.tasks).tolist():
            for name, values in {task: cosines, f"{task} fused": sparse_weight * cosines + self.corpus_cosines}.items():
                mask = (self.tasks == task) & ~np.isnan(values)
                scores[name] = round(100 * float(spearmanr(values[mask], self.ratings[mask]).statistic), 2)
        return scores

    def compute_objective(self, weights):
        distance = sum(np.log(getattr(weights, name) / initial) ** 2 for name, initial in INITIAL_WEIGHTS.items())
        return (
            sum(TASK_WEIGHTS[name] * score for name, score in self.compute_scores(weights).items()) - PENALTY * distance
        )


def main():
    parser = create_parser(__doc__)
    parser.add_argument("corpus_vectors")
    development = DevelopmentSet(wordlore.load(parser.parse_args().corpus_vectors))
    weights = initial_weights = replace(Weights(), **INITIAL_WEIGHTS)
    best_objective = development.compute_objective(weights)
    print("pairs", dict(zip(*(column.tolist() for column in np.unique_counts(development.tasks)), strict=True)))
    print("initial weights", development.compute_scores(weights), flush=True)
    for step in STEP_FACTORS:
        for name in INITIAL_WEIGHTS:
            for factor in (step, 1 / step):
                candidate = replace(weights, **{name: float(f"{getattr(weights, name) * factor:.2g}")})
                if (value := development.compute_objective(candidate)) > best_objective + MIN_GAIN:
                    weights, best_objective = candidate, value
                    break
        print(f"steps of {step}", development.compute_scores(weights), flush=True)
    print({name: value for name, value in asdict(weights).items() if value != getattr(initial_weights, name)})
    print("These are the recipe's weights." if weights == Weights() else "The recipe's weights differ from these.")
    for sparse_weight in (1, 2, 3, 4, 6, 9):
        print(f"sparse input weighted {sparse_weight} to 1", development.compute_scores(weights, sparse_weight))


if __name__ == "__main__":
    main()
