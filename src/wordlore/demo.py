"""The demo, which trains on text that every installation has: the documentation of Python and of its libraries."""

import re
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from wordlore._io.files import StrPath, find_unused_path
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.results import TabularResult
from wordlore.validation import validate_parameters
from wordlore.vectors import Vectors

if TYPE_CHECKING:
    import polars as pl

LIBRARIES = {
    "numpy": "NumPy",
    "scipy": "SciPy",
    "sklearn": "scikit-learn",
    "polars": "Polars",
    "numba": "Numba",
    "rich": "Rich",
}
_EXAMPLE_WORDS = ("error", "integer", "matrix", "regression", "file", "faster", "three")

_EXCLUDED_DIRECTORIES = {"site-packages", "dist-packages", "test", "tests", "encodings", "idle_test"}
_DOCSTRINGS = re.compile(r'"""(.*?)"""', re.DOTALL)
_COMMENTS = re.compile(r"(?:^[ \t]*# .*\n)+", re.MULTILINE)
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]+[,.]?(?!\S)")


@dataclass(frozen=True, eq=False)
class DemoResult(TabularResult):
    """The result of `run_demo`.

    Attributes:
        vectors: The trained vectors.
        vectors_path: The file that they were saved to.
        page_path: The explorer's HTML page.
        neighbors: The nearest words of each example word, in descending similarity.
    """

    vectors: Vectors
    vectors_path: Path
    page_path: Path
    neighbors: dict[str, list[str]]

    def to_polars(self) -> "pl.DataFrame":
        """Convert the neighbors to a data frame.

        Returns:
            The columns `word` and `neighbor`, with a row for each neighbor.
        """
        import polars as pl

        rows = [(word, neighbor) for word, nearest in self.neighbors.items() for neighbor in nearest]
        return pl.DataFrame(rows, {"word": pl.String, "neighbor": pl.String}, orient="row")


@validate_parameters
def run_demo(*, output: StrPath | None = None, progress: ProgressCallback = ignore_progress) -> DemoResult:
    """Train on the documentation of Python and of installed libraries, and save the vectors and an explorer page.

    Args:
        output: The file for the vectors. The page is saved next to it. Default: demo.lore, or an unused name.
        progress: A callback that receives a `Progress`, possibly from another thread.

    Returns:
        The vectors, the paths of both files, and the nearest neighbors of some example words.

    Raises:
        WordloreError: If a file can't be written.
    """
    from wordlore.explorer import explore
    from wordlore.training.api import train

    vectors_path = find_unused_path(Path("demo.lore")) if output is None else Path(output)
    vectors = train(_iter_paragraphs(progress), output=vectors_path, dim=120, progress=progress)
    page_path = find_unused_path(vectors_path.with_suffix(".html"))
    explore(vectors, output=page_path, title="Python and its libraries", progress=progress)
    neighbors = {
        word: [neighbor for neighbor, _ in vectors.most_similar(word, topn=6)]
        for word in _EXAMPLE_WORDS
        if word in vectors
    }
    return DemoResult(vectors, vectors_path, page_path, neighbors)


def _find_source_files() -> list[Path]:
    directories = [Path(sysconfig.get_path("stdlib"))]
    directories += [Path(spec.origin).parent for name in LIBRARIES if (spec := find_spec(name)) and spec.origin]
    return [
        path
        for directory in directories
        for child in sorted(directory.iterdir())
        if child.name not in _EXCLUDED_DIRECTORIES
        for path in (sorted(child.rglob("*.py")) if child.is_dir() else [child])
        if path.suffix == ".py" and _EXCLUDED_DIRECTORIES.isdisjoint(path.relative_to(directory).parts)
    ]


def _iter_paragraphs(progress: ProgressCallback) -> Iterator[str]:
    """Yield each distinct paragraph of prose in docstrings and comments, without code, tables or formulas."""
    files, seen = _find_source_files(), set()
    for done, path in enumerate(files, 1):
        source = path.read_text(encoding="utf-8", errors="replace")
        for text in _DOCSTRINGS.findall(source) + [block.replace("#", "") for block in _COMMENTS.findall(source)]:
            for paragraph in text.split("\n\n"):
                words = paragraph.split()
                prose = " ".join(words)
                if len(words) >= 5 and prose not in seen and len(_PLAIN_WORD.findall(prose)) > 0.6 * len(words):
                    seen.add(prose)
                    yield prose
        progress(Progress("Collecting", done, len(files)))
