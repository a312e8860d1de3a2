"""Queries: from words, weights and raw vectors to means and neighbors. Sparse parts are never densified."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import compress
from numbers import Real
from operator import iadd, imul
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordlore.errors import InvalidTypeError, InvalidValueError
from wordlore.naming import Param
from wordlore.types import Array, Matrix
from wordlore.vectors import search
from wordlore.vectors.algebra import compute_row_norms, safe_reciprocal, scale_rows
from wordlore.vectors.lookup import match_words

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors

_log = logging.getLogger(__name__)

_MIN_COSINE, _MAX_COSINE = np.float32(-1), np.float32(1)

# A word, a vector, or a list of those, each alone or in a pair with its weight. `_parse_terms` validates the items.
type QueryTerms = str | Iterable[Any]
type Neighbors = list[tuple[str, float]]


class Term(NamedTuple):
    """The row index of a word or a raw vector, and its weight."""

    key: int | Array
    weight: float


def parse_query(
    vectors: "Vectors",
    positive: QueryTerms | None,
    negative: QueryTerms | None,
    *,
    allow_weights: bool = True,
    parameters: tuple[str, str] = ("positive", "negative"),
) -> list[Term]:
    """Return the terms of `positive` and `negative`, which errors call by the names in `parameters`."""
    query = []
    for items, sign, parameter in ((positive, 1.0, parameters[0]), (negative, -1.0, parameters[1])):
        if items is None:
            continue
        terms = _parse_terms(vectors, items, sign, parameter)
        if not allow_weights and any(abs(term.weight) != 1 for term in terms):
            raise InvalidValueError("3CosMul takes no weights. Omit them, or use most_similar.", parameter=parameter)
        query += terms
    if not query:
        raise InvalidValueError("A query needs at least one word or vector.", parameter=parameters[0])
    return query


def _parse_terms(vectors: "Vectors", items: Any, sign: float, parameter: str) -> list[Term]:
    """Return a term for each of `items`. As in gensim, an explicit weight replaces `sign`."""
    if isinstance(items, str):
        return [Term(vectors.resolve_row(items), sign)]
    if getattr(items, "ndim", None) == 1 and items.dtype.kind in "fiu":
        items = [items]
    elif not isinstance(items, list) and not isinstance(items, Iterable):
        raise InvalidTypeError(f"{items!r} is not a word, a vector or a list of them.", parameter=parameter)
    terms = []
    for item in items:
        is_pair = isinstance(item, (tuple, list)) and len(item) == 2 and not isinstance(item[0], Real)
        key, weight = item if is_pair else (item, sign)
        if not isinstance(weight, (float, int, Real)) or not math.isfinite(weight):
            raise InvalidValueError(f"A term's weight must be a finite number, got {weight!r}.", parameter=parameter)
        terms.append(Term(parse_key(vectors, key, parameter), float(weight)))
    return terms


def parse_key(vectors: "Vectors", key: Any, parameter: str) -> int | Array:
    """Return the row index of `key` if it is a word, and otherwise `key` as a dense float32 vector."""
    if isinstance(key, str):
        return vectors.resolve_row(key)
    dense = np.asarray(key.toarray() if hasattr(key, "toarray") else key).reshape(-1)
    if dense.dtype.kind not in "fiu" or len(dense) != vectors.vector_size or not np.isfinite(dense).all():
        raise InvalidValueError(
            f"A term must be a word or an array of {vectors.vector_size} finite numbers.", parameter=parameter
        )
    return dense.astype(np.float32)


def compute_query_sums(
    vectors: "Vectors", queries: Sequence[Sequence[Term]], *, normalize_words: bool = True
) -> list[Matrix]:
    """Return a matrix for each part, with the weighted sum of each of `queries`. Raw vectors are not normalized."""
    words = [term for query in queries for term in query if isinstance(term.key, int)]
    bounds = np.cumsum([0, *(sum(isinstance(term.key, int) for term in query) for query in queries)])
    rows, weights = np.array([key for key, _ in words], np.intp), np.array([weight for _, weight in words], np.float32)
    if normalize_words:
        weights *= vectors.inverse_norms[rows]
    sums = [part.compute_weighted_sums(rows, weights, bounds) for part in vectors.parts.values()]
    if len(rows) == sum(map(len, queries)):
        return sums
    raw = np.zeros((len(queries), vectors.vector_size), np.float32)
    for total, query in zip(raw, queries, strict=True):
        total += sum(term.weight * term.key for term in query if not isinstance(term.key, int))
    raw_blocks = np.split(raw, np.cumsum([part.dim for part in vectors.parts.values()])[:-1], axis=1)
    return [
        total + (raw_block if isinstance(total, np.ndarray) else type(total)(raw_block))
        for total, raw_block in zip(sums, raw_blocks, strict=True)
    ]


def normalize_blocks(sums: list[Matrix]) -> list[Matrix]:
    """Normalize rows whose columns are split over the matrices `sums`. Zero rows stay zero."""
    factors = safe_reciprocal(np.sqrt(sum(compute_row_norms(matrix) ** 2 for matrix in sums)))
    return [scale_rows(matrix, factors) for matrix in sums]


def resolve_candidates(
    vectors: "Vectors", restrict_vocab: int | None, within: Iterable[str] | None
) -> search.Candidates:
    """Return the rows to search: those of the words `within`, or all, that are among the first `restrict_vocab`."""
    end = min(restrict_vocab, len(vectors)) if restrict_vocab else len(vectors)
    if within is None:
        return range(end)
    rows = np.setdiff1d(vectors.find_rows(within), [-1])
    if not len(rows):
        raise InvalidValueError(
            f"None of the words of {Param('within')} is in the vocabulary. Check their spelling.", parameter="within"
        )
    return rows[rows < end]


def iter_neighbors(
    vectors: "Vectors", queries: Sequence[list[Term]], top: int, candidates: search.Candidates
) -> Iterator[Neighbors]:
    """Yield the `top` words nearest to the sum of each of `queries` (3CosAdd). A zero sum has no neighbors."""
    for start in range(0, len(queries), batch_size := search.get_query_batch_size(vectors)):
        batch = queries[start : start + batch_size]
        units = normalize_blocks(compute_query_sums(vectors, batch))
        results = search.find_nearest(vectors, units, candidates, max(top, 0) + max(map(len, batch)))
        for query, norm, *ranked in zip(batch, np.sum([*map(compute_row_norms, units)], axis=0), *results, strict=True):
            yield _label_neighbors(vectors, query, candidates, *ranked)[: max(top, 0)] if norm else []


def find_neighbors(vectors: "Vectors", query: list[Term], top: int, candidates: search.Candidates) -> Neighbors:
    """Return what `iter_neighbors` yields for a single `query`, without the overhead of a batch."""
    if (scores := _compute_nonzero_cosines(vectors, query, candidates)) is None:
        return []
    return select_neighbors(vectors, query, candidates, scores, top)


def compute_cosines(vectors: "Vectors", query: list[Term], candidates: search.Candidates) -> Array:
    """Return the cosine of the sum of `query` with each of `candidates`."""
    scores = _compute_nonzero_cosines(vectors, query, candidates)
    return np.zeros(len(candidates), np.float32) if scores is None else scores


def _compute_nonzero_cosines(vectors: "Vectors", query: list[Term], candidates: search.Candidates) -> Array | None:
    """Return the cosine of the sum of `query` with each of `candidates`, or None if that sum is zero."""
    if vectors.is_sparse or not isinstance(candidates, range):
        direction = normalize_blocks(compute_query_sums(vectors, [query]))
        if not any(compute_row_norms(matrix)[0] for matrix in direction):
            return None
        scores = np.concatenate([block[0] for block in search.iter_cosine_blocks(vectors, direction, candidates)])
    else:
        sums = _sum_dense_terms(vectors, query)
        if not (norm := math.sqrt(sum([total.dot(total) for total in sums]))):
            return None
        scores = _compute_dense_cosines(vectors, [total / norm for total in sums], candidates)
    return scores.clip(_MIN_COSINE, _MAX_COSINE, scores)


def _sum_dense_terms(vectors: "Vectors", query: list[Term]) -> list[Array]:
    """Return the weighted sum of `query` for each of `vectors._column_blocks`. Words count at unit norm."""
    sums, inverse_norms, end = [], vectors.inverse_norms, 0
    for block in vectors._column_blocks:
        start, end = end, end + block.shape[1]
        terms = [
            block[key] * (inverse_norms[key] * weight) if isinstance(key, int) else key[start:end] * weight
            for key, weight in query
        ]
        sums.append(reduce(iadd, terms))
    return sums


def _compute_dense_cosines(vectors: "Vectors", direction: list[Array], candidates: range) -> Array:
    """Return the cosines of `candidates` with a unit vector, which is split like `vectors._column_blocks`."""
    rows, blocks = slice(candidates.start, candidates.stop), vectors._column_blocks
    scores: Array = blocks[0][rows].dot(direction[0])
    for index in range(1, len(blocks)):
        scores += blocks[index][rows].dot(direction[index])
    scores *= vectors.inverse_norms[rows]
    return scores


def select_neighbors(
    vectors: "Vectors", query: list[Term], candidates: search.Candidates, scores: Array, top: int
) -> Neighbors:
    """Return the `top` of `candidates` by `scores`, without the words of `query`."""
    indices = search.select_top(scores, max(top, 0) + len(query))
    return _label_neighbors(vectors, query, candidates, indices, scores[indices])[: max(top, 0)]


def compute_cosmul_scores(vectors: "Vectors", query: list[Term], candidates: search.Candidates) -> Array:
    """Return the 3CosMul score (Levy & Goldberg 2014) of each of `candidates`."""
    shifted = np.empty((len(query), len(candidates)), np.float32)
    for row, (key, _) in enumerate(query):
        if isinstance(key, int) and isinstance(candidates, range) and not vectors.is_sparse:
            direction = [block[key] * vectors.inverse_norms[key] for block in vectors._column_blocks]
            shifted[row] = _compute_dense_cosines(vectors, direction, candidates)
        else:
            shifted[row] = compute_cosines(vectors, [Term(key, 1)], candidates)
    shifted.clip(_MIN_COSINE, _MAX_COSINE, shifted)
    shifted += 1
    shifted *= 0.5
    positive = [shifted[row] for row, term in enumerate(query) if term.weight > 0]
    negative = [shifted[row] for row, term in enumerate(query) if term.weight < 0]
    return np.asarray(reduce(imul, positive or [np.float32(1)]) / (reduce(imul, negative or [np.float32(1)]) + 1e-6))


def _label_neighbors(
    vectors: "Vectors", query: list[Term], rows: search.Candidates, indices: Array, scores: Array
) -> Neighbors:
    """Pair the words at `rows[indices]` with their `scores`, and omit the words of `query`."""
    query_rows = {term.key for term in query if isinstance(term.key, int)}
    words, ranked = vectors.index_to_key, zip(indices.tolist(), scores.tolist(), strict=True)
    return [(words[row], score) for index, score in ranked if (row := rows[index]) not in query_rows]


def parse_mean_terms(
    vectors: "Vectors",
    keys: QueryTerms,
    weights: Iterable[float] | None = None,
    *,
    ignore_missing: bool = True,
    parameter: str = "keys",
) -> list[Term]:
    """Return the terms whose sum is the weighted mean of `keys`. Errors call `keys` by the name `parameter`."""
    keys = [keys] if isinstance(keys, str) else list(keys)
    weights = [1.0] * len(keys) if weights is None else list(weights)
    if not keys:
        raise InvalidValueError(f"{parameter} must have at least one word or vector.", parameter=parameter)
    if len(keys) != len(weights):
        raise InvalidValueError(
            f"weights must have a number for each of the {len(keys)} keys, got {len(weights)}.", parameter="weights"
        )
    pairs = [
        (key, weight)
        for key, weight in zip(keys, weights, strict=True)
        if not (ignore_missing and isinstance(key, str) and vectors.find(key) is None)
    ]
    terms = _parse_terms(vectors, pairs, 1.0, parameter)
    total = sum(abs(term.weight) for term in terms) or 1
    return [Term(key, weight / total) for key, weight in terms]


def compute_mean_cosine(vectors: "Vectors", key_lists: Mapping[str, QueryTerms]) -> float:
    """Return the cosine of the means of two lists. `key_lists` has each under the name of its parameter."""
    means = [parse_mean_terms(vectors, keys, parameter=parameter) for parameter, keys in key_lists.items()]
    blocks = normalize_blocks(compute_query_sums(vectors, means, normalize_words=False))
    return max(-1.0, min(float(sum((block[[0]] * block[[1]]).sum() for block in blocks)), 1.0))


def find_outlier(vectors: "Vectors", words: Iterable[str]) -> str:
    """Return the one of `words` that has the lowest cosine with their mean."""
    matches = match_words(vectors, words)
    rows = matches.rows[covered := matches.covered]
    if not (covered_words := list(compress(matches.words, covered.tolist()))):
        raise InvalidValueError("None of these words is in the vocabulary. Check their spelling.", parameter="words")
    if len(covered_words) < len(matches):
        _log.warning("Ignoring words that have no vector: %s", ", ".join(map(repr, compress(matches.words, ~covered))))
    # The dot product of a unit vector with the sum of all is its cosine with their mean, times a constant.
    inverse_norms, blocks = vectors.inverse_norms[rows], [block[rows] for block in vectors._column_blocks]
    scores = reduce(iadd, [block @ (inverse_norms @ block) for block in blocks]) * inverse_norms
    return min(zip(scores.tolist(), covered_words, strict=True))[1]
