"""The compact form of vectors that `page/space.js` reads: normalized rows, quantized to one byte per value."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordlore.types import Array
from wordlore.vectors import Part, Vectors
from wordlore.vectors.algebra import compute_row_norms, replace_values, safe_reciprocal, scale_rows
from wordlore.vectors.lookup import fold_word

_INT8_MAX = np.iinfo(np.int8).max


def quantize_parts(vectors: Vectors) -> list[dict[str, Any]]:
    return [{"name": name} | _quantize_part(part, vectors) for name, part in vectors.parts.items()]


def _quantize_part(part: Part, vectors: Vectors) -> dict[str, Any]:
    """Quantize `part`. A row of `values` times `scales` is its slice of the unit vector, whose norm is in `norms`."""
    matrix, columns = part.matrix, np.arange(part.dim)
    layout: dict[str, Any] = {"dim": part.dim}
    if part.is_sparse:
        # Drop unused columns and sort the rest by descending count, which makes the column deltas small.
        column_counts = np.bincount(matrix.indices, minlength=part.dim)
        columns = np.argsort(-column_counts, kind="stable")[: max(np.count_nonzero(column_counts), 1)]
        matrix = matrix[:, columns]
        matrix.sum_duplicates()
        # The delta at the start of a row wraps modulo 2**32, and so does the page's cumulative sum.
        layout = {
            "dim": len(columns),
            "indptrDeltas": _encode_deltas(matrix.indptr),
            "columnDeltas": _encode_deltas(matrix.indices),
        }
        scaled = scale_rows(matrix, _INT8_MAX * safe_reciprocal(abs(matrix).max(axis=1).toarray().ravel()))
        rounded = replace_values(scaled, np.rint(scaled.data))
    else:
        rounded = np.rint(scale_rows(matrix, _INT8_MAX * safe_reciprocal(np.abs(matrix).max(axis=1, initial=0))))
    part_norms = (compute_row_norms(matrix) * vectors.inverse_norms).astype(np.float32)
    return layout | {
        "values": (rounded.data if part.is_sparse else rounded).astype(np.int8),
        "scales": part_norms * safe_reciprocal(compute_row_norms(rounded)),
        "norms": part_norms,
        "features": None if part.features is None else _format_feature_names(part, columns.tolist(), vectors.languages),
        "predicted": None if part.predicted is None else part.predicted.astype(np.int8),
    }


def _format_feature_names(part: Part, columns: list[int], languages: Sequence[str]) -> list[str]:
    """Return the feature name of each of `columns`, followed by any translations into `languages`."""
    names = [(part.features or [])[column] for column in columns]
    for labels in (part.labels[code] for code in languages if code in part.labels):
        names = [
            f"{name} · {labels[column]}" if labels[column] else name
            for name, column in zip(names, columns, strict=True)
        ]
    return names


def encode_checksums(words: Iterable[str]) -> Array:
    """Return the sorted, delta-encoded CRC-32s of `words`, with which a page recognizes omitted words."""
    checksums = (zlib.crc32(fold_word(word).encode(errors="replace")) for word in words)
    return _encode_deltas(np.unique(np.fromiter(checksums, np.uint32)))


def _encode_deltas(numbers: Array) -> Array:
    """Return the differences between consecutive `numbers`, modulo 2**32, which compress better."""
    return np.diff(numbers.astype(np.int64), prepend=0).astype(np.uint32)
