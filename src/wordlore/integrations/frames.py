"""pandas and Polars data frames."""

from typing import TYPE_CHECKING, Literal, overload

from wordlore.errors import import_optional
from wordlore.formats import VectorsLike, as_vectors
from wordlore.formats.export import Export, get_column_names
from wordlore.integrations.densify import gather_dense_rows
from wordlore.validation import validate_parameters
from wordlore.vectors import Vectors
from wordlore.vectors.lookup import Words

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


@overload
def to_frame(
    vectors: VectorsLike, words: Words | None = None, *, library: Literal["pandas"] = "pandas"
) -> "pd.DataFrame": ...
@overload
def to_frame(vectors: VectorsLike, words: Words | None = None, *, library: Literal["polars"]) -> "pl.DataFrame": ...
@validate_parameters
def to_frame(
    vectors: VectorsLike, words: Words | None = None, *, library: Literal["pandas", "polars"] = "pandas"
) -> "pd.DataFrame | pl.DataFrame":
    """Copy vectors to a data frame.

    Args:
        vectors: The vectors, or the path of their file.
        words: The words to include. Sparse vectors then get columns only for the features that these words have. By
            default, all words and aliases are included.
        library: The library of the result.

    Returns:
        A row for each word and a named column for each dimension. The words are the index in pandas, and the first
        column in Polars.

    Raises:
        UnknownWordError: If one of `words` is not in the vocabulary.
        InvalidValueError: If sparse rows would expand to more than 1 GB.
        WordloreError: If pandas is requested and not installed.
    """
    vectors = as_vectors(vectors)
    names = get_column_names(vectors)
    if words is None:
        export = Export.from_vectors(vectors)
        row_words, values = export.words, gather_dense_rows(vectors, export.rows)
    else:
        row_words = [words] if isinstance(words, str) else list(words)
        values = vectors.rows([vectors.resolve_row(word) for word in row_words])
        if vectors.is_sparse:
            nonzero_columns = sorted(set(values.indices.tolist()))
            names, selected = (
                [names[column] for column in nonzero_columns],
                Vectors(map(str, range(len(row_words))), values[:, nonzero_columns]),
            )
            values = gather_dense_rows(selected, range(len(row_words)))
    if library == "pandas":
        pandas = import_optional("pandas", "pandas")
        return pandas.DataFrame(values, pandas.Index(row_words, name="word"), names, copy=False)
    import polars as pl

    word_column = "word" if "word" not in names else "word" + "_" * max(map(len, names))
    return pl.DataFrame(values, names, orient="row").insert_column(0, pl.Series(word_column, row_words, pl.String))
