"""Charts of the results of `contrast`: the effect of each word, or the position of each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wordlore.analysis.usage.results import Contrast, Contrasts, GroupUse
from wordlore.errors import InvalidValueError
from wordlore.plot.figures import add_legend, escape_unprintable, get_color, open_figure, validate_font
from wordlore.validation import validate_parameters

_MAX_WORDS = 40
_MAX_PANELS, _SCAN_WORD_COUNT = 6, 20
# Markers keep the lines distinguishable in grayscale.
_MARKERS = "os^Dv<>PX*"
_GRAY = "#555555"
_NOTE_STYLE: dict[str, Any] = {"size": 8, "color": _GRAY}
_EFFECT_LABEL = "effect (corrected squared distance)"


def validate_contrast_chart(words: Sequence[str], font: str | None) -> None:
    """Raise `InvalidValueError` if `font` is not installed, or there are too many `words` for one figure."""
    validate_font(font)
    if len(words) > _MAX_WORDS:
        raise InvalidValueError(
            f"A figure holds up to {_MAX_WORDS} words, not {len(words):,}. Select fewer.", parameter="contrasts"
        )


@validate_parameters
def contrast_chart(contrasts: Contrasts, *, font: str | None = None) -> Figure:
    """Plot each group's position for up to six requested words, and otherwise each word's effect, with 95% intervals.

    Args:
        contrasts: The result of `contrast`.
        font: The name of an installed font family.

    Returns:
        The figure.

    Raises:
        InvalidValueError: If more than 40 words were requested, or `font` is not installed.
    """
    validate_contrast_chart(contrasts.words, font)
    words = [word for word in contrasts.words if contrasts.select_word(word)]
    if not 0 < len(words) <= _MAX_PANELS:
        top_results = contrasts[: _MAX_WORDS if words else _SCAN_WORD_COUNT]
        with open_figure(6.5, 1.6 + 0.24 * len(top_results), font) as (figure, axes):
            _draw_effects(axes, top_results)
            axes.set_title(escape_unprintable(f"Differences in use by {contrasts.factors.by}"))
            _add_significance_legend(figure)
        return figure
    has_periods, is_binned = contrasts.factors.over is not None, contrasts.factors.bin is not None
    height = 5.4 if has_periods else 3.3 if is_binned else 1.6 + 0.5 * len(contrasts.groups)
    with open_figure(7, height * len(words) + 0.3 * has_periods, font) as (figure, axes):
        axes.remove()
        panels = figure.subplots(
            len(words) * (1 + has_periods), squeeze=False, height_ratios=[5, 3][: 1 + has_periods] * len(words)
        )
        for word, (upper, *lower) in zip(words, panels.reshape(len(words), -1), strict=True):
            results = contrasts.select_word(word)
            if has_periods:
                _draw_periods(upper, lower[0], contrasts, results)
            else:
                (_draw_time_series if is_binned else _draw_groups)(upper, contrasts, results[0])
            upper.set_title(
                escape_unprintable(f"“{word}”" + f" by {contrasts.factors.by}" * has_periods), weight="bold"
            )
            upper.set_title(
                "95% intervals" if has_periods else _format_test(results[0]), loc="right", size=9, color=_GRAY
            )
        if has_periods:
            handles = [Line2D([], [], **_get_group_style(group_index)) for group_index in range(len(contrasts.groups))]
            _add_significance_legend(figure, handles, contrasts.groups)
    return figure


def _get_group_style(group_index: int) -> dict[str, Any]:
    return {"color": get_color(group_index), "marker": _MARKERS[group_index % len(_MARKERS)], "markersize": 5}


def _get_effect_style(*, significant: bool) -> dict[str, Any]:
    return {"color": "black", "marker": "o", "markersize": 5, "markerfacecolor": "black" if significant else "white"}


def _add_significance_legend(figure: Figure, handles: Sequence[Line2D] = (), names: Sequence[str] = ()) -> None:
    markers = [
        Line2D([], [], linestyle="none", **_get_effect_style(significant=significant)) for significant in (True, False)
    ]
    add_legend(figure, [*handles, *markers], [*names, "q < 0.05", "not significant"])


def _format_test(result: Contrast) -> str:
    if result.p is None or result.effect is None:
        return "too few units for a test"
    interval = "" if result.interval is None else " [{:.3f}, {:.3f}]".format(*result.interval)
    return f"effect {result.effect:.3f}{interval}, p = {result.p:.2g}"


def _draw_estimate(
    axes: Axes,
    coordinate: float,
    value: float | None,
    interval: tuple[float, float] | None,
    style: dict[str, Any],
    *,
    vertical: bool,
) -> None:
    """Draw `value` and its `interval` at `coordinate`, along the y axis if `vertical`, and else along the x axis."""
    order = slice(None, None, 1 if vertical else -1)
    if interval is not None:
        axes.plot(*([coordinate, coordinate], interval)[order], color=style["color"], linewidth=1.1)
    if value is not None:
        axes.plot(*([coordinate], [value])[order], **style, zorder=3)


def _draw_effects(axes: Axes, results: Sequence[Contrast]) -> None:
    for index, result in enumerate(results):
        _draw_estimate(
            axes,
            index,
            result.effect,
            result.interval,
            _get_effect_style(significant=result.significant),
            vertical=False,
        )
    names = [escape_unprintable(result.word + (f", {result.period}" if result.period else "")) for result in results]
    axes.set_yticks(range(len(results)), names)
    axes.set(ylim=(len(results) - 0.4, -0.6), xlabel=f"{_EFFECT_LABEL}, with 95% interval")
    axes.axvline(0, color=_GRAY, linewidth=0.8)
    axes.grid(axis="x")
    _add_right_labels(axes, ["no test" if result.q is None else f"q = {result.q:.2g}" for result in results], size=8)


def _add_right_labels(axes: Axes, notes: Sequence[str], **style: Any) -> None:
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(notes)), notes, color=_GRAY, **style)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)


def _get_axis_label(contrasts: Contrasts) -> str:
    return "position on the axis" if contrasts.has_axis else "first component of contexts"


def _format_poles(result: Contrast) -> list[str]:
    return [escape_unprintable(", ".join(words[:4])) for words in result.poles or ([], [])]


def _label_vertical_axis(axes: Axes, contrasts: Contrasts, result: Contrast) -> None:
    axes.set_ylabel(_get_axis_label(contrasts))
    axes.margins(y=0.16)
    axes.grid(axis="y")
    for text, y, alignment in zip(
        map("{} {}".format, "↓↑", _format_poles(result)), (0.015, 0.985), ("bottom", "top"), strict=True
    ):
        axes.text(0.01, y, text, transform=axes.transAxes, va=alignment, size=9, style="italic", color=_GRAY)


def _label_periods(axes: Axes, names: Sequence[str | None], field: str | None) -> None:
    step = len(names) // 24 + 1
    rotation: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len(names) > 6 else {}
    axes.set_xticks(
        range(0, len(names), step), [escape_unprintable(str(name)) for name in names[::step]], size=9, **rotation
    )
    axes.set(xlim=(-0.5, len(names) - 0.5), xlabel=escape_unprintable(str(field)))


def _draw_groups(axes: Axes, contrasts: Contrasts, result: Contrast) -> None:
    for index, summary in enumerate(result.groups):
        _draw_estimate(
            axes,
            index,
            summary.position,
            summary.interval,
            _get_group_style(contrasts.groups.index(summary.group)),
            vertical=False,
        )
    names = [f"{escape_unprintable(summary.group)}\n{summary.uses:,} uses" for summary in result.groups]
    axes.set_yticks(range(len(names)), names)
    low, high = _format_poles(result)
    axes.set(
        ylim=(len(names) - 0.4, -0.6),
        xlabel=f"← {low}        {high} →\n{_get_axis_label(contrasts)}, with 95% intervals",
    )
    axes.grid(axis="x")
    neighbor_lines = [
        [escape_unprintable(", ".join(summary.neighbours[index : index + 2])) for index in (0, 2)]
        for summary in result.groups
    ]
    _add_right_labels(axes, ["\n".join(lines) for lines in neighbor_lines], size=9, style="italic")


def _draw_trajectory(
    axes: Axes, x_values: Sequence[float], summaries: Sequence[GroupUse | None], group_index: int
) -> None:
    """Draw a line through one group's positions, with a gap for each summary that is None."""
    values = [np.nan if summary is None or summary.position is None else summary.position for summary in summaries]
    axes.plot(x_values, values, color=get_color(group_index), linewidth=1, alpha=0.55)
    for x, summary in zip(x_values, summaries, strict=True):
        if summary is not None:
            # The interval of two units is so wide that it would dominate the axis range.
            has_interval = summary.units > 2
            style = _get_group_style(group_index) | ({} if has_interval else {"marker": "x"})
            _draw_estimate(axes, x, summary.position, summary.interval if has_interval else None, style, vertical=True)
    if any(summary is not None and summary.units <= 2 for summary in summaries) and not axes.texts:
        axes.text(1, 0.015, "× one or two units", transform=axes.transAxes, ha="right", va="bottom", **_NOTE_STYLE)


def _draw_time_series(axes: Axes, contrasts: Contrasts, result: Contrast) -> None:
    summaries = {summary.group: summary for summary in result.groups}
    names = _slice_span(contrasts.groups, list(summaries))
    _draw_trajectory(axes, range(len(names)), [summaries.get(name) for name in names], 0)
    _label_vertical_axis(axes, contrasts, result)
    _label_periods(axes, names, contrasts.factors.by)


def _draw_periods(upper: Axes, lower: Axes, contrasts: Contrasts, results: Sequence[Contrast]) -> None:
    summaries = {(result.period, summary.group): summary for result in results for summary in result.groups}
    names = _slice_span(contrasts.periods, [result.period for result in results])
    for group_index, group in enumerate(contrasts.groups):
        x_values = np.arange(len(names)) + 0.3 * ((group_index + 0.5) / len(contrasts.groups) - 0.5)
        _draw_trajectory(upper, x_values.tolist(), [summaries.get((name, group)) for name in names], group_index)
    _label_vertical_axis(upper, contrasts, next((result for result in results if result.poles), results[0]))
    for result in results:
        index = names.index(result.period)
        if result.p is None:
            rotation, transform = 90 * (len(names) > 8), lower.get_xaxis_transform()
            lower.text(
                index, 0.5, "too few", transform=transform, ha="center", va="center", rotation=rotation, **_NOTE_STYLE
            )
        else:
            _draw_estimate(
                lower,
                index,
                result.effect,
                result.interval,
                _get_effect_style(significant=result.significant),
                vertical=True,
            )
    lower.axhline(0, color=_GRAY, linewidth=0.8)
    lower.set_ylabel("effect")
    lower.grid(axis="y")
    _label_periods(lower, names, contrasts.factors.over)
    upper.set(xlim=lower.get_xlim(), xticks=lower.get_xticks(), xticklabels=[])


def _slice_span(names: Sequence[Any], present: Sequence[Any]) -> list[Any]:
    """Return the slice of `names` from the first of `present` to the last, or all if `present` is empty."""
    return list(names[names.index(present[0]) : names.index(present[-1]) + 1]) if present else list(names)
