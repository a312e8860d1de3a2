"""`align`: the orthogonal Procrustes problem.

For the source and target rows S and T of the shared words, the orthogonal R that minimizes |SR - T| is UV', where U and
V hold the singular vectors of S'T. R preserves the norms and angles of the source vectors.
"""

import logging
from collections.abc import Iterator

import numpy as np

from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Call, Param
from wordlore.types import Array
from wordlore.validation import validate_parameters
from wordlore.vectors import Part, Vectors

_log = logging.getLogger(__name__)

_BATCH_SIZE = 4096


@validate_parameters
def align(source: VectorsLike, target: VectorsLike) -> Vectors:
    """Rotate each dense part of `source` onto the part of the same name in `target`.

    Parts with named columns are not changed. Dense vectors whose parts have different names are rotated as one matrix.

    Args:
        source: The vectors to rotate, or the path of their file.
        target: The vectors to rotate them onto, or the path of their file.

    Returns:
        A rotated copy of `source`, with all its words.

    Raises:
        InvalidValueError: If the vectors have no word or no part in common, contain non-finite values, or if a part of
            `source` has more dimensions than its counterpart.
        WordloreError: If a file can't be read.
    """
    source, target = as_vectors(source), as_vectors(target)
    source_rows, target_rows = find_shared_rows(source, target)
    rotated = {}
    for name, (moving, fixed) in pair_parts(source, target).items():
        if not is_rotatable(moving):
            continue
        if moving.dim > fixed.dim:
            raise InvalidValueError(
                f"{moving.dim} dimensions can't be rotated onto {fixed.dim} without loss. Swap {Param('source')} and "
                f"{Param('target')}, or train both with {Call('train', dim=fixed.dim)}.",
                parameter="source",
            )
        matrix = moving.matrix @ compute_rotation(moving, fixed, source_rows, target_rows)
        rotated[name] = Part(matrix, predicted=moving.predicted)
    if not rotated:
        _log.warning("Nothing was rotated: named features need no alignment.")
    _log.info(f"Aligned over {len(source_rows):,} shared words.")
    parts = rotated if _needs_concatenation(source, target) else source.parts | rotated
    return source.with_parts(parts, record={"aligned": {"shared_words": len(source_rows), "parts": list(rotated)}})


def find_shared_rows(left: Vectors, right: Vectors) -> tuple[Array, Array]:
    """Return the rows of the shared words in `left` and in `right`. An exact match takes precedence over a variant."""
    matches = right.lookup(left.index_to_key)
    right_rows, match_types = matches.rows, np.array(matches.how)
    ranked = np.concatenate(
        [
            np.flatnonzero((match_types == match_type) & left.nonzero_mask[: len(left)])
            for match_type in ("exact", "variant")
        ]
    )
    rows = np.sort(ranked[np.unique(right_rows[ranked], return_index=True)[1]])
    if not len(rows):
        raise InvalidValueError("These vectors share no words. Check that both are in the same language.")
    return rows, right_rows[rows]


def is_rotatable(part: Part) -> bool:
    return not part.is_sparse and part.features is None


def pair_parts(left: Vectors, right: Vectors) -> dict[str, tuple[Part, Part]]:
    """Return the corresponding parts of `left` and `right`, by name."""
    if _needs_concatenation(left, right):
        return {"vectors": (Part(left.vectors), Part(right.vectors))}
    pairs = {
        name: (part, right.parts[name])
        for name, part in left.parts.items()
        if name in right.parts and is_rotatable(part) == is_rotatable(right.parts[name])
    }
    if not pairs:
        raise InvalidValueError(
            f"These vectors have no part in common: one has {', '.join(left.parts)}, the other "
            f"{', '.join(right.parts)}. Make the sparse vectors dense first, with {Call('build_lexicon', dense=300)} "
            f"or {Call('fuse', dense=300)}."
        )
    if unpaired := [name for name in left.parts | right.parts if name not in pairs]:
        _log.warning("Parts without a counterpart are not aligned or compared: %s.", ", ".join(unpaired))
    return pairs


def compute_rotation(moving: Part, fixed: Part, moving_rows: Array, fixed_rows: Array) -> Array:
    """Return the orthogonal matrix that maps `moving` closest to `fixed`, which has at least as many dimensions."""
    if len(moving_rows) < 2 * moving.dim:
        _log.warning(
            f"Only {len(moving_rows):,} words are shared, so a rotation in {moving.dim} dimensions will overfit and "
            "hide real differences. Train on more text, or with fewer dimensions."
        )
    # In double precision, since the product squares the condition number.
    product = sum(
        moving.matrix[moving_batch].astype(np.float64).T @ fixed.matrix[fixed_batch].astype(np.float64)
        for moving_batch, fixed_batch in iter_row_batches(moving_rows, fixed_rows)
    )
    if not np.isfinite(product).all():
        raise InvalidValueError("These vectors contain NaN or infinite values, and can't be aligned. Train them again.")
    left, _, right = np.linalg.svd(product, full_matrices=False)
    return np.asarray(left @ right, dtype=np.float32)


def iter_row_batches(left_rows: Array, right_rows: Array) -> Iterator[tuple[Array, Array]]:
    """Yield parallel slices of `left_rows` and `right_rows`, in batches that fit in the CPU cache."""
    for start in range(0, len(left_rows), _BATCH_SIZE):
        yield left_rows[start : start + _BATCH_SIZE], right_rows[start : start + _BATCH_SIZE]


def _needs_concatenation(left: Vectors, right: Vectors) -> bool:
    # An export concatenates the parts, and must still align with vectors whose parts are separate.
    parts = [*left.parts.values(), *right.parts.values()]
    return left.parts.keys() != right.parts.keys() and all(map(is_rotatable, parts))
