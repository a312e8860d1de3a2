"""A labeled two-dimensional map of words and their neighbors."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Param
from wordlore.plot.figures import escape_unprintable, get_color, open_figure
from wordlore.types import Array
from wordlore.validation import NonNegativeInt, Range, validate_parameters
from wordlore.vectors import Vectors
from wordlore.vectors.cosine_matrix import compute_cosine_matrix

type ProjectionMethod = Literal["mds", "pca", "tsne"]

_MAX_WORDS = 500
_METHOD_NAMES = {"mds": "multidimensional scaling", "pca": "principal components", "tsne": "t-SNE"}
_MAX_ITERATIONS, _TOLERANCE = 300, 1e-6
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# The candidate distances from a marker to its label, in points. All but the first get a leader line.
_GAPS = (5, 12, 20, 30, 42, 56, 72, 90)


@validate_parameters
def word_map(
    vectors: VectorsLike,
    words: str | Iterable[str],
    *,
    neighbours: NonNegativeInt = 8,
    method: ProjectionMethod = "mds",
    seed: Annotated[int, Range(0, 2**32 - 1)] = 0,
    font: str | None = None,
) -> Figure:
    """Plot words in bold, each with its nearest neighbors in the same color.

    Args:
        vectors: The vectors, or the path of their file.
        words: The word or words to show.
        neighbours: The number of neighbors of each word.
        method: The projection of the normalized vectors: multidimensional scaling, principal components or t-SNE.
        seed: The random seed of the layout.
        font: The name of an installed font family.

    Returns:
        The figure.

    Raises:
        UnknownWordError: If a word has no vector.
        InvalidValueError: If the map would have fewer than 2 or more than 500 words, or `font` is not installed.
    """
    vectors = as_vectors(vectors)
    requested = [words] if isinstance(words, str) else words
    queries = list(dict.fromkeys(vectors.index_to_key[vectors.resolve_row(word)] for word in requested))
    if not 2 <= min(len(queries) * (neighbours + 1), max(len(vectors), len(queries))) <= _MAX_WORDS:
        raise InvalidValueError(
            f"A map holds from 2 to {_MAX_WORDS} words, not {len(queries):,} with {neighbours:,} neighbors each. "
            f"Change the words or {Param('neighbours')}.",
            parameter="words",
        )
    neighbor_lists = vectors.most_similar_batch([[word] for word in queries], topn=neighbours) if neighbours else []
    groups = {word: group for group, word in enumerate(queries)}
    # A neighbor of several query words is assigned to the nearest.
    for _, word, group in sorted(
        (-cosine, word, i) for i, neighbors in enumerate(neighbor_lists) for word, cosine in neighbors
    ):
        groups.setdefault(word, group)
    points = project_words(vectors, list(groups), method, seed)
    height = float(np.clip(1.05 * np.sqrt(len(groups)), 5, 22))
    with open_figure(1.3 * height, height, font) as (figure, axes):
        colors = [get_color(group if neighbours else 0) for group in groups.values()]
        bold_count = len(queries) if neighbours else 0
        axes.scatter(points[:, 0], points[:, 1], c=colors, s=[44 if i < bold_count else 14 for i in range(len(groups))])
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.1)
        axes.set_axis_off()
        axes.set_title(f"{len(groups)} words, placed by {_METHOD_NAMES[method]}", color="#555555", fontsize=10)
        figure.draw_without_rendering()
        # Label positions depend on this layout, so it is frozen.
        figure.set_layout_engine("none")
        _draw_labels(axes, points, list(groups), colors, bold_count)
    return figure


def project_words(vectors: Vectors, words: Sequence[str], method: ProjectionMethod = "mds", seed: int = 0) -> Array:
    """Return two coordinates for each of `words`. Only their cosines are used, so sparse vectors stay sparse."""
    rows = [vectors.get_index(word) for word in words]
    cosines = compute_cosine_matrix(vectors, rows)
    cosines = (cosines + cosines.T) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(
        cosines - cosines.mean(axis=0) - cosines.mean(axis=1)[:, None] + cosines.mean()
    )
    points = np.zeros((len(rows), 2))
    points[:, : len(rows)] = (eigenvectors * np.sqrt(eigenvalues.clip(0)))[:, ::-1][:, :2]
    if method == "pca" or len(rows) <= 3 or eigenvalues[-1] < 1e-5:
        return points
    distances = np.sqrt((cosines.diagonal() + cosines.diagonal()[:, None] - 2 * cosines).clip(0))
    if method == "mds":
        # A single start can end in a poor local minimum, so the layout with the lowest stress of several is kept.
        starts = [points, *np.random.default_rng(seed).normal(size=(min(20, 1000 // len(rows)), *points.shape))]
        return _minimize_stress(distances, np.array(starts))
    from sklearn.manifold import TSNE

    start = 1e-4 * points / points[:, 0].std()
    tsne = TSNE(perplexity=min(30, (len(rows) - 1) / 3), metric="precomputed", init=start, random_state=seed)
    return np.asarray(tsne.fit_transform(distances))


def _minimize_stress(target_distances: Array, layouts: Array) -> Array:
    """Run SMACOF on all initial `layouts` as a batch, and return the result with the lowest stress.

    scikit-learn runs its starts sequentially, which takes seconds for thirty words.
    """
    stress = np.full(len(layouts), np.inf)
    for _ in range(_MAX_ITERATIONS):
        x, y = layouts.transpose(2, 0, 1)
        distances = np.sqrt((x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2)
        previous_stress, stress = stress, ((distances - target_distances) ** 2).sum(axis=(1, 2))
        if (previous_stress - stress).max() < _TOLERANCE * (target_distances**2).sum():
            break
        ratios = np.divide(target_distances, distances, out=np.zeros_like(distances), where=distances > 0)
        layouts = (ratios.sum(axis=2, keepdims=True) * layouts - ratios @ layouts) / len(target_distances)
    return np.asarray(layouts[stress.argmin()])


def _draw_labels(axes: Axes, points: Array, words: Sequence[str], colors: Sequence[str], bold_count: int) -> None:
    """Put each label at the nearest position that overlaps no marker or earlier label, or else overlaps least."""
    pixels_per_point = axes.figure.dpi / 72
    markers = axes.transData.transform(points)
    bounds = axes.get_window_extent().extents
    box_centers, half_sizes = list(markers), [np.full(2, 3 * pixels_per_point)] * len(markers)
    directions, gaps = np.tile(_DIRECTIONS, (len(_GAPS), 1)), np.repeat(_GAPS, len(_DIRECTIONS))[:, None]
    for i, word in enumerate(words):
        size, weight = (12, "bold") if i < bold_count else (9, "normal")
        text = axes.text(
            0, 0, escape_unprintable(word), color=colors[i], size=size, weight=weight, ha="center", va="center"
        )
        half_size = np.array(text.get_window_extent().size) / 2 + pixels_per_point / 2
        anchors = markers[i] + directions * gaps * pixels_per_point / np.linalg.norm(directions, axis=1, keepdims=True)
        candidates = anchors + directions * half_size
        overlaps = (
            (half_size + np.array(half_sizes) - np.abs(candidates[:, None] - np.array(box_centers)))
            .clip(0)
            .prod(axis=2)
            .sum(axis=1)
        )
        outside = ((candidates - half_size < bounds[:2]) | (candidates + half_size > bounds[2:])).any(axis=1)
        best = int(np.argmin(overlaps + 1e6 * outside))
        box_centers.append(candidates[best])
        half_sizes.append(half_size)
        position, anchor = axes.transData.inverted().transform([candidates[best], anchors[best]])
        text.set_position(position)
        if best >= len(_DIRECTIONS):
            line = np.array([points[i], anchor])
            axes.plot(line[:, 0], line[:, 1], color=colors[i], lw=0.5, alpha=0.6, scalex=False, scaley=False)
    axes.set_autoscale_on(False)
