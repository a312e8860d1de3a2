"""Word similarity: Spearman's ρ between human ratings of word pairs and their cosines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordlore._runtime.progress import ProgressCallback
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.pairs import Pair
from wordlore.evaluation.statistics import Correlation
from wordlore.evaluation.task import CASE_POLICY, Outcome, mask_covered_items
from wordlore.vectors import Vectors


@dataclass(frozen=True)
class SimilarityTask:
    pairs: Sequence[Pair]
    unit = "pairs"
    metric = "Spearman"

    @property
    def words(self) -> list[str]:
        return [word for pair in self.pairs for word in pair[:2]]

    def evaluate_vectors(self, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback) -> Outcome:
        rows = vectors.find_rows(self.words).reshape(-1, 2)
        covered = mask_covered_items(rows)
        cosines = np.zeros(len(rows))
        cosines[covered] = vectors.cosines(*rows[covered].T)
        skip_unknown = options.unknown == "skip"
        unknown_policy = "are skipped" if skip_unknown else "get a cosine of 0"
        return Outcome(
            # Rounded, so that floating-point error doesn't break ties, which are common with binary vectors.
            Correlation(np.array([pair.score for pair in self.pairs]), cosines.round(6)),
            covered,
            scored=covered | (not skip_unknown),
            policy=f"pairs with an unknown word {unknown_policy}; {CASE_POLICY}",
        )
