"""`wordlore plot`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from wordlore._io.files import get_format_suffix, make_unique_names
from wordlore.cli.display import progress_display
from wordlore.cli.shared import VectorsPath, load_vectors
from wordlore.errors import WordloreError

commands = typer.Typer()
plots = typer.Typer(no_args_is_help=True, help="Draw a map of words, the loss, an explanation or scores.")
commands.add_typer(plots, name="plot")

Output = Annotated[Path, Option("--output", "-o", help="The image file: .png, .svg, .pdf or .jpg.")]
Font = Annotated[str | None, Option(metavar="NAME", help="A font family that covers your script.")]


@plots.command("map")
def plot_map(
    vectors: VectorsPath,
    words: Annotated[list[str], Argument(help="The words to show.")],
    output: Output,
    neighbours: Annotated[int, Option("--neighbours", "--neighbors", metavar="N", help="The number per word.")] = 8,
    method: Annotated[
        Literal["mds", "pca", "tsne"], Option(metavar="mds|pca|tsne", help="The projection method.")
    ] = "mds",
    seed: Annotated[int, Option(metavar="N", help="The random seed of the layout.")] = 0,
    font: Font = None,
) -> None:
    """Draw a labeled map of words and their neighbors."""
    from wordlore import plot
    from wordlore.plot.figures import validate_figure_path

    validate_figure_path(output, [vectors])
    plot.save(
        plot.word_map(load_vectors(vectors), words, neighbours=neighbours, method=method, seed=seed, font=font), output
    )


@plots.command("loss")
def plot_loss(
    vectors: Annotated[list[Path], Argument(help="The .lore files that `train` wrote.")],
    output: Output,
    font: Font = None,
) -> None:
    """Draw the loss of each epoch."""
    from wordlore import plot
    from wordlore.plot.figures import validate_figure_path

    validate_figure_path(output, vectors)
    vectors_by_name = dict(zip(make_unique_names(vectors), map(load_vectors, vectors), strict=True))
    plot.save(plot.loss_curve(vectors_by_name, font=font), output)


@plots.command("explain")
def plot_explanation(
    vectors: VectorsPath,
    word: str,
    output: Output,
    other: Annotated[str | None, Argument(help="A second word, to explain their similarity.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many features to show.")] = 15,
    font: Font = None,
) -> None:
    """Draw a word's strongest features, or the contributions to two words' similarity."""
    from wordlore import plot
    from wordlore.plot.figures import validate_figure_path

    validate_figure_path(output, [vectors])
    plot.save(plot.explanation_bars(load_vectors(vectors), word, other, top=top, font=font), output)


@plots.command("scores")
def plot_scores(
    files: Annotated[
        list[Path], Argument(help="What `evaluate --json` printed, as .json; or vector files to evaluate.")
    ],
    output: Output,
    task: Annotated[list[str] | None, Option(metavar="NAME", help="Only these tasks. Repeat for several.")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of the .json files.")] = "utf-8",
    font: Font = None,
) -> None:
    """Draw the scores of several sets of vectors, with their intervals."""
    from wordlore import evaluation, plot
    from wordlore.plot.figures import validate_figure_path

    validate_figure_path(output, files)
    json_paths = [path for path in files if get_format_suffix(path) == ".json"]
    if json_paths and json_paths != files:
        raise WordloreError("Give either results that were saved as .json or vector files, not both.")
    if json_paths:
        results = evaluation.read_results(json_paths, task or (), encoding=encoding)
    else:
        with progress_display() as progress:
            results = evaluation.evaluate(files, task or (), progress=progress)
    plot.save(plot.score_chart(results, font=font), output)
