"""The postprocessing of `blended`: centering, whitening, morphological smoothing, and the weighting of its parts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordlore._runtime.parallel import Pool, open_matmul_pool
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.morphology import Candidates, MorphologicalSmoother
from wordlore.types import Array
from wordlore.vectors.algebra import compute_row_norms, safe_reciprocal
from wordlore.vectors.morphological_neighbors import MorphologicalNeighbors

# By corpus size in tokens: the weight of `left` and of `right` in the cosine, and the whitening of `symmetric`.
_CORPUS_SIZES = (1e6, 6e6, 50e6)
_DIRECTIONAL_WEIGHTS = (0.07, 0.07, 0.15)
_WHITENING = (0, 0.08, 0.2)
_ROWS_PER_TASK = 2048
# The mean and the principal axes are estimated from the most frequent words, whose rows are the least noisy.
_SAMPLED_ROWS = 10 * _ROWS_PER_TASK
# An isotropic prior of this many rows regularizes both estimates for a tiny vocabulary.
_PRIOR_ROWS = 200


class PartSettings(NamedTuple):
    """The postprocessing of one part.

    Attributes:
        weight: The part's weight in the cosine.
        whitening: Each principal axis is scaled by its variance to the power of `-whitening`.
        neighbor_weight: The weight of the morphological neighbors' rows; see `morphology.smoothing`.
        offset_weight: The weight of their rules' offsets.
    """

    weight: float
    whitening: float
    neighbor_weight: float
    offset_weight: float


def get_part_settings(token_count: int) -> dict[str, PartSettings]:
    """Return the settings of each part. `left`, `right` and the minor axes are mostly noise in a small corpus."""
    weight, whitening = (
        float(np.interp(np.log(token_count), np.log(_CORPUS_SIZES), values))
        for values in (_DIRECTIONAL_WEIGHTS, _WHITENING)
    )
    directional = PartSettings(weight, whitening=0.3, neighbor_weight=0, offset_weight=3)
    return {
        "symmetric": PartSettings(1 - 2 * weight, whitening, neighbor_weight=1.5, offset_weight=1.5),
        "left": directional,
        "right": directional,
    }


def blend_parts(
    parts: dict[str, Array], vocabulary: Vocabulary, threads: int, candidates: Candidates | None
) -> MorphologicalNeighbors | None:
    """Replace the arrays in `parts` so that their concatenated rows have unit norm, independently of `threads`.

    With `candidates`, morphologically related words are smoothed toward each other, and their neighbors are returned.
    """
    settings, sampled = get_part_settings(vocabulary.token_count), np.flatnonzero(vocabulary.counts)[:_SAMPLED_ROWS]
    with open_matmul_pool(threads) as pool:
        for name, rows in parts.items():
            _standardize_rows(rows, sampled, settings[name].whitening, pool)
        smoother = (
            None if candidates is None else MorphologicalSmoother(vocabulary, candidates, parts["symmetric"], pool)
        )
        neighbors = None if smoother is None else pool.submit(smoother.build_neighbors)
        for name in parts:
            parts[name] = _smooth_and_scale(parts[name], settings[name], smoother, pool)
        return None if neighbors is None else neighbors.result()


def _standardize_rows(rows: Array, sampled: Array, whitening: float, pool: Pool) -> None:
    """Normalize, center, whiten and normalize `rows` again, in place. The statistics use the rows `sampled`."""
    _map_blocks(lambda block: _set_norm(rows[block], 1), len(rows), pool)
    sample, dim = rows[sampled], rows.shape[1]
    mean = sample.sum(axis=0) / (len(sample) + _PRIOR_ROWS)
    if whitening:
        sample -= mean
        variances, axes = np.linalg.eigh(sample.T @ sample + np.eye(dim) * _PRIOR_ROWS / dim)
        scaling = ((axes * variances**-whitening) @ axes.T).astype(np.float32)

    def standardize_block(block: slice) -> None:
        rows[block] -= mean
        if whitening:
            rows[block] = rows[block] @ scaling
        _set_norm(rows[block], 1)

    _map_blocks(standardize_block, len(rows), pool)


def _smooth_and_scale(rows: Array, settings: PartSettings, smoother: MorphologicalSmoother | None, pool: Pool) -> Array:
    result = rows if smoother is None else np.empty_like(rows)
    offsets = None if smoother is None else smoother.compute_offsets(rows, pool)

    def finish_block(block: slice) -> None:
        if smoother is not None and offsets is not None:
            result[block] = rows[block] + smoother.compute_correction(
                block, rows, offsets, settings.neighbor_weight, settings.offset_weight
            )
        _set_norm(result[block], settings.weight**0.5)

    _map_blocks(finish_block, len(rows), pool)
    return result


def _map_blocks(task: Callable[[slice], None], row_count: int, pool: Pool) -> None:
    list(pool.map(task, (slice(start, start + _ROWS_PER_TASK) for start in range(0, row_count, _ROWS_PER_TASK))))


def _set_norm(rows: Array, norm: float) -> None:
    rows *= (norm * safe_reciprocal(compute_row_norms(rows)))[:, None]
