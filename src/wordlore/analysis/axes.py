"""`axis`: projection onto the direction between the means of two word sets (Kozlowski, Taddy and Evans 2019)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordlore._io.files import StrPath
from wordlore.analysis.row_results import RowResult
from wordlore.analysis.word_columns import WordColumns, resolve_output_words, round_significant
from wordlore.analysis.word_sets import WordSetLike, compute_word_cosines, parse_word_set, resolve_word_set
from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Param
from wordlore.types import Array
from wordlore.validation import PositiveInt, validate_parameters
from wordlore.vectors import Vectors
from wordlore.vectors.algebra import normalize_rows


class Poles:
    """The two ends of an axis. `low` and `high` are the pole words that have vectors, and `missing` are the rest."""

    def __init__(self, vectors: Vectors, low: Sequence[str], high: Sequence[str]) -> None:
        self._vectors = vectors
        self.low, missing_low = resolve_word_set(vectors, low, "low")
        self.high, missing_high = resolve_word_set(vectors, high, "high")
        self.missing = missing_low + missing_high
        if overlap := [word for word in self.low if word in self.high]:
            raise InvalidValueError(
                f"{overlap[0]!r} is in both poles. Remove it from {Param('low')} or {Param('high')}.", parameter="high"
            )

    def compute_direction(self) -> Array:
        """Return the unit vector from the mean of the low words to the mean of the high words."""
        low, high = (normalize_rows(self._vectors[words]).mean(axis=0) for words in (self.low, self.high))
        return np.asarray((high - low) / max(np.linalg.norm(high - low), 1e-12))

    def check_pair_order(self) -> Array | None:
        """Return a mask of the (low, high) pairs that the axis of the remaining pole words orders correctly.

        Return None if a pole has only one word.
        """
        low_count, high_count = len(self.low), len(self.high)
        if min(low_count, high_count) < 2:
            return None
        cosines = compute_word_cosines(self._vectors, self.low + self.high, self.low + self.high)
        low_sums = cosines[:, :low_count].sum(axis=1)
        high_sums = cosines[:, low_count:].sum(axis=1)
        cross = cosines[:low_count, low_count:]
        # The high word's cosine minus the low word's, averaged over each pole without the pair. A self-cosine is 1.
        high_margin = (high_sums[low_count:] - 1 - (high_sums[:low_count, None] - cross)) / (high_count - 1)
        low_margin = (low_sums[low_count:] - cross - (low_sums[:low_count, None] - 1)) / (low_count - 1)
        return np.asarray(high_margin > low_margin)


@dataclass(frozen=True, eq=False)
class Axis(RowResult):
    """The result of `axis`. Its table has the input's columns, followed by `position`.

    Attributes:
        low: The words of the negative pole that have a vector.
        high: The words of the positive pole that have a vector.
        agreement: The fraction of pairs of a low and a high word that the remaining pole words order correctly. It is
            about 0.5 for unrelated words, and None if a pole has only one word.
        misordered: The pole words that are in the wrong order in most of their pairs.
        missing: The pole words and requested words that have no vector.
        positions: The cosine of each of `words` with the axis, or NaN for a word without a vector.
    """

    low: list[str]
    high: list[str]
    agreement: float | None
    misordered: list[str]
    missing: list[str]
    positions: Array
    _columns: WordColumns

    @property
    def words(self) -> list[str]:
        """The words that were projected, in the order of `positions`."""
        return self._columns.all_words

    def _select_extremes(self, top: int) -> list[tuple[str, float]]:
        """Return the `top` highest and the `top` lowest words other than pole words, in descending order."""
        words, poles = self.words, {*self.low, *self.high}
        order = np.argsort(-self.positions, kind="stable")[: np.count_nonzero(~np.isnan(self.positions))].tolist()
        order = [row for row in order if words[row] not in poles]
        return [(words[row], float(self.positions[row])) for row in order[:top] + order[max(top, len(order) - top) :]]

    @validate_parameters
    def to_dict(self, top: PositiveInt | None = None) -> dict[str, Any]:
        """Convert the result to values that `json.dumps` accepts.

        Args:
            top: Include only this many words from each end of the axis, in descending order.

        Returns:
            The poles, their agreement, and under "words" each word with its position.
        """
        pairs = zip(self.words, self.positions.tolist(), strict=True) if top is None else self._select_extremes(top)
        summary = {name: getattr(self, name) for name in ("low", "high", "agreement", "misordered", "missing")}
        return summary | {"words": [{"word": word, "position": round_significant([value])[0]} for word, value in pairs]}

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        return self._columns.build_table({"position": round_significant(self.positions.tolist())})


@validate_parameters
def axis(
    vectors: VectorsLike,
    low: WordSetLike,
    high: WordSetLike,
    words: StrPath | Iterable[str] | None = None,
    *,
    column: str | Sequence[str] = (),
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Axis:
    """Project words onto the axis between two poles.

    Args:
        vectors: The vectors, or the path of their file.
        low: The negative pole: a list of words, a string of comma-separated words, or the path of a word list.
        high: The positive pole, in the same forms.
        words: The words to project, or the path of a list or table of them. Default: the whole vocabulary.
        column: The name or number of the column of the file `words`, or several of them.
        header: Whether the file `words` has a header row. Default: detected.
        encoding: The encoding of the word lists.

    Returns:
        The position of each word, and the agreement of the pole words.

    Raises:
        InvalidValueError: If a pole has no word with a vector, or a word is in both poles.
        WordloreError: If a file can't be read.
    """
    pole_words = parse_word_set(low, encoding), parse_word_set(high, encoding)
    columns = None if words is None else WordColumns.from_input(words, column, header, encoding)
    vectors = as_vectors(vectors)
    poles = Poles(vectors, *pole_words)
    query_terms = [(word, sign / len(pole)) for pole, sign in ((poles.high, 1), (poles.low, -1)) for word in pole]
    columns, rows, missing = resolve_output_words(vectors, columns)
    positions = np.where(rows >= 0, vectors.most_similar(query_terms, topn=None)[rows], np.nan)
    agreement, misordered = None, []
    if (is_ordered := poles.check_pair_order()) is not None:
        agreement, fractions = float(is_ordered.mean()), np.append(is_ordered.mean(axis=1), is_ordered.mean(axis=0))
        misordered = [word for word, fraction in zip(poles.low + poles.high, fractions, strict=True) if fraction < 0.5]
    return Axis(poles.low, poles.high, agreement, misordered, poles.missing + missing, positions, columns)
