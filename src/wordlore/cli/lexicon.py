"""The `lexicon` and `fuse` commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from wordlore.cli.display import print_table, printable, progress_display
from wordlore.cli.shared import Dense, Header, WordColumn
from wordlore.errors import InvalidValueError

if TYPE_CHECKING:
    from wordlore.vectors import Vectors

commands = typer.Typer()

Output = Annotated[Path, typer.Option("--output", "-o", help="The output file. Its extension selects the format.")]


@commands.command("lexicon")
def run_lexicon(
    output: Output,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="Such as fr or fra; English by default. Repeat for several in one space."),
    ] = None,
    wordnet: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Your own wordnet, as an OMW table or WN-LMF. Can be repeated."),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="enriched|paper", help="Weighted features from open sources (default), or the paper's."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--source",
            metavar="NAME[=PATH]",
            help="Add a source to enriched, or pick one of the paper's: wordnet, supersenses, framenet, emotion, "
            "connotation, colour, pos, roget, antonyms. PATH is your own copy. Can be repeated.",
        ),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Exclude a source. Can be repeated.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option(
            "--file", help="Your own lexicon: `word feature...` lines, or a table. By itself, it replaces the recipe."
        ),
    ] = None,
    dense: Dense = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of your own files.")] = "utf-8",
    header: Header = None,
    column: WordColumn = None,
    feature_column: Annotated[str | None, typer.Option(metavar="NAME|N", help="The feature column of --file.")] = None,
    weight_column: Annotated[str | None, typer.Option(metavar="NAME|N", help="The weight column of --file.")] = None,
    feature_names: Annotated[
        list[str] | None,
        typer.Option(
            "--feature-name", metavar="NAME", help="Name the next value column of --file. Others are skipped."
        ),
    ] = None,
) -> None:
    """Build vectors from dictionaries. Every column is a named feature."""
    from wordlore.formats import resolve_output_format
    from wordlore.lexicon.build import build_from_options
    from wordlore.lexicon.lexicon_options import FileLayout, Recipe, resolve_lexicon_options

    options = resolve_lexicon_options(
        cast("Recipe | None", recipe),
        sources=sources or (),
        without=without or (),
        files=files or (),
        language=language or (),
        wordnet=wordnet or (),
        dense=dense,
        encoding=encoding,
        layout=FileLayout(header, column, feature_column, weight_column, feature_names or ()),
    )
    resolve_output_format(output, options.input_paths)
    input_names = ", ".join([*options.sources, *options.wordnets, *options.files])
    print(printable(f"Recipe: {options.recipe or 'your own files'}, from {input_names}"), file=sys.stderr)
    with progress_display() as progress:
        vectors = build_from_options(options, progress)
        vectors.save(output, progress=progress)
    _print_size_table(vectors, include_published=options.recipe == "paper")
    _print_save_summary(vectors, output)


def _print_size_table(vectors: "Vectors", *, include_published: bool) -> None:
    sizes = vectors.record["sizes"]
    column_names = ["Lexicon", "Vocabulary", "Features"]
    rows = [[size["lexicon"], f"{size['words']:,}", f"{size['features']:,}"] for size in sizes]
    if include_published:
        column_names += ["Paper's vocabulary", "Paper's features"]
        for row, size in zip(rows, sizes, strict=True):
            row.extend([f"{count:,}" for count in size.get("published", ())] or ["", ""])
    print_table(column_names, rows, right_aligned=range(1, 5))
    print(f"{sizes[-1]['values'] / len(vectors):.1f} features per word")


@commands.command("fuse")
def run_fuse(
    files: Annotated[list[Path], typer.Argument(metavar="A B...", help="Two or more vector files, in any format.")],
    output: Output,
    method: Annotated[
        str, typer.Option(metavar="weighted|plain", help="Scale the inputs and predict missing rows, or don't.")
    ] = "weighted",
    weights: Annotated[
        str | None, typer.Option(metavar="W,W", help="Each input's weight in the cosine, such as 0.7,0.3.")
    ] = None,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="The language of each input that doesn't state one, in order."),
    ] = None,
    dense: Dense = None,
) -> None:
    """Join vectors, such as a lexicon's and a corpus's, keeping the words of all."""
    from wordlore import fusion
    from wordlore.formats import resolve_output_format

    resolve_output_format(output, files)
    input_weights = None if weights is None else _parse_weights(weights)
    with progress_display() as progress:
        vectors = fusion.fuse(
            *files,
            method=cast(Any, method),
            weights=input_weights,
            dense=dense,
            language=language or (),
            progress=progress,
        )
        vectors.save(output, progress=progress)
    rows = [
        [summary["name"], f"{summary['weight']:.3g}", *(f"{summary[key]:,}" for key in ("known", "predicted", "empty"))]
        for summary in vectors.record["sides"]
    ]
    print_table(["Side", "Weight", "Known", "Predicted", "Empty"], rows, right_aligned=range(1, 5))
    _print_save_summary(vectors, output)


def _parse_weights(text: str) -> list[float]:
    try:
        return [float(weight) for weight in text.split(",")]
    except ValueError:
        raise InvalidValueError(
            f"--weights must be comma-separated numbers, such as 0.7,0.3, got {text!r}.", parameter="weights"
        ) from None


def _print_save_summary(vectors: "Vectors", output: Path) -> None:
    aliases = f" and {len(vectors.aliases):,} aliases" if vectors.aliases else ""
    print(
        f"Saved {len(vectors):,} words{aliases}, with {vectors.vector_size:,} dimensions, to {output}", file=sys.stderr
    )
