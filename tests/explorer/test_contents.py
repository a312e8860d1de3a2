"""Tests of a page's data and of the `explore` command, without a browser."""

import base64
import json
import re
import zlib
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.spatial import KDTree

from wordlore import InvalidTypeError, InvalidValueError, Vectors
from wordlore.explorer import explore
from wordlore.explorer.layout import compute_layout
from wordlore.tokenizer import Tokenizer
from wordlore.vectors import SourceLicense


def make_vectors(count, **keywords):
    random = np.random.default_rng(0)
    rows = 2 * random.normal(size=(10, 30))[np.arange(count) % 10] + random.normal(size=(count, 30))
    return Vectors([f"w{number}" for number in range(count)], rows, **keywords)


def decode_json_block(html):
    return zlib.decompress(base64.b64decode(re.findall('octet-stream">(.*?)<', html)[-1])).decode()


def get_page_words(page):
    return json.loads(decode_json_block(page.html))["sets"][0]["words"]


@pytest.mark.parametrize(("count", "use_open_tsne"), [(300, True), (2500, True), (150, False)])
def test_layout_preserves_neighbors(count, use_open_tsne, monkeypatch):
    module = import_module("wordlore.explorer.layout")
    monkeypatch.setattr(module, "_MAX_CANDIDATES", 1000)
    monkeypatch.setattr(module, "_MAX_DIM", 20)
    if not use_open_tsne:
        monkeypatch.setattr(module, "find_spec", lambda name: None)
    points = compute_layout(make_vectors(count))
    nearest = KDTree(points).query(points, 6)[1]
    assert np.mean(nearest % 10 == np.arange(count)[:, None] % 10) > 0.97
    assert np.abs(points).max() == 1


@pytest.mark.parametrize("count", [1, 2, 4, 5, 6, 17])
def test_layout_separates_few_or_equal_vectors(count):
    for rows in (make_vectors(count).vectors, np.ones((count, 1))):
        points = compute_layout(Vectors(map(str, range(count)), rows))
        assert np.isfinite(points).all() and len(np.unique(points, axis=0)) == count


def test_page_is_deterministic():
    assert explore(make_vectors(60)).html == explore(make_vectors(60)).html


@pytest.fixture
def vectors():
    """Vectors in ascending order of frequency. The most frequent word has a zero vector."""
    matrix = make_vectors(30).vectors.copy()
    matrix[29] = 0
    return Vectors(make_vectors(30).index_to_key, matrix, counts=range(30))


def test_limit_selects_most_frequent_nonzero_words(vectors):
    assert get_page_words(explore(vectors, limit=3)) == ["w28", "w27", "w26"]


def test_words_selects_matches_with_warning_for_unknown(vectors, caplog):
    assert get_page_words(explore(vectors, words=iter(["W1", "w7", "nothing"]))) == ["w7", "w1"]
    assert "'nothing'" in caplog.text


def test_words_and_limit_select_union(vectors):
    page = explore(vectors, words=["w1"], limit=1)
    assert get_page_words(page) == ["w28", "w1"] and "w27" not in decode_json_block(page.html)


def test_words_restricts_moved_words():
    first = make_vectors(200, counts=[500] * 200)
    second = first.with_parts(first.vectors + np.random.default_rng(1).normal(size=(200, 30)))
    json_text = decode_json_block(explore(first, second, words=["w1", "w2"]).html)
    assert {shift["word"] for shift in json.loads(json_text)["moved"]["shifts"]} == {"w1", "w2"}
    assert set(re.findall(r'"(w\d+)"', json_text)) == {"w1", "w2"}


def get_passages(html):
    passages = json.loads(decode_json_block(html))["passages"]
    return {
        word: [(*passages["texts"][n], start, stop) for n, start, stop in occurrences]
        for word, occurrences in passages["occurrences"].items()
    }


def test_samples_up_to_three_distinct_passages_per_word():
    random = np.random.default_rng(0)
    lines = [" ".join(f"w{number}" for number in random.zipf(1.7, 8)) for _ in range(600)]
    passages = get_passages(explore(make_vectors(200), corpus=lines * 2).html)
    for word in make_vectors(200):
        matching_lines = {line for line in lines if word in line.split()}
        texts = [text for _, text, start, stop in passages.get(word, []) if text[start:stop] == word]
        assert len(set(texts)) == len(texts) == min(len(matching_lines), 3) and set(texts) <= matching_lines


def test_passages_are_sentences_matched_by_vectors_tokenizer():
    tokenizer = Tokenizer(phrases=("new york",))
    vectors = Vectors(["new_york", "北京", "dog"], np.eye(3), aliases={"dogs": "dog"}, tokenizer=tokenizer)
    sentences = [
        "It was said that 3.5 million people had seen New York.",
        "Not one of them had ever heard of the Dogs.",
    ]
    passages = get_passages(explore(vectors, corpus=[" ".join(sentences), "我们住在北京。"]).html)
    matches = {
        word: [(text, text[start:stop]) for _, text, start, stop in occurrences]
        for word, occurrences in passages.items()
    }
    assert matches["new_york"] == [(sentences[0], "New York")] and matches["dog"] == [(sentences[1], "Dogs")]
    assert matches["北京"] == [("我们住在北京。", "北京")] or not find_spec("icu4py")


def test_command_applies_reader_options_to_passages(cli, tmp_path):
    make_vectors(9).save(tmp_path / "v.lore")
    (tmp_path / "texts.csv").write_bytes("kind,text\nopen,w1 café\nclosed,w1 secret\n".encode("cp1252"))
    command = ["explore", tmp_path / "v.lore", "-o", tmp_path / "page.html", "--field", "text", "--where", "kind=open"]
    assert "--corpus" in cli(*command).err
    assert cli(*command, "--corpus", tmp_path / "texts.csv", "--encoding", "cp1252").code == 0
    html = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert get_passages(html) == {"w1": [("texts.csv, line 2", "w1 café", 0, 2)]}
    assert tmp_path.name not in decode_json_block(html)


def test_page_contains_no_local_path(tmp_path):
    options = {"files": ["/home/private/own.csv"], "init": "C:\\private\\old.lore", "dim": 30, "model": "blended"}
    record = {"corpus": ["/home/private/novels", "C:\\private\\plays.txt"], "options": options}
    make_vectors(9, record=record, sources=[SourceLicense("/home/private/own.csv", "", "")]).save(tmp_path / "v.lore")
    html = explore(tmp_path / "v.lore").html
    json_text = decode_json_block(html)
    assert "novels, plays.txt" in json_text and "dim 30, model blended" in json_text
    assert "private" not in json_text + html and tmp_path.name not in json_text + html


@pytest.mark.parametrize(
    ("options", "error_type", "parameter"),
    [
        ({"limit": 0}, InvalidValueError, "limit"),
        ({"words": ["x"]}, InvalidValueError, "words"),
        ({"output": "page.lore"}, InvalidValueError, "output"),
        ({"corpus": ["other words"]}, InvalidValueError, "corpus"),
        ({"dim": 3}, InvalidTypeError, "dim"),
        ({"field": "text"}, InvalidValueError, "field"),
        ({"corpus": ["w1"], "plain_text": "no"}, InvalidTypeError, "plain_text"),
    ],
)
def test_rejects_invalid_argument(options, error_type, parameter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error_type) as caught:
        explore(make_vectors(9), **options)
    assert caught.value.parameter == parameter


@pytest.fixture
def opened_urls(tmp_path, monkeypatch):
    """The URLs that are opened in a browser. The working directory contains v.lore."""
    opened_urls = []
    monkeypatch.setattr("webbrowser.open", lambda url: opened_urls.append(url) or True)
    monkeypatch.chdir(tmp_path)
    make_vectors(20).save("v.lore")
    return opened_urls


def test_command_with_output_opens_no_browser(cli, tmp_path, opened_urls):
    (tmp_path / "words.txt").write_text("w3\nw4\n")
    assert "a page of 2 words to v.html" in cli("explore", "v.lore", "--words", "words.txt", "-o", "v.html").err
    assert not opened_urls


def test_command_without_output_opens_new_file(cli, tmp_path, opened_urls):
    (tmp_path / "v.html").write_bytes(b"existing")
    assert cli("explore", "v.lore").code == 0
    assert (
        opened_urls == [(tmp_path / "v2.html").resolve().as_uri()] and (tmp_path / "v.html").read_bytes() == b"existing"
    )
