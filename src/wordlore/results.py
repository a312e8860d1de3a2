"""The methods that every analysis result has."""

import json
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from wordlore._io.files import StrPath, get_format_suffix, open_atomic_writer
from wordlore.validation import validate_parameters

if TYPE_CHECKING:
    import polars as pl


class TabularResult(ABC):
    """A result that converts to a data frame or to plain values, and saves itself."""

    @abstractmethod
    def to_polars(self) -> "pl.DataFrame":
        """Convert the result to a data frame.

        Returns:
            The table that `save` writes.
        """

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to values that `json.dumps` accepts.

        Returns:
            The list of values of each column, with None for a missing value.
        """
        return self.to_polars().fill_nan(None).to_dict(as_series=False)

    @validate_parameters
    def save(self, path: StrPath, *, decimal_comma: bool = False) -> None:
        """Write the result to a file, atomically.

        Args:
            path: The output file. The extensions `.parquet`, `.json` and `.tsv` select those formats. Any other gives
                CSV.
            decimal_comma: Whether text tables have decimal commas. CSV then has semicolons between fields.

        Raises:
            WordloreError: If `path` can't be written, or has the extension of a workbook.
        """
        extension = get_format_suffix(path)
        if extension == ".parquet":
            with open_atomic_writer(path) as stream:
                self.to_polars().write_parquet(stream)
        elif extension == ".json":
            with open_atomic_writer(path) as stream:
                stream.write(json.dumps(self.to_dict(), ensure_ascii=False, indent=2).encode() + b"\n")
        else:
            self._write_csv(path, decimal_comma=decimal_comma)

    def _write_csv(self, path: StrPath, *, decimal_comma: bool) -> None:
        """Write CSV or TSV. A subclass overrides this to stream a large table or to round its numbers."""
        from wordlore._io.tables.writer import write_table

        frame = self.to_polars()
        write_table(path, frame.columns, frame.iter_rows(), decimal_comma=decimal_comma)
