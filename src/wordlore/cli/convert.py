"""The `convert` command."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from wordlore.cli.display import progress_display
from wordlore.cli.shared import Dense, Encoding, Header, Limit, Parts, WordColumn, read_optional_words

if TYPE_CHECKING:
    from wordlore.formats.loading import InputFormat

commands = typer.Typer()

_OUTPUT_FORMAT_HELP = (
    "lore, glove, word2vec, word2vec-binary, stanford, features, csv, npy, spacy, projector or sentence-transformers. "
    "By default the extension selects it: .lore, .txt, .vec, .bin, .csv, .tsv or .npy."
)


@commands.command("convert")
def convert_vectors(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A vector file in any format.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="The file or directory to write.")],
    to: Annotated[str | None, typer.Option(metavar="FORMAT", help=_OUTPUT_FORMAT_HELP)] = None,
    limit: Limit = None,
    words: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep only these words, one on each line.")] = None,
    parts: Parts = None,
    dense: Dense = None,
    underscores: Annotated[bool, typer.Option("--underscores", help="Write new_york for new york.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Expand sparse vectors to any size.")] = False,
    vocab: Annotated[Path | None, typer.Option(metavar="FILE", help="The vocab.txt of Stanford's vectors.bin.")] = None,
    format: Annotated[
        str | None, typer.Option("--from", metavar="FORMAT", help="The format of IN. By default it is detected.")
    ] = None,
    header: Header = None,
    column: WordColumn = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write vectors in another format, or for another tool."""
    from wordlore.formats import load, resolve_output_format, save

    output_format = resolve_output_format(target, filter(None, [source, words, vocab]), to=to)
    selected_words = read_optional_words(words, encoding, column, header)
    with progress_display() as progress:
        vectors = load(
            source,
            limit=limit,
            words=selected_words,
            encoding=encoding,
            vocab=vocab,
            format=cast("InputFormat | None", format),
            header=None if words else header,
            progress=progress,
        )
        vectors = vectors.part(*parts) if parts else vectors
        vectors = vectors.dense(dense, progress=progress) if dense is not None else vectors
        save(vectors, target, output_format, underscores=underscores, force=force, progress=progress)
    logging.getLogger(__name__).info(
        "Wrote %s words of dimension %s to %s (%s).",
        f"{len(vectors):,}",
        f"{vectors.vector_size:,}",
        target,
        output_format,
    )
