"""A reader of rated word pairs, for the published benchmarks and for custom tables."""

from collections.abc import Sequence
from typing import NamedTuple

from wordlore._io.files import StrPath
from wordlore._io.tables import Column, Schema, read_table, resolve_column_choices
from wordlore._io.tables.schema import PAIR_COLUMNS
from wordlore.validation import validate_parameters

_SCORE_PATTERNS = (".*(score|similarity|relatedness|rating|human|mean|gold).*|sim|simlex999",)
_PAIR_SCHEMA = Schema("pairs", (*PAIR_COLUMNS, Column("score", "number", _SCORE_PATTERNS, "score_column")))


class Pair(NamedTuple):
    """Two words and their rating.

    Attributes:
        first: The first word.
        second: The second word.
        score: The human rating of their similarity.
    """

    first: str
    second: str
    score: float


@validate_parameters
def read_pairs(
    path: StrPath,
    *,
    columns: Sequence[str] = (),
    score_column: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    quiet: bool = False,
) -> list[Pair]:
    """Read a table with two words and a rating in each row.

    Args:
        path: A text table, a workbook or a Parquet file.
        columns: The names, or numbers from 1, of the two word columns. Default: detected.
        score_column: The name or number of the rating column. Default: detected.
        header: Whether the table has a header row. Default: detected.
        encoding: The encoding of a text table.
        quiet: Don't log which columns were detected.

    Returns:
        The pairs, in the order of the file.

    Raises:
        WordloreError: If the file can't be read, its columns are ambiguous, or a row is invalid.
    """
    selected = resolve_column_choices(_PAIR_SCHEMA, columns) | {"score": score_column}
    table = read_table(path, _PAIR_SCHEMA, columns=selected, header=header, encoding=encoding, quiet=quiet)
    return list(map(Pair._make, table.frame.drop("line").iter_rows()))
