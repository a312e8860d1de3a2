"""`axis`, `weat` and `predict`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from wordlore.cli.display import print_json, print_table, printable, progress_display
from wordlore.cli.shared import (
    DecimalComma,
    Encoding,
    Header,
    Json,
    Parts,
    VectorsPath,
    load_vectors,
    validate_table_output,
)
from wordlore.formatting import format_number

commands = typer.Typer()

_Words = Annotated[Path | None, Option(help="A list or table of words.  [default: all that have vectors]")]
_Columns = Annotated[list[str] | None, Option(metavar="NAME|N", help="The column of --words. May be repeated.")]
_Targets = Annotated[list[str], Option(metavar="W,W", help="Target words, or a .txt or .csv file of them.")]
_Attributes = Annotated[list[str], Option(metavar="W,W", help="Attribute words, or a .txt or .csv file of them.")]


def join_word_sets(values: list[str], encoding: str) -> list[str]:
    """Concatenate the `values` of a repeated flag, each of which is comma-separated words or a word list's path."""
    from wordlore.analysis.word_sets import parse_word_set

    return [word for value in values for word in parse_word_set(value, encoding)]


@commands.command("axis")
def run_axis(
    vectors: VectorsPath,
    low: Annotated[list[str], Option(metavar="W,W", help="The words of one pole, or a file of them.")],
    high: Annotated[list[str], Option(metavar="W,W", help="The words of the other pole.")],
    words: _Words = None,
    column: _Columns = None,
    top: Annotated[int, Option(min=1, help="Without --words, how many to show at each end.")] = 10,
    output: Annotated[Path | None, Option("--output", "-o", help="Write every position: .csv or .tsv.")] = None,
    parts: Parts = None,
    as_json: Json = False,
    decimal_comma: DecimalComma = False,
    header: Header = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Project words onto the axis between two poles, and report how well the pole words agree."""
    from wordlore.analysis import axes

    validate_table_output(output, [vectors, words])
    poles = join_word_sets(low, encoding), join_word_sets(high, encoding)
    result = axes.axis(
        load_vectors(vectors, parts), *poles, words, column=column or (), header=header, encoding=encoding
    )
    if output:
        result.save(output, decimal_comma=decimal_comma)
    if as_json:
        print_json(result.to_dict(None if words else top))
        return
    print(printable(f"From {', '.join(result.low)} (negative) to {', '.join(result.high)} (positive)"))
    if result.agreement is None:
        print("Agreement of the pole words: unknown. It needs two words or more at each pole.")
    else:
        print(f"Agreement of the pole words: {result.agreement:.0%} of held-out pairs are in order, and 50% is chance.")
    for name, word_list in (("Misordered", result.misordered), ("Missing", result.missing)):
        if word_list:
            print(printable(f"{name}: {', '.join(word_list)}"))
    if not output:
        entries = result.to_dict(None if words else top)["words"]
        entries.sort(key=lambda entry: 2 if entry["position"] is None else -entry["position"])
        print()
        rows = ([entry["word"], format_number(entry["position"])] for entry in entries)
        print_table(["word", "position"], rows, right_aligned=[1])


@commands.command("weat")
def run_weat(
    vectors: VectorsPath,
    x: _Targets,
    y: _Targets,
    a: _Attributes,
    b: _Attributes,
    sets: Annotated[Path | None, Option(help="A JSON object of word lists, whose names the four options give.")] = None,
    shuffles: Annotated[int, Option(help="For more than 40 targets, where p is sampled.")] = 100_000,
    seed: int = 0,
    parts: Parts = None,
    as_json: Json = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Test whether the targets X are more associated with the attributes A, relative to B, than Y are."""
    from wordlore.analysis import association

    word_sets = [join_word_sets(values, encoding) for values in (x, y, a, b)]
    result = association.weat(
        load_vectors(vectors, parts), *word_sets, sets=sets, shuffles=shuffles, seed=seed, encoding=encoding
    )
    if as_json:
        print_json(result.to_dict())
        return
    method = f"exact over {result.shuffles:,} splits" if result.exact else f"sampled from {result.shuffles:,} splits"
    print(f"Effect size {result.effect_size:.3f}, one-sided p {result.p:.3g} ({method})\n")
    rows = ([name.upper(), f"{len(used):,}", ", ".join(result.missing[name])] for name, used in result.used.items())
    print_table(["set", "words", "missing"], rows, right_aligned=[1])


@commands.command("predict")
def run_predict(
    vectors: VectorsPath,
    ratings: Annotated[Path, Option(help="A table of words and their ratings.")],
    output: Annotated[Path, Option("--output", "-o", help="The table to write: .csv or .tsv.")],
    words: _Words = None,
    column: _Columns = None,
    rating_column: Annotated[str | None, Option(metavar="NAME|N", help="The column of --ratings to learn.")] = None,
    word_column: Annotated[str | None, Option(metavar="NAME|N", help="The column of --ratings with the words.")] = None,
    parts: Parts = None,
    as_json: Json = False,
    decimal_comma: DecimalComma = False,
    header: Header = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Extend a column of ratings to unrated words, and report the cross-validated accuracy."""
    from wordlore.analysis.ratings import predict as predict_ratings

    validate_table_output(output, [vectors, ratings, words])
    loaded = load_vectors(vectors, parts)
    with progress_display() as progress:
        result = predict_ratings(
            loaded,
            ratings,
            words,
            rating_column=rating_column,
            word_column=word_column,
            column=column or (),
            header=header,
            encoding=encoding,
            progress=progress,
        )
    result.save(output, decimal_comma=decimal_comma)
    if as_json:
        print_json(result.to_dict())
        return
    print(f"Cross-validated r = {result.r:.3f} over {result.learned_from:,} rated words; RMS error {result.error:.3g}")
    if result.features:
        print()
        print_table(
            ["feature", "weight"], ([name, f"{weight:+.3g}"] for name, weight in result.features), right_aligned=[1]
        )
