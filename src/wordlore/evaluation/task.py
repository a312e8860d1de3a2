"""The interface between the tasks and the code that scores and compares them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from wordlore._runtime.progress import ProgressCallback
from wordlore.evaluation.evaluation_options import EvaluationOptions
from wordlore.evaluation.statistics import ItemScores
from wordlore.tokenizer import Tokenizer
from wordlore.vectors import Array, Vectors

CASE_POLICY = "the exact spelling, else a variant in case, Unicode form or spacing"


@dataclass
class Outcome:
    """The per-item results of one set of vectors on one task.

    `covered` masks the items whose words have vectors, and `scored` those that count toward the score. `compared` masks
    the items on which differences are tested, and defaults to `covered`. `sections` has a mask for each named section.
    `details` holds additional fields of the `Result`.
    """

    item_scores: ItemScores
    covered: Array
    scored: Array
    policy: str
    compared: Array | None = None
    sections: dict[str, Array] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)


class Task(Protocol):
    @property
    def unit(self) -> str:
        """The plural noun for the task's items, such as "pairs"."""

    @property
    def metric(self) -> str: ...

    @property
    def words(self) -> Iterable[str]:
        """The words whose vectors may be inferred if they are out of vocabulary."""

    def evaluate_vectors(self, vectors: Vectors, options: EvaluationOptions, progress: ProgressCallback) -> Outcome: ...


@runtime_checkable
class TextTask(Protocol):
    """A task whose items are raw texts, which each set of vectors splits with its own tokenizer."""

    def retokenize(self, tokenizer: Tokenizer) -> Task: ...


def mask_covered_items(rows: Array) -> Array:
    """Return whether each item is covered. `rows` has the row index of each of its words, or -1."""
    return np.asarray((rows >= 0).all(axis=1))


def factorize_keys(keys: Iterable[object]) -> Array:
    """Return an id for each of `keys`. Distinct keys are numbered from 0 in order of first appearance."""
    ids: dict[object, int] = {}
    return np.array([ids.setdefault(key, len(ids)) for key in keys], dtype=np.intp)
