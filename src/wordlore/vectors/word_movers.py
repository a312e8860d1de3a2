"""Word Mover's Distance: the minimum cost of transporting the words of one document to those of another."""

import logging
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from wordlore.types import Array
from wordlore.vectors.algebra import build_sparse_matrix
from wordlore.vectors.cosine_matrix import compute_cosine_matrix

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors

_log = logging.getLogger(__name__)


def compute_word_movers_distance(vectors: "Vectors", left: Iterable[str], right: Iterable[str], norm: bool) -> float:
    """Return the Word Mover's Distance (Kusner et al. 2015) of two token lists, at unit norm if `norm` is set."""
    (left_rows, left_counts), (right_rows, right_counts) = (
        np.unique(rows[rows >= 0], return_counts=True) for rows in map(vectors.find_rows, (left, right))
    )
    if not len(left_rows) or not len(right_rows):
        _log.warning("A document has no word in the vocabulary, so the distance is infinite.")
        return math.inf
    norms = np.ones(len(vectors), np.float32) if norm else vectors.norms
    left_norms, right_norms = norms[left_rows, None].astype(np.float64), norms[right_rows].astype(np.float64)
    cosines = compute_cosine_matrix(vectors, left_rows, right_rows)
    cosines[left_rows[:, None] == right_rows] = 1
    # The law of cosines gives the Euclidean distances without densifying sparse rows.
    costs = np.sqrt((left_norms - right_norms) ** 2 + 2 * left_norms * right_norms * (1 - cosines))
    return _solve_transport(costs, left_counts / left_counts.sum(), right_counts / right_counts.sum())


def _solve_transport(costs: Array, supplies: Array, demands: Array) -> float:
    """Return the minimum of `sum(costs * flows)` for flows whose rows sum to `supplies` and columns to `demands`."""
    from scipy.optimize import linprog

    if not (scale := float(costs.max())):
        return 0.0
    rows, columns = np.indices(costs.shape).reshape(2, -1)
    constraint_ids, flow_ids = np.append(rows, len(supplies) + columns), np.tile(np.arange(costs.size), 2)
    constraints = build_sparse_matrix(constraint_ids, flow_ids, 1, (sum(costs.shape), costs.size))
    # The solver's tolerances are absolute, so the costs are scaled to at most 1.
    solution = linprog(
        costs.ravel() / scale, A_eq=constraints, b_eq=np.append(supplies, demands), options={"presolve": False}
    )
    return float(solution.fun) * scale
