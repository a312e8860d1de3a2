"""NP bracketing, as in `(blood pressure) medicine` or `local (phone company)`, from three concatenated vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from wordlore._io.files import StrPath
from wordlore._io.tables import Column, Schema, read_table
from wordlore._runtime.progress import ProgressCallback
from wordlore.errors import WordloreError
from wordlore.evaluation import classifier
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.labeled import LabeledSentence
from wordlore.evaluation.logistic import Examples
from wordlore.evaluation.task import CASE_POLICY, Outcome, mask_covered_items
from wordlore.vectors import Vectors

_DIRECTIONS = {"L": "left", "R": "right"}
_PHRASE_SCHEMA = Schema(
    "phrases",
    (Column("fold", "number", ("foldid",)), Column("trigram", name_patterns=("trigram",)), Column("side", "label")),
)
_POLICY = f"all phrases count, with zeros for an unknown word; {CASE_POLICY}"


@dataclass(frozen=True)
class BracketingTask:
    phrases: Sequence[LabeledSentence]
    plan: classifier.SplitPlan
    unit = "phrases"
    metric = "accuracy"

    @classmethod
    def from_file(cls, path: StrPath, *, tuning: bool = False) -> "BracketingTask":
        """Read Lazaridou, Vecchi and Baroni's rows: a fold, `real-estate-n_tax-n_law-n`, and L or R."""
        table = read_table(path, _PHRASE_SCHEMA, quiet=True)
        _, folds, trigrams, directions = table.frame
        table.reject_rows(
            (trigrams.str.count_matches("_") != 2) | ~directions.is_in(list(_DIRECTIONS)),
            "expected a trigram and L or R",
        )
        phrases = [
            LabeledSentence(tuple(word.rpartition("-")[0] for word in trigram.split("_")), _DIRECTIONS[direction])
            for trigram, direction in zip(trigrams, directions, strict=True)
        ]
        if len(set(folds)) < 2:
            raise WordloreError(f"{path} is truncated: it has fewer than 2 folds. Download it again.")
        return cls(phrases, classifier.plan_cross_validation(np.array(folds, int), tuning=tuning))

    @property
    def words(self) -> list[str]:
        return [word for phrase in self.phrases for word in phrase.words]

    def evaluate_vectors(self, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback) -> Outcome:
        rows = vectors.find_rows(self.words).reshape(-1, 3)
        has_vector = rows >= 0
        build_examples = partial(
            Examples.from_weighted_words,
            vectors,
            np.flatnonzero(has_vector),
            rows[has_vector],
            np.ones(has_vector.sum()),
            len(rows),
            3,
        )
        problem = classifier.ClassificationProblem(
            build_examples, [phrase.label for phrase in self.phrases], mask_covered_items(rows), self.plan, _POLICY
        )
        return classifier.run_classification(problem, vectors, options, progress)
