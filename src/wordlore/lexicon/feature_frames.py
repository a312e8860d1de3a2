"""Operations on a lexicon as a Polars frame with the columns `word`, `feature` and `value`.

A value may be 0. A word that is listed without any feature has a row whose feature is null.
"""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from wordlore.lexicon.sources.base import Lexicon, normalize_word
from wordlore.vectors import Part
from wordlore.vectors.algebra import build_sparse_matrix

_KEY_COLUMNS = ("word", "feature")


def convert_to_frame(lexicon: Lexicon) -> pl.DataFrame:
    """Return a frame with a row for each word and feature of `lexicon`."""
    word_features: list[Mapping[Any, float]] = [features or {None: 0.0} for features in lexicon.values()]
    word_indices = np.repeat(np.arange(len(word_features)), list(map(len, word_features)))
    return pl.DataFrame(
        {
            "word": pl.Series(list(lexicon), dtype=pl.String).gather(word_indices),
            "feature": pl.Series(list(chain.from_iterable(word_features)), dtype=pl.String),
            "value": np.fromiter(chain.from_iterable(features.values() for features in word_features), float),
        }
    )


def list_words(frame: pl.DataFrame) -> list[str]:
    """Return the distinct words of `frame`, in order of first occurrence."""
    return frame["word"].unique(maintain_order=True).to_list()


def normalize_frame_words(frame: pl.DataFrame) -> pl.DataFrame:
    """Apply `normalize_word` to each word. If two entries collide, keep the one that was already normalized."""
    normalized = pl.col("word").replace({word: normalize_word(word) for word in list_words(frame)})
    ordered = frame.sort(normalized != pl.col("word"), maintain_order=True).with_columns(normalized)
    return ordered.unique(_KEY_COLUMNS, keep="first", maintain_order=True)


def build_sparse_part(frame: pl.DataFrame, words: list[str]) -> Part:
    """Return `frame` as a sparse part with a row for each of `words`.

    A word whose values are all 0 stores one explicit zero, which distinguishes it from a word that `frame` lacks.
    """
    features = frame["feature"].drop_nulls().unique(maintain_order=True)
    entries = frame.select(
        pl.col("word").cast(pl.Enum(words), strict=False).to_physical(),
        pl.col("feature").cast(pl.Enum(features)).to_physical(),
        "value",
    ).drop_nulls("word")
    nonzero = entries.filter(pl.col("value") != 0)
    has_entry, has_value = (np.bincount(table["word"], minlength=len(words)) > 0 for table in (entries, nonzero))
    zero_rows = np.flatnonzero(has_entry & ~has_value & (len(features) > 0))
    rows, columns, values = (
        np.append(column, padding)
        for column, padding in zip(nonzero, (zero_rows, *np.zeros((2, len(zero_rows)))), strict=True)
    )
    return Part(build_sparse_matrix(rows, columns, values, (len(words), len(features))), features.to_list())


def merge_shared_features(frames: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Move each feature to the first frame that has it, unless the frames give one word different values."""
    result: dict[str, pl.DataFrame] = {}
    for name, frame in frames.items():
        for earlier_name, earlier_frame in result.items():
            if not (is_shared := frame["feature"].is_in(earlier_frame["feature"].unique().implode())).any():
                continue
            conflicts = frame.join(earlier_frame, _KEY_COLUMNS).filter(pl.col("value") != pl.col("value_right"))
            is_moved = (is_shared & ~frame["feature"].is_in(conflicts["feature"].implode())).fill_null(False)
            result[earlier_name] = pl.concat([earlier_frame, frame.filter(is_moved)]).unique(
                _KEY_COLUMNS, keep="first", maintain_order=True
            )
            # Keep the rows with a null feature, so that this frame still lists their words.
            frame = frame.with_columns(pl.when(~is_moved).then(pl.col("feature", "value")))
        result[name] = frame
    return result
