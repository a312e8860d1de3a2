"""The paper's Figure 2."""

from matplotlib.figure import Figure

from reproduce.shi_li.experiments import MODELS
from wordlore import plot

_LINE_STYLES = (("#0072b2", "o"), ("#009e73", "s"), ("#d55e00", "D"), ("#555555", "^"))


def plot_sweep(path, title, option_name, results_by_value):
    """Plot syntactic accuracy against the option `option_name`, with 95% intervals, and save it to `path`."""
    figure = Figure((5, 3.6), layout="constrained")
    axes = figure.add_subplot()
    for model, (color, marker) in zip(MODELS, _LINE_STYLES, strict=True):
        syntactic_results = {
            value: results.get((model, "syntactic")) for value, results in sorted(results_by_value.items())
        }
        points = [
            (value, result["score"], *result["interval"])
            for value, result in syntactic_results.items()
            if result and result["interval"]
        ]
        if points:
            values, scores, low, high = zip(*points, strict=True)
            axes.plot(values, scores, color=color, marker=marker, markersize=4, label=model)
            axes.fill_between(values, low, high, color=color, alpha=0.1, linewidth=0)
    if not axes.lines:
        return
    axes.set(
        xlabel=option_name.capitalize(),
        ylabel="Syntactic analogies, % right",
        xticks=list(results_by_value),
        ylim=(0, None),
    )
    axes.set_title(title, loc="left", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(MODELS), frameon=False, fontsize=8, columnspacing=1)
    plot.save(figure, path)
