"""`describe_file`, which summarizes a vector file, a counts file or a checkpoint."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wordlore._io.container import Container, read_container_type
from wordlore._io.files import StrPath
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.formats import lore
from wordlore.formats.loading import read_vector_file, resolve_encoding
from wordlore.formats.rows import LoadOptions
from wordlore.results import TabularResult
from wordlore.validation import validate_parameters
from wordlore.vectors import Vectors

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class FileInfo(TabularResult):
    """A summary of a file's content and of how it was created.

    Attributes:
        format: The name of the vector format, or the type of another file, such as "counts".
        properties: For vectors: `words`, `aliases`, `width`, `first_words`, `parts` and `record`, and any `languages`,
            `phrases` and `sources`. For another file: its stored metadata.
    """

    format: str
    properties: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """Convert the summary to values that `json.dumps` accepts.

        Returns:
            `format` and all properties, with None for a number that is not finite.
        """
        return dict(json.loads(json.dumps({"format": self.format, **self.properties}), parse_constant=lambda _: None))

    def format_rows(self) -> list[tuple[str, str]]:
        """Format the summary for display.

        Returns:
            The label and value of each property. Nested labels are indented, and long lists are abbreviated.
        """
        return list(_iter_rows({"format": self.format, **self.properties}))

    def to_polars(self) -> "pl.DataFrame":
        """Convert the summary to a data frame.

        Returns:
            The result of `format_rows`, in the columns `property` and `value`.
        """
        import polars as pl

        return pl.DataFrame(self.format_rows(), ["property", "value"], orient="row")


@validate_parameters
def describe_file(path: StrPath, *, encoding: str = "utf-8", progress: ProgressCallback = ignore_progress) -> FileInfo:
    """Summarize what a file contains and how it was created.

    Args:
        path: A vector file in any format, or a counts file.
        encoding: The encoding of the words.
        progress: A callback that receives progress updates.

    Returns:
        The format and the properties of the file.

    Raises:
        WordloreError: If the file is missing, corrupt or in an unknown format.
    """
    container_type = read_container_type(path)
    if container_type is not None and container_type != lore.CONTAINER_TYPE:
        return FileInfo(container_type, Container(path, container_type).metadata)
    vectors, format_name = read_vector_file(path, LoadOptions(encoding=resolve_encoding(encoding), progress=progress))
    return FileInfo(format_name, _collect_properties(vectors))


def _collect_properties(vectors: Vectors) -> dict[str, Any]:
    parts = {
        name: {"width": part.dim, "sparse": part.is_sparse}
        | ({"nonzero": int(part.matrix.nnz)} if part.is_sparse else {})
        | ({} if part.predicted is None else {"predicted": int(part.predicted.sum())})
        for name, part in vectors.parts.items()
    }
    return {
        "words": len(vectors),
        "aliases": len(vectors.aliases),
        "width": vectors.vector_size,
        "first_words": vectors.index_to_key[:8],
        "parts": parts,
        **({"languages": list(vectors.languages)} if vectors.languages else {}),
        **({"phrases": len(vectors.tokenizer.phrases)} if vectors.tokenizer and vectors.tokenizer.phrases else {}),
        **({"sources": [source._asdict() for source in vectors.sources]} if vectors.sources else {}),
        "record": vectors.record,
    }


def _iter_rows(properties: Mapping[str, Any], indent: str = "") -> Iterator[tuple[str, str]]:
    for key, value in properties.items():
        label = indent + (key if indent else key.replace("_", " "))
        if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
            value = {str(position): item for position, item in enumerate(value, 1)}
        if not isinstance(value, Mapping):
            yield label, _format_value(value)
        elif key == "record" and not indent:
            yield from _iter_rows(value)
        elif indent and not any(isinstance(item, Mapping) for item in value.values()):
            yield label, ", ".join(f"{name.replace('_', ' ')}: {_format_value(item)}" for name, item in value.items())
        elif value:
            yield label, ""
            yield from _iter_rows(value, indent + "  ")


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_format_value, value if len(value) <= 10 else [*value[:4], "...", *value[-4:]]))
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}" if isinstance(value, float) else str(value)
