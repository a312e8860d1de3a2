"""Charts of training losses, explanations and evaluation scores."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from wordlore.errors import InvalidValueError
from wordlore.evaluation.results import Result
from wordlore.formats import VectorsLike, as_vectors
from wordlore.formatting import format_number
from wordlore.naming import Call
from wordlore.plot.figures import add_legend, escape_unprintable, get_color, open_figure
from wordlore.validation import Range, validate_parameters

_MAX_BARS = 200
_INCHES_PER_CHARACTER = 0.08


@validate_parameters
def loss_curve(vectors: VectorsLike | Mapping[str, VectorsLike], *, font: str | None = None) -> Figure:
    """Plot the training loss of each epoch, with a line for each fit.

    Args:
        vectors: Trained vectors or the path of their file, or a mapping from labels to several of them.
        font: The name of an installed font family.

    Returns:
        The figure.

    Raises:
        InvalidValueError: If the vectors have no recorded losses, or `font` is not installed.
    """
    curves: dict[str, list[float]] = {}
    for label, run in vectors.items() if isinstance(vectors, Mapping) else [("", vectors)]:
        if not (losses := as_vectors(run).record.get("losses")):
            raise InvalidValueError(
                f"No losses are recorded in {label or 'these vectors'}. Use a .lore file from {Call('train')}.",
                parameter="vectors",
            )
        curves |= {": ".join(filter(None, [label, fit])): values for fit, values in losses.items()}
    with open_figure(7, 4.2, font) as (figure, axes):
        lines = [
            axes.plot(range(1, len(values) + 1), values, color=get_color(i), marker="o", markersize=3)[0]
            for i, values in enumerate(curves.values())
        ]
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel="epoch", ylabel="loss", title="Training loss", ylim=(0, None))
        axes.grid(axis="y")
        add_legend(figure, lines, list(curves))
    return figure


@validate_parameters
def explanation_bars(
    vectors: VectorsLike,
    word: str,
    other: str | None = None,
    *,
    top: Annotated[int, Range(1, _MAX_BARS)] = 15,
    font: str | None = None,
) -> Figure:
    """Plot the largest contributions to the cosine of two words, or to the squared norm of one, colored by part.

    Args:
        vectors: The vectors, or the path of their file.
        word: The word to explain.
        other: A second word, to explain its cosine with `word`.
        top: The number of features to show.
        font: The name of an installed font family.

    Returns:
        The figure.

    Raises:
        UnknownWordError: If a word has no vector.
        InvalidValueError: If `font` is not installed.
    """
    vectors = as_vectors(vectors)
    explanation = vectors.explain(word, other, top=top)
    part_colors = {part.part: get_color(i) for i, part in enumerate(explanation.parts)}
    # The contributions of a single word are squares, so a negative value is marked in the label.
    bars = []
    for feature in explanation.features:
        is_negative = other is None and feature.values[0] < 0 and vectors.parts[feature.part].features is not None
        bars.append((feature.feature + " (opposite)" * is_negative, feature.share, part_colors[feature.part]))
    if explanation.unlisted:
        bars.append((f"the other {explanation.unlisted:,} together", explanation.rest, "#bbbbbb"))
    names = [escape_unprintable(name) for name, _, _ in bars]
    width = 6 + _INCHES_PER_CHARACTER * max(map(len, names), default=0)
    with open_figure(width, 2 + 0.26 * len(bars), font) as (figure, axes):
        container = axes.barh(range(len(bars)), [bar[1] for bar in bars], color=[bar[2] for bar in bars] or None)
        axes.bar_label(container, [f"{value:.3f}" for _, value, _ in bars], padding=3, fontsize=8)
        axes.set_yticks(range(len(bars)), names)
        axes.set_ylim(max(len(bars), 1) - 0.4, -0.6)
        axes.use_sticky_edges = min((bar[1] for bar in bars), default=0) >= 0
        axes.margins(x=0.14)
        axes.axvline(0, color="#555555", linewidth=0.8)
        if other is None:
            axes.set(title=escape_unprintable(f"What {word} is made of"), xlabel="share of its squared length")
        else:
            title = f"{word} and {other}: cosine {explanation.cosine:.3f}" + ", no feature in common" * (not bars)
            axes.set(title=escape_unprintable(title), xlabel="share of the cosine")
        if len(nonzero_parts := [part for part in explanation.parts if part.share]) > 1:
            handles = [Patch(color=part_colors[part.part]) for part in nonzero_parts]
            add_legend(figure, handles, [f"{part.part} {part.share:.3f}" for part in nonzero_parts])
    return figure


@validate_parameters
def score_chart(results: Sequence[Result], *, font: str | None = None) -> Figure:
    """Plot a bar for each score, with its 95% interval, and its coverage if that is incomplete.

    Args:
        results: The results of `evaluate`.
        font: The name of an installed font family.

    Returns:
        The figure.

    Raises:
        InvalidValueError: If there are no results or more than 200, or `font` is not installed.
    """
    if not 1 <= len(results) <= _MAX_BARS:
        raise InvalidValueError(
            f"A chart holds from 1 to {_MAX_BARS} scores, not {len(results):,}. Choose other tasks.",
            parameter="results",
        )
    tasks = list(dict.fromkeys(result.task for result in results))
    names = list(dict.fromkeys(result.vectors for result in results))
    step = len(names) + 0.7
    width = 7.5 + _INCHES_PER_CHARACTER * max(map(len, tasks))
    with open_figure(width, 1.7 + 0.18 * step * len(tasks), font) as (figure, axes):
        x_min = 0.0
        for result in results:
            y, score = step * tasks.index(result.task) + names.index(result.vectors), result.score or 0
            low, high = result.interval or (score, score)
            x_min = min(x_min, low, score)
            axes.barh(y, score, height=0.9, color=get_color(names.index(result.vectors)))
            axes.plot([low, high], [y, y], color="black", linewidth=1)
            label = format_number(result.score, ".1f")
            if result.covered < result.total:
                label += f"  ({100 * result.covered // result.total}% covered)"
            axes.annotate(label, (max(high, score, 0), y), (4, 0), textcoords="offset points", va="center", size=8)
        axes.set_yticks(
            step * np.arange(len(tasks)) + (len(names) - 1) / 2, [escape_unprintable(task) for task in tasks]
        )
        axes.set_xticks([tick for tick in range(-100, 101, 20) if tick >= x_min])
        axes.set(xlim=(x_min, 125), ylim=(step * len(tasks) - 0.9, -0.9), title="Scores, with 95% intervals")
        axes.spines["bottom"].set_bounds(x_min, 100)
        axes.set_xlabel(f"{' or '.join(dict.fromkeys(result.metric for result in results))} × 100")
        axes.grid(axis="x")
        add_legend(figure, [Patch(color=get_color(i)) for i in range(len(names))], names)
    return figure
