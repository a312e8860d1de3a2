"""The argument types, loaders and output checks that several commands use."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordlore._io.files import validate_output_path
from wordlore.cli.display import progress_display

if TYPE_CHECKING:
    from wordlore.vectors import Vectors


VectorsPath = Annotated[Path, typer.Argument(metavar="VECTORS", help="A vector file in any format.")]
Parts = Annotated[list[str] | None, typer.Option("--part", metavar="NAME", help="Use only this part. May be repeated.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Load only the first N words.")]
Dense = Annotated[int | None, typer.Option(metavar="K", help="Reduce to one dense matrix of K columns, by SVD.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The encoding of text files.")]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header", show_default=False, help="Whether the table has a header row.  [default: detected]"
    ),
]
WordColumn = Annotated[
    str | None, typer.Option(metavar="NAME|N", help="The name or 1-based number of the word column.")
]
DecimalComma = Annotated[bool, typer.Option("--decimal-comma", help="Write 0,5 and separate cells with semicolons.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def with_options_of[Command: Callable[..., None]](*functions: Callable[..., None]) -> Callable[[Command], Command]:
    """Replace a command's `**options` by the keyword-only parameters of `functions`."""

    def decorate(command: Command) -> Command:
        parameters = [item for item in signature(command).parameters.values() if item.kind != item.VAR_KEYWORD]
        for function in functions:
            parameters += [item for item in signature(function).parameters.values() if item.kind == item.KEYWORD_ONLY]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def select_explicit_arguments(arguments: Mapping[str, Any], *, without: Container[str] = ()) -> dict[str, Any]:
    """Return the `arguments` that are not None or named in `without`. An `options` entry is flattened into them."""
    flattened = {**arguments, **arguments.get("options", {}), "options": None}
    return {name: value for name, value in flattened.items() if value is not None and name not in without}


def load_vectors(path: Path, parts: Sequence[str] | None = None, **options: Any) -> "Vectors":
    """Load `path` with a progress display, and select `parts` if there are any."""
    from wordlore.formats import load

    with progress_display() as progress:
        vectors = load(path, **options, progress=progress)
    return vectors.part(*parts) if parts else vectors


def validate_table_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Raise `WordloreError` if a table can't be written to `output`, or if `output` is one of `inputs`."""
    from wordlore._io.tables.writer import validate_table_path

    if output is not None:
        validate_table_path(output)
        validate_output_path(output, inputs)


def read_optional_words(
    path: Path | None, encoding: str, column: str | None = None, header: bool | None = None
) -> list[str] | None:
    """Read the word list at `path`, or return None if `path` is None."""
    from wordlore._io.tables import read_words

    return None if path is None else read_words(path, column=column, header=header, encoding=encoding)
