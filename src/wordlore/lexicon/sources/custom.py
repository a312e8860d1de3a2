"""Reads a custom lexicon in any language, preserving the case of its words.

A table has `word feature...` lines, the long format (a row for each word and feature), or the wide format (a column for
each feature).
"""

import logging
import re
from collections import Counter

import numpy as np
import polars as pl

from wordlore._io.files import StrPath, get_format_suffix, open_text
from wordlore._io.tables import Column, Schema, is_binary_table, normalize_label, read_table
from wordlore._io.tables.cells import MISSING_VALUES
from wordlore._io.tables.header import is_header_row
from wordlore._io.tables.schema import WORD_COLUMN_PATTERNS
from wordlore._io.tables.typed_table import Table
from wordlore.errors import InvalidValueError, WordloreError, format_word_list
from wordlore.lexicon.feature_frames import convert_to_frame, list_words
from wordlore.lexicon.lexicon_options import FileLayout
from wordlore.lexicon.sources import liwc, released, sentiws, treebank
from wordlore.lexicon.sources.base import get_lexicon_name
from wordlore.naming import Param
from wordlore.types import Array

_log = logging.getLogger(__name__)

_FEATURE_COLUMN_PATTERN = (
    "(feature|label|tag)s?|categor(y|ies)|attribute|property|emotion|class"
    "|merkmal|kategorie|trait|catégorie|rasgo|categoría|признак"
)
_WEIGHT_COLUMN_PATTERN = "weight|value|score|association|intensity|strength|gewicht|poids|peso"
_LEXICON_SCHEMA = Schema(
    "words",
    (
        Column("word", name_patterns=WORD_COLUMN_PATTERNS, position=0),
        Column("feature", "word", (_FEATURE_COLUMN_PATTERN,), "feature_column", optional=True, position=0),
        Column("weight", "number", (_WEIGHT_COLUMN_PATTERN,), "weight_column", optional=True, position=0),
    ),
    reads_extra_columns=True,
    ragged=True,
    symbol_values={"x": 1, "✓": 1, "yes": 1, "true": 1, "no": 0, "false": 0},
)
# The sum of a thousand squared weights must fit in a float32.
_MAX_WEIGHT = 1e17
_KEY_COLUMNS = ("word", "feature")


def read_custom_lexicon(path: StrPath, encoding: str = "utf-8", layout: FileLayout | None = None) -> pl.DataFrame:
    """Detect the format of `path`, and return its entries as a frame of `word`, `feature` and `value`."""
    if get_format_suffix(path) in treebank.EXTENSIONS:
        return convert_to_frame(treebank.read_treebank(path, encoding))
    layout = layout or FileLayout()
    if not is_binary_table(path):
        with open_text(path, encoding) as text:
            first_line = next(filter(None, map(str.strip, text)), "")
        if first_line == "%":
            return convert_to_frame(liwc.read_liwc(path, encoding))
        if re.fullmatch(sentiws.LINE_PATTERN, first_line):
            return _average_duplicates(sentiws.read_sentiws(path, encoding, *layout.feature_names[:1]), path)
        if released.is_released_format(path, encoding):
            return convert_to_frame(released.read_released_file(path, encoding))
    selected_columns = {"word": layout.column, "feature": layout.feature_column, "weight": layout.weight_column}
    table = read_table(path, _LEXICON_SCHEMA, columns=selected_columns, header=layout.header, encoding=encoding)
    words = _normalize_nfc(table.get_column(table.layout.column_indices["word"]))
    table.reject_rows(words == "", "the word is missing")
    entries = _extract_entries(table, words, layout)
    if not (entries["value"] != 0).any():
        raise WordloreError(f"{path} has no nonzero feature. Write a word and its features on each line.")
    table.reject_rows(
        _build_row_mask(table, entries.filter(pl.col("value").abs() > _MAX_WEIGHT)), "a weight exceeds 1e17"
    )
    return entries.select(word=words.gather(entries["row"]), feature="feature", value="value")


def _extract_entries(table: Table, words: pl.Series, file_layout: FileLayout) -> pl.DataFrame:
    """Return the `row`, `feature` and `value` of each entry, in the format that the table's columns imply."""
    layout = table.layout
    word_index, feature_index, weight_index = map(layout.column_indices.get, ("word", "feature", "weight"))
    other_indices = sorted({*layout.extra_columns, *layout.column_indices.values()} - {word_index})
    numeric_indices = sorted(set(other_indices) & set(layout.numeric_columns))
    text_indices = sorted(set(other_indices) - set(layout.numeric_columns))
    if feature_index is None and not layout.column_names and not numeric_indices:
        return _parse_long_format(table, words, _extract_headerless_features(table, file_layout), None)
    if len(text_indices) == len(numeric_indices) == 1:
        is_long_header = (
            feature_index is not None
            or weight_index is not None
            or not is_header_row(layout.column_names, _LEXICON_SCHEMA, {})
        )
        # `word,pos,valence` has a column for each feature, unless its words repeat.
        is_feature_and_weight = (
            (is_long_header or words.n_unique() < len(words)) if layout.column_names else text_indices < numeric_indices
        )
        if is_feature_and_weight:
            feature_index, weight_index = text_indices[0], numeric_indices[0]
    # A last column with a plural name holds lists of features, which may continue in the following cells.
    feature_column_name = (
        layout.column_names[feature_index].casefold()
        if layout.column_names and feature_index == layout.column_count - 1
        else ""
    )
    has_lists = feature_column_name.endswith("s")
    if not has_lists:
        table.reject_rows(
            table.cells.list.len() > layout.column_count, f"there are more cells than the {layout.column_count} columns"
        )
    if feature_index is None and not layout.column_names and text_indices:
        table.reject_rows(
            np.full(len(table), text_indices[0] < numeric_indices[-1]), "columns of text and numbers need a header"
        )
        _log.warning(
            "%s: skipped unnamed text columns: %s.", layout.name, ", ".join(map(layout.describe_column, text_indices))
        )
    if feature_index is None or (weight_index is None and numeric_indices and not file_layout.feature_column):
        return _parse_wide_format(table, words, other_indices if layout.column_names else numeric_indices, file_layout)
    unused = [layout.describe_column(index) for index in other_indices if index not in (feature_index, weight_index)]
    if unused:
        _log.warning("%s: skipped columns other than word, feature and weight: %s.", layout.name, ", ".join(unused))
    if not has_lists:
        return _parse_long_format(table, words, table.get_column(feature_index), weight_index)
    if table.get_column(feature_index).str.contains("[,;|]").any():
        separators = ",;|"
    else:
        separators = " " if feature_column_name in ("features", "tags") else ""
    return _parse_long_format(table, words, _split_feature_lists(table, feature_index, separators), weight_index)


def _extract_headerless_features(table: Table, file_layout: FileLayout) -> pl.Series:
    """Return the features of a table with no header and no numbers. A plain word list has the file's name."""
    layout, max_cell_count = table.layout, table.cells.list.len().max()
    if layout.column_count == max_cell_count == 1:
        return pl.repeat((*file_layout.feature_names, get_lexicon_name(str(layout.name)))[0], len(table), eager=True)
    # With a single tab, the second cell is a space-separated list of features.
    return _split_feature_lists(
        table, layout.column_indices["word"] + 1, " " if layout.separator == "\t" and max_cell_count == 2 else ""
    )


def _split_feature_lists(table: Table, start_index: int, separators: str) -> pl.Series:
    """Return each row's nonempty cells from `start_index` on, split at any of `separators`."""
    return table.cells.list.slice(start_index).list.join("\0").str.extract_all(rf"[^\x00{separators}]+")


def _parse_long_format(table: Table, words: pl.Series, features: pl.Series, weight_index: int | None) -> pl.DataFrame:
    """Return the entries of a table with a row for each word and feature, or word and list of features."""
    entries = pl.DataFrame({"word": words, "feature": features}).with_row_index("row").with_columns(value=1.0)
    if weight_index is not None:
        table.reject_rows(table.get_column(weight_index) == "", "the weight is missing")
        entries = entries.with_columns(value=pl.Series(table.parse_numbers([weight_index])[:, 0], nan_to_null=True))
    if features.dtype == pl.List:
        table.reject_rows(features.list.len() == 0, "the word has no feature")
        entries = entries.explode("feature")
        numeric_features = entries.filter(pl.col("feature").str.contains(r"^ *-?\d*[.,]\d+ *$"))
        table.reject_rows(
            _build_row_mask(table, numeric_features), "a feature is a number, but the other rows have no weight"
        )
    entries = entries.with_columns(_normalize_nfc(entries["feature"].str.strip_chars()))
    table.reject_rows(_build_row_mask(table, entries.filter(pl.col("feature") == "")), "the word has no feature")
    if missing_count := entries["value"].null_count():
        _log.warning("%s: skipped %d rows whose weight is a missing value.", table.layout.name, missing_count)
    distinct = entries.drop_nulls()
    # Counting distinct hashes is several times faster than deduplicating.
    if distinct.select(_KEY_COLUMNS).hash_rows().n_unique() < len(distinct):
        distinct = distinct.filter(pl.struct(_KEY_COLUMNS).is_first_distinct())
    if weight_index is not None and len(distinct) < len(entries) - missing_count:
        conflicting = entries.join(distinct, _KEY_COLUMNS).filter(pl.col("value") != pl.col("value_right"))
        table.reject_rows(
            _build_row_mask(table, conflicting), "an earlier row has a different weight for this word and feature"
        )
    return distinct


def _parse_wide_format(table: Table, words: pl.Series, indices: list[int], file_layout: FileLayout) -> pl.DataFrame:
    """Return the entries of a table with a column for each feature. A text column is one-hot encoded."""
    layout, name = table.layout, get_lexicon_name(str(table.layout.name))
    default_names = [name] if len(indices) == 1 else [f"{name}.{number}" for number in range(1, len(indices) + 1)]
    names = [layout.column_names[index] for index in indices] if layout.column_names else default_names
    if file_layout.feature_names:
        if len(file_layout.feature_names) > len(indices):
            raise InvalidValueError(
                f"{Param('feature_names')} has {len(file_layout.feature_names)} names, "
                f"but {layout.name} has only {len(indices)} feature columns.",
                parameter="feature_names",
            )
        names, indices = list(file_layout.feature_names), indices[: len(file_layout.feature_names)]
    if duplicates := [name for name, count in Counter(names).items() if name and count > 1]:
        raise WordloreError(f"{layout.name} has two columns called {duplicates[0]!r}. Rename one.")
    if layout.separator == " " or (not layout.column_names and len(indices) == 1):
        table.reject_rows(table.cells.list.len() <= max(indices, default=0), "a value is missing")
    _log.info("%s: features from columns: %s.", layout.name, ", ".join(filter(None, names))[:300])
    rows, column_entries = pl.DataFrame({"word": words}).with_row_index("row"), []
    for index, name in zip(indices, names, strict=True):
        if not name:
            table.reject_rows(table.get_column(index) != "", "an unnamed column has a value")
        elif index in layout.numeric_columns:
            values = pl.Series(table.parse_numbers([index])[:, 0], nan_to_null=True)
            column_entries.append(rows.with_columns(feature=pl.lit(name), value=values).drop_nulls())
        else:
            cells = _normalize_nfc(table.get_column(index))
            # Variants such as `noun` and `Noun` are one feature, named by the most frequent spelling.
            spellings = [
                cell for cell, _ in Counter(cells.to_list()).most_common() if cell.lower() not in MISSING_VALUES
            ]
            canonical_names = {normalize_label(cell): f"{name}.{cell}" for cell in reversed(spellings)}
            features = {cell: canonical_names[normalize_label(cell)] for cell in spellings}
            feature_column = cells.replace_strict(features, default=None, return_dtype=pl.String)
            column_entries.append(rows.with_columns(feature=feature_column, value=1.0).drop_nulls())
    entries = pl.concat([rows.with_columns(feature=pl.lit(None, pl.String), value=0.0), *column_entries])
    return entries if words.n_unique() == len(words) else _average_duplicates(entries, layout.name)


def _average_duplicates(entries: pl.DataFrame, name: object) -> pl.DataFrame:
    """Replace repeated (word, feature) entries with their mean. Published ratings list some words twice."""
    value = pl.col("value")
    other_columns = pl.exclude("value").first()
    entries = entries.group_by(_KEY_COLUMNS, maintain_order=True).agg(
        other_columns, value.mean(), differs=value.min() < value.max()
    )
    if words := list_words(entries.filter("differs")):
        _log.warning(
            "%s repeats %d words with different values (%s). Each gets the mean.",
            name,
            len(words),
            format_word_list(words),
        )
    return entries.drop("differs")


def _build_row_mask(table: Table, entries: pl.DataFrame) -> Array:
    """Return a mask of the rows of `table` that `entries` come from."""
    return np.isin(np.arange(len(table)), entries["row"].to_numpy())


def _normalize_nfc(cells: pl.Series) -> pl.Series:
    """Return `cells` in Unicode NFC. ASCII input is returned unchanged."""
    return cells if cells.str.len_bytes().sum() == cells.str.len_chars().sum() else cells.str.normalize("NFC")
