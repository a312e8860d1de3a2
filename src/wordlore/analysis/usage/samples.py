"""The data of one test: a word's context vectors, averaged by unit and group."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wordlore.types import Array


@dataclass(frozen=True, eq=False)
class Sample:
    """A row for each unit and group in which the word occurs, with its occurrence count and mean context vector.

    Units are independent. Most belong to one group, but an author may span several decades.
    """

    units: Array
    groups: Array
    counts: Array
    means: Array

    @cached_property
    def weights(self) -> Array:
        """The square roots of `counts`, since the occurrences within a unit are correlated."""
        return np.sqrt(self.counts, dtype=np.float32)

    @property
    def group_count(self) -> int:
        """The number of groups, if their ids are consecutive."""
        return int(self.groups.max(initial=-1)) + 1

    def take(self, rows: Array) -> Self:
        return type(self)(self.units[rows], self.groups[rows], self.counts[rows], self.means[rows])

    def project_onto(self, direction: Array) -> Self:
        """Return the one-dimensional sample of the dot products with `direction`."""
        return type(self)(self.units, self.groups, self.counts, self.means @ direction[:, None])

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.weights @ self.means / self.weights.sum())

    def select_comparable(self) -> Self:
        """Drop the groups with one unit, which are confounded with it, and renumber groups and units consecutively."""
        is_replicated = np.bincount(self.groups) > 1
        rows = slice(None) if is_replicated.all() else is_replicated[self.groups]
        units, groups = self.units[rows], (is_replicated.cumsum() - 1)[self.groups[rows]]
        units = np.sort(units).searchsorted(units)
        units = (np.bincount(units).astype(bool).cumsum() - 1)[units]
        return type(self)(units, groups, self.counts[rows], self.means[rows])
