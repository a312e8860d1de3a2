"""The tagging task: a tagger for each seed, scored by accuracy on tokens or by F1 on chunks."""

from collections.abc import Callable, Sequence

import numpy as np

from wordlore._runtime.progress import ProgressCallback
from wordlore.errors import WordloreError, import_optional
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.splits import Splits
from wordlore.evaluation.statistics import Ratio
from wordlore.evaluation.tagging.chunks import convert_to_bioes, extract_chunks, is_chunk_scheme
from wordlore.evaluation.tagging.conll import TaggedSentence
from wordlore.evaluation.tagging.inputs import InitialEmbeddings, TokenFeatures
from wordlore.evaluation.task import CASE_POLICY, Outcome, factorize_keys
from wordlore.naming import Param
from wordlore.vectors import Array, Vectors

_MAX_TAGS = 2000
# Small datasets need more epochs than large ones.
_MAX_EPOCHS = 50
_MAX_EPOCHS_FOR_LARGE_DATASET = 20
_LARGE_DATASET_SENTENCES = 5000


class TaggingTask:
    unit = "tokens"

    def __init__(self, splits: Splits[TaggedSentence]) -> None:
        import_optional("torch", "torch")
        self._splits = splits
        self._is_chunking = is_chunk_scheme(tag for sentence in splits.train for tag in sentence.tags)
        self.metric = "F1" if self._is_chunking else "accuracy"
        tags = [
            tag
            for sentence in splits.train
            for tag in (convert_to_bioes if self._is_chunking else tuple)(sentence.tags)
        ]
        self._tags, self._targets = list(dict.fromkeys(tags)), factorize_keys(tags)
        if not 2 <= len(self._tags) <= _MAX_TAGS:
            raise WordloreError(
                f"The training file has {len(self._tags):,} distinct tags, such as {self._tags[0]!r}, and a tagger "
                f"needs from 2 to {_MAX_TAGS:,}. Select the tag column with {Param('tag_column')}.",
                parameter="tag_column",
            )
        words = [[word for sentence in part for word in sentence.words] for part in splits]
        all_words = [word for part in words for word in part]
        self.words = list(dict.fromkeys(all_words))
        self._token_features = TokenFeatures.from_tokens(self.words, words[0])
        self._tokens = np.split(factorize_keys(all_words), np.cumsum([len(part) for part in words[:2]]))

    def evaluate_vectors(self, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback) -> Outcome:
        initial = InitialEmbeddings.from_vectors(vectors, self._token_features.tokens)
        return self._train_and_score(
            lambda seed: initial, bool(initial.has_vector[self._tokens[2]].any()), options, progress
        )

    def evaluate_random_baseline(self, dim: int, options: EvaluationOptions, progress: ProgressCallback) -> Outcome:
        """Evaluate taggers whose embeddings of dimension `dim` are initialized at random."""
        return self._train_and_score(
            lambda seed: InitialEmbeddings.from_random(self._token_features, dim, seed), True, options, progress
        )

    def score_predictions(self, sentences: Sequence[TaggedSentence], runs: Sequence[Sequence[str]]) -> Ratio:
        """Return per-token scores for the tags that each of `runs` predicted. A chunk counts at its first token."""
        lengths = [len(sentence.tags) for sentence in sentences]
        numerators, denominators = np.zeros((2, sum(lengths), len(runs)))
        for run, predicted in enumerate(runs):
            offset = 0
            for sentence in sentences:
                predicted_tags = predicted[offset : offset + len(sentence.tags)]
                if self._is_chunking:
                    predicted_chunks = set(extract_chunks(predicted_tags))
                    expected_chunks = set(extract_chunks(sentence.tags))
                    for chunk in (*predicted_chunks, *expected_chunks):
                        denominators[offset + chunk[0], run] += 1
                        numerators[offset + chunk[0], run] += chunk in predicted_chunks and chunk in expected_chunks
                else:
                    denominators[offset : offset + len(predicted_tags), run] = 1
                    numerators[offset : offset + len(predicted_tags), run] = [
                        a == b for a, b in zip(predicted_tags, sentence.tags, strict=True)
                    ]
                offset += len(predicted_tags)
        return Ratio(numerators, denominators, np.repeat(np.arange(len(sentences)), lengths))

    def _train_and_score(
        self,
        initialize: Callable[[int], InitialEmbeddings],
        should_train: bool,
        options: EvaluationOptions,
        progress: ProgressCallback,
    ) -> Outcome:
        from wordlore.evaluation.tagging import training

        train, dev, test = (
            training.EncodedText(tokens, np.array([len(sentence.words) for sentence in part]))
            for tokens, part in zip(self._tokens, self._splits, strict=True)
        )

        def decode_tags(tags: Array) -> list[str]:
            return [self._tags[tag_id] for tag_id in tags.tolist()]

        def score_dev_tags(tags: Array) -> float:
            return self.score_predictions(self._splits.dev, [decode_tags(tags)]).compute_score() or 0

        epochs = options.epochs or (
            _MAX_EPOCHS if len(train.lengths) < _LARGE_DATASET_SENTENCES else _MAX_EPOCHS_FOR_LARGE_DATASET
        )
        dataset = training.TaggerDataset(
            self._token_features, train, self._targets, len(self._tags), dev, test, score_dev_tags, epochs
        )
        covered = initialize(options.seed).has_vector[test.tokens]
        runs = training.train_taggers(dataset, initialize, options, progress) if should_train else []
        item_scores = self.score_predictions(
            self._splits.test, [decode_tags(run.tag_ids) for run in runs] or [decode_tags(np.zeros_like(test.tokens))]
        )
        scored = np.full(len(covered), bool(runs))
        scores = np.nan_to_num(item_scores.compute_run_scores()[: len(runs)])
        return Outcome(
            item_scores,
            covered,
            scored,
            policy=f"all tokens count, since the tagger also reads their characters; {CASE_POLICY}",
            compared=scored,
            details={
                "runs": scores.tolist(),
                "spread": float(scores.std(ddof=1)) if len(runs) > 1 else None,
                "tuned": {"epochs": [run.epoch for run in runs], "development": [run.dev_score for run in runs]},
            },
        )
