"""A PyTorch `nn.Embedding` whose rows follow the caller's vocabulary."""

import logging
from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wordlore.errors import InvalidTypeError, InvalidValueError, format_word_list, import_optional
from wordlore.formats import VectorsLike, as_vectors
from wordlore.formats.export import Export
from wordlore.integrations.densify import gather_dense_rows
from wordlore.validation import Seed, validate_parameters

if TYPE_CHECKING:
    import torch

_log = logging.getLogger(__name__)


class TorchEmbedding(NamedTuple):
    """The result of `to_torch`.

    Attributes:
        embedding: The layer.
        ids: The row of each token in the layer.
        missing: The tokens that have no vector.
    """

    embedding: "torch.nn.Embedding"
    ids: dict[str, int]
    missing: list[str]


@validate_parameters
def to_torch(
    vectors: VectorsLike,
    vocabulary: Iterable[str] | Mapping[str, int] | None = None,
    *,
    padding: str | None = "<pad>",
    unknown: str | None = "<unk>",
    freeze: bool = True,
    seed: Seed = 0,
) -> TorchEmbedding:
    """Copy vectors to a PyTorch embedding layer.

    A token without a vector starts at the row of `unknown`. Noise is added if the layer is trainable or `unknown` is
    None.

    Args:
        vectors: The vectors, or the path of their file.
        vocabulary: A list of tokens, or a mapping from token to id. The ids are preserved. By default, all words.
        padding: The token whose row is zero, or None. It is appended if `vocabulary` doesn't have it.
        unknown: The token for unknown words, or None. It is appended if `vocabulary` doesn't have it. Its row is its
            vector, or else the mean of all rows.
        freeze: Whether the layer is excluded from training.
        seed: The seed of the noise.

    Returns:
        The layer, the id of each token, and the tokens that have no vector.

    Raises:
        InvalidTypeError: If `vocabulary` is a set, or its tokens are not strings.
        InvalidValueError: If `vocabulary` has duplicates or no token with a vector, or sparse rows would expand to more
            than 1 GB.
        WordloreError: If PyTorch is not installed.
    """
    torch = import_optional("torch", "torch")
    vectors = as_vectors(vectors)
    ids = (
        dict(zip(Export.from_vectors(vectors).words, count())) if vocabulary is None else _parse_vocabulary(vocabulary)
    )
    size = max(ids.values(), default=-1) + 1
    for special in (padding, unknown):
        if special is not None and special not in ids:
            ids[special], size = size, size + 1
    tokens, token_ids = list(ids), np.fromiter(ids.values(), np.intp, len(ids))
    padding_id, unknown_id = (None if special is None else ids[special] for special in (padding, unknown))
    rows = np.where(token_ids == padding_id, -1, vectors.find_rows(tokens))
    if not ((rows >= 0) & (token_ids != unknown_id)).any():
        raise InvalidValueError(
            "No token of vocabulary has a vector. Check that they are words, not ids.", parameter="vocabulary"
        )
    rows_by_id = np.full(size, -1)
    rows_by_id[token_ids] = rows
    weights = gather_dense_rows(vectors, rows_by_id.clip(0))
    weights[rows_by_id < 0] = 0
    missing_indices = np.flatnonzero((rows < 0) & (token_ids != padding_id) & (token_ids != unknown_id))
    missing, missing_ids = [tokens[index] for index in missing_indices], token_ids[missing_indices]
    adds_noise = missing and (not freeze or unknown is None)
    std = weights[rows_by_id >= 0].std(axis=0) if adds_noise else 0
    if unknown_id is not None and rows_by_id[unknown_id] >= 0:
        weights[missing_ids] = weights[unknown_id]
    else:
        mean = np.full(size, 1 / np.count_nonzero(rows >= 0), np.float32) @ weights
        weights[missing_ids if unknown_id is None else [*missing_ids, unknown_id]] = mean
    if missing:
        _log.warning("%d of %d tokens have no vector: %s", len(missing), len(ids), format_word_list(missing))
    if adds_noise:
        weights[missing_ids] += std * np.random.default_rng(seed).standard_normal(
            weights[missing_ids].shape, np.float32
        )
    layer = torch.nn.Embedding.from_pretrained(torch.from_numpy(weights), freeze=freeze, padding_idx=padding_id)
    return TorchEmbedding(layer, ids, missing)


def _parse_vocabulary(vocabulary: Iterable[str] | Mapping[str, int]) -> dict[str, int]:
    if isinstance(vocabulary, str | set | frozenset):
        raise InvalidTypeError(
            "vocabulary must be ordered. Pass a list of tokens, or a mapping from token to id.", parameter="vocabulary"
        )
    tokens = list(vocabulary)
    token_ids = list(vocabulary.values()) if isinstance(vocabulary, Mapping) else range(len(tokens))
    if not all(isinstance(token, str) for token in tokens):
        raise InvalidTypeError(
            "The tokens of vocabulary must be strings. A mapping goes from token to id.", parameter="vocabulary"
        )
    ids = dict(zip(tokens, map(int, token_ids), strict=True))
    if len(set(ids.values())) < len(tokens) or min(token_ids, default=0) < 0:
        raise InvalidValueError(
            "Each token of vocabulary must occur once, with a unique id of at least 0. "
            "For a mapping of counts, pass list(mapping).",
            parameter="vocabulary",
        )
    return ids
