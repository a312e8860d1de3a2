"""A context vector for each occurrence of a word: à la carte embedding (Khodak et al. 2018).

A context vector is the sum of the centered vectors in the window, each weighted by 1 / distance and downweighted by its
frequency. Context vectors are whitened, so that no few directions dominate a test, and normalized, so that no few
occurrences do. The à la carte transform maps them into the space of the word vectors, for neighbors and axes.
"""

import logging
from functools import cached_property

import numpy as np

from wordlore._runtime.jit import F32, I32, I64, F32Out, I64Out, kernel, u64
from wordlore._runtime.progress import ProgressCallback
from wordlore.analysis.usage.index import WINDOW, Occurrences, TokenIndex
from wordlore.config import RuntimeOptions, TrainingOptions
from wordlore.corpus.sources import Corpus
from wordlore.errors import InvalidValueError
from wordlore.naming import Call, Param
from wordlore.types import Array
from wordlore.vectors import Vectors
from wordlore.vectors.algebra import normalize_rows

_log = logging.getLogger(__name__)

_DIM = 96
_MAX_CONTEXT_WORDS = 50_000
# A word with this relative frequency has half the weight of a rare word.
_HALF_WEIGHT_FREQUENCY = 3e-3
# Regularizers of the whitening and of the transform, as fractions of the mean variance.
_WHITENING_EPSILON, _RIDGE = 0.1, 0.05
_TRANSFORM_WORD_COUNT, _TRANSFORM_OCCURRENCE_COUNT = 4000, 100
# Neighbors are drawn from this many of the most frequent words, and among those from this many nearest.
_CANDIDATE_COUNT, _NEAREST_COUNT = 10_000, 40


@kernel
def _accumulate_contexts(
    windows: I32, phrase: I32, rows: I32, table: F32, slots: I64, sums: F32Out, counts: I64Out
) -> None:
    """Add the context vector of window i to row `slots[i]` of `sums`, and count it. Zero vectors are skipped."""
    dim = u64(len(sums) // len(counts))
    vector = np.empty(dim, np.float32)
    for index in range(len(slots)):
        vector[:] = 0
        for step in range(2 * WINDOW):
            word = windows[u64(2 * WINDOW * index + step)]
            # The target word is skipped, since how often it occurs near itself reflects only its frequency.
            if word >= 0 and rows[u64(word)] >= 0 and not (len(phrase) == 1 and word == phrase[0]):
                row, weight = u64(rows[u64(word)]) * dim, np.float32(1 / (step % WINDOW + 1))
                for j in range(dim):
                    vector[u64(j)] += weight * table[row + u64(j)]
        # Four accumulators avoid the serial dependency of a single floating-point sum.
        a = b = c = d = np.float32(0)
        for j in range(0, dim, 4):
            a, b = a + vector[u64(j)] ** 2, b + vector[u64(j) + u64(1)] ** 2
            c, d = c + vector[u64(j) + u64(2)] ** 2, d + vector[u64(j) + u64(3)] ** 2
        if a + b + c + d > 0:
            row, weight = u64(slots[index]) * dim, np.float32(1) / np.sqrt(a + b + c + d)
            for j in range(dim):
                sums[row + u64(j)] += weight * vector[u64(j)]
            counts[u64(slots[index])] += 1


def train_pooled_vectors(index: TokenIndex, seed: int, runtime: RuntimeOptions, progress: ProgressCallback) -> Vectors:
    """Train vectors on the whole corpus of `index`, independently of its groups."""
    from wordlore.training.train import train_model

    tokenizer, options = index.tokenizer, index.options
    training_options = TrainingOptions.from_keywords(
        dim=_DIM,
        seed=seed,
        tokenizer=tokenizer.kind,
        keep_case=tokenizer.keep_case,
        language=tokenizer.language,
        boundary=options.boundary,
        keep_repeats=options.keep_repeats,
        threads=runtime.threads,
        memory=runtime.memory,
        temp_dir=runtime.temp_dir,
    )
    corpus = Corpus(items=(), chunks=index.iter_chunks())
    return train_model(corpus, training_options, None, None, None, progress, keep_parameters=False).vectors


def select_dense_parts(vectors: Vectors) -> Vectors:
    names = [name for name, part in vectors.parts.items() if not part.is_sparse]
    if not names:
        raise InvalidValueError(
            f"Contexts need dense vectors. Omit {Param('vectors')}, or build dense ones with "
            f"{Call('build_lexicon', dense=100)}.",
            parameter="vectors",
        )
    return vectors.part(*names)


class ContextSpace:
    """Embeds the occurrences in a token index, using dense `vectors`."""

    def __init__(self, index: TokenIndex, vectors: Vectors) -> None:
        self._index, self.vectors = index, vectors
        frequent = np.argsort(-index.counts, kind="stable")[: min(_MAX_CONTEXT_WORDS, np.count_nonzero(index.counts))]
        rows = vectors.find_rows([index.words[word] for word in frequent.tolist()])
        self._ids, rows = frequent[rows >= 0], rows[rows >= 0]
        frequencies = index.counts[self._ids] / index.counts.sum()
        if len(rows) < 2:
            raise InvalidValueError(
                f"The vectors have fewer than two words of this corpus. Omit {Param('vectors')} to train on it.",
                parameter="vectors",
            )
        if frequencies.sum() < 0.5:
            _log.warning(f"The vectors cover only {frequencies.sum():.0%} of the corpus's tokens.")
        weights = _HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + frequencies)
        matrix = normalize_rows(vectors.rows(rows))
        self._center = (frequencies * weights / (frequencies @ weights)).astype(np.float32) @ matrix
        matrix -= self._center
        self._candidate_vectors = normalize_rows(matrix[:_CANDIDATE_COUNT])
        matrix *= weights.astype(np.float32)[:, None]
        variances, directions = np.linalg.eigh(
            ((matrix.T * frequencies.astype(np.float32)) @ matrix).astype(np.float64)
        )
        variances, directions = variances[-_DIM:], directions[:, -_DIM:]
        whitening = directions / np.sqrt(variances + _WHITENING_EPSILON * variances.mean() + 1e-20)
        self._table = matrix @ np.pad(whitening, [(0, 0), (0, -len(variances) % 4)]).astype(np.float32)
        self._rows = np.full(len(index.words), -1, np.int32)
        self._rows[self._ids] = np.arange(len(rows))

    def compute_means(
        self, occurrences: Occurrences, phrase: list[int], slots: Array, slot_count: int
    ) -> tuple[Array, Array]:
        """Return the mean context vector and the count of embedded occurrences in each of `slot_count` slots."""
        sums, counts = np.zeros((slot_count, self._table.shape[1]), np.float32), np.zeros(slot_count, np.int64)
        if slot_count:
            phrase_ids = np.array(phrase, np.int32)
            _accumulate_contexts(
                occurrences.windows.ravel(), phrase_ids, self._rows, self._table.ravel(), slots, sums.ravel(), counts
            )
        return sums / np.maximum(counts, 1).astype(np.float32)[:, None], counts

    def embed_occurrences(self, occurrences: Occurrences, phrase: list[int]) -> Array:
        """Return the context vector of each of `occurrences`."""
        return self.compute_means(
            occurrences, phrase, np.arange(len(occurrences.positions)), len(occurrences.positions)
        )[0]

    @cached_property
    def transform(self) -> Array:
        """The coefficients of the ridge regression of frequent words' vectors on their mean context vectors."""
        word_ids = self._ids[:_TRANSFORM_WORD_COUNT]
        means = np.vstack(
            [
                self.compute_means(occurrences, [word], np.zeros(len(occurrences.positions), np.int64), 1)[0]
                for batch in self._index.iter_occurrence_batches(word_ids, _TRANSFORM_OCCURRENCE_COUNT)
                for word, occurrences in batch
            ]
        ).astype(np.float64)
        weighted = means.T * np.log1p(self._index.counts[word_ids])
        products = weighted @ means
        products += (_RIDGE * products.diagonal().mean() + 1e-12) * np.eye(len(products))
        return np.linalg.solve(products, weighted @ self._candidate_vectors[: len(word_ids)]).astype(np.float32)

    def compute_cosines(self, context_vectors: Array, word: str) -> Array:
        """Return the cosine of each of `context_vectors` with `word`, after the à la carte transform."""
        target = normalize_rows(normalize_rows(self.vectors.rows([self.vectors.resolve_row(word)])) - self._center)[0]
        return np.asarray(normalize_rows(context_vectors @ self.transform) @ target)

    def find_neighbors(self, mean: Array, baseline: Array | None, phrase: list[int], top: int) -> list[str]:
        """Return the `top` neighbors of `mean` whose cosine with it most exceeds their cosine with `baseline`."""
        cosines, baseline_cosines = (
            normalize_rows(np.array([mean, 0 * mean if baseline is None else baseline]) @ self.transform)
            @ self._candidate_vectors.T
        )
        cosines[np.isin(self._ids[: len(cosines)], phrase)] = -np.inf
        nearest = np.argsort(-cosines, kind="stable")[: min(_NEAREST_COUNT, len(cosines) // 2)]
        margins = (cosines - baseline_cosines)[nearest]
        selected = nearest[np.argsort(-margins, kind="stable")[: min(top, np.count_nonzero(margins > 0))]]
        return [self._index.words[word] for word in self._ids[selected].tolist()]
