"""Tests of the page in Chromium, compared with the results of the Python API."""

from importlib.util import find_spec
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy import sparse

from wordlore import Part, Tokenizer, Vectors
from wordlore.analysis.comparison import compare
from wordlore.explorer import explore
from wordlore.vectors import SourceLicense

SPECIAL_WORDS = ["violin", "viola", "Paris", "new_york", "élève", "שלום", "كتاب", "北京", "__proto__", "constructor"]
MARKUP = ["</script>", "<img src=x onerror=alert(1)>", "=1+1", '"a,b"', "<!--", "$script", "@x", "a&b=#c%"]
WORDS = [*SPECIAL_WORDS, *MARKUP, *(f"word{number}" for number in range(782))]
PAGE_WORD_COUNT = 700
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def make_clustered_matrix(seed, dim):
    random = np.random.default_rng(seed)
    centers = random.normal(size=(20, dim))
    return centers[np.arange(len(WORDS)) // 40] + random.normal(size=(len(WORDS), dim))


def make_vectors(layout):
    features = [f"<b>Feature.{column}</b>" for column in range(900)]
    feature_matrix = sparse.random_array((len(WORDS), 900), density=0.04, rng=0, format="csr")
    feature_matrix.data -= 0.2
    dense = {"left": Part(make_clustered_matrix(0, 50)), "right": Part(make_clustered_matrix(1, 27))}
    named = {"synsets": Part(10 * feature_matrix, features, predicted=np.arange(len(WORDS)) == 1)}
    return Vectors(
        WORDS,
        {"dense": dense, "sparse": named, "fused": dense | named}[layout],
        counts=np.arange(len(WORDS), 0, -1) * 10,
        aliases={"violins": "violin", "rare": WORDS[-1]},
        sources=[SourceLicense("A <i>lexicon</i>", "Its makers", "CC BY 4.0")],
        record={"tokens": 12345, "options": {"window": 7}},
    )


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    for layout in ("dense", "sparse", "fused"):
        explore(make_vectors(layout), output=directory / f"{layout}.html", limit=PAGE_WORD_COUNT, title="</title><b>")
    return directory


@pytest.fixture
def driver(load_page, pages):
    return load_page(pages / "fused.html")


def find_overlapping_labels(labels):
    return [
        (a["text"], b["text"])
        for a, b in combinations(labels, 2)
        if a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]
    ]


@pytest.mark.parametrize(("layout", "part"), [("dense", ""), ("sparse", ""), ("fused", ""), ("fused", "right")])
def test_neighbors_match_python(load_page, pages, layout, part):
    vectors = make_vectors(layout).part(part) if part else make_vectors(layout)
    driver, overlap_counts = load_page(pages / f"{layout}.html"), []
    for word in WORDS[20:PAGE_WORD_COUNT:50]:
        driver.navigate(f"word={word}&part={part}")
        displayed = driver.get_table_rows("Neighbours")[:10]
        overlap_counts.append(
            len({row[0] for row in displayed} & dict(vectors.most_similar(word, restrict_vocab=PAGE_WORD_COUNT)).keys())
        )
        for other, cosine, count, _ in displayed:
            assert float(cosine) == pytest.approx(vectors.similarity(word, other), abs=0.01)
            assert count == f"{vectors.counts[vectors.get_index(other)]:,}"
    assert np.mean(overlap_counts) >= 9.5


def test_contributions_match_explain(driver):
    vectors = make_vectors("fused")
    other = vectors.part("synsets").most_similar("viola", restrict_vocab=PAGE_WORD_COUNT)[0][0]
    expected = vectors.explain("viola", other, top=None)
    driver.navigate(f"view=why&word=viola&other={other}")
    parts = driver.download_csv("By part")
    assert {row["part"]: float(row["share"]) for row in parts} == pytest.approx(
        {item.part: item.share for item in expected.parts}, abs=0.003
    )
    assert [row["note"] for row in parts] == ["", "", "predicted for viola"]
    assert {row["feature"]: float(row["share"]) for row in driver.download_csv("By feature")} == pytest.approx(
        {item.feature: item.share for item in expected.features if item.part == "synsets"}, abs=0.002
    )
    assert driver.get_table_rows("By feature")[0][0].startswith("<b>Feature.")


def test_analogy_form_matches_python(driver):
    driver.page.get_by_role("link", name="Analogy", exact=True).click()
    driver.page.get_by_label("This word").focus()
    for word in ("word100", "word300", "word101"):
        driver.page.keyboard.type(word)
        driver.page.keyboard.press("Enter")
    expected = make_vectors("fused").most_similar(
        ["word300", "word101"], ["word100"], topn=3, restrict_vocab=PAGE_WORD_COUNT
    )
    displayed = {word: float(cosine) for word, cosine, _ in driver.get_table_rows("Answers")[:3]}
    assert displayed == pytest.approx(dict(expected), abs=0.01)


def test_axis_positions_are_cosines_with_pole_difference(driver):
    driver.navigate("view=axes")
    query = {"Left": "word30, word31", "Right": "word90", "Bottom": "word200", "Top": "word400 word401"}
    for label, text in (query | {"Words to place": "word32\nNew York, word91, word402, nothing, word781"}).items():
        driver.page.get_by_label(label).fill(text)
    driver.page.get_by_role("button", name="Draw").click()
    rows = make_vectors("fused").vectors.toarray()
    unit = dict(zip(WORDS, rows / np.linalg.norm(rows, axis=1, keepdims=True), strict=True))
    x = unit["word90"] - (unit["word30"] + unit["word31"]) / 2
    y = (unit["word400"] + unit["word401"]) / 2 - unit["word200"]
    positions = {row["word"]: (float(row["x"]), float(row["y"])) for row in driver.download_csv("Positions")}
    assert list(positions) == ["word32", "new_york", "word91", "word402"]
    for word, position in positions.items():
        assert position == pytest.approx([unit[word] @ axis / np.linalg.norm(axis) for axis in (x, y)], abs=0.005)
    drawn = {label["text"]: label for label in driver.get_canvas_labels()}
    assert drawn["word32"]["x"] < drawn["word91"]["x"] and drawn["word402"]["y"] < drawn["word91"]["y"]
    assert "Not in the vocabulary: nothing" in driver.text and "Left out of this page: word781" in driver.text


def test_search_normalizes_query(driver):
    for query, word in {"PARIS": "Paris", "New York": "new_york", "violins": "violin", "e\u0301lève": "élève"}.items():
        driver.search_word(query)
        assert driver.page.locator("h1").inner_text() == word


def test_completion_tolerates_typos(driver):
    for query, word in {"vio": "violin", "voilin": "violin", "eleve": "élève", "konstruktor": "constructor"}.items():
        driver.page.get_by_label("Search for a word").fill(query)
        assert driver.page.get_by_role("option").first.locator("bdi").inner_text() == word


def test_recognizes_omitted_word(driver):
    for query in ("word781", "WORD781", "rare"):
        driver.search_word(query)
        assert "left out of this page, which holds 700 of 800 words" in driver.text


def test_unknown_word_links_to_similar_spellings(driver):
    driver.search_word("vionil")
    assert "not in the vocabulary" in driver.text
    driver.page.get_by_role("link", name="violin").click()
    assert driver.page.locator("h1").inner_text() == "violin"


def test_displays_markup_as_text(driver):
    for word in SPECIAL_WORDS[5:] + MARKUP:
        driver.search_word(word)
        assert driver.page.locator("h1").text_content() == word
        assert word in [label["text"] for label in driver.get_canvas_labels()]
    driver.page.reload()
    assert driver.page.locator("h1").text_content() == MARKUP[-1]
    assert driver.page.title() == f"{MARKUP[-1]} · </title><b>"
    assert not driver.page.locator("img, b, i").count()


def test_csv_and_table_escape_words(driver):
    driver.navigate("word=violin&part=left&more=1")
    csv_words = {row["word"] for row in driver.download_csv("Neighbours")}
    assert csv_words >= {"'=1+1", "'@x", "</script>", '"a,b"', "北京", "שלום"}
    assert not driver.page.locator("img, b, i").count()


def test_initial_labels_do_not_overlap(driver):
    labels = driver.get_canvas_labels()
    assert 20 < len(labels) < PAGE_WORD_COUNT and not find_overlapping_labels(labels)


def test_zoom_adds_labels_without_overlap(driver):
    initial_labels = driver.get_canvas_labels()
    box, target = driver.page.locator("canvas").bounding_box(), initial_labels[-1]
    driver.page.mouse.move(box["x"] + target["x"], box["y"] + target["y"])
    for _ in range(3):
        driver.page.mouse.wheel(0, -300)
        zoomed_labels = driver.get_canvas_labels()
        assert not find_overlapping_labels(zoomed_labels)
    # scikit-learn's map has fewer words around this spot.
    min_new_labels = 15 if find_spec("openTSNE") else 10
    assert (
        len({label["text"] for label in zoomed_labels} - {label["text"] for label in initial_labels}) > min_new_labels
    )


def test_neighbor_labels_do_not_overlap(driver):
    driver.navigate("word=violin&more=1")
    assert not find_overlapping_labels(driver.get_canvas_labels())


def test_drag_pans_map(driver):
    mouse = driver.page.mouse
    before = min(driver.get_canvas_labels(), key=lambda label: abs(label["x"] - 400) + abs(label["y"] - 350))
    mouse.move(600, 400)
    mouse.down()
    mouse.move(640, 370)
    mouse.up()
    after = next(label for label in driver.get_canvas_labels() if label["text"] == before["text"])
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((40, -30))


def test_click_on_label_highlights_neighbors(driver):
    box = driver.page.locator("canvas").bounding_box()
    before = min(driver.get_canvas_labels(), key=lambda label: abs(label["x"] - 400) + abs(label["y"] - 350))
    driver.page.mouse.click(box["x"] + before["x"], box["y"] + before["y"])
    assert driver.page.locator("h1").text_content() == before["text"]
    bold = {label["text"] for label in driver.get_canvas_labels() if label["font"].startswith(("600", "bold"))}
    assert len(bold) > 8 and bold <= {before["text"], *(row[0] for row in driver.get_table_rows("Neighbours"))}


def test_url_restores_view(driver, load_page, pages):
    driver.search_word("violin")
    driver.page.get_by_role("link", name="right", exact=True).click()
    driver.page.get_by_label("Zoom in").click()
    driver.page.wait_for_url("**at=*")
    linked = load_page(pages / "fused.html", "#" + driver.page.url.partition("#")[2])
    assert linked.get_table_rows("Neighbours") == driver.get_table_rows("Neighbours")
    x_positions = [[label["x"] for label in page_driver.get_canvas_labels()[-5:]] for page_driver in (linked, driver)]
    assert x_positions[0] == pytest.approx(x_positions[1], abs=1)


def test_back_restores_previous_view(driver):
    driver.search_word("violin")
    driver.page.get_by_role("link", name="right", exact=True).click()
    driver.page.get_by_label("Zoom in").click()
    driver.page.wait_for_url("**at=*")
    driver.page.go_back()
    assert driver.page.locator(".switch [aria-current]").inner_text() == "all parts"
    driver.page.go_back()
    assert "A map of 700 words" in driver.text


def test_renders_invalid_url_state(driver):
    for url_fragment in ("view=constructor", "word=violin&part=none&set=7&at=x_1", "view=analogy&a=viola&b=viola&c=%"):
        driver.navigate(url_fragment)
        assert driver.get_canvas_labels()


def test_supports_keyboard_navigation(driver):
    keys = driver.page.keyboard
    keys.press("/")
    keys.type("vio")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        keys.press(key)
    assert driver.page.locator("h1").inner_text() == "viola"
    driver.page.locator("canvas").focus()
    before = driver.get_canvas_labels()[-1]
    keys.press("ArrowLeft")
    after = driver.get_canvas_labels()[-1]
    assert after["text"] == "viola" and after["x"] == pytest.approx(before["x"] + 60, abs=1)
    driver.navigate("at=0_0_1")
    keys.press("Enter")
    assert driver.get_table_rows("Neighbours")


def test_about_view_shows_provenance(driver):
    driver.page.get_by_role("link", name="About").click()
    for text in ("700 of 800", "12,345", "window 7", "A <i>lexicon</i>", "CC BY 4.0", "synsets (900 columns)"):
        assert text in driver.text


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_fits_phone_viewport(load_page, pages, scheme):
    driver = load_page(pages / "fused.html", color_scheme=scheme, **PHONE)
    for url_fragment in ("view=axes", "view=why&word=viola&other=Paris", "view=about", "word=violin&part=left"):
        driver.navigate(url_fragment)
        for element in ("html", "main"):
            assert driver.page.locator(element).evaluate("element => element.scrollWidth") <= 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_saves_png_in_color_scheme(load_page, pages, scheme):
    driver = load_page(pages / "fused.html", "#word=violin&part=left", color_scheme=scheme, **PHONE)
    driver.get_canvas_labels()
    with driver.page.expect_download() as download:
        driver.page.get_by_text("Save picture").tap()
    assert download.value.suggested_filename == "violin-title-b-.png"
    pixels = np.asarray(Image.open(download.value.path()).convert("L"))
    assert (np.median(pixels) > 128) == (scheme == "light") and np.ptp(pixels) > 150


def test_pinch_zooms_map(load_page, pages):
    page = load_page(pages / "dense.html", viewport={"width": 400, "height": 800}, is_mobile=True, has_touch=True).page
    screen = page.context.new_cdp_session(page)
    for event_type, offset in (("touchStart", 40), ("touchMove", 80), ("touchMove", 120), ("touchEnd", 0)):
        touch_points = [{"x": 200 + side * offset, "y": 250} for side in (-1, 1) if offset]
        screen.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})
    page.wait_for_url("**at=*_3")


def test_compares_two_vector_sets(load_page, tmp_path):
    first = make_vectors("dense")
    rows = first.vectors.copy()
    rows[0] = rows[500]
    second = Vectors([*WORDS[:-1], "internet"], {"left": rows[:, :50], "right": rows[:, 50:]}, counts=first.counts)
    explore(first, second, output=tmp_path / "two.html")
    driver = load_page(tmp_path / "two.html", "#view=moved")
    moved = driver.get_table_rows("Moved")[0]
    assert moved[:2] == ["violin", f"{compare(first, second, 'violin').distance:.2f}"]
    driver.page.get_by_role("link", name="violin", exact=True).click()
    for name, vectors in (("First", first), ("Second", second)):
        assert driver.get_table_rows(name)[0][0] == vectors.most_similar("violin")[0][0]
    driver.search_word("internet")
    assert "not in the vocabulary" in driver.text and driver.get_table_rows("Second")
    driver.page.get_by_role("link", name="Second", exact=True).click()
    assert "internet" in [label["text"] for label in driver.get_canvas_labels()]


def test_passages_show_original_text_and_document(load_page, tmp_path):
    (tmp_path / "novels").mkdir()
    (tmp_path / "novels/a&b.txt").write_text("𝒳 <img src=x> a vu l’ÉLÈVE à Paris.", encoding="utf-8")
    explore(make_vectors("dense"), corpus=tmp_path / "novels", limit=20, output=tmp_path / "page.html")
    driver = load_page(tmp_path / "page.html", "#word=élève")
    assert driver.page.locator("mark").all_inner_texts() == ["ÉLÈVE"]
    assert driver.download_csv("Passages") == [
        {"passage": "𝒳 <img src=x> a vu l’ÉLÈVE à Paris.", "document": "a&b.txt"}
    ]
    driver.search_word("constructor")
    assert "no passage with this word" in driver.text


def test_works_in_notebook_iframe(load_page, tmp_path):
    page = explore(Vectors(["one", "two", "three"], np.array([[1, 0], [1, 1], [-1, 0.5]])))
    (tmp_path / "notebook.html").write_text(f"<!doctype html>{page._repr_html_()}", encoding="utf-8")
    frame = load_page(tmp_path / "notebook.html", wait=False).page.frame_locator("iframe")
    frame.get_by_label("Search for a word").fill("one")
    frame.get_by_label("Search for a word").press("Enter")
    frame.get_by_label("Why two?").click()
    assert frame.locator(".result").inner_text() == "0.71 is the cosine of one and two"


def test_supports_multilingual_lexicon_with_empty_part(load_page, tmp_path):
    feature_matrix = sparse.csr_array(
        np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0], [1, 1, 1], [0, 1, 1], [2, 1, 0.0]])
    )
    parts = {"own": Part(feature_matrix, ["pet", "loud", "wild"], labels={"fr": ["animal de compagnie", "", ""]})}
    words = ["fr:chien", "fr:chat", "fr:loup", "fr:rien", "de:hund", "de:wolf", "de:katze"]
    vectors = Vectors(words, parts | {"empty": sparse.csr_array((7, 2))}, languages=["fr", "de"])
    explore(vectors, output=tmp_path / "page.html")
    driver = load_page(tmp_path / "page.html", "#word=Chat")
    assert [row[:2] for row in driver.get_table_rows("Neighbours")] == [
        ["de:katze", "0.89"],
        ["fr:chien", "0.71"],
        ["de:hund", "0.58"],
    ]
    assert driver.get_table_rows("Strongest features") == [["pet · animal de compagnie", "own", "1.000"]]
    driver.navigate("word=chat&part=empty")
    assert "No word here shares anything" in driver.text


def test_turkish_case_folding_matches_python(load_page, tmp_path):
    words = ["istanbul", "ışık", "işik"]
    vectors = Vectors(words, np.eye(3) + 1, tokenizer=Tokenizer(language="tr"))
    explore(vectors, output=tmp_path / "tr.html")
    driver = load_page(tmp_path / "tr.html")
    for query, word in (("İstanbul", "istanbul"), ("IŞIK", "ışık")):
        driver.search_word(query)
        assert driver.page.locator("h1").text_content() == word == words[vectors.find(query)]


def test_page_normalizes_words_as_the_tokenizer_does(load_page, tmp_path):
    words = ["м'яч", "cooperate", "ışık", "işik"]
    vectors = Vectors(words, np.eye(4) + 1, tokenizer=Tokenizer(language="crh"))
    explore(vectors, output=tmp_path / "v.html")
    driver = load_page(tmp_path / "v.html")
    for query, word in (("Мʼяч", "м'яч"), ("co\u00adoperate", "cooperate"), ("IŞIK", "ışık")):
        driver.search_word(query)
        assert driver.page.locator("h1").text_content() == word == words[vectors.find(query)]
