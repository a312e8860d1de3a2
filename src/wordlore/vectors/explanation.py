"""Explanations. A cosine is a sum over columns, so it splits exactly into contributions by part and by feature."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from wordlore.errors import InvalidValueError, format_suggestions
from wordlore.naming import Call
from wordlore.results import TabularResult
from wordlore.types import Array
from wordlore.vectors.parts import Part

if TYPE_CHECKING:
    import polars as pl

    from wordlore.vectors.core import Vectors


@dataclass(frozen=True)
class PartContribution:
    """The contribution of one part to a cosine.

    Attributes:
        part: The name of the part.
        share: The contribution.
        absent: The words whose row in this part is zero.
        predicted: The words whose row in this part is an estimate.
    """

    part: str
    share: float
    absent: tuple[str, ...]
    predicted: tuple[str, ...]


@dataclass(frozen=True)
class FeatureContribution:
    """The contribution of one column to a cosine.

    Attributes:
        part: The name of the column's part.
        feature: The name of the column. An unnamed one is called `dimension 17`, counted from 0.
        share: The contribution.
        values: The stored value of each word.
        label: The name of the feature in the words' language, if the part has one.
    """

    part: str
    feature: str
    share: float
    values: tuple[float, ...]
    label: str | None = None


@dataclass(frozen=True)
class Explanation(TabularResult):
    """A cosine, split by part and by feature. A single word is compared with itself, so its contributions sum to 1.

    Attributes:
        words: The vocabulary words whose rows were used. An alias appears as the word that it stands for.
        cosine: The cosine of the words.
        parts: The contribution of each part. They sum to `cosine`.
        features: The largest contributions of columns, by descending magnitude. With `rest`, they sum to `cosine`.
        rest: The sum of the contributions that are not in `features`.
        unlisted: The number of those contributions.
        borrowed: For each word, the morphological neighbors that it was smoothed toward in training.
    """

    words: tuple[str, ...]
    cosine: float
    parts: tuple[PartContribution, ...]
    features: tuple[FeatureContribution, ...]
    rest: float
    unlisted: int
    borrowed: tuple[tuple[str, ...], ...] = ()

    def to_polars(self) -> "pl.DataFrame":
        """Convert `features` to a data frame.

        Returns:
            The columns `part`, `feature`, `label`, `share` and `value`, and `other_value` for a second word.
        """
        import polars as pl

        value_columns = ["value", "other_value"][: len(self.words)]
        schema = dict.fromkeys(["part", "feature", "label"], pl.String) | dict.fromkeys(
            ["share", *value_columns], pl.Float64
        )
        rows = [(item.part, item.feature, item.label, item.share, *item.values) for item in self.features]
        return pl.DataFrame(rows, schema, orient="row")

    def to_dict(self) -> dict[str, Any]:
        """Convert the explanation to values that `json.dumps` accepts.

        Returns:
            Every attribute by name.
        """
        return asdict(self)


def explain(vectors: "Vectors", word: str, other: str | None = None, *, top: int | None = 10) -> Explanation:
    """Implement `Vectors.explain`."""
    rows = [vectors.resolve_row(query_word) for query_word in ([word] if other is None else [word, other])]
    words = tuple(vectors.index_to_key[row] for row in rows)
    entries = {name: [_get_nonzero_entries(part, row) for row in rows] for name, part in vectors.parts.items()}
    squares = sum(np.array([values @ values for _, values in word_entries]) for word_entries in entries.values())
    norm_product = float(np.sqrt(np.asarray(squares)[[0, -1]].prod()))

    language_codes = [word.partition(":")[0] for word in words] if len(vectors.languages) > 1 else vectors.languages
    parts, features = [], []
    for name, word_entries in entries.items():
        part = vectors.parts[name]
        (left_columns, left_values), (right_columns, right_values) = word_entries[0], word_entries[-1]
        columns, left_indices, right_indices = np.intersect1d(
            left_columns, right_columns, assume_unique=True, return_indices=True
        )
        contributions = [
            FeatureContribution(
                name,
                _get_feature_name(part, column),
                left * right / norm_product,
                (left, right)[: len(rows)],
                _get_label(part, column, language_codes),
            )
            for column, left, right in zip(
                columns.tolist(), left_values[left_indices].tolist(), right_values[right_indices].tolist(), strict=True
            )
        ]
        absent = tuple(
            word for word, (nonzero_columns, _) in zip(words, word_entries, strict=True) if not len(nonzero_columns)
        )
        predicted = tuple(
            word for word, row in zip(words, rows, strict=True) if part.predicted is not None and part.predicted[row]
        )
        parts.append(PartContribution(name, _sum_contributions(contributions), absent, predicted))
        features += contributions
    features.sort(key=lambda feature: -abs(feature.share))
    top_features = features[:top]
    other_features = features[len(top_features) :]
    neighbors = tuple(
        vectors.morphological_neighbors.get_neighbors(word) if vectors.morphological_neighbors else () for word in words
    )
    cosine = min(_sum_contributions(features), 1.0)
    return Explanation(
        words,
        cosine,
        tuple(parts),
        tuple(top_features),
        _sum_contributions(other_features),
        len(other_features),
        neighbors,
    )


def list_words_with_feature(vectors: "Vectors", feature: str) -> list[tuple[str, float]]:
    """Implement `Vectors.words_with`."""
    named_parts = [(part, part.features) for part in vectors.parts.values() if part.features is not None]
    if not named_parts:
        raise InvalidValueError(
            f"These vectors have no named features. Those from {Call('build_lexicon')} do.", parameter="feature"
        )
    all_names = [name for _, names in named_parts for name in names]
    name = (
        feature
        if feature in all_names
        else next((candidate for candidate in all_names if candidate.casefold() == feature.casefold()), "")
    )
    if not name:
        hint = format_suggestions(feature, all_names) or f" {Call('Vectors.explain')} lists the features of a word."
        raise InvalidValueError(f"There is no feature {feature!r}.{hint}", parameter="feature")
    values = np.zeros(len(vectors), np.float32)
    for part, names in named_parts:
        if name in names:
            column = part.matrix[:, [names.index(name)]]
            values += (column.toarray() if part.is_sparse else column)[:, 0]
    rows = np.flatnonzero(values)
    return [(vectors.index_to_key[row], float(values[row])) for row in rows[np.argsort(-values[rows], kind="stable")]]


def _get_nonzero_entries(part: Part, row: int) -> tuple[Array, Array]:
    """Return the columns in which `row` of `part` is nonzero, and their values as float64."""
    if part.is_sparse:
        stored = part.matrix[[row]]
        stored.sum_duplicates()
        columns, values = stored.indices, stored.data
    else:
        columns, values = np.arange(part.dim), part.matrix[row]
    return columns[values != 0], values[values != 0].astype(np.float64)


def _get_label(part: Part, column: int, language_codes: Sequence[str]) -> str | None:
    names = (part.labels[code][column] for code in language_codes if code in part.labels)
    return " / ".join(dict.fromkeys(filter(None, names))) or None


def _get_feature_name(part: Part, column: int) -> str:
    return f"dimension {column}" if part.features is None else part.features[column]


def _sum_contributions(features: list[FeatureContribution]) -> float:
    return float(sum(feature.share for feature in features))
