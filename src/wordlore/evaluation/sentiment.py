"""Sentence classification from the mean of the word vectors, as on the Stanford Sentiment Treebank."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from wordlore._runtime.progress import ProgressCallback
from wordlore.evaluation import classifier, splits
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.labeled import LabeledSentence
from wordlore.evaluation.logistic import Examples
from wordlore.evaluation.task import CASE_POLICY, Outcome
from wordlore.tokenizer import Tokenizer
from wordlore.vectors import Vectors

_log = logging.getLogger(__name__)

_POLICY = f"all sentences count, and one known word makes a sentence covered; {CASE_POLICY}"


@dataclass(frozen=True)
class SentenceTask:
    sentences: Sequence[LabeledSentence]
    plan: classifier.SplitPlan
    unit = "sentences"
    metric = "accuracy"

    @classmethod
    def from_splits(cls, dataset: splits.Splits[LabeledSentence]) -> "SentenceTask":
        return cls([*dataset.train, *dataset.dev, *dataset.test], classifier.plan_single_split(*map(len, dataset)))

    @classmethod
    def from_files(cls, files: Sequence[Sequence[LabeledSentence]]) -> "SentenceTask":
        """Build the task from one to three `files`. A single file is cross-validated."""
        dataset = splits.build_splits(files, "sentences")
        if len(files) > 1:
            return cls.from_splits(dataset)
        _log.info("With one file, a tenth of the sentences tunes the classifier and the rest are cross-validated.")
        return cls(
            files[0], classifier.plan_cross_validation(splits.assign_folds([sentence.words for sentence in files[0]]))
        )

    def retokenize(self, tokenizer: Tokenizer) -> "SentenceTask":
        """Return the same task with the tokens that `tokenizer` gives for each raw text."""
        sentences = [
            sentence if sentence.text is None else sentence._replace(words=tuple(tokenizer(sentence.text)))
            for sentence in self.sentences
        ]
        return SentenceTask(sentences, self.plan)

    @property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence.words]

    def evaluate_vectors(self, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback) -> Outcome:
        rows = vectors.find_rows(self.words)
        sentence_ids = np.repeat(np.arange(len(self.sentences)), [len(sentence.words) for sentence in self.sentences])
        rows, sentence_ids = rows[rows >= 0], sentence_ids[rows >= 0]
        word_counts = np.bincount(sentence_ids, minlength=len(self.sentences))
        build_examples = partial(
            Examples.from_weighted_words, vectors, sentence_ids, rows, 1 / word_counts[sentence_ids], len(word_counts)
        )
        problem = classifier.ClassificationProblem(
            build_examples, [sentence.label for sentence in self.sentences], word_counts > 0, self.plan, _POLICY
        )
        return classifier.run_classification(problem, vectors, options, progress)
