"""Adaptation of pretrained vectors to a new corpus, as in Mittens (Dingwall & Potts 2018).

A word with an initial vector r starts at r, and the objective gains the penalty pull * |w + c - r|^2. A word's w and c
are in different blocks, so the penalty is applied between epochs. Words that the corpus lacks are unchanged.
"""

import logging
import math
from typing import Any

import numpy as np
import xxhash

from wordlore.config import TrainingOptions
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Call, Param
from wordlore.training.models import Fit
from wordlore.training.parameters import CONTEXT, WORD, Parameters
from wordlore.vectors import Array, Part, Vectors

_log = logging.getLogger(__name__)
DEFAULT_PULL = 7.0
# The typical norm of a GloVe vector. Initial vectors are scaled to this median norm for training, and back afterward.
_TYPICAL_NORM = 6.0


class InitialVectors:
    """The vectors of `init`, with all their parts as one matrix."""

    def __init__(self, init: VectorsLike) -> None:
        self.vectors = as_vectors(init)
        if self.vectors.is_sparse:
            raise InvalidValueError(
                f"{Param('init')} must be dense vectors, got sparse ones. Reduce them with {Call('Vectors.dense')}, "
                f"or build or fuse them with the option {Param('dense')}.",
                parameter="init",
            )
        if len(self.vectors.languages) > 1:
            raise InvalidValueError(
                f"{Param('init')} must have one language, got {len(self.vectors.languages)}. "
                "Select one with Vectors.language(CODE).",
                parameter="init",
            )

    def resolve_options(self, options: TrainingOptions) -> TrainingOptions:
        """Return `options` with the dimension, language and phrases of the vectors as defaults."""
        dim = self.vectors.vector_size
        if "dim" in options.explicit and options.model.dim != dim:
            raise InvalidValueError(
                f"{Param('dim')} must be {dim}, the dimension of {Param('init')}, got {options.model.dim}.",
                parameter="dim",
            )
        defaults: dict[str, Any] = {"pull": DEFAULT_PULL}
        if (tokenizer := self.vectors.tokenizer) is not None:
            # The corpus must be tokenized in the same way for its words to match.
            defaults |= {"language": tokenizer.language, "phrases": tokenizer if tokenizer.phrases else None}
        return options.with_defaults(**defaults, dim=dim)

    def compute_fingerprint(self) -> str:
        digest = xxhash.xxh3_128(repr(self.vectors.index_to_key).encode())
        for part in self.vectors.parts.values():
            digest.update(np.ascontiguousarray(part.matrix).data)
        return digest.hexdigest()


class AnchorPenalty:
    """The penalty that keeps the words of a vocabulary near their initial vectors."""

    def __init__(self, initial: InitialVectors, vocabulary: Vocabulary, pull: float) -> None:
        self._vectors, self._vocabulary, self._pull = initial.vectors, vocabulary, pull
        rows = self._vectors.find_rows(vocabulary.words)
        self.ids, matched_rows = np.flatnonzero(rows >= 0), rows[rows >= 0]
        median_norm = float(np.median(self._vectors.norms[matched_rows])) if len(matched_rows) else 0
        if not median_norm > 0:
            raise InvalidValueError(
                f"No word of the corpus has a vector in {Param('init')}. Check the language and {Param('tokenizer')}.",
                parameter="init",
            )
        self._scale = _TYPICAL_NORM / median_norm
        self._targets: Array = self._vectors.rows(matched_rows) * np.float32(self._scale)
        new_count = len(rows) - len(matched_rows)
        _log.info("%s words start from %s, and %s are new.", f"{len(matched_rows):,}", Param("init"), f"{new_count:,}")

    def initialize_rows(self, fit: Fit, parameters: Parameters) -> None:
        """Set the rows of the anchored words to their initial vectors."""
        self._move_toward_targets(fit, parameters, 1)

    def apply_penalty(self, fit: Fit, parameters: Parameters, rate_fraction: float) -> None:
        """Apply one epoch of the penalty's gradient flow in closed form, so that no `pull` overshoots."""
        self._move_toward_targets(fit, parameters, 1 - math.exp(-2 * fit.learning_rate * rate_fraction * self._pull))

    def _move_toward_targets(self, fit: Fit, parameters: Parameters, fraction: float) -> None:
        indices = parameters.locate_words(self.ids)
        words, contexts = (parameters.rows[role, ..., : fit.dim] for role in (WORD, CONTEXT))
        if len(fit.parts) == 2:
            for rows, targets in zip((words, contexts), np.hsplit(self._targets, 2), strict=True):
                rows[indices] += fraction * (targets - rows[indices])
        else:
            step = fraction / 2 * (self._targets - words[indices] - contexts[indices])
            words[indices] += step
            contexts[indices] += step

    def merge_with_initial(self, trained: Vectors) -> Vectors:
        """Return `trained` followed by the other initial vectors, in the scale and the parts of the latter."""
        initial = self._vectors
        absent_rows = [row for row, word in enumerate(initial.index_to_key) if word not in trained.key_to_index]
        part_ends = np.cumsum([part.dim for part in initial.parts.values()])[:-1]
        adapted = np.hsplit(trained.vectors / np.float32(self._scale), part_ends)
        parts = {}
        for (name, part), adapted_rows in zip(initial.parts.items(), adapted, strict=True):
            matrix = np.empty((len(adapted_rows) + len(absent_rows), part.dim), np.float32)
            matrix[: len(adapted_rows)] = adapted_rows
            np.take(part.matrix, absent_rows, axis=0, out=matrix[len(adapted_rows) :], mode="clip")
            parts[name] = Part(matrix, part.features)
        return initial.replace(
            words=trained.index_to_key + [initial.index_to_key[row] for row in absent_rows],
            parts=parts,
            morphological_neighbors=None,
            counts=np.append(self._vocabulary.counts, np.zeros(len(absent_rows), np.int64)),
            aliases={alias: word for alias, word in initial.aliases.items() if alias not in trained.key_to_index},
            record=trained.record | {"init": initial.record},
            tokenizer=trained.tokenizer,
        )
