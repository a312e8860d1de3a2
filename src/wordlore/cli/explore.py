"""The `explore` command."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from wordlore._io.files import find_unused_path, is_stream
from wordlore.cli.declared_options import with_declared_options
from wordlore.cli.display import printable, progress_display
from wordlore.cli.shared import VectorsPath, WordColumn, read_optional_words
from wordlore.config import ReaderOptions
from wordlore.formatting import format_size

commands = typer.Typer()


@commands.command()
@with_declared_options(ReaderOptions, omit=["boundary", "keep_repeats"])
def explore(
    vectors: VectorsPath,
    other: Annotated[Path | None, Argument(metavar="[OTHER]", help="A second set of vectors, to compare.")] = None,
    corpus: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Add passages from this file or directory. May be repeated.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The page.  [default: VECTORS.html here, which is then opened]")
    ] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", help="Include the N most frequent words.  [default: 30000, or 15000 each of two]"),
    ] = None,
    words: Annotated[
        Path | None, Option(metavar="FILE", help="Include only these words, in addition to --limit.")
    ] = None,
    column: WordColumn = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="[default: the name of VECTORS]")] = None,
    **options: Any,
) -> None:
    """Write one HTML file in which anyone can explore the vectors, offline."""
    import webbrowser

    from wordlore import explorer

    output_path = output or find_unused_path(Path(f"{vectors.stem}.html"))
    keywords = {name: value for name, value in options.items() if value is not None}
    # Without a corpus, --encoding and --header apply only to the word list.
    encoding = ReaderOptions(encoding=keywords.get("encoding", "utf-8")).default_encoding
    selected_words = read_optional_words(words, encoding, column, None if corpus else options["header"])
    if not corpus:
        for name in ("encoding", "header", "replace_bad_bytes"):
            keywords.pop(name, None)
    keywords |= {"corpus": corpus or None, "limit": limit, "words": selected_words, "title": title}
    with progress_display() as progress:
        page = explorer.explore(vectors, other, output=output_path, progress=progress, **keywords)
    if not is_stream(output_path):
        word_counts = " and ".join(f"{count:,}" for count in page.word_counts)
        print(
            printable(f"Saved a page of {word_counts} words to {output_path} ({format_size(len(page.html))})"),
            file=sys.stderr,
        )
    if output is None and not webbrowser.open(output_path.resolve().as_uri()):
        print("No browser could be started. Open the file in a browser.", file=sys.stderr)
