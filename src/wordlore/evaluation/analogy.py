"""Analogies: a question is solved if its answer is the nearest word to b − a + c, excluding a, b and c."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wordlore._runtime.progress import ProgressCallback
from wordlore.evaluation.analogy_search import solve_analogies
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.questions import Question
from wordlore.evaluation.statistics import Ratio
from wordlore.evaluation.task import CASE_POLICY, Outcome, factorize_keys, mask_covered_items
from wordlore.vectors import Array, Vectors


@dataclass(frozen=True)
class AnalogyTask:
    questions: Sequence[Question]
    unit = "questions"
    metric = "accuracy"

    @property
    def words(self) -> list[str]:
        return [word for question in self.questions for word in question[:3]]

    def evaluate_vectors(self, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback) -> Outcome:
        _, _, c, accepted_words, section_names = zip(*self.questions, strict=True)
        question_rows, section_ids = vectors.find_rows(self.words).reshape(-1, 3), factorize_keys(section_names)
        answer_counts = np.array([len(words) for words in accepted_words])
        answer_rows = np.full((len(question_rows), answer_counts.max()), -1)
        answer_rows[np.arange(answer_counts.max()) < answer_counts[:, None]] = vectors.find_rows(chain(*accepted_words))
        # Inferred rows follow the vocabulary. They may be a, b or c, but are neither answers nor candidates.
        answer_rows[answer_rows >= (options.max_vocab or len(vectors))] = -1
        # Replace padding and out-of-vocabulary answers by a valid answer of the same question.
        answer_rows = np.where(answer_rows < 0, answer_rows.max(axis=1, keepdims=True), answer_rows)
        covered = mask_covered_items(question_rows) & mask_covered_items(answer_rows)
        correct = np.zeros_like(covered)
        if covered.any():
            correct[covered] = solve_analogies(
                vectors, question_rows[covered], answer_rows[covered], section_ids[covered], options, progress
            )
        skip_unknown = options.unknown == "skip"
        return Outcome(
            # Questions with the same (c, d) are correlated, so they form one resampling unit.
            Ratio.from_correct(correct, factorize_keys(zip(c, accepted_words, strict=True))),
            covered,
            scored=covered | (not skip_unknown),
            policy=f"3Cos{options.method.title()} over all known words; "
            f"questions with an unknown word {'are skipped' if skip_unknown else 'count as wrong'}; {CASE_POLICY}",
            sections=_build_section_masks(list(dict.fromkeys(section_names)), section_ids),
        )


def _build_section_masks(section_names: list[str], section_ids: Array) -> dict[str, Array]:
    """Return a mask of questions for each section. Google's `gram` sections also form the syntactic half."""
    is_syntactic = np.array([name.startswith("gram") for name in section_names])[section_ids]
    halves = (
        {"semantic": ~is_syntactic, "syntactic": is_syntactic} if 0 < is_syntactic.sum() < len(is_syntactic) else {}
    )
    return halves | {name: section_ids == index for index, name in enumerate(section_names) if name}
