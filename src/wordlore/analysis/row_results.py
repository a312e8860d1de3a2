"""The base class of results that build their table row by row."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from wordlore._io.files import StrPath
from wordlore._io.tables.writer import write_table
from wordlore.results import TabularResult

if TYPE_CHECKING:
    import polars as pl


class RowResult(TabularResult):
    """A result whose data frame and CSV file both come from `_build_table`."""

    @abstractmethod
    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        """Return the header and the rows."""

    def to_polars(self) -> "pl.DataFrame":
        """Convert the result to a data frame.

        Returns:
            The table that `save` writes, with null for a missing value.
        """
        import polars as pl

        header, rows = self._build_table()
        names = deduplicate_column_names(header)
        columns = [pl.Series(name, [row[index] for row in rows], strict=False) for index, name in enumerate(names)]
        return pl.DataFrame(columns).fill_nan(None)

    def _write_csv(self, path: StrPath, *, decimal_comma: bool) -> None:
        # A column of a user's table may mix numbers and text, which a data frame would convert to one type.
        write_table(path, *self._build_table(), decimal_comma=decimal_comma)


def deduplicate_column_names(header: list[str]) -> list[str]:
    """Return `header` with the column number appended to each repeated name, since a data frame needs unique names."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)
