"""`align` and `compare`."""

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wordlore._io.files import make_unique_names
from wordlore.cli.display import print_json, print_table, printable
from wordlore.cli.shared import Encoding, Json, load_vectors

if TYPE_CHECKING:
    from wordlore.analysis.comparison import Shift

commands = typer.Typer()


@commands.command("align")
def run_align(
    source: Annotated[Path, typer.Argument(help="The vectors to rotate.")],
    target: Annotated[Path, typer.Argument(help="The vectors to rotate them onto.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where the rotated copy of SOURCE goes.")],
    encoding: Encoding = "utf-8",
) -> None:
    """Rotate one set of vectors onto another over their shared words, part by part."""
    from wordlore import formats
    from wordlore.analysis import comparison

    formats.resolve_output_format(output, [source, target])
    aligned = comparison.align(load_vectors(source, encoding=encoding), load_vectors(target, encoding=encoding))
    aligned.save(output)
    typer.echo(f"Wrote {output}.", err=True)


@commands.command("compare")
def run_compare(
    a: Annotated[Path, typer.Argument(help="A vector file in any format.")],
    b: Annotated[Path, typer.Argument(help="Another, such as that of a later decade.")],
    word: Annotated[str | None, typer.Argument(help="Show this word's neighbors in both sets.")] = None,
    top: Annotated[int, typer.Option(help="How many words, or neighbors of WORD, to list.")] = 10,
    min_count: Annotated[
        int | None, typer.Option(help="Rank only words that each corpus has this often.  [default: up to 100]")
    ] = None,
    max_rank: Annotated[
        int | None, typer.Option(help="Rank only this many first rows.  [default: a tenth of a file without counts]")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Align two sets of vectors, and list the words that moved most for their frequency, or one word's neighbors."""
    from wordlore.analysis import comparison

    result = comparison.compare(
        load_vectors(a, encoding=encoding),
        load_vectors(b, encoding=encoding),
        word,
        top=top,
        min_count=min_count,
        max_rank=max_rank,
    )
    names = make_unique_names([a, b])
    if as_json:
        print_json([shift.to_dict() for shift in result] if isinstance(result, list) else result.to_dict())
    elif isinstance(result, list):
        rows = (
            [
                shift.word,
                f"{shift.distance:.3f}",
                f"{shift.typical:.3f}",
                f"{shift.excess:+.3f}",
                _format_counts(shift),
                *_format_neighbors(shift),
            ]
            for shift in result
        )
        header = ["word", "distance", "typical", "excess", "counts", *(f"near, in {name}" for name in names)]
        print_table(header, rows, right_aligned=[1, 2, 3, 4])
    else:
        print(
            f"{printable(result.word)}: distance {result.distance:.3f}, counts {_format_counts(result)}. "
            f"Words of similar frequency moved {result.typical:.3f}, so the excess is {result.excess:+.3f}.\n"
        )
        neighbor_columns = (
            [(neighbor, f"{cosine:.3f}") for neighbor, cosine in neighbors]
            for neighbors in (result.neighbours_a, result.neighbours_b)
        )
        rows = ([*left, *right] for left, right in zip_longest(*neighbor_columns, fillvalue=("", "")))
        print_table([names[0], "cosine", names[1], "cosine"], rows, right_aligned=[1, 3])
    typer.echo("Distances are no test. To learn whether a difference is more than chance: wordlore contrast", err=True)


def _format_counts(shift: "Shift") -> str:
    return " / ".join("?" if count is None else f"{count:,}" for count in (shift.count_a, shift.count_b))


def _format_neighbors(shift: "Shift") -> list[str]:
    return [", ".join(word for word, _ in neighbors[:3]) for neighbors in (shift.neighbours_a, shift.neighbours_b)]
