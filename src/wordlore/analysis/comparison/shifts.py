"""`compare`: the cosine distance between each word's vectors in two aligned sets."""

import logging
from dataclasses import asdict, dataclass, fields
from typing import Any, overload

import numpy as np

from wordlore.analysis.comparison.alignment import (
    compute_rotation,
    find_shared_rows,
    is_rotatable,
    iter_row_batches,
    pair_parts,
)
from wordlore.analysis.row_results import RowResult
from wordlore.errors import InvalidValueError, UnknownWordError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Param
from wordlore.types import Array, Matrix
from wordlore.validation import NonNegativeInt, PositiveInt, validate_parameters
from wordlore.vectors import Part, Vectors
from wordlore.vectors.algebra import build_sparse_matrix

_log = logging.getLogger(__name__)

# Below this count, sampling noise moves a word as far as a real change of meaning does.
_DEFAULT_THRESHOLD = 100
# For a small corpus the threshold is lowered until this many words pass, but not below `_MIN_THRESHOLD`.
_MIN_RANKED_WORDS = 1000
_MIN_THRESHOLD = 10
_NEIGHBORS_PER_SHIFT = 5
# The typical distance is the median of this many words around each of this many frequencies.
_WINDOW_SIZE = 101
_WINDOW_COUNT = 40


@dataclass(frozen=True)
class Shift(RowResult):
    """The difference between one word's vectors in two aligned sets.

    Attributes:
        word: The word, as the first set spells it.
        distance: 1 minus the cosine of the aligned vectors, from 0 to 2.
        count_a: The word's count in the first set, or None if it has no counts.
        count_b: The word's count in the second set, or None if it has no counts.
        neighbours_a: The nearest words in the first set, with their cosines.
        neighbours_b: The nearest words in the second set, with their cosines.
        typical: The median distance of words of similar frequency.
        excess: `distance` minus `typical`.
    """

    word: str
    distance: float
    count_a: int | None
    count_b: int | None
    neighbours_a: list[tuple[str, float]]
    neighbours_b: list[tuple[str, float]]
    typical: float
    excess: float

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that `json.dumps` accepts.

        Returns:
            The value of each attribute.
        """
        return asdict(self)

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        return Shifts([self])._build_table()


class Shifts(list[Shift], RowResult):
    """A list of `Shift`s in descending order of `excess`. Its table has a row for each, with a column per attribute."""

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        header = [field.name for field in fields(Shift)]
        rows = [[getattr(shift, name) for name in header] for shift in self]
        return header, [
            [" ".join(word for word, _ in value) if isinstance(value, list) else value for value in row] for row in rows
        ]


@overload
def compare(
    a: VectorsLike,
    b: VectorsLike,
    word: str,
    *,
    top: int = ...,
    min_count: int | None = ...,
    max_rank: int | None = ...,
) -> Shift: ...
@overload
def compare(
    a: VectorsLike,
    b: VectorsLike,
    word: None = None,
    *,
    top: int = ...,
    min_count: int | None = ...,
    max_rank: int | None = ...,
) -> Shifts: ...
@validate_parameters
def compare(
    a: VectorsLike,
    b: VectorsLike,
    word: str | None = None,
    *,
    top: PositiveInt = 10,
    min_count: NonNegativeInt | None = None,
    max_rank: PositiveInt | None = None,
) -> Shift | Shifts:
    """Align two sets of vectors, and measure how far one word moved, or list the words that moved most.

    Args:
        a: The first vectors, or the path of their file.
        b: The second vectors, or the path of their file.
        word: The word to compare. Default: rank all words that pass `min_count` and `max_rank`.
        top: The number of neighbors of `word` in each set or, without `word`, the number of words to return.
        min_count: Rank only words with at least this count in both sets. Default: 100, or less for a small corpus.
        max_rank: Rank only words within this many leading rows of both sets. Default: a tenth of the rows of dense
            vectors without counts, since vector files list frequent words first.

    Returns:
        The `Shift` of `word` or, without `word`, the `Shifts` with the largest excess distance.

    Raises:
        UnknownWordError: If either set lacks `word`.
        InvalidValueError: If the vectors can't be aligned, `word` has a zero vector, or no word passes the thresholds.
        WordloreError: If a file can't be read.
    """
    a, b = as_vectors(a), as_vectors(b)
    shared = rows_a, rows_b = find_shared_rows(a, b)
    frequent_a, rules_a = _mask_frequent_rows(a, rows_a, min_count, max_rank)
    frequent_b, rules_b = _mask_frequent_rows(b, rows_b, min_count, max_rank)
    if word is not None:
        rows_a, rows_b = np.array([_resolve_row(a, word, "first")]), np.array([_resolve_row(b, word, "second")])
        if not (frequent_a[rows_a[0]] and frequent_b[rows_b[0]]):
            _log.warning("%r may be too rare to compare: its distance could be sampling noise.", word)
        distance, typical = _measure_shifts(a, b, shared, rows_a, rows_b)
        if np.isnan(distance[0]):
            raise InvalidValueError(f"{word!r} has a zero vector in one set, so it has no distance.", parameter="word")
        return _build_shifts(a, b, rows_a, rows_b, distance, typical, top)[0]

    mask = frequent_a[rows_a] & frequent_b[rows_b]
    labeled_rules = [
        f"{rule} in the {ordinal}" for ordinal, rules in (("first", rules_a), ("second", rules_b)) for rule in rules
    ]
    rule = " and ".join(rules_a if rules_a == rules_b else labeled_rules)
    if not mask.any():
        raise InvalidValueError(
            f"None of the {len(mask):,} shared words has {rule}. "
            f"Lower {Param('min_count')} or raise {Param('max_rank')}.",
            parameter="max_rank" if a.counts is None and b.counts is None else "min_count",
        )
    _log.info(f"Ranking {mask.sum():,} of {len(mask):,} shared words" + (f": those with {rule}." if rule else "."))
    rows_a, rows_b = rows_a[mask], rows_b[mask]
    distances, typical = _measure_shifts(a, b, shared, rows_a, rows_b)
    order = np.argsort(typical - distances, kind="stable")[: min(top, np.count_nonzero(~np.isnan(distances)))]
    return _build_shifts(a, b, rows_a[order], rows_b[order], distances[order], typical[order], _NEIGHBORS_PER_SHIFT)


def _resolve_row(vectors: Vectors, word: str, ordinal: str) -> int:
    try:
        return vectors.resolve_row(word)
    except UnknownWordError as error:
        raise UnknownWordError(f"In the {ordinal} vectors, {error}") from None


def _mask_frequent_rows(
    vectors: Vectors, shared_indices: Array, min_count: int | None, max_rank: int | None
) -> tuple[Array, list[str]]:
    """Return a mask of the rows that are frequent enough to rank, and a description of each threshold."""
    mask, rules = np.ones(len(vectors), bool), []
    if vectors.counts is not None:
        if min_count is None:
            sorted_counts = np.sort(vectors.counts[shared_indices])[::-1]
            rank = min(_MIN_RANKED_WORDS, len(sorted_counts) // 2)
            min_count = int(sorted_counts[rank].clip(_MIN_THRESHOLD, _DEFAULT_THRESHOLD))
        mask &= vectors.counts >= min_count
        rules.append(f"a count of {min_count:,} or more ({Param('min_count')})")
    elif max_rank is None and not vectors.is_sparse:
        max_rank = max(_MIN_RANKED_WORDS, len(vectors) // 10)
    if max_rank is not None and max_rank < len(vectors):
        mask[max_rank:] = False
        rules.append(f"a row among the first {max_rank:,} ({Param('max_rank')})")
    return mask, rules


def _measure_shifts(
    a: Vectors, b: Vectors, shared: tuple[Array, Array], rows_a: Array, rows_b: Array
) -> tuple[Array, Array]:
    """Return the distance of each pair of rows, and the typical distance at its frequency."""
    rarity_a, rarity_b = _compute_inverse_frequencies(a), _compute_inverse_frequencies(b)
    rarities = np.log(rarity_a[shared[0]] + rarity_b[shared[1]])
    # Ties are broken at random, so that each window is an unbiased sample of its frequency.
    order = np.lexsort((np.random.default_rng(0).random(len(rarities)), rarities))
    window_size = min(_WINDOW_SIZE, len(order))
    starts = np.unique(np.rint(np.geomspace(window_size, len(order), _WINDOW_COUNT)).astype(np.intp)) - window_size
    windows = order[starts[:, None] + np.arange(window_size)]
    distances = _compute_distances(
        a, b, shared, np.append(rows_a, shared[0][windows]), np.append(rows_b, shared[1][windows])
    )
    medians = np.ma.median(np.ma.masked_invalid(distances[len(rows_a) :].reshape(windows.shape)), axis=1).filled(0)
    levels, level_indices = np.unique(np.median(rarities[windows], axis=1), return_inverse=True)
    typical = np.bincount(level_indices, medians) / np.bincount(level_indices)
    return distances[: len(rows_a)], np.interp(np.log(rarity_a[rows_a] + rarity_b[rows_b]), levels, typical)


def _compute_inverse_frequencies(vectors: Vectors) -> Array:
    """Return 1 / count for each word. Without counts, use the rank by Zipf's law, or 1 for sparse vectors."""
    if vectors.counts is not None:
        return np.asarray(1 / np.maximum(vectors.counts, 1))
    return np.ones(len(vectors)) if vectors.is_sparse else np.arange(1, len(vectors) + 1) / len(vectors)


def _compute_distances(a: Vectors, b: Vectors, shared: tuple[Array, Array], rows_a: Array, rows_b: Array) -> Array:
    """Return 1 minus the aligned cosine of each pair of rows, or NaN for a zero row. Only these rows are rotated."""
    dots, squared_norms = np.zeros(len(rows_a)), np.zeros((2, len(rows_a)))
    for left, right in pair_parts(a, b).values():
        if not is_rotatable(left):
            mapping = _build_column_mapping(left, right)
        elif left.dim <= right.dim:
            mapping = compute_rotation(left, right, *shared)
        else:
            mapping = compute_rotation(right, left, *shared[::-1]).T
        dots += np.concatenate(
            [((left.matrix[i] @ mapping) * right.matrix[j]).sum(axis=1) for i, j in iter_row_batches(rows_a, rows_b)]
        )
        squared_norms += left.squared_norms[rows_a], right.squared_norms[rows_b]
    norm_products = np.sqrt(squared_norms.prod(axis=0))
    return np.asarray(
        1 - np.divide(dots, norm_products, out=np.full_like(dots, np.nan), where=norm_products > 0).clip(-1, 1)
    )


def _build_column_mapping(left: Part, right: Part) -> Matrix:
    """Return the sparse matrix that maps each column of `left` to the column of the same name in `right`."""
    column_by_name = {name: column for column, name in enumerate(right.features or range(right.dim))}
    targets = np.array([column_by_name.get(name, -1) for name in left.features or range(left.dim)], dtype=np.intp)
    sources = np.flatnonzero(targets >= 0)
    return build_sparse_matrix(sources, targets[sources], 1, (left.dim, right.dim))


def _build_shifts(
    a: Vectors, b: Vectors, rows_a: Array, rows_b: Array, distances: Array, typical: Array, top: int
) -> Shifts:
    words, counts, neighbors = [], [], []
    for vectors, rows in ((a, rows_a), (b, rows_b)):
        words.append([vectors.index_to_key[row] for row in rows])
        counts.append([None] * len(rows) if vectors.counts is None else vectors.counts[rows].tolist())
        neighbors.append(vectors.most_similar_batch(words[-1], topn=top))
    columns = (words[0], distances.tolist(), *counts, *neighbors, typical.tolist(), (distances - typical).tolist())
    return Shifts(Shift(*values) for values in zip(*columns, strict=True))
