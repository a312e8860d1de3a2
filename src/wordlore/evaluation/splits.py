"""Training, development and test data from one, two or three files."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from wordlore.errors import InvalidValueError
from wordlore.evaluation.task import factorize_keys
from wordlore.naming import Param
from wordlore.vectors import Array

FOLD_COUNT = 10


class Splits[Item](NamedTuple):
    train: Sequence[Item]
    dev: Sequence[Item]
    test: Sequence[Item]

    def with_dev_as_test(self) -> "Splits[Item]":
        """Return the splits with the development set as the test set, for tuning."""
        return Splits(self.train, self.dev, self.dev)


def assign_folds(keys: Sequence[Hashable], fold_count: int = FOLD_COUNT) -> Array:
    """Return a deterministic fold for each of `keys`. Equal keys get the same fold, so duplicates don't leak."""
    ids = factorize_keys(keys)
    # NumPy guarantees the stream of the legacy generator, so scores stay comparable across versions.
    return np.asarray(np.random.RandomState(0).permutation(ids.max(initial=-1) + 1)[ids] % fold_count)


def split_holdout[Item](items: Sequence[Item], fold_count: int = FOLD_COUNT) -> tuple[list[Item], list[Item]]:
    """Return the remaining `items`, and one held-out fold of `fold_count`."""
    assignments = list(zip(items, assign_folds(items, fold_count), strict=True))
    return [item for item, fold in assignments if fold], [item for item, fold in assignments if not fold]


def build_splits[Item](files: Sequence[Sequence[Item]], parameter: str) -> Splits[Item]:
    """Use three `files` as training, development and test sets. With fewer, hold out a tenth for each missing set."""
    if len(files) > 3:
        raise InvalidValueError(
            f"{Param(parameter)} takes at most 3 files (training, development and test), got {len(files)}.",
            parameter=parameter,
        )
    if len(set(files[0])) < FOLD_COUNT:
        raise InvalidValueError(
            f"The first file of {Param(parameter)} must have at least {FOLD_COUNT} distinct sentences, "
            f"got {len(set(files[0]))}.",
            parameter=parameter,
        )
    if len(files) == 3:
        return Splits(*files)
    remainder, test = (files[0], files[1]) if len(files) == 2 else split_holdout(files[0])
    return Splits(*split_holdout(remainder), test)
