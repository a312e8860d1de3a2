"""`features` and `similarity`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wordlore.cli.display import print_json, print_table
from wordlore.cli.shared import (
    DecimalComma,
    Encoding,
    Header,
    Json,
    Parts,
    VectorsPath,
    WordColumn,
    load_vectors,
    validate_table_output,
)
from wordlore.errors import WordloreError
from wordlore.formatting import format_number

if TYPE_CHECKING:
    from wordlore.analysis.wordlists import PairTable, SimilarityMatrix

commands = typer.Typer()

_MAX_PRINTED_WORDS = 500
_format_cosine = partial(format_number, form=".4f")
_Unknown = Annotated[
    Literal["skip", "guess"],
    typer.Option(metavar="skip|guess", help="Leave an unknown word's cells empty, or guess and mark them."),
]


@commands.command("features")
def run_features(
    vectors: VectorsPath,
    words: Annotated[Path, typer.Option(help="A word on each line, or a table: CSV, .xlsx or Parquet.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write: .csv or .tsv.")],
    column: WordColumn = None,
    parts: Parts = None,
    unknown: _Unknown = "skip",
    min_words: Annotated[
        int | None,
        typer.Option(help="Drop features that fewer of the words have.  [default: 1, or what fits a spreadsheet]"),
    ] = None,
    long: Annotated[bool, typer.Option("--long/--wide", help="A row for each value, or for each word.")] = False,
    decimal_comma: DecimalComma = False,
    header: Header = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Turn a list of words into a table of their features, in the same order."""
    from wordlore._io.tables import read_words
    from wordlore.analysis import wordlists

    validate_table_output(output, [vectors, words])
    word_list = read_words(words, column=column, header=header, encoding=encoding)
    table = wordlists.features(
        load_vectors(vectors), word_list, parts=parts or (), unknown=unknown, min_words=min_words, long=long
    )
    table.save(output, decimal_comma=decimal_comma)
    typer.echo(f"Wrote {len(word_list):,} words and {len(table.columns):,} features to {output}.", err=True)


@commands.command("similarity")
def run_similarity(
    vectors: VectorsPath,
    word: Annotated[
        list[str] | None, typer.Argument(metavar="WORD...", help="Two words, or more for a matrix.")
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="A file with two words on each row.")] = None,
    words: Annotated[Path | None, typer.Option(help="A word list, for a word-by-word matrix.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a table: .csv or .tsv.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The column of words. Give two for --pairs.")
    ] = None,
    parts: Parts = None,
    unknown: _Unknown = "skip",
    as_json: Json = False,
    decimal_comma: DecimalComma = False,
    header: Header = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print the cosine of two words, of each pair in a file, or of all pairs of a word list."""
    from wordlore._io.tables import read_words
    from wordlore.analysis import wordlists

    if sum(map(bool, (word, pairs, words))) != 1 or len(word or ()) == 1:
        raise WordloreError("Give one of these: two or more words, --pairs FILE, or --words FILE.")
    if column and len(column) != (2 if pairs else 1 if words else 0):
        raise WordloreError("--words takes one --column. --pairs takes --column twice, or not at all.")
    validate_table_output(output, [vectors, pairs, words])
    if words:
        word_list = read_words(words, column=column[0] if column else None, header=header, encoding=encoding)
    loaded = load_vectors(vectors)
    table: PairTable | SimilarityMatrix
    if pairs:
        table = wordlists.similarity(
            loaded, pairs, parts=parts or (), unknown=unknown, columns=column or (), header=header, encoding=encoding
        )
    elif word and len(word) == 2:
        table = wordlists.similarity(loaded, [(word[0], word[1])], parts=parts or (), unknown=unknown)
        for match in table.pairs[0]:
            if match.matched is None:
                # A single pair has no table in which to mark an unknown word. This raises, with spelling suggestions.
                loaded.get_index(match.word)
    else:
        table = wordlists.similarity_matrix(loaded, word or word_list, parts=parts or (), unknown=unknown)
    if output:
        table.save(output, decimal_comma=decimal_comma)
    if as_json:
        print_json(table.to_dicts()[0] if len(word or ()) == 2 else table.to_dicts())
    elif not output:
        _print_similarities(table, is_single_pair=len(word or ()) == 2)


def _print_similarities(table: "PairTable | SimilarityMatrix", *, is_single_pair: bool) -> None:
    from wordlore.analysis.wordlists import PairTable

    if is_single_pair:
        print(_format_cosine(table.values[0]))
    elif isinstance(table, PairTable):
        rows = (
            [a.word, b.word, _format_cosine(value), "; ".join(match.note for match in (a, b) if match.how != "exact")]
            for (a, b), value in zip(table.pairs, table.values.tolist(), strict=True)
        )
        print_table(["word1", "word2", "similarity", "note"], rows, right_aligned=[2])
    elif len(table.matches) > _MAX_PRINTED_WORDS:
        raise WordloreError(f"A matrix of over {_MAX_PRINTED_WORDS} words is too large to print. Add -o matrix.csv.")
    else:
        words = [match.word for match in table.matches]
        rows = ([word, *map(_format_cosine, row)] for word, row in zip(words, table.values.tolist(), strict=True))
        print_table(["", *words], rows, right_aligned=range(1, len(words) + 1))
