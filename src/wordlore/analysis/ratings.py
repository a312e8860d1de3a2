"""`predict`: regression from word vectors to ratings, for words that have none."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from wordlore._io.files import StrPath
from wordlore._io.tables import Column, Schema, read_table
from wordlore._io.tables.schema import WORD_COLUMN_PATTERNS
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.analysis.regression import FOLD_COUNT, KernelRidge
from wordlore.analysis.row_results import RowResult
from wordlore.analysis.word_columns import WordColumns, resolve_output_words, round_significant
from wordlore.analysis.word_sets import report_missing_words
from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.types import Array
from wordlore.validation import validate_parameters

_log = logging.getLogger(__name__)

_RATINGS_SCHEMA = Schema(
    "ratings",
    (
        Column("word", name_patterns=WORD_COLUMN_PATTERNS, parameter="word_column", nullable=True),
        Column(
            "rating",
            "number",
            name_patterns=("(mean)?(rating|score|value)|mean",),
            parameter="rating_column",
            nullable=True,
        ),
    ),
)
_FEATURE_COUNT = 10


@runtime_checkable
class RatingsMapping(Protocol):
    """Ratings by word, such as a dictionary or a pandas series."""

    def keys(self) -> Iterable[str]: ...

    def __getitem__(self, word: str, /) -> float: ...


@dataclass(frozen=True, eq=False)
class Prediction(RowResult):
    """The result of `predict`. Its table has the input's columns, followed by `predicted` and `rated`.

    Attributes:
        predicted: The prediction for each of `words`, or NaN for a word without a vector. A rated word is predicted by
            the cross-validation fold that excluded it.
        rated: The input rating of each of `words`, or NaN.
        r: The Pearson correlation between the cross-validated predictions and the ratings.
        error: The root mean square error of the cross-validated predictions.
        learned_from: The number of rated words that have a vector.
        features: The named features with the largest positive weights, then those with the largest negative weights.
        missing: The requested words that have no vector.
    """

    predicted: Array
    rated: Array
    r: float
    error: float
    learned_from: int
    features: list[tuple[str, float]]
    missing: list[str]
    _columns: WordColumns

    @property
    def words(self) -> list[str]:
        """The words that were predicted, in the order of `predicted`."""
        return self._columns.all_words

    def to_dict(self) -> dict[str, Any]:
        """Convert the summary of the model to values that `json.dumps` accepts.

        Returns:
            `r`, `error`, `learned_from`, `missing` and `features`. The predictions are in `to_polars`.
        """
        features = [{"feature": name, "weight": weight} for name, weight in self.features]
        summary = {name: getattr(self, name) for name in ("r", "error", "learned_from", "missing")}
        return summary | {"features": features}

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        return self._columns.build_table(
            {"predicted": round_significant(self.predicted.tolist()), "rated": self.rated.tolist()}
        )


@validate_parameters
def predict(
    vectors: VectorsLike,
    ratings: StrPath | RatingsMapping,
    words: StrPath | Iterable[str] | None = None,
    *,
    rating_column: str | None = None,
    word_column: str | None = None,
    column: str | Sequence[str] = (),
    header: bool | None = None,
    encoding: str = "utf-8",
    progress: ProgressCallback = ignore_progress,
) -> Prediction:
    """Fit a kernel ridge regression to rated words, and predict the ratings of other words.

    Args:
        vectors: The vectors, or the path of their file.
        ratings: A mapping from words to ratings, or the path of a table of them.
        words: The words to predict, or the path of a list or table of them. Default: the whole vocabulary.
        rating_column: The name or number of the column of the file `ratings` with the ratings.
        word_column: The name or number of the column of the file `ratings` with the words.
        column: The name or number of the column of the file `words`, or several of them.
        header: Whether the file `words` has a header row. If `words` is not a file, this applies to `ratings`.
        encoding: The encoding of both tables.
        progress: A callback that receives a `Progress`.

    Returns:
        The predictions, and their cross-validated accuracy.

    Raises:
        InvalidValueError: If fewer than 10 rated words have a vector, or their ratings are all equal.
        WordloreError: If a file can't be read.
    """
    if isinstance(ratings, str | os.PathLike):
        column_choices = {"word": word_column, "rating": rating_column}
        has_header = None if isinstance(words, str | os.PathLike) else header
        frame = read_table(
            ratings, _RATINGS_SCHEMA, columns=column_choices, header=has_header, encoding=encoding
        ).frame.drop_nulls()
        rated_words, values = frame["word"].to_list(), frame["rating"].to_numpy()
    else:
        rated_words, values = list(ratings.keys()), np.array([ratings[word] for word in ratings.keys()], float)  # noqa: SIM118
    columns = None if words is None else WordColumns.from_input(words, column, header, encoding)
    vectors = as_vectors(vectors, progress=progress)
    matches = vectors.lookup(rated_words)
    report_missing_words(matches, "rated words")
    is_usable = matches.covered & np.isfinite(values)
    # Spellings of the same row are averaged, or their rating would leak between the folds.
    rows, inverse = np.unique(matches.rows[is_usable], return_inverse=True)
    targets = np.bincount(inverse, values[is_usable]) / np.bincount(inverse)
    if len(rows) < FOLD_COUNT or not np.ptp(targets):
        raise InvalidValueError(
            f"{len(rows):,} rated words have a vector. The regression needs {FOLD_COUNT} or more, "
            "whose ratings are not all equal.",
            parameter="ratings",
        )
    model = KernelRidge(vectors, rows, targets, progress)
    columns, requested_rows, missing = resolve_output_words(vectors, columns)
    # The extra entry is the value for row -1.
    predictions = np.full(len(vectors) + 1, np.nan)
    unrated = np.setdiff1d(requested_rows[requested_rows >= 0], rows)
    predictions[unrated], predictions[rows] = model.predict(unrated), model.cv_predictions
    predictions = predictions.clip(targets.min(), targets.max())
    rating_by_word = dict(zip(rated_words, values.tolist(), strict=True))
    rating_by_row = dict(zip(rows.tolist(), targets.tolist(), strict=True))
    rated = [
        rating_by_word.get(word, rating_by_row.get(row, np.nan))
        for word, row in zip(columns.all_words, requested_rows.tolist(), strict=True)
    ]
    r = float(np.corrcoef(predictions[rows], targets)[0, 1]) if np.ptp(predictions[rows]) else 0.0
    error = float(np.sqrt(np.mean((predictions[rows] - targets) ** 2)))
    if r < 2 / np.sqrt(len(rows)):
        _log.warning("These vectors predict the ratings no better than chance.")
    return Prediction(
        predictions[requested_rows],
        np.array(rated),
        r,
        error,
        len(rows),
        model.select_top_features(_FEATURE_COUNT),
        missing,
        columns,
    )
