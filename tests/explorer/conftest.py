import csv
import shutil

import pytest

# These stop Chromium's own background network requests.
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
CHROMIUM_FLAGS += ["--disable-component-update", "--disable-sync"]
# Records the bounding box of each text that the last frame drew on a canvas.
RECORD_LABELS_SCRIPT = """
const canvas = CanvasRenderingContext2D.prototype, { fillRect, fillText } = canvas;
canvas.fillRect = function (...box) { window.drawnLabels = []; fillRect.apply(this, box); };
canvas.fillText = function (text, x, y) {
  const metrics = this.measureText(text);
  drawnLabels.push({ text, x, y, font: this.font,
    left: x - metrics.actualBoundingBoxLeft, right: x + metrics.actualBoundingBoxRight,
    top: y - metrics.actualBoundingBoxAscent, bottom: y + metrics.actualBoundingBoxDescent });
  fillText.call(this, text, x, y);
};
"""


class PageDriver:
    """User actions on a Playwright page, and queries of what it displays."""

    def __init__(self, page):
        self.page = page

    def search_word(self, text):
        search_input = self.page.get_by_label("Search for a word")
        search_input.fill(text)
        search_input.press("Enter")

    def navigate(self, url_fragment):
        self.page.evaluate(
            """hash => new Promise(done => { addEventListener("hashchange", done); location.hash = hash; })""",
            url_fragment,
        )

    def get_table_rows(self, title):
        rows = self.page.get_by_role("region", name=title, exact=True).locator("tbody tr")
        return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")

    def download_csv(self, title):
        with self.page.expect_download() as download:
            self.page.get_by_role("region", name=title, exact=True).get_by_text("Save CSV").click()
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def get_canvas_labels(self):
        return self.page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(drawnLabels))))"
        )

    @property
    def text(self):
        return self.page.locator("main").inner_text()


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: install the test extra")
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if executable is None:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture
def load_page(browser):
    """A function that opens a file. The test fails on any other request, console message, error or dialog."""
    contexts, violations = [], []

    def open_page(path, url_fragment="", *, wait=True, **device):
        device = {"viewport": {"width": 1200, "height": 760}} | device
        contexts.append(browser.new_context(offline=True, reduced_motion="reduce", **device))
        page = contexts[-1].new_page()
        page.add_init_script(RECORD_LABELS_SCRIPT)
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or violations.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda violation: violations.append(violation))
        page.goto(path.as_uri() + url_fragment)
        if wait:
            page.wait_for_selector("body:not([aria-busy])")
        return PageDriver(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not violations
