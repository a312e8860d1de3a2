"""Dense copies of rows, for libraries that don't accept sparse arrays."""

from collections.abc import Sequence

from wordlore.errors import InvalidValueError
from wordlore.formatting import format_size
from wordlore.vectors import Array, Vectors

_MAX_DENSIFIED_BYTES = 10**9


def gather_dense_rows(vectors: Vectors, rows: Array | Sequence[int]) -> Array:
    """Return a dense copy of `rows`. Raise `InvalidValueError` if sparse rows would expand to more than 1 GB."""
    byte_count = 4 * len(rows) * vectors.vector_size
    if vectors.is_sparse and byte_count > _MAX_DENSIFIED_BYTES:
        raise InvalidValueError(
            f"These vectors are sparse: as dense numbers, {len(rows):,} rows take {format_size(byte_count)}. "
            "Select fewer words, or reduce the vectors first with vectors.dense(300).",
            parameter="vectors",
        )
    matrix = vectors.rows(rows)
    dense: Array = matrix.toarray() if vectors.is_sparse else matrix
    return dense
