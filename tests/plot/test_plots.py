import itertools
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.manifold import smacof

from wordlore import InvalidValueError, Part, Vectors
from wordlore.evaluation import Result

pytest.importorskip("matplotlib")

from wordlore import plot
from wordlore.plot.maps import project_words

RNG = np.random.default_rng(0)
SPECIAL_WORDS = ["$x$", "$\\broken{$", "<b>", "[bold]", "=1+1", "_under"]
WORDS = [*SPECIAL_WORDS, *(f"word{i}" for i in range(54))]
MATRIX = np.eye(3, 8).repeat(20, axis=0) + RNG.normal(0, 0.1, (60, 8))
CLUSTERS = Vectors(WORDS, MATRIX, record={"losses": {"_left": [0.3, 0.2, 0.15], "$y$": [0.4, 0.1]}})
NAMED = Vectors(["a", "b"], {"lexicon": Part(csr_array([[3.0, 4, 0], [4, -3, 12]]), SPECIAL_WORDS[:3])})
RESULTS = [
    Result("_a$x$", "<b>", 40.0, 9, 10, "pairs", "Spearman", "", (-5.0, 50.0)),
    Result("b", "<b>", None, 0, 10, "pairs", "Spearman", ""),
]


def render_texts(figure, tmp_path):
    plot.save(figure, tmp_path / "picture.svg")
    return {node.text for node in ElementTree.parse(tmp_path / "picture.svg").iterfind(".//{*}text")}


def test_pca_matches_scikit_learn():
    expected = PCA(2).fit_transform(MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True))
    for vectors in (CLUSTERS, Vectors(WORDS, {"a": MATRIX[:, :3], "b": csr_array(MATRIX[:, 3:])})):
        assert pdist(project_words(vectors, WORDS, "pca")) == pytest.approx(pdist(expected), abs=1e-4)


def test_mds_stress_is_at_most_that_of_scikit_learn():
    distances = pdist(MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True))
    reference = smacof(squareform(distances), n_init=4, random_state=0)[0]
    stress, reference_stress = (
        ((pdist(points) - distances) ** 2).sum() for points in (project_words(CLUSTERS, WORDS), reference)
    )
    assert stress <= 1.01 * reference_stress


@pytest.fixture(scope="module", params=["mds", "pca", "tsne"])
def map_axes(request):
    figure = plot.word_map(CLUSTERS, WORDS[::20], neighbours=9, method=request.param)
    figure.canvas.draw()
    (axes,) = figure.axes
    return axes


def test_map_keeps_clusters_together(map_axes):
    points = map_axes.collections[0].get_offsets().data
    nearest = np.linalg.norm(points[:, None] - points[:3], axis=2).argmin(axis=1)
    assert nearest.tolist() == [WORDS.index(text.get_text()) // 20 for text in map_axes.texts]


def test_map_labels_do_not_overlap(map_axes):
    boxes = [text.get_window_extent() for text in map_axes.texts]
    assert len(boxes) == 30
    assert not any(left.overlaps(right) for left, right in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("method", ["mds", "tsne"])
def test_map_handles_few_or_identical_vectors(count, method):
    for vectors in (CLUSTERS, Vectors(WORDS, np.ones((60, 2)))):
        figure = plot.word_map(vectors, WORDS[:count], neighbours=0, method=method)
        assert np.isfinite([text.get_position() for text in figure.axes[0].texts]).sum() == 2 * count


def test_labels_are_not_parsed_as_markup(tmp_path):
    assert set(SPECIAL_WORDS) <= render_texts(plot.word_map(CLUSTERS, SPECIAL_WORDS, neighbours=1), tmp_path)
    assert {"_left", "$y$"} <= render_texts(plot.loss_curve(CLUSTERS), tmp_path)
    assert set(SPECIAL_WORDS[:2]) <= render_texts(plot.explanation_bars(NAMED, "a", "b"), tmp_path)
    assert {"_a$x$", "<b>", "40.0  (90% covered)", "n/a  (0% covered)"} <= render_texts(
        plot.score_chart(RESULTS), tmp_path
    )
    assert "a\\x00" in render_texts(plot.word_map(Vectors(["a\0", "b"], np.eye(2)), "b"), tmp_path)


@pytest.mark.parametrize("from_file", [False, True])
def test_loss_curve_shows_recorded_losses(tmp_path, from_file):
    CLUSTERS.save(tmp_path / "v.lore")
    lines = plot.loss_curve(tmp_path / "v.lore" if from_file else CLUSTERS).axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [[0.3, 0.2, 0.15], [0.4, 0.1]]


def test_explanation_bars_show_contributions():
    bars = plot.explanation_bars(NAMED, "a", "b").axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx([12 / 65, -12 / 65])


def test_score_chart_shows_score_and_interval():
    (axes,) = plot.score_chart(RESULTS).axes
    assert (axes.patches[0].get_width(), list(axes.lines[0].get_xdata())) == (40, [-5, 50])


def test_title_reports_no_common_feature():
    figure = plot.explanation_bars(Vectors(["a", "b"], csr_array(np.eye(2))), "a", "b")
    assert "no feature in common" in figure.axes[0].get_title("left")


def test_missing_glyphs_log_one_warning(tmp_path, caplog):
    plot.save(plot.word_map(Vectors(["猫", "犬"], np.eye(2)), "猫"), tmp_path / "map.png")
    assert caplog.text.count("`font`") == 1


def test_rejects_unknown_font():
    with pytest.raises(InvalidValueError) as caught:
        plot.loss_curve(CLUSTERS, font="No Such Family")
    assert caught.value.parameter == "font"


def test_extension_selects_image_format(tmp_path, cli):
    CLUSTERS.save(vectors := tmp_path / "v.lore")
    (tmp_path / "r.json").write_text(json.dumps([result.to_dict() for result in RESULTS]))
    for name, signature, *arguments in [
        ("a.png", b"\x89PNG", "map", vectors, "word1", "word40"),
        ("b.PDF", b"%PDF", "loss", vectors),
        ("c.svg", b"<?xml", "explain", vectors, "word1"),
        ("d.jpg", b"\xff\xd8", "scores", tmp_path / "r.json"),
    ]:
        assert cli("plot", *arguments, "-o", tmp_path / name).code == 0
        assert (tmp_path / name).read_bytes().startswith(signature)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("map v.lore a -o out.docx", ".png"),
        ("map v.lore c -o out.png", "not in the vocabulary"),
        ("map v.lore a --neighbours 0 -o out.png", "from 2 to 500"),
        ("loss v.lore -o out.png", "No losses"),
        ("scores r.json -o out.png", "r.json is not the JSON output of evaluate"),
    ],
)
def test_invalid_command_fails_without_writing_file(tmp_path, monkeypatch, cli, arguments, cause):
    monkeypatch.chdir(tmp_path)
    NAMED.save("v.lore")
    (tmp_path / "r.json").write_text('{"a": 1}')
    code, _, err = cli("plot", *arguments.split())
    assert code == 1
    assert cause in err
    assert len(list(tmp_path.iterdir())) == 2
