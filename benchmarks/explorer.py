"""Time `explore` against training, and measure a page's speed and accuracy in Chromium.

python benchmarks/explorer.py writing CORPUS DIRECTORY  # writes vectors.lore and page.html
python benchmarks/explorer.py browser PAGE...           # PIXEL_RATIO=2 emulates a high-density display
python benchmarks/explorer.py accuracy VECTORS PAGE     # for dense, sparse and fused vectors
python benchmarks/explorer.py neighborhoods VECTORS     # how well the layout preserves nearest neighbors
python benchmarks/explorer.py text                      # words that resemble markup or spreadsheet formulas
"""

import base64
import csv
import json
import os
import shutil
import tempfile
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from measuring import WORDLORE, create_parser, format_verdict, run_process
from playwright.sync_api import sync_playwright
from scipy.spatial import KDTree

import wordlore
from wordlore.explorer.layout import compute_layout

# Without these flags, Chromium makes background network requests.
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
]
# Returns the milliseconds from Enter in the search box to the end of the next frame, and the listed neighbors.
SEARCH_SCRIPT = """async word => {
  const box = document.querySelector("#search input"), start = performance.now();
  box.value = word;
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
  const rows = [...document.querySelectorAll("[aria-label=Neighbours] tbody tr")].slice(0, 10);
  return [performance.now() - start, rows.map(row => [row.cells[0].textContent, +row.cells[1].textContent])];
}"""
# Returns the milliseconds between frames while the map is panned left and right, and then zoomed in and out.
FRAMES_SCRIPT = """async () => {
  const canvas = document.querySelector("canvas"), times = [];
  for (let frame = 0; frame < 160; frame++) {
    const wheel = { clientX: 900, clientY: 450, deltaY: frame < 100 ? -25 : 25 };
    const key = frame % 2 ? "ArrowLeft" : "ArrowRight";
    canvas.dispatchEvent(frame < 40 ? new KeyboardEvent("keydown", { key }) : new WheelEvent("wheel", wheel));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, i) => time - times[i]);
}"""
READY_SCRIPT = """window.ready = new Promise(resolve => new MutationObserver(() => {
  if (!document.body || document.body.ariaBusy) return;
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, { attributeFilter: ["aria-busy"], subtree: true }))"""


@contextmanager
def open_page(path, **settings):
    """Open `path` in a new browser, and yield the page and the milliseconds until its map was drawn."""
    url, unexpected_events = Path(path).resolve().as_uri(), []
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = chromium.new_page(viewport={"width": 1440, "height": 900}, **settings)
        page.on("request", lambda request: request.url.startswith(url) or unexpected_events.append(request.url))
        for event_name in ("console", "pageerror", "dialog"):
            page.on(event_name, lambda event: unexpected_events.append(event))
        page.add_init_script(READY_SCRIPT)
        page.goto(url)
        yield page, page.evaluate("ready")
    print(f"  requests and console messages: {unexpected_events or 'none'} ({format_verdict(not unexpected_events)})")


def read_page_words(path):
    """Return the words of the page at `path`, from its last data block."""
    block = Path(path).read_text(encoding="utf-8").rpartition('<script type="application/octet-stream">')[2]
    return json.loads(zlib.decompress(base64.b64decode(block.partition("<")[0])))["sets"][0]["words"]


def sample_words(words, count):
    return [words[row] for row in np.random.default_rng(0).choice(len(words), count, replace=False)]


def time_page_writing(corpus, directory):
    vectors_path, page_path = Path(directory, "vectors.lore"), Path(directory, "page.html")
    training = run_process(*WORDLORE, "train", corpus, "-o", vectors_path)
    writing = run_process(*WORDLORE, "explore", vectors_path, "-o", page_path)
    word_count, megabytes = len(read_page_words(page_path)), page_path.stat().st_size / 1e6
    ratio = writing.seconds / training.seconds
    print(f"{word_count:,} words in {megabytes:.1f} MB ({format_verdict(word_count >= 30_000 and megabytes <= 15)})")
    print(f"train {training}; explore {writing}: {ratio:.2f} of the time ({format_verdict(ratio <= 1)})")


def time_browser(*paths):
    for path in paths:
        words = read_page_words(path)
        print(f"{Path(path).name}: {len(words):,} words, {Path(path).stat().st_size / 1e6:.1f} MB")
        with open_page(path, device_scale_factor=float(os.environ.get("PIXEL_RATIO", 1))) as (page, ready_ms):
            print(f"  usable after {ready_ms / 1000:.2f} s ({format_verdict(ready_ms <= 2000)})")
            median_ms, p95_ms = np.percentile(page.evaluate(FRAMES_SCRIPT), [50, 95])
            print(f"  frames: median {median_ms:.0f} ms, 95th percentile {p95_ms:.0f} ({format_verdict(p95_ms <= 34)})")
            search_ms = [page.evaluate(SEARCH_SCRIPT, word)[0] for word in sample_words(words, 20)]
            median_ms, max_ms = np.median(search_ms), max(search_ms)
            print(f"  search: median {median_ms:.0f} ms, max {max_ms:.0f} ({format_verdict(max_ms <= 100)})")


def check_accuracy(vectors_path, page_path):
    vectors = wordlore.load(vectors_path)
    vectors = vectors.take([vectors.get_index(word) for word in read_page_words(page_path)])
    queries, overlaps, errors = sample_words(vectors.index_to_key, 200), [], []
    expected_neighbors = [dict(neighbors) for neighbors in vectors.most_similar_batch(queries)]
    with open_page(page_path, reduced_motion="reduce") as (page, _):
        for query, expected in zip(queries, expected_neighbors, strict=True):
            displayed = dict(page.evaluate(SEARCH_SCRIPT, query)[1])
            overlaps.append(len(displayed.keys() & expected.keys()))
            errors += [abs(cosine - vectors.similarity(query, word)) for word, cosine in displayed.items()]
        overlap = np.mean(overlaps)
        print(f"{Path(page_path).name}: {overlap:.2f} of 10 neighbors match ({format_verdict(overlap >= 9.5)})")
        print(f"  maximum error of a displayed cosine: {max(errors):.4f} ({format_verdict(max(errors) <= 0.01)})")


def check_neighborhoods(vectors_path):
    vectors = wordlore.load(vectors_path, limit=30_000)
    points, queries = compute_layout(vectors), sample_words(vectors.index_to_key, 1000)
    map_neighbors = KDTree(points).query(points[vectors.find_rows(queries)], 101)[1]
    cosine_neighbors = [vectors.find_rows(list(dict(neighbors))) for neighbors in vectors.most_similar_batch(queries)]
    overlap = np.mean([np.isin(left, right).sum() for left, right in zip(cosine_neighbors, map_neighbors, strict=True)])
    print(f"{overlap:.1f} of a word's 10 neighbors are among the 100 words nearest to it on the map")


def check_escaping():
    words = ["word", "</script>", "<img src=x onerror=alert(1)>", "=1+1"]
    with tempfile.TemporaryDirectory() as directory:
        wordlore.explore(wordlore.Vectors(words, 1 + np.eye(4)), output=Path(directory, "page.html"))
        with open_page(Path(directory, "page.html")) as (page, _):
            displayed = {word for word, _ in page.evaluate(SEARCH_SCRIPT, "word")[1]}
            with page.expect_download() as download:
                page.get_by_text("Save CSV").click()
            with download.value.path().open(encoding="utf-8-sig", newline="") as file:
                saved = {row["word"] for row in csv.DictReader(file)}
            is_escaped = displayed == set(words[1:]) and saved == {*words[1:3], "'=1+1"}
            print(f"displayed {displayed}, saved {saved} ({format_verdict(is_escaped)})")


def main():
    jobs = {
        "writing": time_page_writing,
        "browser": time_browser,
        "accuracy": check_accuracy,
        "neighborhoods": check_neighborhoods,
        "text": check_escaping,
    }
    parser = create_parser(__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("paths", nargs="*", type=Path)
    arguments = parser.parse_args()
    jobs[arguments.job](*arguments.paths)


if __name__ == "__main__":
    main()
