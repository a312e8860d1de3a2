"""An exact search for whether the answer to each analogy outscores all other words, without ranking them.

A candidate x scores offset(a, b, x) + similarity(c, x), with cosines for 3CosAdd and their logarithms for 3CosMul.
There are three optimizations. The questions have only a few hundred distinct words, whose cosines with a block of
candidates are one matrix product. A question is dropped as soon as one candidate reaches its answer's score. The
offsets within a section are similar, so one upper bound prunes most candidates for all of its questions.

On GloVe's vectors, the search takes twice as long without that bound, and gensim's takes thirty times as long.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.task import factorize_keys
from wordlore.vectors import Array, Vectors
from wordlore.vectors.oov.hashing import expand_ranges

_COSINES_PER_BLOCK = 1 << 22
_SCORES_PER_BATCH = 1 << 17
_MAX_GROUP_SIZE = 1 << 13
_MIN_BLOCK_SIZE, _MAX_BLOCK_SIZE = 256, 8192
# A candidate within this tolerance ties with the answer. A tie is incorrect, so that row order can't affect scores.
_TIE_TOLERANCE = 1e-6
_BOUND_TOLERANCE = 1e-4
# Levy and Goldberg's constant against division by zero, with gensim's value.
_EPSILON = 1e-6


class Contributions(NamedTuple):
    """The term of each question word (row) in the score of each candidate (column), when added or subtracted."""

    added: Array
    subtracted: Array


@dataclass(frozen=True)
class _QuestionGroup:
    """Questions with a common bound. Each combines one of the distinct `examples` (a, b) with one of the `cues` (c)."""

    questions: Array
    examples: Array
    example_indices: Array
    cues: Array
    cue_indices: Array
    # The lowercase ids that are excluded as candidates: for each question, and their union.
    excluded_ids: Array
    all_excluded_ids: Array

    @classmethod
    def from_questions(cls, questions: Array, word_indices: Array, excluded_ids: Array) -> "_QuestionGroup":
        a, b, c = word_indices[questions].T
        _, first_indices, example_indices = np.unique(a * (b.max() + 1) + b, return_index=True, return_inverse=True)
        cues, cue_indices = np.unique(c, return_inverse=True)
        excluded_ids = excluded_ids[questions]
        return cls(
            questions,
            np.array([a[first_indices], b[first_indices]]),
            example_indices,
            cues,
            cue_indices,
            excluded_ids,
            np.unique(excluded_ids),
        )

    def iter_failed_questions(
        self, contributions: Contributions, lowercase_ids: Array, thresholds: Array, is_correct: Array
    ) -> Iterator[Array]:
        """Yield the questions with `is_correct` set for which a candidate of this block reaches their threshold."""
        active = np.flatnonzero(is_correct[self.questions])
        if not active.size:
            return
        question_thresholds = thresholds[self.questions[active]]
        example_indices = self.example_indices[active]
        cue_indices = self.cue_indices[active]
        # Any split with example threshold + cue threshold <= threshold gives a valid bound. Means give a tight one.
        counts = np.bincount(example_indices, minlength=self.examples.shape[1])
        means = np.bincount(example_indices, question_thresholds, len(counts)) / counts.clip(1)
        example_thresholds = np.where(counts, means, np.inf).astype(question_thresholds.dtype)
        cue_thresholds = np.full(len(self.cues), np.inf, question_thresholds.dtype)
        np.minimum.at(cue_thresholds, cue_indices, question_thresholds - example_thresholds[example_indices])
        offsets, similarities = contributions.added[self.examples[1]], contributions.added[self.cues]
        offsets -= contributions.subtracted[self.examples[0]]
        offsets -= example_thresholds[:, None]
        similarities -= cue_thresholds[:, None]
        candidates = np.flatnonzero(offsets.max(axis=0) + similarities.max(axis=0) >= -_BOUND_TOLERANCE)
        if not candidates.size:
            return
        offsets = offsets.take(candidates, axis=1)
        similarities = similarities.take(candidates, axis=1)
        lowercase_ids = lowercase_ids[candidates]
        excluded_columns = np.flatnonzero(
            self.all_excluded_ids.take(np.searchsorted(self.all_excluded_ids, lowercase_ids), mode="clip")
            == lowercase_ids
        )
        residuals = question_thresholds - example_thresholds[example_indices] - cue_thresholds[cue_indices]
        batch_size = _SCORES_PER_BATCH // len(candidates)
        for start in range(0, len(active), batch_size):
            batch = slice(start, start + batch_size)
            scores = offsets[example_indices[batch]]
            scores += similarities[cue_indices[batch]]
            is_reached = scores >= residuals[batch, None]
            if excluded_columns.size:
                question, x = np.divmod(
                    np.flatnonzero(is_reached.take(excluded_columns, axis=1)), len(excluded_columns)
                )
                is_reached[question, excluded_columns[x]] = (
                    lowercase_ids[excluded_columns[x]] != self.excluded_ids[active[batch][question]].T
                ).all(axis=0)
            yield self.questions[active[batch][is_reached.any(axis=1)]]


def solve_analogies(
    vectors: Vectors,
    question_rows: Array,
    answer_rows: Array,
    section_ids: Array,
    options: EvaluationOptions,
    progress: ProgressCallback,
) -> Array:
    """Return whether each question is solved, given the rows of its a, b and c, and of its accepted answers."""
    # As in gensim, `Paris` and `paris` are one word to exclude or accept.
    all_text = "".join(vectors.index_to_key)
    lowercase_ids = np.arange(len(vectors)) if all_text == all_text.lower() else factorize_keys(map(str.lower, vectors))
    words, word_indices = np.unique(question_rows, return_inverse=True)
    word_indices = word_indices.reshape(question_rows.shape)
    unit_vector_terms = words, vectors.inverse_norms[words], np.arange(len(words) + 1)
    queries = [(part, part.compute_weighted_sums(*unit_vector_terms)) for part in vectors.parts.values()]
    block_size = int(np.clip(_COSINES_PER_BLOCK // len(words), _MIN_BLOCK_SIZE, _MAX_BLOCK_SIZE))

    def compute_contributions(rows: Array | slice) -> Contributions:
        cosines, *others = (
            part.take(rows).compute_dot_products(query, factors=vectors.inverse_norms[rows]) for part, query in queries
        )
        for other in others:
            cosines += other
        if options.method == "add":
            return Contributions(cosines, cosines)
        shifted = np.maximum((1 + cosines) / 2, 1e-30)
        return Contributions(np.log(shifted), np.log(shifted + _EPSILON))

    thresholds = np.full(len(question_rows), -np.inf, np.float32)
    question, row = _find_accepted_rows(lowercase_ids, question_rows, answer_rows)
    rows, column = np.unique(row, return_inverse=True)
    for start in range(0, len(rows), block_size):
        added, subtracted = compute_contributions(rows[start : start + block_size])
        in_block = column // block_size == start // block_size
        (a, b, c), x = word_indices[question[in_block]].T, column[in_block] - start
        np.maximum.at(thresholds, question[in_block], added[b, x] - subtracted[a, x] + added[c, x] - _TIE_TOLERANCE)
    is_correct = thresholds > -np.inf

    excluded_ids = lowercase_ids[np.hstack([question_rows, answer_rows])]
    order = np.argsort(section_ids, kind="stable")
    # Small sections are merged, because their call overhead would exceed what their bounds save.
    boundaries = np.flatnonzero(np.diff(section_ids[order])) + 1
    boundaries = np.union1d(
        boundaries[np.diff(boundaries // 100, prepend=0) > 0], np.arange(0, len(order), _MAX_GROUP_SIZE)
    )
    groups = [
        _QuestionGroup.from_questions(questions, word_indices, excluded_ids)
        for questions in np.split(order, boundaries[1:])
    ]

    def search_block(rows: slice) -> int:
        if is_correct.any():
            block = compute_contributions(rows)
            for group in groups:
                for questions in group.iter_failed_questions(block, lowercase_ids[rows], thresholds, is_correct):
                    is_correct[questions] = False
        return int(rows.stop)

    # Threads only clear entries of `is_correct`, so the result is independent of their order.
    candidate_count = min(options.max_vocab or len(vectors), len(vectors))
    with open_matmul_pool(options.threads) as pool:
        for done in pool.map(search_block, _iter_blocks(candidate_count, block_size)):
            progress(Progress("searching", done, candidate_count))
    return is_correct


def _find_accepted_rows(lowercase_ids: Array, question_rows: Array, answer_rows: Array) -> tuple[Array, Array]:
    """Return (question, row) index arrays for every case variant of each answer that is not a, b or c."""
    question, answer_index = np.nonzero(
        (lowercase_ids[answer_rows][:, :, None] != lowercase_ids[question_rows][:, None]).all(axis=2)
    )
    answer_ids, variant_counts = lowercase_ids[answer_rows[question, answer_index]], np.bincount(lowercase_ids)
    range_indices, positions = expand_ranges(
        (variant_counts.cumsum() - variant_counts)[answer_ids], variant_counts[answer_ids]
    )
    return question[range_indices], np.argsort(lowercase_ids, kind="stable")[positions]


def _iter_blocks(word_count: int, block_size: int) -> Iterator[slice]:
    """Yield blocks of increasing size. The first drop most failing questions, whose thresholds loosen the bounds."""
    start = 0
    while start < word_count:
        stop = min(word_count, start + min(block_size, max(_MIN_BLOCK_SIZE, start)))
        yield slice(start, stop)
        start = stop
