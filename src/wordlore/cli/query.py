"""The `similar` and `analogy` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wordlore.cli.display import print_json, print_table
from wordlore.cli.shared import (
    Encoding,
    Header,
    Json,
    Limit,
    Parts,
    VectorsPath,
    WordColumn,
    load_vectors,
    read_optional_words,
    with_options_of,
)
from wordlore.errors import WordloreError

commands = typer.Typer()


@commands.command("similar")
def show_similar_words(
    path: VectorsPath,
    words: Annotated[
        list[str], typer.Argument(metavar="WORD...", help="Several are added. An unknown one is guessed.")
    ],
    minus: Annotated[list[str] | None, typer.Option(metavar="WORD", help="A word to subtract.")] = None,
    *,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many words to show.")] = 10,
    parts: Parts = None,
    within: Annotated[Path | None, typer.Option(metavar="FILE", help="Search only the words in this list.")] = None,
    column: WordColumn = None,
    header: Header = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Search only this language's words.")] = None,
    cosmul: Annotated[bool, typer.Option("--cosmul", help="Multiply similarities (3CosMul), not add them.")] = False,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Show the words nearest to a word."""
    candidates = read_optional_words(within, encoding, column, header)
    vectors = load_vectors(path, parts, limit=limit, encoding=encoding)
    neighbors = vectors.find_similar(words, minus or (), top=top, within=candidates, language=language, cosmul=cosmul)
    if as_json:
        print_json([{"word": word, "similarity": round(score, 6)} for word, score in neighbors])
    elif neighbors:
        print_table(
            ["word", "score" if cosmul else "cosine"], [(word, f"{score:.3f}") for word, score in neighbors], [1]
        )
    else:
        raise WordloreError("There is no result: the words cancel out, or there is no other word to search.")


@commands.command("analogy")
@with_options_of(show_similar_words)
def solve_analogy(
    path: VectorsPath,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    c: Annotated[str, typer.Argument(metavar="C")],
    **options: Any,
) -> None:
    """A is to B as C is to what?"""
    show_similar_words(path, [b, c], [a], **options)
