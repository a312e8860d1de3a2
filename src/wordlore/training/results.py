"""The result types of `fit`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wordlore._runtime.parallel import Pool
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.models import Fit
from wordlore.training.parameters import BIAS, CONTEXT, WORD, Parameters
from wordlore.vectors import Array, Vectors

_GROUP_ROWS_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class FitResult:
    """The trained parameters of one fit, with a row for each word of the vocabulary.

    Attributes:
        fit: The fit's hyperparameters.
        parameters: The parameters in the engine's layout. The properties give them in vocabulary order.
        vocabulary: The words and their counts.
        losses: The weighted squared error of each epoch, divided by the number of nonzero matrix entries.
    """

    fit: Fit
    parameters: Parameters
    vocabulary: Vocabulary
    losses: list[float]

    @property
    def word_rows(self) -> Array:
        """The word vectors w, of shape (words, dim)."""
        return _sum_rows(self, [WORD])

    @property
    def context_rows(self) -> Array:
        """The context vectors c, of shape (words, dim)."""
        return _sum_rows(self, [CONTEXT])

    @property
    def word_biases(self) -> Array:
        """The bias of each word vector."""
        return self.parameters.bias_and_accumulator[WORD, ..., BIAS].T.ravel()[: len(self.vocabulary)]

    @property
    def context_biases(self) -> Array:
        """The bias of each context vector."""
        return self.parameters.bias_and_accumulator[CONTEXT, ..., BIAS].T.ravel()[: len(self.vocabulary)]


def extract_parts(result: FitResult, pool: Pool) -> dict[str, Array]:
    """Return the parts of `result` by name: w + c if its fit has one name, or w and c if it has two."""
    names = result.fit.parts
    roles = [(WORD, CONTEXT)] if len(names) == 1 else [(WORD,), (CONTEXT,)]
    return {name: _sum_rows(result, summed, pool.map) for name, summed in zip(names, roles, strict=True)}


def _sum_rows(result: FitResult, roles: Sequence[int], map_tasks: Callable[..., Iterable[None]] = map) -> Array:
    rows, dim = result.parameters.rows, result.fit.dim
    _, group_count, rows_per_group, _ = rows.shape
    sums = np.zeros((rows_per_group, group_count, dim), np.float32)

    def sum_batch(start: int) -> None:
        batch = slice(start, start + _GROUP_ROWS_PER_TASK)
        for role in roles:
            sums[batch] += rows[role, :, batch, :dim].transpose(1, 0, 2)

    list(map_tasks(sum_batch, range(0, rows_per_group, _GROUP_ROWS_PER_TASK)))
    return sums.reshape(-1, dim)[: len(result.vocabulary)]


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """Trained vectors, with the parameters that they were made from.

    Attributes:
        vectors: The vectors that `train` would return.
        fits: The fits by name: "symmetric" and "sides" for `blended`, and otherwise the model's name.
    """

    vectors: Vectors
    fits: dict[str, FitResult]
