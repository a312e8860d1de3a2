"""`fuse`: the paper's concatenation, and a weighted one whose cosine is a weighted mean of the inputs' cosines."""

import logging
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.errors import InvalidTypeError, InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.fusion.inputs import FusionInput
from wordlore.fusion.languages import UNKNOWN_PART, assign_languages, merge_multilingual_inputs
from wordlore.naming import Param
from wordlore.validation import PositiveInt, validate_parameters
from wordlore.vectors import Array, Part, Vectors
from wordlore.vectors.algebra import build_sparse_matrix
from wordlore.vectors.dense import reduce_to_dense

_log = logging.getLogger(__name__)

# Most cosines of sparse vectors are near 0, so they need a higher weight. See benchmarks/tune_lexicons.py.
SPARSE_WEIGHT = 6.0
_MIN_COMMON_WORDS_PER_COLUMN, _RANK_SCALE = 50, 3000
_MAX_CONCURRENT_INPUTS = 2


@validate_parameters
def fuse(
    *vectors: VectorsLike | Sequence[VectorsLike] | Mapping[str, VectorsLike],
    method: Literal["weighted", "plain"] = "weighted",
    weights: Sequence[float] | None = None,
    dense: PositiveInt | None = None,
    language: str | Sequence[str] = (),
    progress: ProgressCallback = ignore_progress,
) -> Vectors:
    """Concatenate sets of vectors over the union of their vocabularies.

    Args:
        *vectors: Two or more vectors or paths, or one list of them, or one mapping from names to them.
        method: "weighted" normalizes each input's rows, matches variants, and predicts missing rows. "plain"
            concatenates the rows unchanged, with zeros for a missing word.
        weights: The weight of each input in the cosine. By default, a sparse input has six times the weight of all
            dense ones together. With "plain", they multiply the squared norms, and default to 1.
        dense: The number of columns to reduce the result to, or None to keep the parts.
        language: The language code of each input that doesn't specify one, in order. Inputs in several languages get
            language prefixes, and their lexicons are merged.
        progress: A callback that receives progress reports.

    Returns:
        The fused vectors.

    Raises:
        InvalidValueError: If there are fewer than two inputs, one is empty, `weights` or `language` doesn't match the
            inputs, or `dense` exceeds the number of words or of columns.
        WordloreError: If a file can't be read.
    """
    named_inputs = _name_inputs(vectors)
    _validate_arguments(len(named_inputs), weights)
    loaded = {name: as_vectors(item, progress=progress) for name, item in named_inputs}
    loaded = assign_languages(loaded, [language] if isinstance(language, str) else language)
    languages = list(dict.fromkeys(code for item in loaded.values() for code in item.languages))
    if len(languages) > 1:
        loaded = merge_multilingual_inputs(loaded)
    if weights is not None and len(weights) != len(loaded):
        raise InvalidValueError(
            f"{Param('weights')} must have one number for each of {', '.join(loaded)}, got {len(weights)}.",
            parameter="weights",
        )
    weighted = method == "weighted"
    if weights is None:
        # Corpora are correlated, so two of them should not have twice the weight of one.
        dense_weight = 1 / max(sum(not item.is_sparse for item in loaded.values()), 1)
        weights = [(SPARSE_WEIGHT if item.is_sparse else dense_weight) if weighted else 1.0 for item in loaded.values()]
    input_weights = [float(weight / (sum(weights) if weighted else 1)) for weight in weights]

    words = list(dict.fromkeys(chain.from_iterable(loaded.values())))
    if empty := [name for name, item in loaded.items() if not len(item)]:
        raise InvalidValueError(f"{empty[0]} has no words. Omit it.", parameter="vectors")
    inputs = [FusionInput(name, item, words, weighted=weighted) for name, item in loaded.items()]
    for source in inputs:
        if len(inputs) > 1 and not any(
            (source.covered & other.covered).any() for other in inputs if other is not source
        ):
            _log.warning("%s shares no word with the other inputs, so their similarities will be 0.", source.name)
    any_sparse = any(item.is_sparse for item in loaded.values())
    if weighted:
        _predict_missing_rows(inputs, not any_sparse, progress)
    parts = _build_parts(inputs, input_weights)
    if weighted and any_sparse:
        parts |= _build_residual_part(inputs, input_weights, words, parts)
    if dense is not None:
        parts = {"fused": _reduce_parts(parts, inputs, dense, weighted, progress)}

    rows = dict(zip(words, range(len(words)), strict=True))
    aliases = {
        alias: word for source in inputs[::-1] for alias, word in source.vectors.aliases.items() if alias not in rows
    }
    return Vectors(
        words,
        parts,
        counts=_merge_counts(inputs, rows),
        aliases=aliases,
        prefixes={prefix: word for source in inputs[::-1] for prefix, word in source.vectors.prefixes.items()},
        languages=languages,
        morphological_neighbors=next(
            (source.vectors.morphological_neighbors for source in inputs if source.vectors.morphological_neighbors),
            None,
        ),
        tokenizer=next((source.vectors.tokenizer for source in inputs if source.vectors.tokenizer), None),
        sources=[entry for item in loaded.values() for entry in item.sources],
        record={
            "made_by": "fuse",
            "options": {"method": method, "weights": input_weights, "dense": dense},
            "sides": [
                source.summarize_coverage() | {"weight": weight}
                for source, weight in zip(inputs, input_weights, strict=True)
            ],
        },
        key_to_index=rows,
    )


def _name_inputs(arguments: Sequence[Any]) -> list[tuple[str, VectorsLike]]:
    """Return each input with a unique name: its key in a mapping, the stem of its file, or `side1`, `side2`, ..."""
    if len(arguments) == 1 and isinstance(arguments[0], Mapping):
        named = [(str(name), item) for name, item in arguments[0].items()]
    else:
        items = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list | tuple) else arguments
        named = [
            (Path(item).stem.partition(".")[0] if isinstance(item, str | os.PathLike) else f"side{position}", item)
            for position, item in enumerate(items, 1)
        ]
    for _, item in named:
        if not isinstance(item, Vectors | str | os.PathLike):
            raise InvalidTypeError(f"fuse takes Vectors and paths, got {type(item).__name__}.", parameter="vectors")
    has_duplicates = len({name for name, _ in named}) < len(named)
    return [(f"{name}{position}" if has_duplicates else name, item) for position, (name, item) in enumerate(named, 1)]


def _validate_arguments(input_count: int, weights: Sequence[float] | None) -> None:
    if input_count < 2:
        raise InvalidValueError(f"Fusing needs two or more sets of vectors, got {input_count}.", parameter="vectors")
    if weights is not None and not (min(weights, default=0) >= 0 and 0 < sum(weights) < math.inf):
        raise InvalidValueError(
            f"{Param('weights')} must be finite and not negative, with at least one above 0.", parameter="weights"
        )


def _predict_missing_rows(inputs: list[FusionInput], all_dense: bool, progress: ProgressCallback) -> None:
    def predict_input(source: FusionInput, check_cancelled: Callable[[], None]) -> None:
        # The input with the most words in common predicts best, so it is used first.
        for other in sorted(inputs, key=lambda other: -np.count_nonzero(other.covered & source.covered)):
            source.predict_from(other, all_dense=all_dense, check_cancelled=check_cancelled)

    with ExitStack() as stack:
        if all_dense:
            # The regression between dense inputs uses BLAS threads.
            results: Iterator[None] = map(predict_input, inputs, repeat(lambda: None))
        else:
            # Concurrent inputs overlap each other's serial steps.
            pool = stack.enter_context(open_matmul_pool(_MAX_CONCURRENT_INPUTS))
            results = pool.map(lambda source: predict_input(source, pool.raise_if_stopped), inputs)
        for completed, source in enumerate(inputs):
            progress(Progress("Predicting", completed, len(inputs), source.name))
            next(results)
    progress(Progress("Predicting", len(inputs), len(inputs)))


def _build_parts(inputs: list[FusionInput], input_weights: list[float]) -> dict[str, Part]:
    """Return the weighted parts of all `inputs`. A part name that occurs twice is qualified by its input's name."""
    name_counts = Counter(name for source in inputs for name in source.vectors.parts)
    parts: dict[str, Part] = {}
    for source, weight in zip(inputs, input_weights, strict=True):
        for name, part in source.build_parts(weight).items():
            qualified_name = source.name if len(source.vectors.parts) == 1 else f"{source.name}.{name}"
            parts[_make_unique_name(name if name_counts[name] == 1 else qualified_name, parts)] = part
    return parts


def _make_unique_name(name: str, parts: Mapping[str, Part]) -> str:
    return _make_unique_name(name + "+", parts) if name in parts else name


def _build_residual_part(
    inputs: list[FusionInput], input_weights: list[float], words: list[str], parts: dict[str, Part]
) -> dict[str, Part]:
    """Return a part with a separate column for each word whose estimated row has less than unit norm.

    The column adds to no dot product, and restores the unit norm. Without it, the word's cosines would be too high, and
    it would appear too often among nearest neighbors.
    """
    residuals = np.asarray(sum(weight * source.residuals for source, weight in zip(inputs, input_weights, strict=True)))
    rows = np.flatnonzero(residuals * np.any([source.covered for source in inputs], axis=0))
    if not len(rows):
        return {}
    matrix = build_sparse_matrix(rows, range(len(rows)), np.sqrt(residuals[rows]), (len(words), len(rows)))
    return {_make_unique_name(UNKNOWN_PART, parts): Part(matrix, [f"Unknown.{words[row]}" for row in rows.tolist()])}


def _reduce_parts(
    parts: dict[str, Part], inputs: list[FusionInput], rank: int, weighted: bool, progress: ProgressCallback
) -> Part:
    """Return `parts` as `rank` dense columns: fitted if large sparse parts are weighted, or else UΣ of the SVD."""
    masks = [part.predicted for part in parts.values() if part.predicted is not None]
    predicted = np.any(masks, axis=0) if masks else None
    if not weighted:
        return Part(reduce_to_dense(parts, rank, progress=progress), predicted=predicted)
    # Inputs list frequent words first, and the more inputs have a word, the less of its row is estimated.
    fit_weights = np.asarray(
        sum(source.covered / np.sqrt(1 + np.maximum(source.rows, 0) / _RANK_SCALE) for source in inputs)
    )
    is_common = np.all([source.covered for source in inputs], axis=0)
    svd_weights = is_common if is_common.sum() >= _MIN_COMMON_WORDS_PER_COLUMN * rank else None
    rows = reduce_to_dense(parts, rank, fit_weights=fit_weights, svd_weights=svd_weights, progress=progress)
    return Part(rows, predicted=predicted)


def _merge_counts(inputs: list[FusionInput], rows: Mapping[str, int]) -> Array | None:
    """Return the counts of the first input of each language that has counts. Other words get 0."""
    counted_inputs = {
        source.vectors.languages: source.vectors for source in inputs[::-1] if source.vectors.counts is not None
    }
    counts = np.zeros(len(rows), np.int64)
    for vectors in counted_inputs.values():
        counts[[rows[word] for word in vectors]] = np.asarray(vectors.counts)
    return counts if counted_inputs else None
