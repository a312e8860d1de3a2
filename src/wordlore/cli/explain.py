"""The `explain` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from wordlore.cli.display import print_json, print_table, printable
from wordlore.cli.shared import Json, VectorsPath, load_vectors

if TYPE_CHECKING:
    from wordlore.vectors.explanation import Explanation

commands = typer.Typer()

_DEFAULT_TOP = 15


@commands.command("explain")
def explain_words(
    vectors: VectorsPath,
    word: str,
    other: Annotated[str | None, typer.Argument(help="A second word, to split their cosine.")] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", help=f"Features to list: {_DEFAULT_TOP} in a table, and all in JSON.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a word's strongest features, or what the similarity of two words is made of."""
    explanation = load_vectors(vectors).explain(word, other, top=_DEFAULT_TOP if top is None and not as_json else top)
    if as_json:
        print_json(explanation.to_dict())
        return
    for query_word, matched_word, neighbors in zip(
        (word, other), explanation.words, explanation.borrowed, strict=False
    ):
        if query_word != matched_word:
            print(printable(f"{query_word} stands for {matched_word}."))
        if neighbors:
            print(printable(f"{matched_word} borrowed from {', '.join(neighbors)}."))
    if other is not None:
        print(
            printable(f"The cosine of {explanation.words[0]} and {explanation.words[1]} is {explanation.cosine:.3f}."),
            end="\n\n",
        )
    _print_contributions(explanation)


def _print_contributions(explanation: "Explanation") -> None:
    rows = []
    for part in explanation.parts:
        notes = [f"predicted for {' and '.join(part.predicted)}"] if part.predicted else []
        notes += [f"nothing on {' or '.join(part.absent)}"] if part.absent else []
        rows.append([part.part, f"{part.share:.3f}", "; ".join(notes)])
    print_table(["Part", "Share", ""], rows, right_aligned=[1])
    print()
    rows = [
        [
            f"{feature.feature} ({feature.label})" if feature.label else feature.feature,
            feature.part,
            f"{feature.share:.3f}",
        ]
        + [f"{value:.3g}" for value in feature.values]
        for feature in explanation.features
    ]
    if explanation.unlisted:
        rows.append([f"({explanation.unlisted:,} more)", "", f"{explanation.rest:.3f}", *[""] * len(explanation.words)])
    print_table(["Feature", "Part", "Share", *explanation.words], rows, right_aligned=range(2, 5))
